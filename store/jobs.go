package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/jobs/jobargs"
	"github.com/checkup/checkup/status"
	"github.com/checkup/checkup/store/riverops"
)

// A DiscardedJob is a job in a task's queue that River will not run again.
type DiscardedJob = riverops.DiscardedJob

// ListDiscardedJobs returns a bounded number of the discarded jobs of the tasks with taskIDs.
func (s *Store) ListDiscardedJobs(ctx context.Context, taskIDs []int64) (jobs []DiscardedJob, err error) {
	err = s.retryTransient(ctx, func() error {
		jobs, err = riverops.ListDiscardedJobs(ctx, s.pool, taskIDs)
		return err
	})
	return jobs, wrapError("list discarded jobs", err)
}

// DeleteCompletedJobs deletes the completed jobs of the task with taskID and their index entries. Autovacuum runs at
// most once a minute, and until then each claim of jobs scans the dead entries of all earlier claims.
func (s *Store) DeleteCompletedJobs(ctx context.Context, taskID int64) error {
	err := s.retryTransient(ctx, func() error { return riverops.DeleteCompletedJobs(ctx, s.pool, taskID) })
	return wrapError("delete completed jobs", err)
}

// FailDiscardedJob deletes job and marks its PENDING instances as FAILED with CodeWorkerCrashed. It does nothing if
// the job no longer exists.
func (s *Store) FailDiscardedJob(ctx context.Context, job DiscardedJob) error {
	err := s.runTx(ctx, func(tx pgx.Tx) error {
		deleted, err := riverops.DeleteJob(ctx, tx, job.ID)
		if err != nil || !deleted {
			return err
		}
		_, err = tx.Exec(ctx, `
			WITH failed_rows AS (
				UPDATE checkup.instances SET status = 'FAILED', error_code = $3
				WHERE task_id = $1 AND conversation_id = ANY($2) AND status = 'PENDING' RETURNING 1
			)
			UPDATE checkup.task_counters SET failed = failed + (SELECT count(*) FROM failed_rows)
			WHERE task_id = $1 AND shard = 0`,
			job.Args.TaskID, job.Args.InstanceIDs, domain.CodeWorkerCrashed)
		return err
	})
	return wrapError("fail discarded job", err)
}

// ResetJobAttempts makes the current attempt of the running job with jobID its first.
func (s *Store) ResetJobAttempts(ctx context.Context, jobID int64) error {
	err := s.retryTransient(ctx, func() error { return riverops.ResetJobAttempts(ctx, s.pool, jobID) })
	return wrapError("reset job attempts", err)
}

// RequeueStalledTask enqueues a job for the current stage of the task with taskID if it is active and has no job, so
// that a task whose jobs were lost still finishes.
func (s *Store) RequeueStalledTask(ctx context.Context, taskID int64) error {
	// The first check avoids locking the task in the usual case.
	var hasJobs bool
	err := s.retryTransient(ctx, func() (err error) {
		hasJobs, err = riverops.HasTaskJobs(ctx, s.pool, taskID)
		return err
	})
	if err != nil || hasJobs {
		return wrapError("find task jobs", err)
	}
	err = s.runTx(ctx, func(tx pgx.Tx) error {
		state, err := lockTask(ctx, tx, taskID)
		if err != nil || !state.status.IsActive() {
			return err
		}
		hasJobs, err := riverops.HasTaskJobs(ctx, tx, taskID)
		if err != nil || hasJobs {
			return err
		}
		job := jobargs.Stage{TaskID: taskID, Stage: state.stage, Cursor: state.cursor}
		if state.stage == status.Diagnosing {
			job.Cursor = 0 // the lost batches are before the cursor
		}
		return s.advanceStage(ctx, tx, job)
	})
	return wrapError("requeue stalled task", err)
}

// CountUnsentAlerts returns the number of alerts of the task with taskID whose first delivery attempt has not
// completed.
func (s *Store) CountUnsentAlerts(ctx context.Context, taskID int64) (int, error) {
	count, err := riverops.CountUnsentAlerts(ctx, s.pool, taskID)
	return count, wrapError("count unsent alerts", err)
}

// GetQueueAge returns the wait duration of the oldest due job. It ignores the jobs of PAUSED and FAILED tasks.
func (s *Store) GetQueueAge(ctx context.Context) (time.Duration, error) {
	age, err := riverops.GetQueueAge(ctx, s.pool)
	return age, wrapError("get queue age", err)
}
