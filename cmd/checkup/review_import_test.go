package main_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/testutil"
	"github.com/checkup/checkup/internal/testutil/fakellm"
)

// writeNumberedConversations writes count generated conversations from the number first to the file name, with the ids
// 001, 002 and so on.
func (f *fixture) writeNumberedConversations(name string, first, count int) string {
	f.t.Helper()
	var content strings.Builder
	for index := range count {
		number := first + index
		line := fakellm.FormatConversations(number, number)
		oldField := fmt.Sprintf(`"id":%q`, fakellm.FormatConversationID(number))
		content.WriteString(strings.Replace(line, oldField, fmt.Sprintf(`"id":"%03d"`, index+1), 1))
	}
	return f.WriteFile(name, content.String())
}

// drawFailureLabels returns a sample of size rows of task, with FAILURE as each outcome.
func (f *fixture) drawFailureLabels(task string, size int) [][]string {
	f.t.Helper()
	records := f.readCSVOutput("review", "sample", task, fmt.Sprint("--size=", size))
	for _, record := range records[1:] {
		record[1] = "FAILURE"
	}
	return records
}

func (f *fixture) importLabels(records [][]string) domain.ReviewImport {
	f.t.Helper()
	return f.RunProcess(exitSuccess, "review", "import", f.writeCSVFile("labels.csv", records), "--json").
		DecodeStdout[domain.ReviewImport]()
}

func (f *fixture) countStoredReviews() int64 {
	f.t.Helper()
	return f.QueryValue[int64](`SELECT count(*) FROM checkup.reviews`)
}

func TestReviewImport_SelectsTaskOfSample(t *testing.T) {
	f := newFixture(t, fakellm.Options{Seed: 1})
	f.runTaskCommand(exitSuccess, "run", f.writeNumberedConversations("sales.jsonl", 1, 16), "--agent=sales")
	f.runTaskCommand(exitSuccess, "run", f.writeNumberedConversations("billing.jsonl", 101, 16), "--agent=billing")
	sample := f.drawFailureLabels("1", 10)

	var withoutKeys [][]string
	for _, record := range sample {
		// A spreadsheet strips the leading zeros.
		record[0] = strings.TrimLeft(record[0], "0")
		withoutKeys = append(withoutKeys, record[:2])
	}
	path := f.writeCSVFile("ids.csv", withoutKeys)
	stderr := f.RunProcess(exitFailure, "review", "import", path).GetStderr()
	testutil.AssertContains(t, "error without key columns", stderr, "checkup review import 1 FILE")
	stderr = f.RunProcess(exitFailure, "review", "import", "2", f.writeCSVFile("labels.csv", sample)).GetStderr()
	testutil.AssertContains(t, "error for the wrong task", stderr, "candidate of task 2")
	testutil.AssertEqual(t, "review count after errors", 0, f.countStoredReviews())

	testutil.AssertEqual(t, "imported count", 10, f.importLabels(sample).Reviews)
	f.RunProcess(exitSuccess, "review", "import", "1", path)
	testutil.AssertEqual(t, "reviewed count of sales", 10, len(f.listResults(1, "--review=reviewed")))
	testutil.AssertEqual(t, "reviewed count of billing", 0, len(f.listResults(2, "--review=reviewed")))
	output := f.RunProcess(exitSuccess, "eval", "1", "--labels", path, "--json").GetStdout()
	testutil.AssertEqual(t, "evaluated count", 10, gjson.Get(output, "compared").Int())
}

func TestReviewImport_IDOfSeveralAgents(t *testing.T) {
	f := newFixture(t, fakellm.Options{Seed: 1})
	f.RunProcess(exitSuccess, "import", f.writeNumberedConversations("g.jsonl", 1, 4), "--agent=g")
	f.RunProcess(exitSuccess, "import", f.writeNumberedConversations("h.jsonl", 101, 2), "--agent=h")
	f.RunProcess(exitSuccess, "import", "g.jsonl", "--agent=copy")
	f.runTaskCommand(exitSuccess, "run", "--all")

	path := f.WriteFile("labels.csv", "id,outcome\n003,FAILURE\n001,FAILURE\n")
	stderr := f.RunProcess(exitFailure, "review", "import", path).GetStderr()
	testutil.AssertContains(t, "error", stderr, `"001" is ambiguous`, "checkupInstance")
	testutil.AssertEqual(t, "review count after an error", 0, f.countStoredReviews())
	summary := f.importLabels([][]string{{"id", "outcome"}, {"003", "FAILURE"}})
	testutil.AssertEqual(t, "imported count for equal content", 1, summary.Reviews)

	sample := f.drawFailureLabels("1", 10)
	for _, record := range sample[1:] {
		instance := record[slices.Index(sample[0], "checkupInstance")]
		process := f.RunProcess(exitSuccess, "show", record[0], "--task=1", "--instance", instance, "--blind")
		if record[0] == "001" && strings.Contains(process.GetStdout(), "0101") {
			record[1] = "SUCCESS"
		}
	}
	f.importLabels(sample)
	testutil.AssertEqual(t, "review count", 6, f.countStoredReviews())
	successes := f.listResults(1, "--outcome=success")
	testutil.RequireEqual(t, "success count", 1, len(successes))
	testutil.AssertEqual(t, "id of the success", "001", successes[0].ConversationID)
}

func TestReviewImport_IsIdempotent(t *testing.T) {
	f := newFixture(t, fakellm.Options{Seed: 1})
	f.runTaskCommand(exitSuccess, "run", f.writeNumberedConversations("a.jsonl", 1, 1))
	labels := [][]string{{"id", "outcome", "reviewer"}, {"001", "FAILURE", "ann"}, {"001", "SUCCESS", "bob"}}
	expectedCounts := []int64{2, 0, 0}
	for index, records := range [][][]string{labels, labels, labels[:2]} {
		testutil.AssertEqual(t, "imported review count", expectedCounts[index], f.importLabels(records).Reviews)
		testutil.AssertEqual(t, "review count", 2, f.countStoredReviews())
		testutil.AssertEqual(t, "failure count", 0, f.getReport(1).FailureCount)
	}
	output := f.RunProcess(exitSuccess, "report").GetStdout()
	testutil.AssertContains(t, "report", output, "this task has 0 to review")
}

func TestReviewImport_ExportOfReviewedRows(t *testing.T) {
	f := newFixture(t, fakellm.Options{Seed: 1})
	f.runTaskCommand(exitSuccess, "run", f.WriteConversations(1, 16))
	successes := f.listResults(1, "--outcome=success")
	labels := fmt.Sprintf("id,outcome,note\n%s,SUCCESS,correct\n%s,FAILURE,- wrong total\n",
		successes[0].ConversationID, successes[1].ConversationID)
	f.RunProcess(exitSuccess, "review", "import", f.WriteFile("labels.csv", labels), "--reviewer=")
	export := f.readCSVOutput("results", "--review=reviewed", "--format=csv")
	testutil.AssertEqual(t, "summary of an unedited export", domain.ReviewImport{}, f.importLabels(export))

	export[1][slices.Index(export[0], "outcome")] = "FAILURE"
	export[2][slices.Index(export[0], "reviewNote")] = "wrong date"
	for range 2 {
		f.importLabels(export)
		testutil.AssertEqual(t, "review count", 4, f.countStoredReviews())
	}
	var notes []string
	for _, result := range f.listResults(1, "--review=corrected") {
		notes = append(notes, result.Review.Note)
	}
	testutil.AssertEqual(t, "notes of the corrections", []string{"", "wrong date"}, notes)
}
