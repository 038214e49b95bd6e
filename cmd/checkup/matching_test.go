package main_test

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/testutil"
	"github.com/checkup/checkup/internal/testutil/fakellm"
	"github.com/checkup/checkup/status"
)

// matchedRowCount is the number of conversations in the matching tests. Their findings require more than three matching
// requests.
const matchedRowCount = 1000

var findingElementPattern = regexp.MustCompile(`<finding rowId="\w+">([^<]*CAUSE-[^<]*)</finding>`)

func listRequestedFindings(request *fakellm.Request) []string {
	var findings []string
	for _, match := range findingElementPattern.FindAllStringSubmatch(request.User, -1) {
		findings = append(findings, match[1])
	}
	return findings
}

// A findingCounter counts the provider's replies for each finding.
type findingCounter struct {
	mu             sync.Mutex
	countByFinding map[string]int
}

func (c *findingCounter) addRequest(request *fakellm.Request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, finding := range listRequestedFindings(request) {
		c.countByFinding[finding]++
	}
}

// verifyMatching requires that the failures among the conversations 1 to lastNumber have the expected items, and that
// counter has recorded one reply for each finding.
func (f *fixture) verifyMatching(counter *findingCounter, lastNumber int) {
	f.t.Helper()
	expectedCounts := map[string]int64{}
	failureCount := 0
	for number := 1; number <= lastNumber; number++ {
		if cause := f.findCause(number); cause != "" {
			expectedCounts[cause]++
			failureCount++
		}
	}
	actualCounts := map[string]int64{}
	for _, item := range f.listItems() {
		_, suffix, _ := strings.Cut(item.Definition, "CAUSE-")
		actualCounts[suffix[:1]] = item.Count
	}
	testutil.AssertEqual(f.t, "conversations by cause", expectedCounts, actualCounts)

	counter.mu.Lock()
	defer counter.mu.Unlock()
	testutil.AssertEqual(f.t, "answered findings", failureCount, len(counter.countByFinding))
	for finding, count := range counter.countByFinding {
		testutil.AssertEqual(f.t, "answers for "+finding, 1, count)
	}
}

func TestMatching_KilledWorker(t *testing.T) {
	f := newFixture(t, fakellm.Options{})
	counter := &findingCounter{countByFinding: map[string]int{}}
	var requestCount atomic.Int32
	blocker := f.BlockRequests(func(request *fakellm.Request) bool {
		if len(listRequestedFindings(request)) > 0 && requestCount.Add(1) == 3 {
			return true
		}
		counter.addRequest(request)
		return false
	})
	worker := f.StartWorker()
	f.RunProcess(exitSuccess, "submit", f.WriteConversations(1, matchedRowCount))
	blocker.WaitUntilBlocked(1)
	// Only the blocked request, which has at most 64 findings, may be in flight when the process is killed.
	f.WaitUntilSQL(`
		SELECT (SELECT count(*) FROM checkup.matches) >= count(*) - 64
		FROM checkup.instances WHERE outcome = 'FAILURE'`)
	worker.KillProcess()
	testutil.AssertEqual(t, "stage at the kill", status.Improving, f.getTask(1).Stage)

	f.StartWorker()
	f.verifyTask(1, matchedRowCount)
	f.verifyMatching(counter, matchedRowCount)
}

func TestMatching_KilledBetweenPages(t *testing.T) {
	const failuresPerPage = 4096
	f := newFixture(t, fakellm.Options{})
	f.WaitTimeout = 5 * time.Minute
	var input strings.Builder
	lastNumber := 0
	// The second page has one failure, so no other request is in flight at the kill.
	for range failuresPerPage + 1 {
		lastNumber++
		for f.findCause(lastNumber) == "" {
			lastNumber++
		}
		testutil.RequireNoError(t, fakellm.WriteConversations(&input, lastNumber, lastNumber, 1))
	}
	counter := &findingCounter{countByFinding: map[string]int{}}
	var findingCount atomic.Int64
	blocker := f.BlockRequests(func(request *fakellm.Request) bool {
		requestedCount := int64(len(listRequestedFindings(request)))
		if requestedCount > 0 && findingCount.Add(requestedCount) == failuresPerPage+1 {
			return true
		}
		counter.addRequest(request)
		return false
	})
	worker := f.StartWorker()
	f.RunProcess(exitSuccess, "submit", f.WriteFile("failures.jsonl", input.String()))
	f.WaitUntil("the request of the second page", func() bool { return blocker.CountBlockedRequests() > 0 })
	// The first page is stored while the second is matched.
	f.WaitUntilSQL(`SELECT EXISTS (SELECT FROM checkup.findings)`)
	worker.KillProcess()
	testutil.AssertEqual(t, "stored findings at the kill",
		failuresPerPage, f.QueryValue[int](`SELECT count(*) FROM checkup.findings`))

	f.RunProcess(exitSuccess, "resume")
	f.verifyMatching(counter, lastNumber)
}

func TestMatching_ExhaustedBudget(t *testing.T) {
	f := newFixture(t, fakellm.Options{})
	counter := &findingCounter{countByFinding: map[string]int{}}
	blocker := f.BlockRequests(func(request *fakellm.Request) bool {
		counter.addRequest(request)
		return request.IsMatchingRequest()
	})
	process := f.StartProcess("run", f.WriteConversations(1, matchedRowCount), "--budget=100M", "--json")
	blocker.WaitUntilBlocked(1)
	// The budget covers all diagnosis requests, but only some of the matching requests.
	budget := f.getTask(1).Usage.CountTokens() + 10_000
	f.RunProcess(exitSuccess, "resume", "--no-wait", fmt.Sprint("--budget=", budget))
	blocker.ReleaseRequests()

	task := process.RequireExit(exitPaused).DecodeStdout[domain.Task]()
	testutil.AssertEqual(t, "stage", status.Improving, task.Stage)
	testutil.AssertEqual(t, "stop code", domain.CodeBudgetExceeded, getStopCode(task))
	stats := f.Provider.GetStats()
	billedTokens := int64(stats.PromptTokens + stats.CompletionTokens)
	assertInRange(t, "billed tokens", 0, budget, billedTokens)
	testutil.AssertEqual(t, "recorded tokens", billedTokens, task.Usage.CountTokens())

	f.RunProcess(exitSuccess, "resume", "--budget=100M")
	f.verifyTask(1, matchedRowCount)
	f.verifyMatching(counter, matchedRowCount)
}

func TestMatching_MergeWhileTaskFinishes(t *testing.T) {
	f := newFixture(t, fakellm.Options{})
	f.runDailyTask(0, "2026-11-02T08:00:00Z", "1", "")
	sourceID, targetID := f.findItem("A").ID, f.findItem("B").ID

	// Task 2 stores its findings, and then waits for the summaries of the items.
	f.ExecSQL(`UPDATE checkup.items SET summary_source = 'plain', summary_task_id = 0`)
	blocker := f.BlockRequests(func(request *fakellm.Request) bool {
		return strings.Contains(request.System, "promptFind")
	})
	name, counts := f.writeDailyConversations(1, "2026-11-03T08:00:00Z", "1", "")
	run := f.StartProcess("run", name, "--agent=shop")
	blocker.WaitUntilBlocked(1)

	// This row lock blocks the merge at its last statement.
	tx, err := f.OpenConnection().Begin(t.Context())
	testutil.RequireNoError(t, err)
	_, err = tx.Exec(t.Context(), `SELECT FROM checkup.reports WHERE task_id = 1 FOR UPDATE`)
	testutil.RequireNoError(t, err)
	const lockWaitCountSQL = `(
		SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock')`
	merge := f.StartProcess("item", "merge", sourceID, targetID)
	f.WaitUntilSQL(`SELECT ` + lockWaitCountSQL + ` = 1`)
	blocker.ReleaseRequests()
	f.WaitUntilSQL(`SELECT stage = 'DONE' OR ` + lockWaitCountSQL + ` > 1 FROM checkup.tasks WHERE id = 2`)
	testutil.RequireNoError(t, tx.Rollback(t.Context()))
	merge.RequireExit(exitSuccess)
	run.RequireExit(exitSuccess)

	taskReport := f.decodeReport("2")
	actualCounts := map[string]int64{}
	for _, item := range taskReport.Items {
		actualCounts[item.ID] = item.Count
	}
	expectedCounts := map[string]int64{targetID: counts["A"] + counts["B"], f.findItem("C").ID: counts["C"]}
	testutil.AssertEqual(t, "counts in the report", expectedCounts, actualCounts)
	testutil.AssertEqual(t, "gone item count", 0, len(taskReport.GoneItems))
	testutil.AssertEqual(t, "count in the trend", expectedCounts[targetID], f.findItem("B").Days[1].Count)
}
