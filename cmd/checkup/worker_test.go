package main_test

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/testutil"
	"github.com/checkup/checkup/internal/testutil/fakellm"
	"github.com/checkup/checkup/internal/testutil/testenv"
	"github.com/checkup/checkup/status"
)

func TestWorker_SmallTaskIsNotStarved(t *testing.T) {
	const (
		largeRowCount  = 2000
		smallRowCount  = 16
		maxPermitCount = 100
		// permitInterval makes the permits last through the stages of the small task that send no request.
		permitInterval = 150 * time.Millisecond
	)
	f := newFixture(t, fakellm.Options{})
	// Each request of the large task must acquire a permit, so the test counts requests instead of measuring time.
	permits := make(chan struct{})
	f.setProviderHook(func(_ http.ResponseWriter, request *fakellm.Request) (handled bool) {
		if len(request.Rows) == 0 || request.Rows[0].ConversationNumber > largeRowCount {
			return false
		}
		select {
		case <-permits:
			return false
		case <-request.Done:
			return true
		}
	})
	f.RunProcess(exitSuccess, "submit", f.WriteConversations(1, largeRowCount))
	f.StartWorker()
	f.WaitUntil("the maximum of requests in flight", func() bool {
		return f.Provider.GetStats().InFlight == testenv.Concurrency
	})
	f.RunProcess(exitSuccess, "submit", f.WriteConversations(largeRowCount+1, largeRowCount+smallRowCount))
	f.WaitUntilSQL(
		`SELECT count(*) = 2 FROM checkup.river_job WHERE queue = 'task_2' AND kind = 'batch' AND state = 'running'`)

	permitCount := 0
	f.WaitUntil("the end of the small task", func() bool {
		if permitCount < maxPermitCount {
			select {
			case permits <- struct{}{}:
				permitCount++
				time.Sleep(permitInterval)
			default:
			}
		}
		return !f.isTaskActive(2)
	})
	f.verifyTask(2, smallRowCount)
	assertInRange(t, "pending count of the large task",
		largeRowCount-batchSize*maxPermitCount, largeRowCount, f.getTask(1).Pending)
}

func TestWorker_ProcessesOnlyItsEndpoint(t *testing.T) {
	const otherKey = "key-of-another-provider"
	f := newFixture(t, fakellm.Options{})
	f.observeRequests(func(request *fakellm.Request) {
		testutil.AssertEqual(t, "model", testenv.Model, request.Model)
		testutil.AssertEqual(t, "authorization", "Bearer "+testenv.APIKey, request.Header.Get("Authorization"))
	})
	otherProvider := fakellm.NewProvider(fakellm.Options{APIKey: otherKey})
	otherServer := httptest.NewServer(otherProvider)
	t.Cleanup(otherServer.Close)
	otherBaseURL := "OPENAI_BASE_URL=" + otherServer.URL + "/v1?token=" + otherKey
	otherAPIKey := "OPENAI_API_KEY=" + otherKey

	f.RunProcess(exitSuccess, "submit", f.WriteConversations(1, 16))
	f.StartWorker(otherBaseURL, otherAPIKey)
	// When tasks 2 and 3 have completed, the worker has skipped task 1.
	f.RunProcess(exitSuccess, otherBaseURL, otherAPIKey, "submit", f.WriteConversations(17, 24))
	f.RunProcess(exitSuccess, "submit", "--offline", f.WriteConversations(25, 32))
	f.WaitUntilSQL(`SELECT count(*) = 2 FROM checkup.tasks WHERE id IN (2, 3) AND status = 'COMPLETED'`)
	testutil.AssertEqual(t, "status of task 1", status.Pending, f.getTask(1).Status)
	f.RunProcess(exitSuccess, "status", "1").RequireOutput("Waiting for a worker set up for " + f.ProviderURL)
	resume := f.RunProcess(exitFailure, otherBaseURL, otherAPIKey, "resume", "1")
	resume.RequireOutput("no worker is configured for that endpoint")
	testutil.RequireEqual(t, "request count of the first provider", 0, f.Provider.GetStats().Requests)
	testutil.RequireEqual(t, "row count of the other provider", 8, otherProvider.GetStats().Rows)

	// The worker must request the task's model instead of its own configured model.
	f.StartWorker("OPENAI_MODEL=another")
	f.verifyTask(1, 16)

	f.RunProcess(exitSuccess, "schedule", "add", "nightly", "--cron=@daily")
	tables := f.dumpTables()
	testutil.AssertContains(t, "tables", tables, otherServer.URL)
	testutil.AssertNotContains(t, "tables", tables, testenv.APIKey, otherKey)
}

func TestWorker_RecoversFromLostJobs(t *testing.T) {
	const discardJobsWhere = `UPDATE checkup.river_job SET state = 'discarded', finalized_at = now() WHERE `
	f := newFixture(t, fakellm.Options{})
	f.RunProcess(exitSuccess, "submit", f.WriteConversations(1, 80))
	f.ExecSQL(discardJobsWhere + `kind = 'stage'`)
	task := f.runTaskCommand(exitFailure, "resume")
	testutil.RequireEqual(t, "stop code", domain.CodeInternal, getStopCode(task))
	testutil.RequireEqual(t, "stage", status.Screening, task.Stage)

	blocker := f.blockAfterTwoRequests()
	process := f.StartProcess("resume")
	blocker.WaitUntilBlocked(testenv.Concurrency)
	process.KillProcess()
	blocker.WaitUntilBlocked(0)
	f.ExecSQL(discardJobsWhere + `id = (SELECT max(id) FROM checkup.river_job WHERE kind = 'batch');
		DELETE FROM checkup.river_job WHERE state <> 'discarded'`)
	task = f.runTaskCommand(exitPartial, "resume")
	assertInRange(t, "failed count", 1, batchSize, task.Failed)
	for _, result := range f.listResults(1) {
		if result.Error != nil {
			testutil.AssertEqual(t, "error code of "+result.ConversationID, domain.CodeWorkerCrashed, result.Error.Code)
		}
	}

	f.RunProcess(exitSuccess, "retry")
	f.verifyTask(1, 80)
}
