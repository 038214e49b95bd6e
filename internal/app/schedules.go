package app

import (
	"cmp"
	"context"
	"regexp"
	"time"
	"unicode/utf8"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/schedule"
	"github.com/checkup/checkup/internal/text"
	"github.com/checkup/checkup/status"
)

const maxScheduleNameRunes = 64

var scheduleNamePattern = regexp.MustCompile(`^[\pL\pN][\pL\pN._-]*$`)

// A ScheduleSpec defines a task that is created periodically from new conversations.
type ScheduleSpec struct {
	TaskSpec
	Name, Cron string
	// Zone is the IANA time zone of Cron; "" means UTC.
	Zone string
	// Paths lists absolute paths and globs to import before each run. Its value must never come from an HTTP request.
	Paths []string
	Input domain.InputOptions
	// AlertAbove is the threshold of a saved question, or nil.
	AlertAbove *float64
}

func validateScheduleName(name string) error {
	if !scheduleNamePattern.MatchString(name) || utf8.RuneCountInString(name) > maxScheduleNameRunes {
		return newInvalidError(
			"a schedule name must have at most %d letters, digits, dots, dashes and underscores, got %q",
			maxScheduleNameRunes, text.TruncateRunes(name, maxQuotedRunes))
	}
	return nil
}

// minScheduleBudgetTokens is less than the instructions of one request. A lower budget is a sum of money without its
// unit, which a schedule would reveal only at its first run.
const minScheduleBudgetTokens = 1000

// AddSchedule validates spec, and stores and returns its schedule.
func (a *App) AddSchedule(ctx context.Context, spec ScheduleSpec) (domain.Schedule, error) {
	if err := validateScheduleName(spec.Name); err != nil {
		return domain.Schedule{}, err
	}
	if spec.Options.Limit > 0 {
		return domain.Schedule{}, newInvalidError(
			"a schedule cannot have a limit, because it would never judge the conversations past it: " +
				"use a sample or a budget")
	}
	if tokens := spec.Options.Budget.Tokens; tokens > 0 && tokens < minScheduleBudgetTokens {
		return domain.Schedule{}, newInvalidError(
			"a budget of %d tokens covers no request: give more tokens, such as 2M, or money, such as %[1]dusd", tokens)
	}
	plan := domain.Plan{
		Cron:       spec.Cron,
		Zone:       cmp.Or(spec.Zone, "UTC"),
		Paths:      spec.Paths,
		Input:      spec.Input,
		Selection:  spec.Selection,
		AlertAbove: spec.AlertAbove,
	}
	firstRunAt, err := schedule.ComputeNextRun(plan, time.Now())
	if err != nil {
		return domain.Schedule{}, err
	}
	judge, err := a.resolveJudge(ctx, &spec.TaskSpec, len(spec.Paths) == 0)
	if err != nil {
		return domain.Schedule{}, err
	}
	if err := a.checkBatchAPI(ctx, spec.TaskSpec); err != nil {
		return domain.Schedule{}, err
	}
	plan.Options = spec.Options
	if err := a.store.AddSchedule(ctx, spec.Name, judge.ID, plan, firstRunAt); err != nil {
		return domain.Schedule{}, err
	}
	return a.GetSchedule(ctx, spec.Name)
}

// GetSchedule returns the schedule called name.
func (a *App) GetSchedule(ctx context.Context, name string) (domain.Schedule, error) {
	return a.store.GetSchedule(ctx, name)
}

// GetScheduleWaitReason returns what the last task of schedule waits for, or "" if it does not wait.
func (a *App) GetScheduleWaitReason(ctx context.Context, schedule domain.Schedule) (string, error) {
	if schedule.LastTaskID == 0 {
		return "", nil
	}
	task, err := a.GetTask(ctx, schedule.LastTaskID)
	if domain.HasCode(err, domain.CodeNotFound) {
		return "", nil
	}
	return task.WaitingFor, err
}

// ListSchedules returns all schedules, sorted by name.
func (a *App) ListSchedules(ctx context.Context) ([]domain.Schedule, error) {
	return a.store.ListSchedules(ctx)
}

// SetSchedulePaused pauses the schedule called name if paused is true, and otherwise resumes it. It returns the updated
// schedule.
func (a *App) SetSchedulePaused(ctx context.Context, name string, paused bool) (domain.Schedule, error) {
	if err := a.store.SetSchedulePaused(ctx, name, paused); err != nil {
		return domain.Schedule{}, err
	}
	return a.GetSchedule(ctx, name)
}

// RemoveSchedule deletes the schedule called name. Its tasks remain.
func (a *App) RemoveSchedule(ctx context.Context, name string) error {
	return a.store.RemoveSchedule(ctx, name)
}

// RunSchedule runs the schedule called name immediately, even if it is paused. It returns the updated schedule and
// the id of the new task, which is 0 if there was no new conversation.
func (a *App) RunSchedule(ctx context.Context, name string) (updated domain.Schedule, taskID int64, err error) {
	current, err := a.GetSchedule(ctx, name)
	if err != nil {
		return domain.Schedule{}, 0, err
	}
	taskID, err = schedule.RunSchedule(ctx, a.store, current.ID)
	if err != nil {
		return domain.Schedule{}, 0, err
	}
	updated, err = a.GetSchedule(ctx, name)
	return updated, taskID, err
}

// ResumeScheduleTask returns the id of the last task of s if that task is unfinished, and otherwise 0. It resumes a
// FAILED task, so that a repeated `schedule run` continues after an interruption.
func (a *App) ResumeScheduleTask(ctx context.Context, s domain.Schedule) (taskID int64, err error) {
	if s.LastTaskID == 0 {
		return 0, nil
	}
	task, err := a.GetTask(ctx, s.LastTaskID)
	if err != nil || task.Stage == status.Done {
		return 0, err
	}
	if task.Status == status.Failed {
		_, err = a.ResumeTask(ctx, task.ID, domain.Budget{})
	}
	return task.ID, err
}
