package jobs

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"github.com/checkup/checkup/internal/batchapi"
	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/judge"
	"github.com/checkup/checkup/internal/llm"
	"github.com/checkup/checkup/jobs/jobargs"
)

const stoppedBatchSyncInterval = time.Second

// runBatchAPIJob obtains the first responses of runner's task through the provider's Batch API, and then enqueues its
// remaining rows. job is the first job of the DIAGNOSING stage.
func (w *Worker) runBatchAPIJob(ctx context.Context, runner *taskRunner, job *river.Job[jobargs.Stage]) error {
	args := job.Args
	sink := instanceSink{worker: w, runner: runner}
	batchRunner := &batchapi.Runner{
		Store:         w.store,
		Client:        runner.provider.Client.(*llm.Client),
		TaskID:        runner.taskID,
		Judge:         runner.judge,
		Sink:          sink,
		OutageTimeout: w.config.OutageTimeout,
		SendDirectBatch: func(instanceIDs []int64) error {
			err := w.diagnosePendingInstances(ctx, runner, instanceIDs)
			if errors.Is(err, errStaleRows) {
				return nil
			}
			return err
		},
		EnqueueDirectBatches: func(ctx context.Context) error { return w.enqueueNextBatches(ctx, runner, args) },
		ResetAttempts:        func(ctx context.Context) error { return w.resetJobAttempts(ctx, job.JobRow) },
	}
	if runner.getTask().Judge.Model == w.config.Model {
		batchRunner.BatchModel = w.config.BatchAPIModel
	}

	stopCtx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(runner.getRequestContext(), cancel)()
	err := batchRunner.RunStageJob(stopCtx, args)
	if err != nil && stopCtx.Err() != nil {
		return domain.ErrTaskStopped
	}
	failed, isProviderError := errors.AsType[*judge.ProviderError](err)
	if !isProviderError {
		return err
	}
	if failed.Code != domain.CodeBudgetExceeded {
		runner.stopReasons.Store(failed.Code, failed.Reason)
	}
	if err := sink.StopOnFatalError(ctx, failed.Code); err != nil {
		return err
	}
	return domain.ErrTaskStopped
}

// resetJobAttempts makes the current attempt of the running job its first.
func (w *Worker) resetJobAttempts(ctx context.Context, job *rivertype.JobRow) error {
	if job.Attempt == 1 {
		return nil
	}
	// River computes the outcome of an error or a snooze from job, and not from the database.
	job.Attempt = 1
	return w.store.ResetJobAttempts(ctx, job.ID)
}

// SyncStoppedBatches runs batchapi.Runner.SyncStoppedTask with shouldCancel for the stopped or deleted task with
// taskID, which has no running job. It returns the number of provider batches that have not ended.
func (w *Worker) SyncStoppedBatches(
	ctx context.Context, taskID int64, shouldCancel bool,
) (outstandingCount int, err error) {
	task, err := w.store.GetTask(ctx, taskID)
	if ignoreNotFoundError(err) != nil {
		return 0, err
	}
	client, err := llm.NewClient(ctx, llm.Options(w.config.GetLLMOptions(task.Judge.Model)), w.store)
	if err != nil {
		return 0, err
	}
	batchRunner := &batchapi.Runner{Store: w.store, Client: client, TaskID: taskID}
	if task.ID != 0 {
		taskRubric, err := w.analyzer.GetRubric(ctx, task.Judge.ID)
		if err != nil {
			return 0, err
		}
		batchRunner.Judge = judge.NewJudge(judge.ApplyGuidelines(taskRubric, task.Judge.Guidelines, task.Judge.Redact),
			nil)
		batchRunner.Sink = instanceSink{worker: w, runner: &taskRunner{taskID: taskID}}
	}
	return batchRunner.SyncStoppedTask(ctx, shouldCancel)
}

// A stoppedBatchPoller polls the provider batches of all stopped and deleted tasks, at increasing intervals.
type stoppedBatchPoller struct {
	worker *Worker
	// firstPollTimes and nextPollTimes are keyed by task id.
	firstPollTimes map[int64]time.Time
	nextPollTimes  map[int64]time.Time
}

// startStoppedBatchPoller starts the loop of a stoppedBatchPoller, unless the worker is dedicated to one task.
func (w *Worker) startStoppedBatchPoller(ctx context.Context) (stop func()) {
	if w.isDedicated() {
		return func() {}
	}
	poller := &stoppedBatchPoller{
		worker:         w,
		firstPollTimes: map[int64]time.Time{},
		nextPollTimes:  map[int64]time.Time{},
	}
	return startLoop(ctx, w.log, stoppedBatchSyncInterval, nil, poller.pollDueTasks)
}

func (p *stoppedBatchPoller) pollDueTasks(ctx context.Context) error {
	w := p.worker
	taskIDs, err := w.store.ListStoppedBatchTaskIDs(ctx, w.settings)
	if err != nil {
		return err
	}
	isUnlisted := func(taskID int64, _ time.Time) bool { return !slices.Contains(taskIDs, taskID) }
	maps.DeleteFunc(p.firstPollTimes, isUnlisted)
	maps.DeleteFunc(p.nextPollTimes, isUnlisted)
	for _, taskID := range taskIDs {
		if time.Now().Before(p.nextPollTimes[taskID]) {
			continue
		}
		if p.firstPollTimes[taskID].IsZero() {
			p.firstPollTimes[taskID] = time.Now()
		}
		if _, err := w.SyncStoppedBatches(ctx, taskID, false); err != nil && ctx.Err() == nil {
			w.log.Warn("cannot collect the provider batches of a stopped task; retrying", "task", taskID, "error", err)
		}
		p.nextPollTimes[taskID] = time.Now().Add(batchapi.ComputePollDelay(p.firstPollTimes[taskID]))
	}
	return nil
}
