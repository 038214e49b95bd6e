package jobs

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/riverqueue/river"

	"github.com/checkup/checkup/internal/backoff"
	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/judge"
	"github.com/checkup/checkup/internal/redact"
	"github.com/checkup/checkup/jobs/jobargs"
)

const (
	// minIsolatedAttempt is the first attempt number at which a batch is assumed to crash its worker. Such batches run
	// serially, so that the crashes of one batch do not exhaust the attempts of other batches.
	minIsolatedAttempt = jobargs.MaxAttempts - 3
	// isolationDelay is the delay before an isolated batch runs. River must first persist the snoozes of the other
	// batches; otherwise a crash would consume one attempt of each of those batches.
	isolationDelay = 500 * time.Millisecond

	// A task may load loadedTokensPerSlot conversation tokens into memory per request slot. This limit uses a slot
	// count of at least minLoadedSlots.
	loadedTokensPerSlot = 48_000
	minLoadedSlots      = 64

	// maxUncheckedRowAge is the duration after loading rows after which each request first checks that they are still
	// pending, so that no erased or completed row is sent.
	maxUncheckedRowAge = time.Second
)

// errStaleRows means that the pending rows of a batch must be loaded again.
var errStaleRows = errors.New("rows of this batch are no longer pending")

func (w *Worker) runBatchJob(ctx context.Context, job *river.Job[jobargs.Batch]) error {
	if job.Attempt >= minIsolatedAttempt {
		if !w.crashIsolationMu.TryLock() {
			return river.JobSnooze(2*isolationDelay + rand.N(4*isolationDelay))
		}
		defer w.crashIsolationMu.Unlock()
		if err := backoff.WaitForDuration(ctx, isolationDelay); err != nil {
			return river.JobSnooze(stoppedJobDelay)
		}
	}
	return w.runTaskJob(ctx, job.Args.TaskID, func(runner *taskRunner) error {
		tokens := min(computeBatchWeight(job.Args.Tokens), w.getMaxLoadedTokens())
		if err := runner.loadedTokens.Acquire(runner.getRequestContext(), tokens); err != nil {
			return domain.ErrTaskStopped
		}
		defer runner.loadedTokens.Release(tokens)
		for {
			err := w.diagnosePendingInstances(ctx, runner, job.Args.InstanceIDs)
			if !errors.Is(err, errStaleRows) {
				return err
			}
		}
	})
}

// computeBatchWeight returns the amount of taskRunner.loadedTokens for a batch of tokenCount tokens. It overstates all
// but large batches, so that only small batches are loaded before a request slot is free.
func computeBatchWeight(tokenCount int64) int64 {
	return max(tokenCount, min(largeTaskJobsPerSlot*tokenCount, loadedTokensPerSlot))
}

// getMaxLoadedTokens returns the maximum number of conversation tokens that one task holds in memory. Batches of
// typical size can fill every request slot, while very large batches run with lower concurrency.
func (w *Worker) getMaxLoadedTokens() int64 {
	return loadedTokensPerSlot * int64(max(w.config.Concurrency, minLoadedSlots))
}

// diagnosePendingInstances loads and masks the elements of instanceIDs that are still pending in runner's task, and
// runs them as one batch.
func (w *Worker) diagnosePendingInstances(ctx context.Context, runner *taskRunner, instanceIDs []int64) error {
	failedCount := runner.getTask().Failed
	instances, err := w.store.ListPendingInstances(ctx, runner.taskID, instanceIDs)
	if err != nil {
		return err
	}
	loadTime := time.Now()
	if err := runner.runningBatches.Acquire(runner.getRequestContext(), 1); err != nil {
		return domain.ErrTaskStopped
	}
	defer runner.runningBatches.Release(1)

	masker := redact.NewMasker(runner.getTask().Judge.Redact)
	rows := make([]judge.Row, len(instances))
	for i, instance := range instances {
		masker.ClearSecrets()
		conversation := masker.MaskConversation(instance.Conversation)
		rows[i] = judge.Row{
			Key: instance.ID,
			// The row ID depends on the index in the job's arguments, so it is the same after a restart.
			ID:           judge.FormatRowID(slices.Index(instanceIDs, instance.ID)),
			Conversation: conversation,
			FirstErrors:  instance.FirstErrors,
			// The first response may derive from text that was masked with earlier rules, so it is masked again.
			Raw: masker.MaskText(instance.Raw),
		}
	}
	sink := instanceSink{worker: w, runner: runner}
	batchRunner := w.newBatchRunner(runner, runner.judge, sink)
	batchRunner.CheckRows = func(ctx context.Context, rows []judge.Row) error {
		// An erasure fails its pending rows, which the next queue synchronization shows.
		if time.Since(loadTime) <= maxUncheckedRowAge && runner.getTask().Failed == failedCount {
			return nil
		}
		return w.checkRowsPending(ctx, runner.taskID, rows)
	}
	batchRunner.Parts = sink
	batchRunner.Breaker = runner.breaker
	return batchRunner.RunBatch(ctx, rows)
}

// checkRowsPending returns errStaleRows unless all of rows are PENDING in the task with taskID.
func (w *Worker) checkRowsPending(ctx context.Context, taskID int64, rows []judge.Row) error {
	instanceIDs := make([]int64, len(rows))
	for i, row := range rows {
		instanceIDs[i] = row.Key
	}
	pendingCount, err := w.store.CountPendingInstances(ctx, taskID, instanceIDs)
	if err == nil && pendingCount < len(rows) {
		return errStaleRows
	}
	return err
}
