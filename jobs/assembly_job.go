package jobs

import (
	"context"
	"time"

	"github.com/riverqueue/river"

	"github.com/checkup/checkup/internal/staging"
	"github.com/checkup/checkup/jobs/jobargs"
)

const (
	// assemblyDelay is the delay before staged spans are assembled, so that all requests of one turn produce a single
	// new conversation version.
	assemblyDelay = time.Second
	// maxAssemblyDuration limits the duration of one assembly job, so that continuous traffic cannot block a worker's
	// shutdown.
	maxAssemblyDuration = 5 * time.Second
)

// runAssemblyJob imports staged spans until none is ready.
func (w *Worker) runAssemblyJob(ctx context.Context, _ *river.Job[jobargs.Assembly]) error {
	for start := time.Now(); time.Since(start) < maxAssemblyDuration; {
		hasMore, err := staging.AssembleBatch(ctx, w.store, w.log)
		if err != nil || !hasMore {
			return err
		}
	}
	return river.JobSnooze(0)
}

// maintainStaging enqueues the assembly of staged spans, and deletes the expired spans and conversation versions.
func (w *Worker) maintainStaging(ctx context.Context) error {
	if err := w.store.EnqueueAssembly(ctx, assemblyDelay); err != nil {
		return err
	}
	if err := w.store.DeleteExpiredVersions(ctx); err != nil {
		return err
	}
	spanCount, err := w.store.DeleteExpiredSpans(ctx)
	if spanCount > 0 {
		w.log.Warn("staged spans expired without a conversation: check that message content is captured",
			"spans", spanCount)
	}
	return err
}
