package jobs

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/checkup/checkup/internal/analysis"
	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/judge"
	"github.com/checkup/checkup/internal/matching"
	"github.com/checkup/checkup/jobs/jobargs"
)

// findingPagesPerJob is the maximum number of pages of failures for one IMPROVING job. While it matches one page, it
// stores the previous page and reads the next.
const findingPagesPerJob = 8

// runImprovingJob calls improveNextPages with runner and args, and retries whenever a concurrent erasure has
// invalidated the text that it read.
func (w *Worker) runImprovingJob(ctx context.Context, runner *taskRunner, args jobargs.Stage) error {
	for {
		guardedCtx, err := w.store.WithErasureGuard(ctx)
		if err != nil {
			return err
		}
		if err := w.improveNextPages(guardedCtx, runner, args); !errors.Is(err, domain.ErrConcurrentErasure) {
			return err
		}
	}
}

// improveNextPages assigns the findings of the pages of failures that follow args.Cursor to items. After the last page
// it groups the scenarios, summarizes the new items and ends the IMPROVING stage of runner's task.
func (w *Worker) improveNextPages(ctx context.Context, runner *taskRunner, args jobargs.Stage) error {
	task := runner.getTask()
	if task.Judge.IsQuestion() {
		return w.groupNextAnswers(ctx, runner, args)
	}
	if task.Judge.IsOffline() || task.Judge.RubricKind != domain.KindDiagnosis {
		return w.extendSampleOrFinish(ctx, runner, args)
	}
	page, err := w.analyzer.GetFindingPage(ctx, task, args.Cursor)
	if err != nil {
		return err
	}
	if len(page.Findings) == 0 && args.Cursor == 0 {
		return w.extendSampleOrFinish(ctx, runner, args)
	}
	if isLastPage, err := w.assignFindings(ctx, runner, args, page); err != nil || !isLastPage {
		return err
	}
	if isExtended, err := w.extendSample(ctx, runner, args); err != nil || isExtended {
		return err
	}

	var group errgroup.Group
	group.Go(func() error { return w.groupScenarios(ctx, runner) })
	group.Go(func() error { return w.summarizeItems(ctx, runner) })
	if err := group.Wait(); err != nil {
		return err
	}
	return w.store.FinishImprovingStage(ctx, args)
}

// assignFindings matches and stores the findings of page and of the following pages, up to findingPagesPerJob in total.
// If further pages remain, it enqueues the successor of the job with args.
func (w *Worker) assignFindings(
	ctx context.Context, runner *taskRunner, args jobargs.Stage, page analysis.FindingPage,
) (isLastPage bool, err error) {
	saveFindings := func(page analysis.FindingPage, nextCursor int64) error {
		agents := slices.Collect(maps.Keys(page.ContentsByAgent))
		return w.store.SaveFindings(ctx, args, agents, page.Findings, nextCursor)
	}
	var previousPage analysis.FindingPage
	for pageCount := 1; ; pageCount++ {
		endsJob := page.NextCursor == 0 || pageCount == findingPagesPerJob
		var nextPage analysis.FindingPage
		var group errgroup.Group
		if pageCount > 1 {
			group.Go(func() error { return saveFindings(previousPage, 0) })
		}
		if !endsJob {
			group.Go(func() (err error) {
				nextPage, err = w.analyzer.GetFindingPage(ctx, runner.getTask(), page.NextCursor)
				return err
			})
		}
		if err := cmp.Or(w.matchFindings(ctx, runner, page), group.Wait()); err != nil {
			return false, err
		}
		if endsJob {
			return page.NextCursor == 0, saveFindings(page, page.NextCursor)
		}
		previousPage, page = page, nextPage
	}
}

// matchFindings stores a match for each finding of page, which belongs to runner's task.
func (w *Worker) matchFindings(ctx context.Context, runner *taskRunner, page analysis.FindingPage) error {
	for agent, contents := range page.ContentsByAgent {
		if err := w.matchContents(ctx, runner, agent, domain.ScopeFinding, contents); err != nil {
			return err
		}
	}
	return nil
}

func (w *Worker) groupScenarios(ctx context.Context, runner *taskRunner) error {
	task := runner.getTask()
	scenarios, err := w.analyzer.ListScenarios(ctx, task)
	if err != nil || len(scenarios) < 2 {
		return err
	}
	return w.matchContents(ctx, runner, task.Agent, domain.ScopeScenario, scenarios)
}

// matchContents stores a match for each element of contents, for agent and scope. A fatal provider error or an
// exhausted budget stops runner's task. If Task.FitsSampleToBudget is true, an exhausted budget leaves the remaining
// contents unmatched instead.
func (w *Worker) matchContents(
	ctx context.Context, runner *taskRunner, agent string, scope domain.ItemScope, contents []string,
) error {
	texts := make([]matching.Text, len(contents))
	for index, content := range contents {
		texts[index] = matching.NewText(agent, scope, content)
	}
	matcher := &matching.Matcher{
		Agent:    agent,
		Scope:    scope,
		Question: runner.getTask().Judge.Question,
		Store:    w.store.NewMatchStore(ctx, runner.taskID, agent, scope),
		Window:   runner.provider,
		NewRunner: func(rowJudge *judge.Judge, sink judge.ResultSink) *judge.Runner {
			return w.newBatchRunner(runner, rowJudge, sink)
		},
		StopOnFatalError: instanceSink{worker: w, runner: runner}.StopOnFatalError,
	}
	if !runner.getTask().FitsSampleToBudget() {
		return matcher.MatchTexts(ctx, texts)
	}
	matcher.StopOnFatalError = summarySink{instanceSink: instanceSink{worker: w, runner: runner}}.StopOnFatalError
	if err := matcher.MatchTexts(ctx, texts); !errors.Is(err, errOptionalOverBudget) {
		return err
	}
	return nil
}
