package jobs

import (
	"context"

	"github.com/riverqueue/river"

	"github.com/checkup/checkup/internal/source/syncer"
	"github.com/checkup/checkup/jobs/jobargs"
)

func (w *Worker) runWriteBackJob(ctx context.Context, job *river.Job[jobargs.WriteBack]) error {
	return syncer.WriteBackTask(ctx, w.store, job.Args.TaskID)
}
