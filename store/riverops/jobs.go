package riverops

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/checkup/checkup/jobs/jobargs"
)

// Conditions on the state of a job.
const (
	isUnfinishedSQL = `state IN ('available', 'running', 'retryable', 'scheduled')`
	isDiscardedSQL  = `state IN ('discarded', 'cancelled')`
)

const maxDiscardedJobs = 1000

// A DiscardedJob is a job in a task's queue that River will not run again.
type DiscardedJob struct {
	ID int64
	// Args has no InstanceIDs if the job was a stage job.
	Args jobargs.Batch
}

// ListDiscardedJobs returns up to maxDiscardedJobs discarded or cancelled jobs in db of the tasks with taskIDs.
func ListDiscardedJobs(ctx context.Context, db Querier, taskIDs []int64) ([]DiscardedJob, error) {
	queues := make([]string, len(taskIDs))
	for index, taskID := range taskIDs {
		queues[index] = jobargs.GetTaskQueue(taskID)
	}
	rows, err := db.Query(ctx, `
		SELECT id, args FROM checkup.river_job WHERE `+isDiscardedSQL+` AND queue = ANY($1) LIMIT $2`,
		queues, maxDiscardedJobs)
	if err != nil {
		return nil, err
	}
	return pgx.CollectRows(rows, pgx.RowToStructByName[DiscardedJob])
}

// DeleteJob deletes the job with jobID from db and reports whether it existed.
func DeleteJob(ctx context.Context, db Querier, jobID int64) (deleted bool, err error) {
	tag, err := db.Exec(ctx, `DELETE FROM checkup.river_job WHERE id = $1`, jobID)
	return tag.RowsAffected() > 0, err
}

// DeleteCompletedJobs deletes the completed jobs in db of the task with taskID, and vacuums River's table. db must not
// be a transaction.
func DeleteCompletedJobs(ctx context.Context, db Querier, taskID int64) error {
	_, err := db.Exec(ctx, `
		DELETE FROM checkup.river_job WHERE id = ANY(ARRAY(
			SELECT id FROM checkup.river_job WHERE state = 'completed' AND queue = $1 FOR UPDATE SKIP LOCKED))`,
		jobargs.GetTaskQueue(taskID))
	if err != nil {
		return err
	}
	_, err = db.Exec(ctx, `VACUUM (SKIP_LOCKED, TRUNCATE false) checkup.river_job`)
	return err
}

// QueueDeleteTaskJobs adds a statement to batch that deletes all jobs of the task with taskID, including running jobs.
func QueueDeleteTaskJobs(batch *pgx.Batch, taskID int64) {
	batch.Queue(`DELETE FROM checkup.river_job WHERE queue = $1`, jobargs.GetTaskQueue(taskID))
}

// QueueDeleteTaskQueue adds a statement to batch that deletes River's record of the queue of the task with taskID.
func QueueDeleteTaskQueue(batch *pgx.Batch, taskID int64) {
	batch.Queue(`DELETE FROM checkup.river_queue WHERE name = $1`, jobargs.GetTaskQueue(taskID))
}

// HasTaskJobs reports whether the task with taskID has a job in db that is unfinished or discarded.
func HasTaskJobs(ctx context.Context, db Querier, taskID int64) (hasJobs bool, err error) {
	err = db.QueryRow(ctx, `
		SELECT EXISTS (
			SELECT FROM checkup.river_job WHERE queue = $1 AND (`+isUnfinishedSQL+` OR `+isDiscardedSQL+`))`,
		jobargs.GetTaskQueue(taskID)).Scan(&hasJobs)
	return hasJobs, err
}

// BuildScheduleRunningSQL returns the condition that the schedule with the id in idColumn has an unfinished job.
func BuildScheduleRunningSQL(idColumn string) string {
	return `EXISTS (
		SELECT FROM checkup.river_job
		WHERE queue = '` + jobargs.ScheduleQueue + `' AND ` + isUnfinishedSQL + `
			AND (args ->> 'schedule')::bigint = ` + idColumn + `)`
}

// CountUnsentAlerts counts the alert jobs in db of the task with taskID that have not completed their first attempt. It
// counts only jobs created after the task's finish time, or after its creation time if the task is unfinished.
func CountUnsentAlerts(ctx context.Context, db Querier, taskID int64) (count int, err error) {
	err = db.QueryRow(ctx, `
		SELECT count(*) FROM checkup.river_job
		WHERE queue = $1 AND state IN ('available', 'running') AND errors IS NULL
			AND (args #>> '{event,taskId}')::bigint = $2
			AND created_at >= (SELECT coalesce(finished_at, created_at) FROM checkup.tasks WHERE id = $2)`,
		jobargs.AlertQueue, taskID).Scan(&count)
	return count, err
}

// GetQueueAge returns the wait duration of the oldest due job in db. It ignores the jobs of PAUSED and FAILED tasks.
func GetQueueAge(ctx context.Context, db Querier) (age time.Duration, err error) {
	err = db.QueryRow(ctx, `
		SELECT coalesce(now() - min(scheduled_at), '0') FROM checkup.river_job
		WHERE state = 'available' AND scheduled_at <= now() AND queue NOT IN (
			SELECT $1::text || id FROM checkup.tasks WHERE stage <> 'DONE' AND status IN ('PAUSED', 'FAILED'))`,
		jobargs.TaskQueuePrefix).Scan(&age)
	return age, err
}
