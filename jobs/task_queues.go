package jobs

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"time"

	"github.com/riverqueue/river"
	"golang.org/x/sync/semaphore"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/judge"
	"github.com/checkup/checkup/internal/llm"
	"github.com/checkup/checkup/jobs/jobargs"
	"github.com/checkup/checkup/status"
)

const (
	queueSyncInterval = 200 * time.Millisecond
	// maxActiveTasks is the maximum number of tasks that a worker runs concurrently. It bounds the claimed jobs that
	// wait for a request slot.
	maxActiveTasks = 8

	// minLargeTaskBatchesPerSlot is the number of batches per request slot at which a task is large. In a smaller task,
	// claiming jobs in advance would leave other workers idle, and a longer cooldown would delay each stage.
	minLargeTaskBatchesPerSlot = 16
	largeTaskJobsPerSlot       = 3
	largeTaskFetchCooldown     = 30 * time.Millisecond
)

// syncTaskQueues subscribes the worker to the queues of the tasks that it can run, and unsubscribes it from all
// others. It also ends the DIAGNOSING stage of a task without pending instances. Calls must not overlap.
func (w *Worker) syncTaskQueues(ctx context.Context) error {
	tasks, err := w.store.ListRunnableTasks(ctx, w.settings, w.onlyTaskID, maxActiveTasks)
	if err != nil {
		return err
	}
	isRunnable := map[int64]bool{}
	for _, task := range tasks {
		isRunnable[task.ID] = true
		if err := w.syncRunnableTask(ctx, task); err != nil {
			return err
		}
	}
	for taskID, runner := range w.copyTaskRunners() {
		if isRunnable[taskID] {
			continue
		}
		runner.stopRequests()
		// Removing a queue blocks until its jobs end, so it is deferred until the replies in flight are saved.
		if runner.runningJobCount.Load() > 0 {
			continue
		}
		if err := w.river.Queues().Remove(ctx, jobargs.GetTaskQueue(taskID)); err != nil {
			return fmt.Errorf("remove queue of task %d: %w", taskID, err)
		}
		w.deleteTaskRunner(taskID)
	}
	return nil
}

func (w *Worker) syncRunnableTask(ctx context.Context, task domain.Task) error {
	runner := w.getTaskRunner(task.ID)
	if runner != nil {
		runner.updateTask(task)
	} else if err := w.startTaskRunner(ctx, task); err != nil {
		return err
	}
	if task.Stage != status.Diagnosing || task.Pending > 0 {
		return nil
	}
	return ignoreNotFoundError(w.store.FinishDiagnosingStage(ctx, task.ID))
}

// startTaskRunner creates the runner of task and subscribes to its queue. It fails a task whose rubric cannot be
// loaded.
func (w *Worker) startTaskRunner(ctx context.Context, task domain.Task) error {
	runner := &taskRunner{
		taskID:         task.ID,
		loadedTokens:   semaphore.NewWeighted(w.getMaxLoadedTokens()),
		runningBatches: semaphore.NewWeighted(int64(w.config.Concurrency)),
		breaker: judge.NewInvalidOutputBreaker(func(ctx context.Context) (int, bool, error) {
			return w.store.RecordInvalidReply(ctx, task.ID)
		}),
	}
	runner.updateTask(task)

	taskRubric, err := w.analyzer.GetRubric(ctx, task.Judge.ID)
	if err != nil && ctx.Err() != nil {
		return err
	}
	if err != nil {
		w.log.Error("cannot load the task's rubric", "task", task.ID, "error", err)
		return w.stopTask(ctx, runner, status.Failed, domain.CodeInternal)
	}
	var window judge.ContextWindow
	if !task.Judge.IsOffline() {
		runner.provider, err = w.getOrCreateProvider(ctx, task.Judge.Model)
		if err != nil {
			return err
		}
		window = runner.provider
	}
	taskRubric = judge.ApplyGuidelines(taskRubric, task.Judge.Guidelines, task.Judge.Redact)
	runner.judge = judge.NewJudge(taskRubric, window)

	w.addTaskRunner(runner)
	queue := jobargs.GetTaskQueue(task.ID)
	if err := w.river.Queues().Add(queue, w.buildTaskQueueConfig(task)); err != nil {
		// River does not remove a queue that failed to start, so the next Add would fail.
		_ = w.river.Queues().Remove(ctx, queue)
		w.deleteTaskRunner(task.ID)
		return fmt.Errorf("add queue of task %d: %w", task.ID, err)
	}
	return nil
}

// buildTaskQueueConfig returns the configuration of the queue of task. The jobs of a large task are claimed in groups
// and load their rows before a request slot is free, so each statement covers more rows and no slot waits for it.
func (w *Worker) buildTaskQueueConfig(task domain.Task) river.QueueConfig {
	slotCount := w.config.Concurrency
	if estimateCandidateCount(task) < int64(minLargeTaskBatchesPerSlot*slotCount*task.Judge.BatchSize) {
		return river.QueueConfig{MaxWorkers: slotCount}
	}
	return river.QueueConfig{
		MaxWorkers:    min(largeTaskJobsPerSlot*slotCount, river.QueueNumWorkersMax),
		FetchCooldown: largeTaskFetchCooldown,
	}
}

// estimateCandidateCount returns the expected number of candidates of task, which may not be screened yet.
func estimateCandidateCount(task domain.Task) int64 {
	count := int64(task.Options.Sample * float64(task.Import.Imported+task.Import.Duplicates))
	count = min(count, cmp.Or(task.Options.Limit, count), cmp.Or(task.Options.SampleSize, count))
	return max(count, task.Candidates)
}

// getOrCreateProvider returns the provider that all tasks of model share. Only syncTaskQueues may call it, because
// concurrent calls could create two providers.
func (w *Worker) getOrCreateProvider(ctx context.Context, model string) (*judge.Provider, error) {
	w.mu.Lock()
	provider := w.providers[model]
	w.mu.Unlock()
	if provider != nil {
		return provider, nil
	}

	client, err := llm.NewClient(ctx, llm.Options(w.config.GetLLMOptions(model)), w.store)
	if err != nil {
		return nil, err
	}
	provider = judge.NewProvider(client)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.providers[model] = provider
	return provider, nil
}

// getTaskRunner returns nil if the worker is not subscribed to the queue of taskID.
func (w *Worker) getTaskRunner(taskID int64) *taskRunner {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.taskRunners[taskID]
}

func (w *Worker) copyTaskRunners() map[int64]*taskRunner {
	w.mu.Lock()
	defer w.mu.Unlock()
	return maps.Clone(w.taskRunners)
}

func (w *Worker) addTaskRunner(runner *taskRunner) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.taskRunners[runner.taskID] = runner
}

func (w *Worker) deleteTaskRunner(taskID int64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.taskRunners, taskID)
}

// ignoreNotFoundError returns nil if err has CodeNotFound, because a user may delete a task at any time.
func ignoreNotFoundError(err error) error {
	if domain.HasCode(err, domain.CodeNotFound) {
		return nil
	}
	return err
}
