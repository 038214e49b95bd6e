package jobs

import (
	"context"
	"fmt"

	"github.com/riverqueue/river"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/judge"
	"github.com/checkup/checkup/internal/screen"
	"github.com/checkup/checkup/jobs/jobargs"
	"github.com/checkup/checkup/status"
)

// pagesPerQueueCleanup is the number of pages of batches that a worker enqueues between deletions of completed jobs.
const pagesPerQueueCleanup = 4

func (w *Worker) runStageJob(ctx context.Context, job *river.Job[jobargs.Stage]) error {
	args := job.Args
	return w.runTaskJob(ctx, args.TaskID, func(runner *taskRunner) error {
		switch args.Stage {
		case status.Screening:
			return w.screenNextPage(ctx, runner, args)
		case status.Diagnosing:
			if runner.getTask().Options.BatchAPI && args.Cursor == 0 {
				return w.runBatchAPIJob(ctx, runner, job)
			}
			return w.enqueueNextBatches(ctx, runner, args)
		case status.Improving:
			return w.runImprovingJob(ctx, runner, args)
		case status.Reporting:
			return w.finishTask(ctx, args)
		default:
			return fmt.Errorf("run stage job of task %d: unexpected stage %q", args.TaskID, args.Stage)
		}
	})
}

// screenNextPage selects the candidates of runner's task among the page of conversations that follows args.Cursor.
func (w *Worker) screenNextPage(ctx context.Context, runner *taskRunner, args jobargs.Stage) error {
	page, err := w.store.GetScreeningPage(ctx, args)
	if err != nil {
		return err
	}
	task := runner.getTask()
	isBounded := task.Options.SampleSize > 0 || task.FitsSampleToBudget()
	if isBounded && args.Cursor == 0 && page.Screening.Sample == nil {
		if page.Screening, err = w.planSample(ctx, runner, task); err != nil {
			return err
		}
	}
	required := runner.judge.GetRubric().Requires
	if page.Screening.Sample != nil {
		return w.store.SaveScreeningPage(ctx, args, page, selectPlannedCandidates(page, required))
	}
	selectCandidate := screen.NewCandidateSelector(required, task.Options)
	selected := make([]domain.Candidate, 0, len(page.Conversations))
	for _, conversation := range page.Conversations {
		isSelected := selectCandidate(conversation, &page.Screening, page.CandidateCount+int64(len(selected)))
		if isSelected {
			selected = append(selected, conversation)
		}
	}
	return w.store.SaveScreeningPage(ctx, args, page, selected)
}

// enqueueNextBatches packs the page of pending candidates that follows args.Cursor with runner.judge, and enqueues a
// job for each batch.
func (w *Worker) enqueueNextBatches(ctx context.Context, runner *taskRunner, args jobargs.Stage) error {
	batchSize := runner.getTask().Judge.BatchSize
	candidates, err := w.store.ListPendingCandidates(ctx, args, batchSize*judge.BatchesPerPage)
	if err != nil {
		return err
	}
	if err := w.store.EnqueueBatches(ctx, args, runner.judge.PackBatches(candidates, batchSize)); err != nil {
		return err
	}
	if runner.enqueuedPageCount.Add(1)%pagesPerQueueCleanup != 0 {
		return nil
	}
	return w.store.DeleteCompletedJobs(ctx, args.TaskID)
}

// finishTask builds the report of the task with args.TaskID if it is in the REPORTING stage, and saves it with the
// final status and the alerts.
func (w *Worker) finishTask(ctx context.Context, args jobargs.Stage) error {
	task, err := w.store.GetTask(ctx, args.TaskID)
	if err != nil {
		return err
	}
	if task.Stage != status.Reporting {
		return nil
	}
	task.Stage = status.Done
	task.Status = task.GetCounts().ComputeFinalStatus()
	task.WaitingFor = ""
	task.Stopped = nil
	task.ComputeDerivedFields()

	if err := w.analyzer.ApplyReviews(ctx, task); err != nil {
		return err
	}
	taskReport, regressedCount, err := w.analyzer.BuildFinalReport(ctx, args, task)
	if err != nil {
		return err
	}
	event := newAlertEvent(task)
	event.NewItemCount, event.WorseItemCount = taskReport.CountRegressions()
	event.RegressedItemCount = regressedCount
	event.Question, err = w.analyzer.CheckQuestionThreshold(ctx, task)
	if err != nil {
		return err
	}
	if err := w.analyzer.FinishTask(ctx, args, task, taskReport, w.buildAlertJobs(event)...); err != nil {
		return err
	}
	// A review may have been saved while the report was built.
	if err := w.analyzer.RefreshStaleTasks(ctx); err != nil {
		return err
	}
	sendSignal(w.taskChanges)
	if !w.isDedicated() {
		w.log.Info("task finished",
			"task", task.ID, "status", task.Status, "diagnosed", task.Diagnosed, "failed", task.Failed)
	}
	return nil
}
