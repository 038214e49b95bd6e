package app

import (
	"cmp"
	"context"
	"maps"

	"github.com/checkup/checkup/internal/domain"
)

// savedQuestionCron is the cron expression of a saved question whose agent has no other schedule.
const savedQuestionCron = "@daily"

// SaveOptions contains the options for saving a question, which is then rerun on each day's new conversations.
type SaveOptions struct {
	// Name is "" if the question is not saved.
	Name string
	// AlertAbove is the rate above which a scheduled run sends an alert, or nil.
	AlertAbove *float64
}

// ValidateSave checks that o can apply to the question of spec, without accessing the database.
func (o SaveOptions) ValidateSave(spec TaskSpec) error {
	switch {
	case o.Name == "" && o.AlertAbove != nil:
		return newInvalidError("an alert threshold needs a saved question: add a name to save it under")
	case o.Name == "":
		return nil
	case o.AlertAbove != nil && !(*o.AlertAbove >= 0 && *o.AlertAbove < 1):
		return newInvalidError("the alert threshold must be at least 0 and below 1, got %g", *o.AlertAbove)
	case spec.Selection.Agent == "":
		return newInvalidError("a saved question belongs to an agent: add the agent's name")
	case !spec.Selection.Until.IsZero():
		return newInvalidError("a saved question covers new conversations, so it cannot have until: remove it")
	case spec.Options.Limit != 0 || spec.Options.Sample != 1:
		return newInvalidError("a saved question needs a uniform sample: replace limit and sample by a sample size")
	}
	return validateScheduleName(o.Name)
}

// submitSavedQuestion saves the question of submission as a schedule, and submits the task that is its first run.
// Saving the same question again updates its options, and keeps its alert threshold unless it sets one.
func (a *App) submitSavedQuestion(
	ctx context.Context, submission Submission,
) (task domain.Task, created bool, err error) {
	schedule, err := a.saveQuestion(ctx, submission.TaskSpec, submission.Save)
	if err != nil {
		return domain.Task{}, false, err
	}
	submission.Save = SaveOptions{}
	task, created, err = a.SubmitTask(ctx, submission)
	if err != nil {
		return domain.Task{}, false, err
	}
	return task, created, a.store.AttachScheduleTask(ctx, schedule.ID, task.ID)
}

func (a *App) saveQuestion(ctx context.Context, spec TaskSpec, options SaveOptions) (domain.Schedule, error) {
	spec.Options.Fresh = false
	judge, err := a.resolveJudge(ctx, &spec, true)
	if err != nil {
		return domain.Schedule{}, err
	}
	existing, err := a.GetSchedule(ctx, options.Name)
	if err != nil && !domain.HasCode(err, domain.CodeNotFound) {
		return domain.Schedule{}, err
	}
	isSameQuestion := err == nil && existing.Judge.ID == judge.ID && existing.Selection.Agent == spec.Selection.Agent &&
		maps.Equal(existing.Selection.Where, spec.Selection.Where)
	if !isSameQuestion {
		return a.AddSchedule(ctx, ScheduleSpec{
			TaskSpec:   spec,
			Name:       options.Name,
			Cron:       savedQuestionCron,
			AlertAbove: options.AlertAbove,
		})
	}
	plan := existing.Plan
	plan.Options = spec.Options
	plan.AlertAbove = cmp.Or(options.AlertAbove, plan.AlertAbove)
	return existing, a.store.UpdateSchedulePlan(ctx, existing.ID, plan)
}

// ListSavedQuestions returns the saved questions of agent, or of all agents if it is "", sorted by name.
func (a *App) ListSavedQuestions(ctx context.Context, agent string) ([]domain.SavedQuestion, error) {
	schedules, err := a.store.ListQuestionSchedules(ctx, agent)
	if err != nil {
		return nil, err
	}
	questions := make([]domain.SavedQuestion, len(schedules))
	for index, schedule := range schedules {
		questions[index], err = a.analyzer.GetSavedQuestion(ctx, schedule)
		if err != nil {
			return nil, err
		}
	}
	return questions, nil
}

// GetSavedQuestion returns the saved question called name, or a CodeNotFound error.
func (a *App) GetSavedQuestion(ctx context.Context, name string) (domain.SavedQuestion, error) {
	schedule, err := a.getQuestionSchedule(ctx, name)
	if err != nil {
		return domain.SavedQuestion{}, err
	}
	return a.analyzer.GetSavedQuestion(ctx, schedule)
}

// RemoveSavedQuestion deletes the saved question called name and its chart. Its tasks remain.
func (a *App) RemoveSavedQuestion(ctx context.Context, name string) error {
	if _, err := a.getQuestionSchedule(ctx, name); err != nil {
		return err
	}
	return a.RemoveSchedule(ctx, name)
}

func (a *App) getQuestionSchedule(ctx context.Context, name string) (domain.Schedule, error) {
	schedule, err := a.GetSchedule(ctx, name)
	if domain.HasCode(err, domain.CodeNotFound) || err == nil && !schedule.Judge.IsQuestion() {
		return domain.Schedule{}, domain.Errorf(domain.CodeNotFound,
			"there is no saved question %q; `checkup question list` lists them", name)
	}
	return schedule, err
}

// ListFollowingQuestions returns the saved questions that run with each run of the schedule parent.
func (a *App) ListFollowingQuestions(ctx context.Context, parent domain.Schedule) ([]domain.Schedule, error) {
	return a.store.ListFollowingQuestions(ctx, parent)
}
