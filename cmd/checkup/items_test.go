package main_test

import (
	"encoding/json/v2"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/report"
	"github.com/checkup/checkup/internal/testutil"
	"github.com/checkup/checkup/internal/testutil/fakellm"
)

// conversationsPerDay is the number of generated conversations from which writeDailyConversations selects.
const conversationsPerDay = 400

// findCause returns the root cause of the generated conversation with number, or "" if that conversation is a success.
func (f *fixture) findCause(number int) string {
	diagnosis := f.Provider.GetExpectedDiagnosis(number)
	_, suffix, found := strings.Cut(diagnosis.Summary, "CAUSE-")
	if found && diagnosis.Outcome == domain.OutcomeFailure {
		return suffix[:1]
	}
	return ""
}

// writeDailyConversations writes the generated conversations of the day with partIndex to a file, with the start time
// startedAt and version as metadata. It omits the conversations with omittedCause, and returns the file's name and the
// conversation count by cause.
func (f *fixture) writeDailyConversations(partIndex int, startedAt, version, omittedCause string) (string,
	map[string]int64) {
	var lines strings.Builder
	countByCause := map[string]int64{}
	for number := partIndex*conversationsPerDay + 1; number <= (partIndex+1)*conversationsPerDay; number++ {
		cause := f.findCause(number)
		if cause != "" && cause == omittedCause {
			continue
		}
		countByCause[cause]++
		line := strings.TrimPrefix(fakellm.FormatConversations(number, number), "{")
		fmt.Fprintf(&lines, `{"startedAt":%q,"metadata":{"version":%q,"hasCauseB":%t},%s`,
			startedAt, version, cause == "B", line)
	}
	return f.WriteFile(fmt.Sprint("part-", partIndex, ".jsonl"), lines.String()), countByCause
}

func (f *fixture) runDailyTask(partIndex int, startedAt, version, omittedCause string,
	flags ...string) map[string]int64 {
	name, countByCause := f.writeDailyConversations(partIndex, startedAt, version, omittedCause)
	f.RunProcess(exitSuccess, append([]string{"run", name, "--agent=shop"}, flags...)...)
	return countByCause
}

func (f *fixture) listItems() []domain.TrackedItem {
	process := f.RunProcess(exitSuccess, "items", "--all", "--json")
	return process.DecodeStdout[map[string][]domain.TrackedItem]()["items"]
}

func (f *fixture) findItem(cause string) domain.TrackedItem {
	items := f.listItems()
	return items[slices.IndexFunc(items, func(item domain.TrackedItem) bool {
		return strings.Contains(item.Definition, "CAUSE-"+cause)
	})]
}

func (f *fixture) runItemCommand(args ...string) domain.ItemDetail {
	return f.RunProcess(exitSuccess, slices.Concat([]string{"item"}, args, []string{"--json"})...).
		DecodeStdout[domain.ItemDetail]()
}

func (f *fixture) decodeReport(task string) report.Report {
	return f.RunProcess(exitSuccess, "report", task, "--format=json").DecodeStdout[report.Report]()
}

func TestItems_FixAndRegression(t *testing.T) {
	alerts := make(chan string, 16)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		alerts <- string(body)
	}))
	t.Cleanup(receiver.Close)
	// `run` waits for its alerts, so all of them have arrived when findAlert is called.
	findAlert := func(taskID int) string {
		for len(alerts) > 0 {
			if alert := <-alerts; strings.Contains(alert, fmt.Sprintf(`"taskId":%d,`, taskID)) {
				return alert
			}
		}
		return ""
	}
	f := newFixture(t, fakellm.Options{}, "CHECKUP_WEBHOOK_URL="+receiver.URL)
	f.runDailyTask(0, "2026-11-02T08:00:00Z", "9", "")
	itemID := f.findItem("A").ID
	f.RunProcess(exitSuccess, "item", "resolve", itemID, "--where=verison=10").
		RequireOutput(`metadata key "verison": their keys include ["hasCauseB" "version"]`)
	resolved := f.runItemCommand("resolve", itemID, "--where=version=10")
	testutil.AssertEqual(t, "state without the version", domain.ItemResolved, resolved.State)
	testutil.AssertContains(t, "headline", resolved.Headline, "waiting for conversations with version=10")

	f.runDailyTask(1, "2026-11-02T15:00:00Z", "10", "A")
	testutil.AssertContains(t, "headline", f.findItem("A").Headline, "% to 0%, verified")
	testutil.AssertEqual(t, "gone item", f.findItem("A").Title, f.decodeReport("2").GoneItems[0].Title)
	resolved = f.runItemCommand("resolve", itemID, "--at=2026-11-02T12:00:00Z")
	testutil.AssertEqual(t, "state after a fix within the day", domain.ItemVerified, resolved.State)
	f.runItemCommand("resolve", itemID, "--where=version=10")

	// None of the following tasks is a baseline, has a baseline, or changes an item's rate.
	expectedItems := f.listItems()
	for _, flags := range [][]string{{"--where=version=9"}, {"--until=2026-11-02T12:00:00Z"}, {"--offline"}} {
		f.RunProcess(exitSuccess, append([]string{"run", "--agent=shop"}, flags...)...)
		testutil.AssertEqual(t, fmt.Sprint("baseline with ", flags), 0, f.decodeReport("latest").BaselineTaskID)
		testutil.AssertEqual(t, fmt.Sprint("items after ", flags), expectedItems, f.listItems())
	}
	f.runDailyTask(2, "2026-11-03T08:00:00Z", "11", "A", "--fail-on=regressed,item:"+itemID)
	testutil.AssertEqual(t, "baseline", 2, f.decodeReport("latest").BaselineTaskID)
	f.runDailyTask(3, "2026-11-04T08:00:00Z", "9", "")
	testutil.AssertEqual(t, "state after traffic of an old version", domain.ItemVerified, f.findItem("A").State)
	testutil.AssertContains(t, "alert", findAlert(7), `"newItems":1`)

	name, _ := f.writeDailyConversations(4, "2026-11-05T08:00:00Z", "12", "")
	f.RunProcess(exitGateFailed, "run", name, "--agent=shop", "--fail-on=regressed")
	testutil.AssertContains(t, "alert", findAlert(8), `"regressedItems":1`)
	testutil.AssertContains(t, "headline", f.findItem("A").Headline, "regressed: up from 0% to ")
	f.RunProcess(exitSuccess, "delete", "8")
	testutil.AssertEqual(t, "state without the regressing task", domain.ItemVerified, f.findItem("A").State)
	f.RunProcess(exitGateFailed, "run", name, "--agent=shop", "--fail-on=regressed")
	for _, cause := range []string{"A", "B", "C"} {
		f.RunProcess(exitGateFailed, "resume", "--fail-on=severity:low")
		f.runItemCommand("ignore", f.findItem(cause).ID)
	}
	f.RunProcess(exitSuccess, "resume", "--fail-on=severity:low")

	taskCount := f.countTasks()
	f.RunProcess(exitFailure, "run", name, "--agent=shop", "--fail-on=item:0123456789")
	f.RunProcess(exitUsage, "run", name, "--fail-on=item:"+itemID)
	f.RunProcess(exitUsage, "run", name, "--limit=9", "--fail-on=regressed").RequireOutput("daily rates")
	f.RunProcess(exitUsage, "resume", "3", "--fail-on=regressed").RequireOutput("daily rates")
	testutil.AssertEqual(t, "tasks after invalid gates", taskCount, f.countTasks())
	f.RunProcess(exitSuccess, "run", name, "--fail-on=regressed").RequireOutput("has no resolved item")
	f.RunProcess(exitUsage, "items").RequireOutput("several agents")
}

func TestItems_TrendCountsEachConversationOnce(t *testing.T) {
	f := newFixture(t, fakellm.Options{})
	_, baseURL := f.startServer("serve")
	listDays := func() []domain.DailyRate {
		var trend domain.AgentTrend
		body := f.requireResponse(http.StatusOK, http.MethodGet, baseURL+apiPrefix+"/trend?agent=shop", "")
		testutil.RequireNoError(t, json.Unmarshal([]byte(body), &trend))
		return trend.Days
	}
	counts := f.runDailyTask(0, "2026-11-02T23:30:00-02:00", "1", "", "--sample=0.3")
	sampledDays := listDays()
	testutil.AssertEqual(t, "day", "2026-11-03", sampledDays[0].Day.Format(time.DateOnly))
	sampledRate := f.getTask(1).FailureRate.Estimate
	assertInRange(t, "weighted rate", sampledRate-1e-9, sampledRate+1e-9, sampledDays[0].Rate.Estimate)

	f.RunProcess(exitSuccess, "run", "--agent=shop")
	expectedDays := listDays()
	testutil.AssertEqual(t, "rate", *f.getTask(2).FailureRate, expectedDays[0].Rate)
	testutil.AssertEqual(t, "count of an item", counts["A"], f.findItem("A").Count)
	f.RunProcess(exitSuccess, "run", "--agent=shop", "--sample=0.2")
	testutil.AssertEqual(t, "days after an overlapping sample", expectedDays, listDays())
	f.RunProcess(exitSuccess, "delete", "2")
	testutil.AssertEqual(t, "days after a deletion", sampledDays, listDays())

	grown := fakellm.NewConversation(9001, 1)
	grown.StartedAt = time.Date(2026, 11, 5, 0, 0, 0, 0, time.UTC)
	f.Environ = append(f.Environ, "CHECKUP_BATCH_SIZE=4")
	for range 2 {
		line, err := json.Marshal(grown)
		testutil.RequireNoError(t, err)
		f.RunProcess(exitSuccess, "run", f.WriteFile("grown.jsonl", string(line)), "--agent=shop")
		latestDay := listDays()[1]
		testutil.AssertEqual(t, "versions of one conversation", 1, latestDay.Diagnosed)
		testutil.AssertEqual(t, "change of judge", true, latestDay.IsJudgeChanged)
		grown.Messages = append(grown.Messages, grown.Messages[len(grown.Messages)-2:]...)
	}
}

func TestItems_MergeSplitAndMove(t *testing.T) {
	f := newFixture(t, fakellm.Options{})
	counts := f.runDailyTask(0, "2026-11-02T08:00:00Z", "1", "")
	itemA, itemB, itemC := f.findItem("A"), f.findItem("B"), f.findItem("C")
	detail := f.runItemCommand("show", itemB.ID)
	expected := domain.Concentration{Key: "hasCauseB", Value: "true", Count: counts["B"], Rate: 1}
	testutil.AssertEqual(t, "concentrations", []domain.Concentration{expected}, detail.Concentrations)
	testutil.AssertEqual(t, "merge proposals", 2, len(detail.MergeProposals))

	finding := detail.Cases[0].FormatReference()
	newItem := f.runItemCommand("split", itemB.ID, finding, "--definition=Another defect")
	testutil.AssertEqual(t, "count of the new item", 1, newItem.Count)
	f.RunProcess(exitFailure, "item", "split", itemB.ID, finding, "--definition=A third defect")
	f.runItemCommand("move", itemA.ID, detail.Cases[1].FormatReference())
	f.runItemCommand("merge", itemB.ID, newItem.ID)
	f.runItemCommand("merge", newItem.ID, itemC.ID)
	testutil.AssertEqual(t, "item of a twice merged id", itemC.ID, f.runItemCommand("show", itemB.ID).ID)
	f.RunProcess(exitFailure, "item", "merge", itemC.ID, itemB.ID)

	f.RunProcess(exitSuccess, "run", "--agent=shop")
	expectedCounts := map[string]int64{itemA.ID: counts["A"] + 1, itemC.ID: counts["B"] + counts["C"] - 1}
	for _, task := range []string{"1", "2"} {
		actualCounts := map[string]int64{}
		for _, item := range f.decodeReport(task).Items {
			actualCounts[item.ID] = item.Count
		}
		testutil.AssertEqual(t, "counts in report "+task, expectedCounts, actualCounts)
	}
	for _, item := range f.listItems() {
		testutil.AssertEqual(t, "count in the trend", expectedCounts[item.ID], item.Days[0].Count)
	}
}

func TestItems_API(t *testing.T) {
	f := newFixture(t, fakellm.Options{})
	f.runDailyTask(0, "2026-11-02T08:00:00Z", "1", "")
	_, baseURL := f.startServer("serve")
	itemPath := "/items/" + f.findItem("A").ID
	finding, err := json.Marshal(f.runItemCommand("show", f.findItem("A").ID).Cases[0].FindingID)
	testutil.RequireNoError(t, err)
	steps := []struct {
		route, body string
		statusCode  int
		substring   string
	}{
		{"GET /agents", "", 200, `"OPEN":3`},
		{"GET /items?agent=shop", "", 200, `%, open"`},
		{"GET /items?agent=shpo", "", 404, "shop"},
		{"GET /items/%00", "", 400, "NUL"},
		{"PATCH " + itemPath, `{"ticketUrl":"javascript:alert(1)"}`, 422, "http"},
		{"PATCH " + itemPath, `{"ticketUrl":"https://tickets.test/1"}`, 200, "tickets.test"},
		{"PATCH " + itemPath, `{"title":"a\n` + "```" + `\nb"}`, 200, "tickets.test"},
		{"GET " + itemPath + "/brief", "", 200, "````text"},
		{"POST " + itemPath + "/resolve", `{"at":"2026-11-03","where":"a=b"}`, 422, "exclude"},
		{"POST " + itemPath + "/resolve", `{"at":"2962-01-01"}`, 422, "future"},
		{"POST " + itemPath + "/resolve", "", 200, "RESOLVED"},
		{"POST " + itemPath + "/ignore", "", 200, "IGNORED"},
		{"POST " + itemPath + "/reopen", "", 200, "OPEN"},
		{"POST " + itemPath + "/split", `{"definition":"New","findings":[` + string(finding) + `]}`, 201, `"count":1,`},
		{"POST " + itemPath + "/move", `{"findings":[` + string(finding) + `]}`, 200, "CAUSE-A"},
		{"POST " + itemPath + "/move", `{"findings":[{"task":9,"instance":1,"finding":70000}]}`, 404, "9:1:70000"},
		{"POST " + itemPath + "/merge", `{"into":"` + f.findItem("B").ID + `"}`, 200, "tickets.test"},
	}
	for _, step := range steps {
		method, path, _ := strings.Cut(step.route, " ")
		body := f.requireResponse(step.statusCode, method, baseURL+apiPrefix+path, step.body)
		testutil.AssertContains(t, step.route, body, step.substring)
	}
}
