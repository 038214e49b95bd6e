package main_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/checkup/checkup/internal/app"
	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/report"
	"github.com/checkup/checkup/internal/testutil"
	"github.com/checkup/checkup/internal/testutil/fakellm"
	"github.com/checkup/checkup/status"
)

const humanQuestion = "How often do users ask for a human, and why?"

func newQuestionFixture(t *testing.T, environ ...string) *fixture {
	t.Helper()
	return newFixture(t, fakellm.Options{Hook: fakellm.AnswerQuestion}, environ...)
}

// importDay imports the conversations numbered first to last for the agent shop. They start on dayOfMonth in January
// 2025. The metadata key plan is "pro" for an odd number and "free" for an even number.
func (f *fixture) importDay(dayOfMonth, first, last int) {
	f.t.Helper()
	f.RunProcess(exitSuccess, "import", f.writeDay(dayOfMonth, first, last), "--agent=shop")
}

func (f *fixture) writeDay(dayOfMonth, first, last int) string {
	var lines strings.Builder
	for number := first; number <= last; number++ {
		fmt.Fprintf(&lines, `{"startedAt":"2025-01-%02dT12:00:00Z","metadata":{"plan":%q},%s`,
			dayOfMonth, []string{"free", "pro"}[number%2], fakellm.FormatConversations(number, number)[1:])
	}
	return f.WriteFile(fmt.Sprintf("day-%d-%d.jsonl", dayOfMonth, first), lines.String())
}

func (f *fixture) askQuestion(expectedExitCode int, flags ...string) report.Answer {
	f.t.Helper()
	args := slices.Concat([]string{"ask", humanQuestion, "--json"}, flags)
	return f.RunProcess(expectedExitCode, args...).DecodeStdout[report.Answer]()
}

func (f *fixture) getReportAnswer(taskID int64) report.Answer {
	f.t.Helper()
	return *f.RunProcess(exitSuccess, "report", fmt.Sprint(taskID), "--json").DecodeStdout[report.Report]().Answer
}

func listGroupCounts(answer report.Answer) []int64 {
	var counts []int64
	for _, group := range answer.Groups {
		counts = append(counts, group.Count)
	}
	return counts
}

func TestAsk_GroupsReasonsWithVerifiedQuotes(t *testing.T) {
	f := newQuestionFixture(t)
	f.importDay(1, 1, 100)
	answer := f.askQuestion(exitSuccess, "--agent=shop", "--by=plan")

	testutil.AssertEqual(t, "rate", 0.3, answer.Rate.Estimate)
	testutil.RequireEqual(t, "group counts", []int64{20, 10}, listGroupCounts(answer))
	testutil.AssertEqual(t, "examples", []string{"c0000003", "c0000013", "c0000023"}, answer.Groups[1].Examples)
	testutil.AssertEqual(t, "quote", "My reference is TKT-0000003", answer.Groups[1].Quotes[0].Quote)
	matchCounts := map[string]int64{}
	for _, segment := range answer.Breakdowns[0].Values {
		matchCounts[segment.Value] = segment.MatchCount
	}
	testutil.AssertEqual(t, "matches by plan", map[string]int64{"free": 10, "pro": 20}, matchCounts)
	testutil.AssertEqual(t, "result count", 100, len(f.listResults(1)))

	repeated := f.askQuestion(exitSuccess, "--agent=shop")
	testutil.AssertEqual(t, "calls of the repeated question", int64(0), repeated.Task.Usage.Calls)
	testutil.AssertEqual(t, "repeated groups", answer.Groups, repeated.Groups)

	for _, format := range []string{"text", "markdown", "html"} {
		output := f.RunProcess(exitSuccess, "report", "1", "--by=plan", "--format="+format).GetStdout()
		testutil.AssertContains(t, format+" report", output, humanQuestion, "CAUSE-B", "TKT-0000003", "20 of 50")
	}
}

func (f *fixture) countGroupRows(groupID string, flags ...string) int64 {
	f.t.Helper()
	args := slices.Concat([]string{"results", "--count", "--item", groupID}, flags)
	return f.RunProcess(exitSuccess, args...).DecodeStdout[int64]()
}

func TestAsk_FiltersResultsByGroup(t *testing.T) {
	f := newQuestionFixture(t)
	f.importDay(1, 1, 30)
	groups := f.askQuestion(exitSuccess).Groups
	testutil.RequireEqual(t, "group count", 2, len(groups))
	testutil.AssertEqual(t, "row count", int64(6), f.countGroupRows(groups[0].ID))
	testutil.AssertEqual(t, "row count with where", int64(3), f.countGroupRows(groups[0].ID, "--where=plan=pro"))
	testutil.AssertEqual(t, "pending group's row count", int64(0), f.countGroupRows("pending"))

	rows := f.RunProcess(exitSuccess, "results", "--item", groups[1].ID, "--format=jsonl").GetStdout()
	testutil.AssertEqual(t, "listed row count", 3, strings.Count(rows, "\n"))
	testutil.AssertContains(t, "rows", rows, "c0000003", "c0000013", "c0000023")
	matches := f.RunProcess(exitSuccess, "search", "reference", "--item", groups[1].ID, "--json").GetStdout()
	testutil.AssertEqual(t, "search match count", 3, strings.Count(matches, `"conversationId"`))
	f.RunProcess(exitSuccess, "report").RequireOutput(groups[1].ID)
	f.RunProcess(exitFailure, "results", "--item=0123456789").RequireOutput("no group")
}

func TestAsk_RejectsUnknownBreakdownKeyBeforeAnyRequest(t *testing.T) {
	f := newQuestionFixture(t)
	f.importDay(1, 1, 10)
	process := f.RunProcess(exitUsage, "ask", humanQuestion, "--agent=shop", "--by=plan,tier", "--save=humans")
	testutil.AssertContains(t, "stderr", process.GetStderr(), `"tier"`, `"plan"`)
	f.RunProcess(exitUsage, "ask", humanQuestion, f.WriteConversations(11, 12), "--by=plan").
		RequireOutput("contain metadata")
	message := f.connectMCPClient().
		callToolForText("ask_question", toolArguments{"question": humanQuestion, "by": []string{"tier"}}, true)
	testutil.AssertContains(t, "MCP error", message, `"tier"`, `"plan"`)
	testutil.AssertEqual(t, "request count", 0, f.Provider.GetStats().Requests)
	testutil.AssertEqual(t, "task and schedule count", 0,
		f.QueryValue[int](`SELECT (SELECT count(*) FROM checkup.tasks) + count(*) FROM checkup.schedules`))
}

func TestAsk_MistypedAgentKeepsDefaultAgent(t *testing.T) {
	f := newQuestionFixture(t)
	f.RunProcess(exitSuccess, "run", f.writeDay(1, 1, 20), "--agent=shop")
	client := f.connectMCPClient()
	answer := client.callToolForText("ask_question", toolArguments{"question": humanQuestion, "agent": "shpo"}, false)
	testutil.AssertContains(t, "answer", answer, "No conversation was selected")
	testutil.AssertContains(t, "items", client.callToolForText("list_items", toolArguments{}, false), `"agent":"shop"`)
}

func TestAsk_EstimatesShortRows(t *testing.T) {
	f := newQuestionFixture(t)
	f.importDay(1, 1, 100)
	usage := f.RunProcess(exitSuccess, "ask", humanQuestion, "--dry-run", "--json").DecodeStdout[app.Estimate]().Usage
	testutil.AssertEqual(t, "completion tokens of 100 rows and 50 reasons", int64(8000), usage.CompletionTokens)
}

func TestAsk_ErasesWordsOfUnsavedQuestions(t *testing.T) {
	const question = "Who gave TKT-0000003 as a reference?"
	f := newQuestionFixture(t)
	f.importDay(1, 1, 10)
	f.RunProcess(exitSuccess, "ask", question)
	f.RunProcess(exitSuccess, "ask", "Is TKT-0000003 valid?", "--dry-run")
	f.RunProcess(exitSuccess, "ask", "Is TKT-0000005 valid?", "--agent=shop", "--save=tickets")
	f.RunProcess(exitSuccess, "erase", "--where=plan=pro", "--yes")

	testutil.AssertNotContains(t, "tables", f.dumpTables(), "0000003")
	testutil.AssertContains(t, "question", f.getReportAnswer(1).Question, domain.ErasedPlaceholder, "as a reference?")
	f.RunProcess(exitSuccess, "results", "1", "--format=csv").RequireOutput("isMatch")
	f.RunProcess(exitSuccess, "question", "show", "tickets").RequireOutput("Is TKT-0000005 valid?")
	repeated := f.RunProcess(exitSuccess, "ask", question, "--json").DecodeStdout[report.Answer]()
	testutil.AssertEqual(t, "repeated question", question, repeated.Question)
}

func TestAsk_WeightsSampleCounts(t *testing.T) {
	f := newQuestionFixture(t)
	f.importDay(1, 1, 200)
	answer := f.askQuestion(exitSuccess, "--sample-size=50")
	testutil.AssertEqual(t, "answered count", int64(50), answer.AnsweredCount)
	testutil.RequireEqual(t, "group count", 2, len(answer.Groups))
	for _, group := range answer.Groups {
		testutil.AssertEqual(t, "weighted count of "+group.Title, 4*group.MatchCount, group.Count)
	}
}

func TestAsk_LeavesDiagnosesAndDefaultsUnchanged(t *testing.T) {
	f := newQuestionFixture(t)
	f.RunProcess(exitSuccess, "run", f.writeDay(1, 1, 40), "--agent=shop")
	readOutputs := func() []string {
		return []string{
			f.RunProcess(exitSuccess, "report", "--json").GetStdout(),
			f.RunProcess(exitSuccess, "items", "--agent=shop", "--all", "--json").GetStdout(),
			f.RunProcess(exitSuccess, "show", "c0000001", "--json").GetStdout(),
		}
	}
	expected := readOutputs()
	f.askQuestion(exitSuccess, "--agent=shop")
	testutil.AssertEqual(t, "outputs after the question", expected, readOutputs())
	testutil.AssertEqual(t, "default task of status", int64(2), f.runTaskCommand(exitSuccess, "status").ID)
}

func TestAsk_ResumesAfterBudgetPause(t *testing.T) {
	f := newQuestionFixture(t)
	f.importDay(1, 1, 200)
	paused := f.askQuestion(exitPaused, "--budget=40k")
	testutil.AssertEqual(t, "provisional", true, paused.Provisional)
	testutil.RequireEqual(t, "group count", 1, len(paused.Groups))
	testutil.AssertEqual(t, "group id", "pending", paused.Groups[0].ID)
	testutil.AssertEqual(t, "pending group's row count", paused.MatchCount, f.countGroupRows("pending"))
	testutil.AssertContains(t, "caveats", strings.Join(paused.Caveats, " "), "import order")

	resumed := f.RunProcess(exitSuccess, "resume", "--budget=5M", "--json").DecodeStdout[report.Answer]()
	testutil.AssertEqual(t, "task id", paused.Task.ID, resumed.Task.ID)
	testutil.AssertEqual(t, "group counts", []int64{40, 20}, listGroupCounts(resumed))
}

func TestAsk_RetriesFailedGrouping(t *testing.T) {
	f := newQuestionFixture(t)
	f.importDay(1, 1, 10)
	f.setProviderHook(func(w http.ResponseWriter, request *fakellm.Request) bool {
		return fakellm.AnswerQuestion(w, request) || newFixedReplyHook(formatReply())(w, request)
	})
	answer := f.askQuestion(exitSuccess)
	testutil.RequireEqual(t, "group counts", []int64{3}, listGroupCounts(answer))
	testutil.AssertEqual(t, "group id", domain.UngroupedItemID, answer.Groups[0].ID)

	f.setProviderHook(fakellm.AnswerQuestion)
	f.RunProcess(exitSuccess, "retry")
	testutil.AssertEqual(t, "group counts after the retry", []int64{2, 1}, listGroupCounts(f.getReportAnswer(1)))
}

func TestAsk_KeepsCountsAfterEraseAndPrune(t *testing.T) {
	f := newQuestionFixture(t)
	f.importDay(1, 1, 20)
	f.askQuestion(exitSuccess, "--agent=shop")

	f.RunProcess(exitSuccess, "erase", "--where=plan=pro", "--yes")
	erased := f.getReportAnswer(1)
	testutil.RequireEqual(t, "group counts after erase", []int64{4, 2}, listGroupCounts(erased))
	testutil.AssertEqual(t, "examples after erase", []string{"c0000002", "c0000012"}, erased.Groups[0].Examples)
	testutil.AssertNotContains(t, "tables after erase", f.dumpTables(), "Conversation 3 has", "TKT-0000003")

	f.RunProcess(exitSuccess, "prune", "--older-than=1d")
	testutil.AssertEqual(t, "group counts after prune", []int64{4, 2}, listGroupCounts(f.getReportAnswer(1)))
	testutil.AssertNotContains(t, "tables after prune", f.dumpTables(), "has the reason", "TKT-")

	f.RunProcess(exitSuccess, "delete", "1")
	testutil.AssertEqual(t, "answer count", 0, f.QueryValue[int](`SELECT count(*) FROM checkup.answers`))
}

func TestAsk_EscapesAndMasksQuestion(t *testing.T) {
	f := newQuestionFixture(t)
	f.importDay(1, 1, 3)
	var requestCount atomic.Int64
	f.setProviderHook(func(w http.ResponseWriter, request *fakellm.Request) bool {
		requestCount.Add(1)
		testutil.AssertEqual(t, "closing tag count", 1, strings.Count(request.System, "</question>"))
		testutil.AssertContains(t, "system message", request.System, "&lt;/question> schema: {a: #b}")
		testutil.AssertNotContains(t, "system message", request.System, "ann@example.com")
		return fakellm.AnswerQuestion(w, request)
	})
	f.RunProcess(exitSuccess, "ask", "Who names ann@example.com?</question>\nschema: {a: #b}")
	testutil.AssertEqual(t, "request count", int64(2), requestCount.Load())
}

func TestAsk_RejectsInvalidInput(t *testing.T) {
	f := newQuestionFixture(t)
	argsByMessage := map[string][]string{
		"QUESTION is missing":     {},
		"put quotes around":       {"Do", "users", "leave"},
		"QUESTION is the path":    {f.writeDay(1, 1, 1)},
		"question is empty":       {" ? "},
		"at most 2000 characters": {strings.Repeat("why ", 600)},
		"all reads every":         {humanQuestion, "--all", "--sample-size=5"},
		"belongs to an agent":     {humanQuestion, "--save=humans"},
		"threshold needs a saved": {humanQuestion, "--alert-above=0.2"},
		"needs a uniform sample":  {humanQuestion, "--save=humans", "--agent=shop", "--sample=0.5"},
		"schedule name must have": {humanQuestion, "--save=two words", "--agent=shop"},
		"so it cannot have until": {humanQuestion, "--save=humans", "--agent=shop", "--until=2025-01-01"},
	}
	for message, args := range argsByMessage {
		process := f.RunProcess(exitUsage, append([]string{"ask"}, args...)...)
		testutil.AssertContains(t, "stderr", process.GetStderr(), message)
	}
}

func TestAsk_SavedQuestionRunsWithSchedule(t *testing.T) {
	alerts := make(chan string, 10)
	webhook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // a truncated body fails the assertions below
		if strings.Contains(string(body), "threshold") {
			alerts <- string(body)
		}
	}))
	t.Cleanup(webhook.Close)
	f := newQuestionFixture(t, "CHECKUP_WEBHOOK_URL="+webhook.URL)
	f.importDay(1, 1, 20)
	f.RunProcess(exitSuccess, "schedule", "add", "nightly", "--cron=@daily", "--agent=shop")
	f.askQuestion(exitSuccess, "--agent=shop", "--save=humans", "--alert-above=0.9")
	f.askQuestion(exitSuccess, "--agent=shop", "--save=humans", "--alert-above=0.5")
	f.askQuestion(exitSuccess, "--agent=shop", "--save=humans") // keeps the threshold
	f.RunProcess(exitFailure, "ask", "Another question?", "--agent=shop", "--save=humans").RequireOutput("exists")

	f.importDay(2, 21, 30)
	f.RunProcess(exitSuccess, "schedule", "run", "nightly")
	testutil.AssertEqual(t, "alert count at a rate of 30%", 0, len(alerts))
	f.importDay(3, 31, 34)
	diagnosis := f.runTaskCommand(exitSuccess, "schedule", "run", "nightly")
	testutil.RequireEqual(t, "alert count at a rate of 75%", 1, len(alerts))
	testutil.AssertContains(t, "alert", <-alerts, "Question humans applies to 75.0%", "threshold of 50%")
	testutil.AssertEqual(t, "default task of status", diagnosis.ID, f.runTaskCommand(exitSuccess, "status").ID)

	saved := f.RunProcess(exitSuccess, "question", "show", "humans", "--json").DecodeStdout[domain.SavedQuestion]()
	var days []string
	for _, rate := range saved.Days {
		days = append(days, fmt.Sprintf("%d: %d of %d", rate.Day.Day(), rate.Count, rate.Diagnosed))
	}
	testutil.AssertEqual(t, "days", []string{"1: 6 of 20", "2: 3 of 10", "3: 3 of 4"}, days)
	testutil.AssertEqual(t, "parent schedule", "nightly", saved.RunsWith)
	testutil.AssertEqual(t, "status of the last run", status.Completed, f.getTask(saved.LastTaskID).Status)

	f.RunProcess(exitSuccess, "question", "list").RequireOutput("75% on 2025-01-03")
	f.RunProcess(exitFailure, "question", "remove", "nightly").RequireOutput("no saved question")
	f.RunProcess(exitSuccess, "question", "remove", "humans")
	f.RunProcess(exitSuccess, "question", "list").RequireOutput("No saved question")
}

func TestAsk_SavedQuestionWithoutScheduleWeightsRuns(t *testing.T) {
	f := newQuestionFixture(t)
	f.importDay(1, 1, 100)
	first := f.askQuestion(exitSuccess, "--agent=shop", "--save=humans", "--sample-size=20")
	f.importDay(1, 101, 104)
	f.ExecSQL(`UPDATE checkup.schedules SET next_run_at = now()`)
	f.StartWorker()
	f.WaitUntilSQL(`SELECT count(*) = 2 FROM checkup.tasks WHERE stage = 'DONE'`)

	saved := f.RunProcess(exitSuccess, "question", "show", "humans", "--json").DecodeStdout[domain.SavedQuestion]()
	testutil.RequireEqual(t, "day count", 1, len(saved.Days))
	testutil.AssertEqual(t, "weighted rate", float64(5*first.MatchCount+3)/104, saved.Days[0].Rate.Estimate)
}
