package jobs

import (
	"context"

	"github.com/riverqueue/river"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/schedule"
	"github.com/checkup/checkup/jobs/jobargs"
)

// runScheduleJob runs a schedule once. The job of a removed schedule succeeds.
func (w *Worker) runScheduleJob(ctx context.Context, job *river.Job[jobargs.ScheduleRun]) error {
	taskID, err := schedule.RunSchedule(ctx, w.store, job.Args.ScheduleID)
	if domain.HasCode(err, domain.CodeNotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	w.log.Info("scheduled run finished", "schedule", job.Args.ScheduleID, "task", taskID)
	sendSignal(w.syncRequests)
	if taskID == 0 {
		return nil
	}
	// An error is ignored, because a retry of the job would run the schedule again.
	if task, err := w.store.GetTask(ctx, taskID); err == nil && !w.settings.CanRun(task.Judge) {
		w.log.Warn("the schedule was added with other provider settings: start a worker with those, or add it again",
			"schedule", job.Args.ScheduleID, "task", taskID, "endpoint", task.Judge.Endpoint)
	}
	return nil
}
