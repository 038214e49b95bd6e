package main_test

import (
	"testing"

	"github.com/checkup/checkup/internal/testutil/fakellm"
)

// recordReportFormats records the output of commandLine in each report format except PDF, in one golden file per format
// with the prefix name.
func (f *fixture) recordReportFormats(name, commandLine string) {
	f.t.Helper()
	for _, format := range []string{"text", "markdown", "json", "html"} {
		f.newGoldenFile("report/" + name + "_" + format).recordCommands(commandLine + " --format " + format)
	}
}

func (f *fixture) recordResultFormats(name, commandLine string) {
	f.t.Helper()
	for _, format := range []string{"table", "jsonl", "csv"} {
		f.newGoldenFile("results/" + name + "_" + format).recordCommands(commandLine + " --format " + format)
	}
}

func TestGolden_ModelReports(t *testing.T) {
	f := newGoldenFixture(t)
	// Task 1 is the baseline that the report of task 2 is compared with.
	f.runTaskCommand(exitSuccess, "run", "shop.jsonl", "--agent=shop", "--until=2025-03-11")
	f.runTaskCommand(exitPartial, "run", "shop.jsonl", "--agent=shop")
	f.runTaskCommand(exitSuccess, "run", "shop.jsonl", "--agent=shop", "--offline")

	f.recordReportFormats("model", "report 2 --by plan")
	f.recordResultFormats("model", "results 2")
	item := f.getReport(2).Items[0]
	f.newGoldenFile("results/filters").recordCommands(
		"results 2 --item "+item.ID, "results 2 --status failed", "results 2 --outcome failure --where plan=pro",
		"results 2 --severity ok --limit 1 --format csv --bom", "results 2 --conversation nobody",
		"results 2 --severity high --severity critical")
	f.newGoldenFile("cli/show").recordCommands(
		"show --task 2 "+item.Examples[0], "show --task 2 --json "+item.Examples[0],
		"show --task 2 --full "+f.listResults(2, "--status=failed")[0].ConversationID)
	f.newGoldenFile("cli/drift").recordCommands("drift 2", "drift 2 --json")
	f.newGoldenFile("cli/compare").recordCommands("compare 1 2", "compare 2 3", "compare 2 3 --json")
	f.WriteFile("labels.csv", "id,outcome,failureMode\nc0000001,pass,\nc0000002,fail,other\nnobody,pass,\n")
	f.newGoldenFile("cli/eval").recordCommands(
		"eval 2 --label-key reward", "eval 2 --label-key reward --json", "eval 2 --labels labels.csv")
}

func TestGolden_OfflineReports(t *testing.T) {
	f := newFixture(t, fakellm.Options{})
	f.runTaskCommand(exitSuccess, "run", f.copyDemoSample(), "--offline", "--sample=0.5")
	f.recordReportFormats("offline", "report")
	f.newGoldenFile("results/offline_table").recordCommands("results")
	f.newGoldenFile("results/offline_jsonl").recordCommands("results --outcome failure --format jsonl")
}

func TestGolden_ExtractionReports(t *testing.T) {
	f := newFixture(t, fakellm.Options{})
	f.newGoldenFile("cli/run_extraction").recordCommand(f.prepareExtraction()...)
	f.recordReportFormats("extraction", "report")
	f.recordResultFormats("extraction", "results")
	f.newGoldenFile("cli/show_extraction").recordCommands("show q1", "show q2")
}
