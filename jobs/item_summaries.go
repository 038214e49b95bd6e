package jobs

import (
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/checkup/checkup/internal/analysis"
	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/judge"
	"github.com/checkup/checkup/rubric"
)

const summariesPerRequest = 8

// errOptionalOverBudget aborts optional requests that exceed the budget. The task's result is valid without their
// responses.
var errOptionalOverBudget = errors.New("optional requests exceed the budget")

// summarizeItems requests a title, a cause and a fix for the unsummarized items of runner's task, as rows of the
// improvement rubric. If the budget is exhausted, the title of each remaining item stays equal to its definition.
func (w *Worker) summarizeItems(ctx context.Context, runner *taskRunner) error {
	inputs, err := w.analyzer.ListSummaryInputs(ctx, runner.getTask())
	if err != nil {
		return err
	}
	summaryJudge := judge.NewJudge(rubric.GetImprovementRubric(), runner.provider)
	var group errgroup.Group
	for batch := range slices.Chunk(inputs, summariesPerRequest) {
		rows := make([]judge.Row, len(batch))
		for index, input := range batch {
			rows[index] = judge.Row{Key: int64(index), ID: judge.FormatRowID(index), Conversation: input.Conversation}
		}
		sink := summarySink{instanceSink: instanceSink{worker: w, runner: runner}, inputs: batch}
		group.Go(func() error {
			err := w.newBatchRunner(runner, summaryJudge, sink).RunBatch(ctx, rows)
			if errors.Is(err, errOptionalOverBudget) {
				return nil
			}
			return err
		})
	}
	return group.Wait()
}

// A summarySink is a judge.ResultSink that saves item summaries. A row's Key is its index in inputs.
type summarySink struct {
	instanceSink
	inputs []analysis.SummaryInput
}

func (s summarySink) SaveResults(ctx context.Context, results []judge.Result, usage domain.RequestUsage) error {
	var group errgroup.Group
	for _, result := range results {
		if result.Status == domain.RowPending {
			continue
		}
		group.Go(func() error {
			return s.worker.analyzer.SaveItemSummary(ctx, s.runner.taskID, s.inputs[result.Key], result.Value)
		})
	}
	err := group.Wait()
	if err != nil && !errors.Is(err, domain.ErrConcurrentErasure) {
		return err
	}
	return errors.Join(err, s.instanceSink.SaveResults(ctx, nil, usage))
}

func (s summarySink) StopOnFatalError(ctx context.Context, code domain.ErrorCode) error {
	if code == domain.CodeBudgetExceeded {
		return errOptionalOverBudget
	}
	return s.instanceSink.StopOnFatalError(ctx, code)
}
