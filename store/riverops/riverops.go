// Package riverops contains all SQL on River's tables. River's API cannot requeue the jobs of a dead worker within
// seconds, nor delete a queue's running jobs, so this SQL depends on the schema version that package migrations pins.
//
// Only package store imports riverops. Package store provides the transactions, the retries and the error prefixes.
package riverops

import (
	"cmp"
	"context"
	"encoding/json" // River decodes job arguments with this version
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/riverqueue/river"

	"github.com/checkup/checkup/jobs/jobargs"
	"github.com/checkup/checkup/store/pipelined"
)

// A Querier is a connection pool, a connection or a transaction.
type Querier interface {
	Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error)
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
}

// insertJobsSQL inserts jobs in order, and notifies the workers of their queues as River does. River's own insertion
// needs four round trips.
const insertJobsSQL = `
	WITH inserted AS (
		INSERT INTO checkup.river_job (kind, queue, max_attempts, args)
		SELECT * FROM unnest($1::text[], $2::text[], $3::smallint[], $4::jsonb[])
		RETURNING queue)
	SELECT pg_notify('checkup.river_insert', json_build_object('queue', queue)::text) FROM inserted GROUP BY queue`

// JobArgs are the arguments of a job. Of their InsertOpts, only Queue and MaxAttempts apply.
type JobArgs interface {
	river.JobArgs
	river.JobArgsWithInsertOpts
}

// InsertJobs enqueues jobs in order. They become available when tx commits.
func InsertJobs[Args JobArgs](ctx context.Context, tx pgx.Tx, jobs ...Args) error {
	if len(jobs) == 0 {
		return nil
	}
	return SendBatchWithJobs(ctx, tx, &pgx.Batch{}, jobs...)
}

// SendBatchWithJobs runs the statements of batch and then enqueues jobs in order, as pipelined.DeferBatch does.
func SendBatchWithJobs[Args JobArgs](ctx context.Context, tx pgx.Tx, batch *pgx.Batch, jobs ...Args) error {
	var kinds, queues, encodedArgs []string
	var attemptLimits []int
	for _, job := range jobs {
		encoded, err := json.Marshal(job)
		if err != nil {
			return fmt.Errorf("encode the arguments of a %s job: %w", job.Kind(), err)
		}
		options := job.InsertOpts()
		kinds = append(kinds, job.Kind())
		queues = append(queues, options.Queue)
		attemptLimits = append(attemptLimits, cmp.Or(options.MaxAttempts, jobargs.MaxAttempts))
		encodedArgs = append(encodedArgs, string(encoded))
	}
	batch.Queue(insertJobsSQL, kinds, queues, attemptLimits, encodedArgs)
	return pipelined.DeferBatch(ctx, tx, batch)
}
