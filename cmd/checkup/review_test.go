package main_test

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/testutil"
	"github.com/checkup/checkup/internal/testutil/fakellm"
)

func (f *fixture) readCSVOutput(args ...string) [][]string {
	f.t.Helper()
	records, err := csv.NewReader(strings.NewReader(f.RunProcess(exitSuccess, args...).GetStdout())).ReadAll()
	testutil.RequireNoError(f.t, err)
	return records
}

func (f *fixture) writeCSVFile(name string, records [][]string) string {
	f.t.Helper()
	var content strings.Builder
	testutil.RequireNoError(f.t, csv.NewWriter(&content).WriteAll(records))
	return f.WriteFile(name, content.String())
}

// countTrendFailures returns the number of failures in the daily counts, after a command has refreshed them.
func (f *fixture) countTrendFailures() int64 {
	f.t.Helper()
	f.RunProcess(exitSuccess, "items")
	return f.QueryValue[int64](
		`SELECT sum(count)::bigint FROM checkup.daily_counts WHERE series = $1`, domain.SeriesFailure)
}

func TestReviewImport_ChangesItemsAndTrends(t *testing.T) {
	const note = "The agent quoted a wrong total."
	f := newFixture(t, fakellm.Options{Seed: 1})
	input := f.WriteConversations(1, 40)
	f.runTaskCommand(exitSuccess, "run", input)
	before := f.getReport(1)
	failures, successes := f.listResults(1, "--outcome=failure"), f.listResults(1, "--outcome=success")
	removed, added := failures[0].ConversationID, successes[0].ConversationID

	// Excel writes a byte order mark, and in many locales uses semicolons as delimiters.
	labels := fmt.Sprintf("\ufeffConversation ID;Outcome;Note;Reviewer\r\n"+
		"%s;pass;;\r\n%s;pass;;Bo\r\n%[2]s;Fail;%s;Cy\r\n%s;0;;\r\nunknown;1;;\r\n%s;;;\r\n",
		removed, added, note, successes[1].ConversationID, successes[2].ConversationID)
	path := f.WriteFile("labels.csv", labels)
	summary := f.RunProcess(exitSuccess, "review", "import", path, "--reviewer=Ada", "--json").
		DecodeStdout[domain.ReviewImport]()
	expectedSummary := domain.ReviewImport{Reviews: 4, Corrections: 3, Unmatched: 1, UnmatchedID: "unknown"}
	testutil.AssertEqual(t, "summary", expectedSummary, summary)

	after := f.getReport(1)
	testutil.AssertEqual(t, "failure count", before.FailureCount+1, after.FailureCount)
	testutil.AssertEqual(t, "failure count of the trend", after.FailureCount, f.countTrendFailures())
	for _, item := range after.Items {
		for _, result := range f.listResults(1, "--item="+item.ID) {
			testutil.AssertNotContains(t, "item "+item.ID, result.ConversationID, removed)
		}
	}
	testutil.AssertEqual(t, "ungrouped count", 2, len(f.listResults(1, "--item=ungrouped")))
	testutil.AssertContains(t, "report", f.RunProcess(exitSuccess, "report").GetStdout(), note, "3 corrections")
	disputed := f.readCSVOutput("results", "--review=disputed", "--format=csv")[1]
	expectedCells := []string{"FAILURE", "FAILURE", "", note, "Cy", "true"}
	testutil.AssertEqual(t, "review cells", expectedCells, disputed[len(disputed)-len(expectedCells):])

	// A later task reuses the judge's original diagnoses, and matches the review's note to an item.
	f.runTaskCommand(exitSuccess, "run", input)
	testutil.AssertEqual(t, "failure count of a later task", after.FailureCount, f.getReport(2).FailureCount)
	testutil.AssertEqual(t, "ungrouped count of a later task", 1, len(f.listResults(2, "--item=ungrouped")))

	// Reviews that agree with the judge restore the findings with their items.
	labels = fmt.Sprintf("id,label\n%s,0\n%s,1\n%s,1\n", removed, added, successes[1].ConversationID)
	f.RunProcess(exitSuccess, "review", "import", "1", f.WriteFile("labels.csv", labels))
	testutil.AssertEqual(t, "restored report", before, f.getReport(1))
	testutil.AssertEqual(t, "restored trend", before.FailureCount, f.countTrendFailures())
}

func TestReviewSample_CorrectsRate(t *testing.T) {
	f := newFixture(t, fakellm.Options{Seed: 1})
	output := f.RunProcess(exitSuccess, "run", f.WriteConversations(1, 60)).GetStdout()
	testutil.AssertContains(t, "summary", output, "the judge is unchecked")

	sample := f.readCSVOutput("review", "sample", "--size=20")
	testutil.RequireEqual(t, "record count", 21, len(sample))
	output = f.RunProcess(exitSuccess, "show", sample[1][0], "--blind").GetStdout()
	testutil.AssertNotContains(t, "blind transcript", output, "SUCCESS", "FAILURE", "⟦")
	for _, record := range sample[1:] {
		record[1] = "failure"
	}
	sample[20][2] = "no_such_mode"
	process := f.RunProcess(exitFailure, "review", "import", f.writeCSVFile("labels.csv", sample))
	testutil.AssertContains(t, "error", process.GetStderr(), "21", "no_such_mode")
	testutil.AssertEqual(t, "reviews after an error", 0, len(f.listResults(1, "--review=reviewed")))

	sample[20][2] = ""
	f.RunProcess(exitSuccess, "review", "import", f.writeCSVFile("labels.csv", sample))
	for _, format := range []string{"text", "markdown", "html"} {
		output := f.RunProcess(exitSuccess, "report", "--format="+format).GetStdout()
		testutil.AssertContains(t, format, output, "; corrected 100%", "from 20 random reviews", "Precision", "Recall")
	}
	output = f.RunProcess(exitSuccess, "report", "--json").GetStdout()
	testutil.AssertEqual(t, "corrected rate", 1, gjson.Get(output, "correctedRate.estimate").Num)
}

func TestReviewImport_ExportOfResults(t *testing.T) {
	f := newFixture(t, fakellm.Options{Seed: 1})
	f.runTaskCommand(exitSuccess, "run", f.WriteConversations(1, 16))
	records := f.readCSVOutput("results", "--outcome=success", "--format=csv")
	process := f.RunProcess(exitFailure, "review", "import", f.writeCSVFile("results.csv", records))
	testutil.AssertContains(t, "error", process.GetStderr(), "only the judge's verdicts")

	records[1][slices.Index(records[0], "outcome")] = "FAILURE"
	records[2][slices.Index(records[0], "reviewOutcome")] = "SUCCESS"
	summary := f.RunProcess(exitSuccess, "review", "import", f.writeCSVFile("results.csv", records), "--json").
		DecodeStdout[domain.ReviewImport]()
	testutil.AssertEqual(t, "summary", domain.ReviewImport{Reviews: 2, Corrections: 1}, summary)
}
