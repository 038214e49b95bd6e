package app

import (
	"cmp"
	"context"
	"time"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/status"
	"github.com/checkup/checkup/store"
)

// GetTask returns the task with taskID, or the latest task if taskID is 0.
func (a *App) GetTask(ctx context.Context, taskID int64) (domain.Task, error) {
	return a.store.GetTask(ctx, taskID)
}

// A TaskPage is one page of tasks, newest first.
type TaskPage struct {
	Tasks []domain.Task
	// NextCursor is the TaskFilter.BeforeID of the next page, or 0 on the last page.
	NextCursor int64
}

// ListTasks returns the tasks that match filter. A filter.Limit of 0 returns all of them.
func (a *App) ListTasks(ctx context.Context, filter domain.TaskFilter) (TaskPage, error) {
	pageSize := filter.Limit
	if pageSize < 0 {
		return TaskPage{}, newInvalidError("limit must not be negative, got %d", pageSize)
	}
	if pageSize > 0 {
		filter.Limit++ // the extra row shows whether another page exists
	}
	tasks, err := a.store.ListTasks(ctx, filter)
	if pageSize == 0 || len(tasks) <= pageSize {
		return TaskPage{Tasks: tasks}, err
	}
	return TaskPage{Tasks: tasks[:pageSize], NextCursor: tasks[pageSize-1].ID}, nil
}

// PauseTask stops the task with taskID from sending further requests. Responses to requests in flight are still stored.
func (a *App) PauseTask(ctx context.Context, taskID int64) (domain.Task, error) {
	if err := a.store.StopTask(ctx, taskID, status.Paused, domain.CodePaused); err != nil {
		return domain.Task{}, err
	}
	return a.GetTask(ctx, taskID)
}

// ResumeTask reactivates the PAUSED or FAILED task with taskID. A non-zero budget replaces the task's total budget,
// which includes the usage so far.
func (a *App) ResumeTask(ctx context.Context, taskID int64, budget domain.Budget) (domain.Task, error) {
	task, err := a.GetTask(ctx, taskID)
	if err != nil {
		return domain.Task{}, err
	}
	options := store.ResumeOptions{Budget: budget, Prices: task.Options.Prices, AllowInvalidOutput: true}
	if task.Judge.Model == a.Config.Model {
		options.Prices = cmp.Or(getPrices(a.Config), options.Prices)
	}
	if err := validateBudget(budget, options.Prices); err != nil {
		return domain.Task{}, err
	}
	if err := a.store.ResumeTask(ctx, taskID, options); err != nil {
		return domain.Task{}, err
	}
	return a.GetTask(ctx, taskID)
}

// RetryTask requeues the FAILED rows in instanceIDs of the finished task with taskID, or all FAILED rows if instanceIDs
// is nil. It returns the updated task and the number of requeued rows. If no process can send requests as the task's
// judge, it returns a CodeConflict error and does not delete the report.
func (a *App) RetryTask(ctx context.Context, taskID int64, instanceIDs []int64) (domain.Task, int64, error) {
	task, err := a.GetTask(ctx, taskID)
	if err != nil {
		return domain.Task{}, 0, err
	}
	if err := a.CheckWorkerAvailable(ctx, task.Judge); err != nil {
		return domain.Task{}, 0, err
	}
	rowCount, err := a.store.RetryTask(ctx, taskID, instanceIDs)
	if err != nil {
		return domain.Task{}, 0, err
	}
	task, err = a.GetTask(ctx, taskID)
	return task, rowCount, err
}

// DeleteTask deletes the task with taskID, its diagnoses and its report. The conversations and their reviews are not
// deleted.
func (a *App) DeleteTask(ctx context.Context, taskID int64) error {
	if err := a.store.DeleteTask(ctx, taskID); err != nil {
		return err
	}
	if err := a.store.RefreshDailyCounts(ctx); err != nil {
		return err
	}
	return a.analyzer.RevertDeletedRegressions(ctx)
}

// Metrics contains the totals of all stored tasks, regardless of which process ran them.
type Metrics struct {
	// Totals contains the sums of the tasks' counts and usage.
	Totals        domain.Task
	TasksByStatus map[status.Status]int64
	// QueueAge is the wait time of the oldest due job.
	QueueAge           time.Duration
	StagedSpansByState map[string]int64
	Sources            []domain.Source
}

// GetMetrics reads the current Metrics from the database.
func (a *App) GetMetrics(ctx context.Context) (Metrics, error) {
	totals, tasksByStatus, err := a.store.GetMetricTotals(ctx)
	if err != nil {
		return Metrics{}, err
	}
	queueAge, err := a.store.GetQueueAge(ctx)
	if err != nil {
		return Metrics{}, err
	}
	metrics := Metrics{Totals: totals, TasksByStatus: tasksByStatus, QueueAge: queueAge}
	metrics.Sources, err = a.store.ListSources(ctx)
	if err != nil {
		return Metrics{}, err
	}
	metrics.StagedSpansByState, err = a.store.CountStagedSpans(ctx)
	return metrics, err
}
