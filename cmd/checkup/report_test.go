package main_test

import (
	"encoding/csv"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/checkup/checkup/internal/testutil"
	"github.com/checkup/checkup/internal/testutil/fakellm"
)

func TestReport_LinksItemsToResults(t *testing.T) {
	f := newFixture(t, fakellm.Options{Seed: 1})
	f.RunProcess(exitSuccess, "run", f.WriteConversations(1, 40))
	item := f.getReport(1).Items[0]
	testutil.AssertEqual(t, "source of the item's summary", "model", item.Written)
	testutil.AssertEqual(t, "result count of the item", item.Count, int64(len(f.listResults(1, "--item", item.ID))))

	// The quote is marked once in the list of evidence and once in its message.
	transcript := f.RunProcess(exitSuccess, "show", item.Examples[0]).GetStdout()
	testutil.AssertEqual(t, "marked quote count", 2, strings.Count(transcript, "⟦"+item.Evidence[0].Quotes[0]+"⟧"))
}

func TestReport_FormatFromOutputExtension(t *testing.T) {
	f := newFixture(t, fakellm.Options{})
	f.RunProcess(exitSuccess, "run", f.WriteConversations(1, batchSize))
	name := f.WriteFile("report.HTML", "an earlier report")
	f.RunProcess(exitSuccess, "report", "1", "--output", name)
	firstLine, _, _ := strings.Cut(f.readFile(name), "\n")
	testutil.AssertEqual(t, "first line", "<!doctype html>", firstLine)
}

func TestReport_ItemSummaryFails(t *testing.T) {
	f := newFixture(t, fakellm.Options{})
	f.setProviderHook(func(w http.ResponseWriter, request *fakellm.Request) bool {
		isSummaryRequest := len(request.Rows) == 0 && !request.IsMatchingRequest()
		if isSummaryRequest {
			request.WriteReply(w, formatReply(), "stop")
		}
		return isSummaryRequest
	})
	f.RunProcess(exitSuccess, "run", f.WriteConversations(1, 24))
	taskReport := f.getReport(1)
	var itemCountSum int64
	for _, item := range taskReport.Items {
		itemCountSum += item.Count
		testutil.AssertEqual(t, "source of the summary", "model_failed", item.Written)
		testutil.AssertContains(t, "title", item.Title, "The agent has the scripted defect CAUSE-")
		testutil.AssertEqual(t, "fix", "Have the agent check the tool result before it confirms.", item.Fix)
	}
	assertInRange(t, "failure count", 1, 24, taskReport.FailureCount)
	testutil.AssertEqual(t, "sum of the item counts", taskReport.FailureCount, itemCountSum)
}

func TestReport_MasksSensitiveValues(t *testing.T) {
	const (
		card      = "4111 1111 1111 1111"
		otherCard = "5555555555554444"
		apiKey    = "sk-Zq3dEf6hIj9kLm2nOp5qRs8tUv1wXy4z"
		email     = "ann@example.com"
		quote     = "Refunded [CARD_2], not [CARD_1]; wrote to [EMAIL_1]."
	)
	sensitiveValues := []string{card, otherCard, apiKey, email}
	f := newFixture(t, fakellm.Options{})
	row := `"scenario":"refund","evidence":["` + quote + `"],"summary":"Wrong card.","outcome":"FAILURE",` +
		`"failureMode":"other","severity":"HIGH","suggestion":"Compare them.","policyQuote":"","otherFindings":[]`
	f.setCaseReplies(map[string][]string{"cards": {row}})
	f.observeRequests(func(request *fakellm.Request) {
		testutil.AssertNotContains(t, "request body", string(request.Body), sensitiveValues...)
	})
	input := f.WriteFile("cards.jsonl", `{"id":"a","metadata":{"owner":"`+email+`"},"messages":[`+
		`{"role":"user","content":"case-cards Refund `+card+` with `+apiKey+`"},`+
		`{"role":"assistant","content":"Refunded `+otherCard+`, not `+card+`; wrote to `+email+`."}]}`)
	f.RunProcess(exitSuccess, "run", "--redact", input)

	for _, commandLine := range []string{
		"report --by owner",
		"report --by owner --format markdown",
		"report --by owner --format html",
		"report --by owner --json",
		"results --format csv",
		"results --format jsonl",
		"show a",
		"show a --json",
	} {
		output := f.RunProcess(exitSuccess, strings.Fields(commandLine)...).GetStdout()
		testutil.AssertNotContains(t, commandLine, output, sensitiveValues...)
		// Markdown escapes the brackets and underscores.
		testutil.AssertContains(t, commandLine, strings.ReplaceAll(output, `\`, ""), quote)
	}
}

func TestEval_LabelsFromSpreadsheet(t *testing.T) {
	const (
		rowCount      = 40
		outcomeColumn = 5
	)
	f := newFixture(t, fakellm.Options{Seed: 1})
	f.RunProcess(exitSuccess, "run", f.WriteConversations(1, rowCount))
	table := f.RunProcess(exitSuccess, "results", "--format=csv").GetStdout()
	records, err := csv.NewReader(strings.NewReader(table)).ReadAll()
	testutil.RequireNoError(t, err)
	testutil.RequireEqual(t, "record count", 1+rowCount, len(records))

	// The labels are the exported outcomes, with one failure changed to a success, in a spreadsheet's CSV format.
	correctedID := f.getReport(1).Items[0].Examples[0]
	var labels strings.Builder
	labels.WriteString("\ufeffLabels of March;\r\n\r\nConversation ID;Outcome\r\n")
	for _, record := range records[1:] {
		label := "pass"
		if record[outcomeColumn] == "FAILURE" && record[0] != correctedID {
			label = "Fail"
		}
		fmt.Fprintf(&labels, "%s;%s\r\n", record[0], label)
	}
	labelsFile := f.WriteFile("labels.csv", labels.String())
	evaluation := gjson.Parse(f.RunProcess(exitSuccess, "eval", "--labels", labelsFile, "--json").GetStdout())
	testutil.AssertEqual(t, "accuracy", 39.0/40, evaluation.Get("accuracy").Num)
	testutil.AssertEqual(t, "recall", 1, evaluation.Get("recall").Num)
	testutil.AssertEqual(t, "first disagreement", correctedID, evaluation.Get("disagreements.0.conversationId").Str)
}
