package store

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/checkup/checkup/internal/backoff"
)

const (
	minRetryDelay = 10 * time.Millisecond
	maxRetryDelay = 500 * time.Millisecond
)

// retryTransient calls fn until it succeeds, returns a non-transient error, ctx is canceled or Options.RetryTimeout
// elapses, so that a Postgres restart loses no billed response. fn must be idempotent. A disk-full error is retried
// only in a context from WithDiskFullRetries, and then without a timeout.
func (s *Store) retryTransient(ctx context.Context, fn func() error) error {
	start := time.Now()
	for delay := minRetryDelay; ; delay = min(2*delay, maxRetryDelay) {
		err := fn()
		switch {
		case isDiskFull(err) && hasDiskFullRetries(ctx):
			delay = diskFullRetryDelay
			start = time.Now()
		case err == nil || isDiskFull(err) || !isTransient(err) || time.Since(start) > s.options.RetryTimeout:
			return err
		}
		if ctxErr := backoff.WaitForDuration(ctx, delay); ctxErr != nil {
			return errors.Join(ctxErr, err)
		}
	}
}

// runTx calls fn in a transaction, with retries.
func (s *Store) runTx(ctx context.Context, fn func(tx pgx.Tx) error) error {
	return s.retryTransient(ctx, func() error { return s.pool.RunTx(ctx, fn) })
}

// execStatement runs the statement sql with args, with retries, and returns the number of affected rows.
func (s *Store) execStatement(ctx context.Context, sql string, args ...any) (rowCount int64, err error) {
	err = s.retryTransient(ctx, func() error {
		tag, err := s.pool.Exec(ctx, sql, args...)
		rowCount = tag.RowsAffected()
		return err
	})
	return rowCount, err
}

// queryRows runs sql with args, with retries, and returns all rows, decoded by scan.
func (s *Store) queryRows[T any](
	ctx context.Context, scan pgx.RowToFunc[T], sql string, args ...any,
) (values []T, err error) {
	err = s.retryTransient(ctx, func() error {
		rows, _ := s.pool.Query(ctx, sql, args...) // CollectRows returns the query's error
		values, err = pgx.CollectRows(rows, scan)
		return err
	})
	return values, err
}

// queryRow runs sql with args, with retries, and returns the only row, decoded by scan. It returns pgx.ErrNoRows if
// there is none.
func (s *Store) queryRow[T any](
	ctx context.Context, scan pgx.RowToFunc[T], sql string, args ...any,
) (value T, err error) {
	err = s.retryTransient(ctx, func() error {
		rows, _ := s.pool.Query(ctx, sql, args...) // CollectExactlyOneRow returns the query's error
		value, err = pgx.CollectExactlyOneRow(rows, scan)
		return err
	})
	return value, err
}

// runReadBatch sends the queries that queueQueries adds to a batch in one round trip, with retries.
func (s *Store) runReadBatch(ctx context.Context, queueQueries func(*pgx.Batch)) error {
	return s.retryTransient(ctx, func() error {
		var batch pgx.Batch
		queueQueries(&batch)
		return s.pool.SendBatch(ctx, &batch).Close()
	})
}

// runPlannedQuery runs sql with args after the planner settings in settingsSQL, and passes its rows to read. It does
// not retry.
func (s *Store) runPlannedQuery(
	ctx context.Context, settingsSQL string, read func(pgx.Rows) error, sql string, args ...any,
) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var batch pgx.Batch
	batch.Queue(settingsSQL)
	batch.Queue(sql, args...).Query(func(rows pgx.Rows) error {
		err := read(rows)
		if err != nil {
			cancel() // otherwise Close would read all remaining rows
		}
		return err
	})
	return s.pool.SendBatch(ctx, &batch).Close()
}

// queryIndexedRows is queryRows for scan, sql and args with indexPlanSettingsSQL, for queries over a task's instances.
func (s *Store) queryIndexedRows[T any](
	ctx context.Context, scan pgx.RowToFunc[T], sql string, args ...any,
) (values []T, err error) {
	return s.queryPlannedRows(ctx, indexPlanSettingsSQL, scan, sql, args...)
}

// queryPlannedRows is queryRows for scan, sql and args with the planner settings in settingsSQL.
func (s *Store) queryPlannedRows[T any](
	ctx context.Context, settingsSQL string, scan pgx.RowToFunc[T], sql string, args ...any,
) (values []T, err error) {
	collectRows := func(rows pgx.Rows) (err error) {
		values, err = pgx.CollectRows(rows, scan)
		return err
	}
	err = s.retryTransient(ctx, func() error { return s.runPlannedQuery(ctx, settingsSQL, collectRows, sql, args...) })
	return values, err
}

// streamRows runs the indexed query sql with args, and calls visit for each row, decoded by scan, in constant memory.
// It does not retry. An error of visit is returned unchanged, and any other error is prefixed with operation.
func (s *Store) streamRows[T any](
	ctx context.Context, operation string, scan pgx.RowToFunc[T], visit func(T) error, sql string, args ...any,
) error {
	return s.streamPlannedRows(ctx, operation, indexPlanSettingsSQL, scan, visit, sql, args...)
}

// streamPlannedRows is like streamRows, but runs sql with the planner settings in settingsSQL.
func (s *Store) streamPlannedRows[T any](
	ctx context.Context, operation, settingsSQL string, scan pgx.RowToFunc[T], visit func(T) error, sql string,
	args ...any,
) error {
	var visitErr error
	visitRows := func(rows pgx.Rows) error {
		for rows.Next() {
			value, err := scan(rows)
			if err != nil {
				return err
			}
			visitErr = visit(value)
			if visitErr != nil {
				return visitErr
			}
		}
		return rows.Err()
	}
	err := s.runPlannedQuery(ctx, settingsSQL, visitRows, sql, args...)
	if visitErr != nil {
		return visitErr
	}
	return wrapError(operation, err)
}
