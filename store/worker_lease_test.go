package store

import (
	"context"
	"testing"
	"time"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/testutil"
	"github.com/checkup/checkup/jobs/jobargs"
	"github.com/checkup/checkup/status"
)

func TestSendHeartbeat_DeadWorkerRecovery(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	ctx := t.Context()
	f.insertConversations(1, 2)
	taskID := f.startTask(domain.Options{Budget: domain.Budget{Tokens: 1000}})
	job := jobargs.Stage{TaskID: taskID, Stage: status.Diagnosing}
	testutil.RequireNoError(t, f.EnqueueBatches(ctx, job, [][]domain.Candidate{{{ID: 1}, {ID: 2}}}))

	// A process without a lease is considered dead. This process has a budget reservation and a batch job in its last
	// attempt.
	deadProcess := openStore(t, f.url)
	_, err := deadProcess.ReserveBudget(ctx, taskID, 500, 100, 200)
	testutil.RequireNoError(t, err)
	f.execSQL(`
		UPDATE checkup.river_job SET state = 'running', attempt = max_attempts, attempted_by = ARRAY[$1]
		WHERE kind = 'batch'`,
		deadProcess.GetProcessID())

	lease, err := f.AcquireWorkerLease(ctx, domain.ProviderSettings{Endpoint: testEndpoint}, 0)
	testutil.RequireNoError(t, err)
	defer lease.ReleaseLease()
	_, err = lease.SendHeartbeat(ctx, "")
	testutil.RequireNoError(t, err)

	discardedJobs, err := f.ListDiscardedJobs(ctx, []int64{taskID})
	testutil.RequireNoError(t, err)
	testutil.RequireEqual(t, "discarded jobs", 1, len(discardedJobs))
	for range 2 {
		testutil.RequireNoError(t, f.FailDiscardedJob(ctx, discardedJobs[0]))
	}
	task := f.requireTask(taskID)
	testutil.AssertEqual(t, "failed rows", 2, task.Failed)
	testutil.AssertEqual(t, "usage", domain.Usage{PromptTokens: 500, CompletionTokens: 200}, task.Usage)
}

func TestReleaseLease_AfterCanceledHeartbeat(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	taskID := f.startTask(domain.Options{})
	lease, err := f.AcquireWorkerLease(t.Context(), domain.ProviderSettings{Endpoint: testEndpoint}, taskID)
	testutil.RequireNoError(t, err)
	_, err = lease.SendHeartbeat(t.Context(), "")
	testutil.RequireNoError(t, err)
	testutil.RequireEqual(t, "waitingFor with a worker", "", f.requireTask(taskID).WaitingFor)

	f.execSQL(`
		CREATE FUNCTION delay_write() RETURNS trigger LANGUAGE plpgsql
			AS 'BEGIN PERFORM pg_sleep(0.2); RETURN NEW; END';
		CREATE TRIGGER delay_write BEFORE INSERT ON checkup.workers FOR EACH ROW EXECUTE FUNCTION delay_write()`)
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err = lease.SendHeartbeat(ctx, ""); err == nil {
		t.Fatal("expected an error from the canceled heartbeat, actual nil")
	}
	lease.ReleaseLease()

	testutil.AssertEqual(t, "waitingFor after the release", "a worker set up for "+testEndpoint,
		f.requireTask(taskID).WaitingFor)
}
