package main_test

import (
	"encoding/json/v2"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/testutil"
	"github.com/checkup/checkup/internal/testutil/fakellm"
	"github.com/checkup/checkup/internal/testutil/testenv"
	"github.com/checkup/checkup/status"
)

// batchRowCount is the conversation count that produces one direct request, which verifies the model, and 24 Batch API
// requests.
const batchRowCount = 25 * batchSize

// A batchFixture is a fixture whose provider has a Batch API.
type batchFixture struct {
	*fixture
	server *fakellm.BatchServer
	// runArgs is the command line that diagnoses batchRowCount conversations with the Batch API.
	runArgs []string
}

func newBatchFixture(t *testing.T, options fakellm.Options, batchOptions fakellm.BatchOptions) *batchFixture {
	t.Helper()
	f := newFixture(t, options, "CHECKUP_PRICE_INPUT=2", "CHECKUP_PRICE_OUTPUT=8")
	server := fakellm.NewBatchServer(f.Provider, batchOptions)
	listener := httptest.NewServer(server)
	t.Cleanup(listener.Close)
	f.Environ = append(f.Environ, "OPENAI_BASE_URL="+listener.URL+"/v1")
	runArgs := []string{"run", "--batch-api", f.WriteConversations(1, batchRowCount)}
	return &batchFixture{fixture: f, server: server, runArgs: runArgs}
}

// verifyBatchTask calls verifyTask for task 1 and rowCount, checks the task's usage and that no file remains at the
// provider, and returns the task.
func (f *batchFixture) verifyBatchTask(rowCount int) domain.Task {
	f.t.Helper()
	task := f.verifyTask(1, rowCount)
	stats, batchStats := f.Provider.GetStats(), f.server.GetStats()
	testutil.AssertEqual(f.t, "file count", 0, batchStats.FileCount)
	testutil.AssertEqual(f.t, "batch tokens", batchStats.Tokens, task.BatchUsage.CountTokens())
	testutil.AssertEqual(f.t, "tokens", int64(stats.PromptTokens+stats.CompletionTokens), task.Usage.CountTokens())
	return task
}

// startBlockedRun starts a process with f.runArgs, and waits until its batch is pending at the provider.
// BatchOptions.IsHolding must be true.
func (f *batchFixture) startBlockedRun() *testenv.Process {
	f.t.Helper()
	f.migrateDatabase()
	process := f.StartProcess(f.runArgs...)
	f.WaitUntilSQL(`SELECT EXISTS (SELECT FROM checkup.tasks WHERE batch_wait_reason <> '')`)
	return process
}

func (f *batchFixture) releaseBatches() {
	f.server.UpdateOptions(func(options *fakellm.BatchOptions) { options.IsHolding = false })
}

// killRunAtRequest starts a process with f.runArgs, and kills it after the provider has processed the first request
// that matches pattern, but before the response is sent.
func (f *batchFixture) killRunAtRequest(pattern string) {
	f.t.Helper()
	var hasMatched atomic.Bool
	blockResponse := func(request *http.Request) bool {
		if request.Pattern == pattern && hasMatched.CompareAndSwap(false, true) {
			<-request.Context().Done()
		}
		return false
	}
	f.server.UpdateOptions(func(options *fakellm.BatchOptions) { options.AfterRequest = blockResponse })
	process := f.StartProcess(f.runArgs...)
	f.WaitUntil("the request "+pattern, hasMatched.Load)
	process.KillProcess()
}

func TestBatchAPI_RepairsDirectlyAtBatchPrice(t *testing.T) {
	options := fakellm.Options{RowFaultRate: 0.2, ContentFilterRate: 0.02, Profile: fakellm.ProfileReasoning}
	f := newBatchFixture(t, options, fakellm.BatchOptions{})
	f.RunProcess(exitPartial, f.runArgs...)

	task := f.verifyBatchTask(batchRowCount)
	testutil.AssertEqual(t, "batch count", 1, f.server.GetStats().BatchCount)
	assertInRange(t, "repaired count", 1, batchRowCount, task.Repaired)
	promptTokens := float64(task.Usage.PromptTokens) - float64(task.BatchUsage.PromptTokens)/2
	completionTokens := float64(task.Usage.CompletionTokens) - float64(task.BatchUsage.CompletionTokens)/2
	assertInRange(t, "cost error", 0, 1e-9, math.Abs((2*promptTokens+8*completionTokens)/1e6-*task.Cost))

	f.RunProcess(exitPartial, "retry")
	repeated := f.runTaskCommand(exitPartial, f.runArgs...)
	assertInRange(t, "reused count", task.Diagnosed, batchRowCount, repeated.Reused)
	testutil.AssertEqual(t, "batch count after small remainders", 1, f.server.GetStats().BatchCount)
}

func TestBatchAPI_KillNeverSubmitsTwice(t *testing.T) {
	for name, test := range map[string]struct {
		pattern          string
		usesCursorPaging bool
	}{
		"after the upload":         {pattern: "POST /v1/files"},
		"after the creation":       {pattern: "POST /v1/batches"},
		"after the creation, Groq": {pattern: "POST /v1/batches", usesCursorPaging: true},
		"during the download":      {pattern: "GET /v1/files/{id}/content"},
		"after the first deletion": {pattern: "DELETE /v1/files/{id}"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newBatchFixture(t, fakellm.Options{}, fakellm.BatchOptions{UsesCursorPaging: test.usesCursorPaging})
			f.killRunAtRequest(test.pattern)
			if test.pattern == "POST /v1/batches" {
				storedID := f.QueryValue[string](`SELECT provider_id FROM checkup.provider_batches`)
				testutil.RequireEqual(t, "stored batch id", "", storedID)
				// Backdating uploaded_at verifies that the new process finds the existing batch, instead of only
				// waiting for it.
				f.ExecSQL(`UPDATE checkup.provider_batches SET uploaded_at = now() - interval '1 hour'`)
			}
			f.RunProcess(exitSuccess, f.runArgs...)
			f.verifyBatchTask(batchRowCount)
			testutil.AssertEqual(t, "batch count", 1, f.server.GetStats().BatchCount)
		})
	}
}

func TestBatchAPI_SurvivesLostResponses(t *testing.T) {
	isLost := map[string]*atomic.Bool{
		"POST /v1/files": {}, "POST /v1/batches": {}, "GET /v1/batches/{id}": {}, "GET /v1/files/{id}/content": {},
		"DELETE /v1/files/{id}": {},
	}
	loseFirstResponse := func(request *http.Request) bool {
		return isLost[request.Pattern] != nil && isLost[request.Pattern].CompareAndSwap(false, true)
	}
	f := newBatchFixture(t, fakellm.Options{}, fakellm.BatchOptions{AfterRequest: loseFirstResponse})
	f.RunProcess(exitSuccess, f.runArgs...)
	f.verifyBatchTask(batchRowCount)
	testutil.AssertEqual(t, "batch count", 1, f.server.GetStats().BatchCount)
}

func TestBatchAPI_ResubmitsUnansweredRequests(t *testing.T) {
	for _, firstStatus := range []string{"expired", "cancelled", "failed"} {
		t.Run(firstStatus, func(t *testing.T) {
			selectStatus := func(number int) string { return []string{firstStatus, "completed"}[number-1] }
			f := newBatchFixture(t, fakellm.Options{}, fakellm.BatchOptions{SelectStatus: selectStatus})
			f.RunProcess(exitSuccess, f.runArgs...)
			task := f.verifyBatchTask(batchRowCount)
			testutil.AssertEqual(t, "batch count", 2, f.server.GetStats().BatchCount)
			testutil.AssertEqual(t, "calls in batches", 24, task.BatchUsage.Calls)
		})
	}
}

func TestBatchAPI_StopsAfterFailedBatches(t *testing.T) {
	f := newBatchFixture(t, fakellm.Options{}, fakellm.BatchOptions{SelectStatus: func(int) string { return "failed" }})
	task := f.runTaskCommand(exitFailure, f.runArgs...)
	testutil.RequireEqual(t, "stop code", domain.CodeBatchAPIFailed, getStopCode(task))
	testutil.AssertContains(t, "message", task.Stopped.Message, "error: The model is not supported by the Batch API")
	testutil.AssertEqual(t, "pending count", batchRowCount-batchSize, task.Pending)
	testutil.AssertEqual(t, "file count", 0, f.server.GetStats().FileCount)

	f.server.UpdateOptions(func(options *fakellm.BatchOptions) { options.SelectStatus = nil })
	f.RunProcess(exitSuccess, "resume")
	f.verifyBatchTask(batchRowCount)
}

func TestBatchAPI_SplitsByQueuedTokens(t *testing.T) {
	for _, rejectsAtCreation := range []bool{false, true} {
		t.Run(fmt.Sprint("rejectsAtCreation=", rejectsAtCreation), func(t *testing.T) {
			batchOptions := fakellm.BatchOptions{MaxQueuedTokens: 30_000, RejectsAtCreation: rejectsAtCreation}
			f := newBatchFixture(t, fakellm.Options{}, batchOptions)
			f.RunProcess(exitSuccess, f.runArgs...)
			task := f.verifyBatchTask(batchRowCount)
			assertInRange(t, "rejection count", 1, 6, f.server.GetStats().QueueRejectionCount)
			assertInRange(t, "calls in batches", 16, 24, task.BatchUsage.Calls)
		})
	}
}

func TestBatchAPI_PauseKeepsAnswers(t *testing.T) {
	f := newBatchFixture(t, fakellm.Options{}, fakellm.BatchOptions{IsHolding: true})
	f.startBlockedRun().KillProcess()
	f.WaitUntil("the worker's heartbeat to expire", func() bool {
		expected := "the provider's Batch API (0 of 24 requests answered), and then for a worker"
		return strings.HasPrefix(f.getTask(1).WaitingFor, expected)
	})

	task := f.runTaskCommand(exitSuccess, "pause")
	testutil.AssertEqual(t, "status", status.Paused, task.Status)
	testutil.AssertEqual(t, "diagnosed count", 13*batchSize, task.Diagnosed)
	testutil.AssertEqual(t, "file count", 0, f.server.GetStats().FileCount)

	f.releaseBatches()
	f.RunProcess(exitSuccess, "resume")
	// The new process verifies the model with one more direct request.
	testutil.AssertEqual(t, "calls in batches", 23, f.verifyBatchTask(batchRowCount).BatchUsage.Calls)
}

func TestBatchAPI_RunWithoutFlagResumesTask(t *testing.T) {
	f := newBatchFixture(t, fakellm.Options{}, fakellm.BatchOptions{IsHolding: true})
	f.startBlockedRun().KillProcess()
	f.releaseBatches()
	f.RunProcess(exitSuccess, "run", f.runArgs[2]).RequireOutput("resuming it")
	testutil.AssertEqual(t, "task count", 1, f.countTasks())
	testutil.AssertEqual(t, "calls in batches", 24, f.verifyBatchTask(batchRowCount).BatchUsage.Calls)
}

func TestBatchAPI_RunWithoutFlagSendsPausedTaskDirectly(t *testing.T) {
	f := newBatchFixture(t, fakellm.Options{}, fakellm.BatchOptions{IsHolding: true})
	f.startBlockedRun().KillProcess()
	batchCallCount := f.runTaskCommand(exitSuccess, "pause").BatchUsage.Calls
	f.RunProcess(exitSuccess, "run", f.runArgs[2]).RequireOutput("resuming it")
	testutil.AssertEqual(t, "calls in batches", batchCallCount, f.verifyBatchTask(batchRowCount).BatchUsage.Calls)
}

func TestBatchAPI_CommandCancelsFailedTask(t *testing.T) {
	for _, command := range []string{"pause", "delete"} {
		t.Run(command, func(t *testing.T) {
			f := newBatchFixture(t, fakellm.Options{}, fakellm.BatchOptions{IsHolding: true})
			f.startBlockedRun().KillProcess()
			f.ExecSQL(`UPDATE checkup.tasks SET status = 'FAILED', stop_code = $1`, domain.CodeNoCredit)
			f.RunProcess(exitSuccess, command, "1")
			testutil.AssertEqual(t, "canceled count", 1, f.server.GetStats().CanceledCount)
			testutil.AssertEqual(t, "file count", 0, f.server.GetStats().FileCount)
		})
	}
}

func TestBatchAPI_ServerCancelsStoppedTask(t *testing.T) {
	for _, request := range []string{"POST /pause", "DELETE "} {
		method, suffix, _ := strings.Cut(request, " ")
		t.Run(method, func(t *testing.T) {
			f := newBatchFixture(t, fakellm.Options{}, fakellm.BatchOptions{IsHolding: true})
			f.RunProcess(exitSuccess, "import", f.runArgs[2])
			_, baseURL := f.startServer("serve")
			tasksURL := baseURL + apiPrefix + "/tasks"
			f.sendRequest(http.MethodPost, tasksURL, `{"batchApi":true}`, "Content-Type: application/json")
			f.WaitUntil("a batch", func() bool { return f.server.GetStats().BatchCount == 1 })
			f.sendRequest(method, tasksURL+"/1"+suffix, "")
			f.WaitUntilSQL(`SELECT NOT EXISTS (SELECT FROM checkup.provider_batches)`)
			testutil.AssertEqual(t, "canceled count", 1, f.server.GetStats().CanceledCount)
			testutil.AssertEqual(t, "file count", 0, f.server.GetStats().FileCount)
		})
	}
}

func TestBatchAPI_DiscardsReplyAboutErasedConversation(t *testing.T) {
	const erasedNumber = 100
	f := newBatchFixture(t, fakellm.Options{}, fakellm.BatchOptions{IsHolding: true})
	process := f.startBlockedRun()
	f.RunProcess(exitSuccess, "erase", "--yes", "--conversation", fakellm.FormatConversationID(erasedNumber))
	f.releaseBatches()
	process.RequireExit(exitPartial)

	task := f.getTask(1)
	testutil.AssertEqual(t, "diagnosed count", batchRowCount-1, task.Diagnosed)
	testutil.AssertEqual(t, "answered rows", batchRowCount+batchSize-1, f.Provider.GetStats().Rows)
	testutil.AssertEqual(t, "batch tokens", f.server.GetStats().Tokens, task.BatchUsage.CountTokens())
	testutil.AssertEqual(t, "file count", 0, f.server.GetStats().FileCount)
	erasedText := fakellm.NewConversation(erasedNumber, 0).Messages[1].Content
	testutil.AssertNotContains(t, "tables", f.dumpTables(), erasedText)
}

func TestBatchAPI_StaysWithinBudget(t *testing.T) {
	f := newBatchFixture(t, fakellm.Options{}, fakellm.BatchOptions{})
	dryRunArgs := []string{"run", "--dry-run", "--json", f.runArgs[2]}
	type estimate struct {
		Cost float64 `json:"cost"`
	}
	directCost := f.RunProcess(exitSuccess, dryRunArgs...).DecodeStdout[estimate]().Cost
	batchCost := f.RunProcess(exitSuccess, append(dryRunArgs, "--batch-api")...).DecodeStdout[estimate]().Cost
	assertInRange(t, "estimated price factor", 0.499, 0.501, batchCost/directCost)

	budget := batchCost / 3
	task := f.runTaskCommand(exitPaused, append(f.runArgs, fmt.Sprintf("--budget=%fusd", budget))...)
	testutil.AssertEqual(t, "stop code", domain.CodeBudgetExceeded, getStopCode(task))
	assertInRange(t, "cost", budget/2, budget, *task.Cost)
	assertInRange(t, "cost at direct prices", budget, 2*budget, task.Options.Prices.ComputeCost(task.Usage))

	f.RunProcess(exitSuccess, "resume", "--budget=100usd")
	testutil.AssertEqual(t, "calls in batches", 23, f.verifyBatchTask(batchRowCount).BatchUsage.Calls)
}

func TestBatchAPI_SendsLongConversationDirectly(t *testing.T) {
	const contextTokens = 12_000
	f := newBatchFixture(t, fakellm.Options{ContextWindow: contextTokens}, fakellm.BatchOptions{})
	f.Environ = append(f.Environ, fmt.Sprint("CHECKUP_CONTEXT_TOKENS=", contextTokens))
	conversation := fakellm.NewConversation(batchRowCount+1, 0)
	for index := range 4000 {
		conversation.Messages[3].Content += fmt.Sprintf("\nscanned_parcel_%d_at_the_depot", index)
	}
	encoded, err := json.Marshal(conversation)
	testutil.RequireNoError(t, err)
	f.AppendFile(f.runArgs[2], string(encoded)+"\n")

	task := f.runTaskCommand(exitSuccess, f.runArgs...)
	testutil.AssertEqual(t, "diagnosed count", batchRowCount+1, task.Diagnosed)
	dividedCount := f.QueryValue[int](`SELECT count(*) FROM checkup.instances WHERE divided`)
	testutil.AssertEqual(t, "divided count", 1, dividedCount)
	testutil.AssertEqual(t, "batch count", 1, f.server.GetStats().BatchCount)
}

func TestBatchAPI_PausesBeforeSubmittingToInvalidModel(t *testing.T) {
	f := newBatchFixture(t, fakellm.Options{Hook: newFixedReplyHook("no JSON")}, fakellm.BatchOptions{})
	task := f.runTaskCommand(exitPaused, f.runArgs...)
	testutil.AssertEqual(t, "stop code", domain.CodeAllInvalid, getStopCode(task))
	testutil.AssertEqual(t, "batch count", 0, f.server.GetStats().BatchCount)
}

func TestBatchAPI_RunsSchedule(t *testing.T) {
	f := newBatchFixture(t, fakellm.Options{}, fakellm.BatchOptions{})
	f.RunProcess(exitSuccess, "schedule", "add", "nightly", "--cron=0 2 * * *", "--batch-api", "--from", f.runArgs[2])
	f.ExecSQL(`UPDATE checkup.schedules SET next_run_at = now()`)
	f.StartWorker("CHECKUP_BATCH_API_MODEL=batch-deployment")
	f.WaitUntilSQL(`SELECT EXISTS (SELECT FROM checkup.tasks)`)
	testutil.AssertEqual(t, "calls in batches", 24, f.verifyBatchTask(batchRowCount).BatchUsage.Calls)
	testutil.AssertEqual(t, "model in the batch", "batch-deployment", f.server.GetStats().Model)
}

func TestBatchAPI_ScheduleFitsSampleToBudget(t *testing.T) {
	f := newBatchFixture(t, fakellm.Options{}, fakellm.BatchOptions{})
	f.RunProcess(exitSuccess, "schedule", "add", "nightly", "--cron=0 2 * * *", "--batch-api", "--budget=1usd",
		"--from", f.WriteConversations(1, 2000))
	f.ExecSQL(`UPDATE checkup.schedules SET next_run_at = now()`)
	f.StartWorker()
	f.WaitUntilSQL(`SELECT EXISTS (SELECT FROM checkup.tasks)`)
	f.waitUntilTaskStops(1)
	task := f.getTask(1)
	testutil.AssertEqual(t, "status", status.Completed, task.Status)
	assertInRange(t, "cost", 0.6, 1, *task.Cost)
	assertInRange(t, "cost at direct prices", 1, 2, task.Options.Prices.ComputeCost(task.Usage))
}

func TestBatchAPI_RejectsUnsupportedProvider(t *testing.T) {
	f := newFixture(t, fakellm.Options{})
	path := f.WriteConversations(1, batchRowCount)
	f.RunProcess(exitUsage, "run", "--batch-api", path).RequireOutput("has no Batch API (HTTP 404")
	f.RunProcess(exitUsage, "schedule", "add", "nightly", "--cron=0 2 * * *", "--batch-api").
		RequireOutput("has no Batch API")
	f.RunProcess(exitUsage, "run", "--batch-api", "--offline", path).RequireOutput("cannot use the Batch API")
	testutil.AssertEqual(t, "request count", 0, f.Provider.GetStats().Requests)
	testutil.AssertEqual(t, "task count", 0, f.countTasks())
}
