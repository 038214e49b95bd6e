package main_test

import (
	"net/http"
	"slices"
	"syscall"
	"testing"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/testutil"
	"github.com/checkup/checkup/internal/testutil/fakellm"
	"github.com/checkup/checkup/internal/testutil/testenv"
	"github.com/checkup/checkup/status"
)

const rejectionMessage = "Policy XQ-7 forbids it."

// newRejectionHook returns a hook that sends HTTP 400 for the requests that shouldReject selects.
func newRejectionHook(shouldReject func(*fakellm.Request) bool) func(http.ResponseWriter, *fakellm.Request) bool {
	return func(w http.ResponseWriter, request *fakellm.Request) bool {
		if !shouldReject(request) {
			return false
		}
		fakellm.WriteError(w, http.StatusBadRequest, "invalid_request_error", rejectionMessage)
		return true
	}
}

func TestProviderErrors_WorkerWithWrongKeyWithdraws(t *testing.T) {
	const rowCount = 3 * batchSize * testenv.Concurrency
	f := newFixture(t, fakellm.Options{})
	unblocked := make(chan struct{})
	f.setProviderHook(func(w http.ResponseWriter, request *fakellm.Request) bool {
		if request.Header.Get("Authorization") == "Bearer wrong" {
			fakellm.WriteError(w, http.StatusUnauthorized, "invalid_api_key", "Incorrect API key.")
			return true
		}
		select {
		case <-unblocked:
			return false
		case <-request.Done:
			return true
		}
	})
	f.RunProcess(exitSuccess, "submit", f.WriteConversations(1, rowCount))
	healthyWorker := f.StartWorker()
	f.WaitUntil("a request in flight", func() bool { return f.Provider.GetStats().InFlight > 0 })
	failingWorker := f.StartWorker("OPENAI_API_KEY=wrong")
	f.WaitUntilSQL(`SELECT count(*) = 1 FROM checkup.workers WHERE withdrawn_task_ids = '{1}'`)
	testutil.AssertEqual(t, "status with a healthy worker", status.Running, f.getTask(1).Status)

	healthyWorker.SendSignal(syscall.SIGKILL)
	f.waitUntilTaskStops(1)
	testutil.AssertEqual(t, "stop code without one", domain.CodeInvalidAPIKey, getStopCode(f.getTask(1)))
	testutil.AssertContains(t, "log", failingWorker.GetStderr(), "leaving the task to other workers")

	close(unblocked)
	f.RunProcess(exitSuccess, "resume")
	f.verifyTaskResults(1, rowCount)
}

func TestProviderErrors_SteadyRejectionStopsTask(t *testing.T) {
	const batchCount = 5
	f := newFixture(t, fakellm.Options{})
	f.setProviderHook(newRejectionHook(func(request *fakellm.Request) bool { return request.Number > 1 }))
	f.RunProcess(exitSuccess, "submit", f.WriteConversations(1, batchCount*batchSize))
	worker := f.StartWorker()
	f.waitUntilTaskStops(1)

	task := f.getTask(1)
	testutil.RequireEqual(t, "stop code", domain.CodeRequestRejected, getStopCode(task))
	testutil.AssertContains(t, "message", task.Stopped.Message, "HTTP 400: "+rejectionMessage)
	testutil.AssertEqual(t, "failed count", 0, task.Failed)
	assertInRange(t, "request count", batchCount, 4*batchCount, f.Provider.GetStats().Requests)
	testutil.AssertNotContains(t, "log", worker.GetStderr(), "XQ-7")
}

func TestProviderErrors_RejectedRowKeepsReason(t *testing.T) {
	f := newFixture(t, fakellm.Options{})
	f.setProviderHook(newRejectionHook(func(request *fakellm.Request) bool {
		return slices.ContainsFunc(request.Rows, func(row fakellm.RequestedRow) bool {
			return row.ConversationNumber == 11
		})
	}))
	task := f.runTaskCommand(exitPartial, "run", f.WriteConversations(1, 2*batchSize))
	testutil.RequireEqual(t, "failed count", 1, task.Failed)
	results := f.listResults(1)
	index := slices.IndexFunc(results, func(result domain.Result) bool { return result.Error != nil })
	testutil.AssertEqual(t, "code", domain.CodeRowRejected, results[index].Error.Code)
	testutil.AssertEqual(t, "reason", "HTTP 400: "+rejectionMessage, results[index].Error.First)
}

func TestProviderErrors_OutageIsNotShownAsRateLimit(t *testing.T) {
	f := newFixture(t, fakellm.Options{})
	f.setProviderHook(func(w http.ResponseWriter, _ *fakellm.Request) bool {
		fakellm.WriteError(w, http.StatusServiceUnavailable, "server_error", "Service unavailable.")
		return true
	})
	f.RunProcess(exitSuccess, "submit", f.WriteConversations(1, 10*batchSize))
	f.StartWorker("CHECKUP_RPM=60")
	f.WaitUntilSQL(`SELECT count(*) = 1 FROM checkup.workers WHERE wait_reason LIKE '%not answering'`)
}

func TestProviderErrors_CacheWritesArePriced(t *testing.T) {
	f := newFixture(t, fakellm.Options{})
	f.setProviderHook(func(w http.ResponseWriter, request *fakellm.Request) bool {
		if request.Number > 1 {
			return false
		}
		_, _ = w.Write([]byte(`{"choices":[{"message":{"content":"{}"},"finish_reason":"stop"}],"usage":` +
			`{"prompt_tokens":3210,"completion_tokens":1,"prompt_tokens_details":{"cache_write_tokens":2000}}}`))
		return true
	})
	task := f.runTaskCommand(exitSuccess, "CHECKUP_PRICE_INPUT=0", "CHECKUP_PRICE_OUTPUT=0",
		"CHECKUP_PRICE_CACHE_WRITE=500", "run", f.WriteConversations(1, 2))
	testutil.AssertEqual(t, "cache write tokens", 2000, task.Usage.CacheWriteTokens)
	testutil.AssertEqual(t, "cost", new(1.0), task.Cost)
}
