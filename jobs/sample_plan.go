package jobs

import (
	"cmp"
	"context"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/screen"
	"github.com/checkup/checkup/jobs/jobargs"
	"github.com/checkup/checkup/store"
)

// maxFittedSampleSize is the maximum number of rows in a sample that is limited only by a budget. Each row uses 24
// bytes of memory.
const maxFittedSampleSize = 1_000_000

// planSample screens all conversations of task for the rubric of runner, and returns their counts with the plan of its
// bounded sample. The result is deterministic, so an interrupted call can be repeated.
func (w *Worker) planSample(ctx context.Context, runner *taskRunner, task domain.Task) (domain.Screening, error) {
	maxSize := cmp.Or(task.Options.SampleSize, maxFittedSampleSize)
	sampler := screen.NewSampler[float64](task.Options, maxSize)
	required := runner.judge.GetRubric().Requires
	var screening domain.Screening
	err := w.store.ForEachConversationPage(ctx, task.ID, func(page []domain.Candidate) error {
		costs, err := w.estimateBudgetFractions(ctx, runner, task, page)
		if err != nil {
			return err
		}
		for index, candidate := range page {
			if screen.CountCandidate(candidate, required, &screening) {
				sampler.AddCandidate(candidate, costs[index])
			}
		}
		return nil
	})
	if err != nil {
		return domain.Screening{}, err
	}
	size, isComplete := maxSize, true
	if task.FitsSampleToBudget() {
		size, isComplete = screen.FitSampleSize(sampler, task)
	}
	screening.Sample = sampler.BuildPlan(size)
	screening.Sample.FitsBudget = !isComplete
	return screening, nil
}

// estimateBudgetFractions returns the fraction of the budget of task that the judge of runner needs for each element of
// candidates. It is 0 for a diagnosis that task can reuse, and if task does not fit its sample to a budget.
func (w *Worker) estimateBudgetFractions(
	ctx context.Context, runner *taskRunner, task domain.Task, candidates []domain.Candidate,
) (fractions []float64, err error) {
	fractions = make([]float64, len(candidates))
	if !task.FitsSampleToBudget() {
		return fractions, nil
	}
	isReusable := make([]bool, len(candidates))
	if !task.Options.Fresh {
		if isReusable, err = w.store.FindReusableDiagnoses(ctx, task.Judge.ID, task.ID, candidates); err != nil {
			return nil, err
		}
	}
	for index, candidate := range candidates {
		if !isReusable[index] {
			usage := runner.judge.EstimateRowUsage(candidate, task.Judge.BatchSize)
			fractions[index] = task.Options.ComputeBudgetFraction(usage)
		}
	}
	return fractions, nil
}

// selectPlannedCandidates returns the conversations of page that have the content flags in required, are not instances
// yet, and are selected by page.Screening.Sample.
func selectPlannedCandidates(page *store.ScreeningPage, required domain.ContentFlags) (selected []domain.Candidate) {
	var pageCounts domain.Screening // page.Screening has the counts of all pages already
	for _, conversation := range page.Conversations {
		isEligible := !page.IsInstance[conversation.ID] && screen.CountCandidate(conversation, required, &pageCounts)
		if isEligible && screen.SelectPlannedCandidate(page.Screening.Sample, conversation) {
			selected = append(selected, conversation)
		}
	}
	return selected
}

// extendSample moves runner's task back to the SCREENING stage with a larger sample, if its budget has limited the
// sample and the actual usage allows more rows, and reports whether it did. args is the job of the IMPROVING stage.
func (w *Worker) extendSample(
	ctx context.Context, runner *taskRunner, args jobargs.Stage,
) (isExtended bool, err error) {
	if !runner.getTask().FitsSampleToBudget() {
		return false, nil
	}
	task, err := w.store.GetTask(ctx, args.TaskID)
	if err != nil {
		return false, err
	}
	current := task.Screening.Sample
	hasOnlyFailedRows := task.Failed > 0 && task.Diagnosed == task.Reused
	if current == nil || !current.FitsBudget || hasOnlyFailedRows {
		return false, nil
	}
	screening, err := w.planSample(ctx, runner, task)
	if err != nil || screening.Sample.GetSize() <= current.GetSize() {
		return false, err
	}
	for stratum := range current.Strata {
		screening.Sample.Strata[stratum].Selected = current.Strata[stratum].Selected
	}
	return true, w.store.RestartScreening(ctx, args, screening)
}

// extendSampleOrFinish ends the IMPROVING stage of the task of runner and args, unless extendSample extends its sample.
func (w *Worker) extendSampleOrFinish(ctx context.Context, runner *taskRunner, args jobargs.Stage) error {
	if isExtended, err := w.extendSample(ctx, runner, args); err != nil || isExtended {
		return err
	}
	return w.store.FinishImprovingStage(ctx, args)
}
