package jobs

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/riverqueue/river"
	"golang.org/x/sync/semaphore"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/judge"
	"github.com/checkup/checkup/status"
)

// stoppedJobDelay is the snooze duration of a job whose task is not running on this worker.
const stoppedJobDelay = 300 * time.Millisecond

// A taskRunner holds the state that the jobs of one task share within one worker.
type taskRunner struct {
	taskID int64
	judge  *judge.Judge
	// provider is nil for the offline judge.
	provider *judge.Provider
	breaker  *judge.InvalidOutputBreaker
	// loadedTokens limits the number of conversation tokens that the task's jobs hold in memory.
	loadedTokens *semaphore.Weighted
	// runningBatches limits the batches between their first request and their last save, and thereby the responses
	// that a crash can lose.
	runningBatches *semaphore.Weighted

	// recordedModels is the set of model names that recordReplyModel has stored.
	recordedModels sync.Map

	runningJobCount   atomic.Int32
	enqueuedPageCount atomic.Int64
	// pendingStopCount is the number of stopTask calls that have not yet saved the task's new status.
	pendingStopCount atomic.Int32

	mu   sync.Mutex
	task domain.Task
	// requestCtx is canceled while the task must not send requests.
	requestCtx     context.Context
	cancelRequests context.CancelFunc

	// stopReasons maps the domain.ErrorCode of each fatal provider error to the provider's masked message.
	stopReasons sync.Map
}

// getTask returns the task as of the latest queue synchronization.
func (r *taskRunner) getTask() domain.Task {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.task
}

func (r *taskRunner) getRequestContext() context.Context {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.requestCtx
}

func (r *taskRunner) isStopped() bool {
	return r.getRequestContext().Err() != nil
}

// stopRequests prevents further requests, and reports whether requests were permitted before the call.
func (r *taskRunner) stopRequests() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	wasRunning := r.requestCtx.Err() == nil
	r.cancelRequests()
	return wasRunning
}

// updateTask stores task, which the database has just reported as active, and permits requests again. Requests remain
// stopped during stopTask, because task may have been read before the new status was saved.
func (r *taskRunner) updateTask(task domain.Task) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.task = task
	if task.Diagnosed > task.Reused {
		r.breaker.DisableLimit()
	}
	if r.requestCtx == nil || (r.requestCtx.Err() != nil && r.pendingStopCount.Load() == 0) {
		r.requestCtx, r.cancelRequests = context.WithCancel(context.Background())
	}
}

// runTaskJob calls run with the runner of taskID. If the task is stopped or the worker shuts down, the job is snoozed,
// which does not count as an attempt. The job of a deleted task succeeds.
func (w *Worker) runTaskJob(ctx context.Context, taskID int64, run func(*taskRunner) error) error {
	runner := w.getTaskRunner(taskID)
	if runner == nil {
		return river.JobSnooze(stoppedJobDelay)
	}
	runner.runningJobCount.Add(1)
	defer runner.runningJobCount.Add(-1)
	if runner.isStopped() {
		return river.JobSnooze(stoppedJobDelay)
	}

	err := run(runner)
	if domain.HasCode(err, domain.CodeNotFound) {
		return nil
	}
	if errors.Is(err, domain.ErrTaskStopped) || (err != nil && ctx.Err() != nil) {
		return river.JobSnooze(stoppedJobDelay)
	}
	if runner.runningJobCount.Load() == 1 {
		// This may have been the last batch, and syncTaskQueues ends the DIAGNOSING stage.
		sendSignal(w.syncRequests)
	}
	return err
}

// stopTask sets the task of runner to newStatus, which is FAILED or PAUSED, with the cause in code. This worker stops
// sending requests immediately, and other workers at their next queue synchronization. A task that was deleted or has
// finished is not an error. A provider error may be specific to this worker's key or network, so it stops the task only
// if no other worker remains.
func (w *Worker) stopTask(
	ctx context.Context, runner *taskRunner, newStatus status.Status, code domain.ErrorCode,
) error {
	runner.pendingStopCount.Add(1)
	defer runner.pendingStopCount.Add(-1)
	task := runner.getTask()
	isFirstStop := runner.stopRequests()

	task.Status = newStatus
	task.ComputeDerivedFields()
	alerts := w.buildAlertJobs(newAlertEvent(task))
	var isActive bool
	var err error
	if reason, isProviderError := runner.stopReasons.Load(code); isProviderError {
		isActive, err = w.store.WithdrawFromTask(ctx, task.ID, code, reason.(string), alerts...)
	} else {
		err = w.store.StopTask(ctx, task.ID, newStatus, code, alerts...)
	}
	switch {
	case domain.HasCode(err, domain.CodeNotFound) || domain.HasCode(err, domain.CodeConflict):
		return nil
	case isFirstStop && isActive:
		w.log.Warn("leaving the task to other workers", "task", task.ID, "code", code,
			"action", code.GetHelpWithoutTask().Action)
	case isFirstStop && !w.isDedicated():
		w.log.Warn("stopping task", "task", task.ID, "status", newStatus, "code", code)
	}
	sendSignal(w.taskChanges)
	return err
}

// newBatchRunner returns a judge.Runner for rowJudge that passes its results to sink. It sends requests within the
// worker's concurrency limit and the budget of runner's task.
func (w *Worker) newBatchRunner(runner *taskRunner, rowJudge *judge.Judge, sink judge.ResultSink) *judge.Runner {
	batchRunner := &judge.Runner{
		Judge:         rowJudge,
		Provider:      runner.provider,
		Sink:          sink,
		RequestSlots:  w.requestSlots,
		Stop:          runner.getRequestContext().Done(),
		Timeout:       w.config.Timeout,
		RepairTimeout: w.config.RepairTimeout,
		OutageTimeout: w.config.OutageTimeout,
	}
	batchRunner.RecordStopReason = func(code domain.ErrorCode, reason string) { runner.stopReasons.Store(code, reason) }
	if runner.getTask().Options.Budget == (domain.Budget{}) {
		return batchRunner
	}
	batchRunner.ReserveBudget = func(
		ctx context.Context, promptTokens, minOutputTokens, maxOutputTokens int64,
	) (domain.BudgetReservation, error) {
		return w.store.ReserveBudget(ctx, runner.taskID, promptTokens, minOutputTokens, maxOutputTokens)
	}
	return batchRunner
}
