package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/checkup/checkup/internal/backoff"
	"github.com/checkup/checkup/store/pipelined"
)

// Names of the advisory locks. A transaction that needs several locks acquires them in this order.
const (
	importLock      = "checkup import"
	submitLock      = "checkup submit"
	searchIndexLock = "checkup search index"
	// itemsLockPrefix is followed by the name of an agent.
	itemsLockPrefix = "checkup items "
)

// stalledChecksPerTimeout is the number of times per IdleSessionTimeout that a blocked process checks for a stalled
// lock holder.
const stalledChecksPerTimeout = 20

// terminateStalledSQL terminates the connections of other checkup processes that block process $1 on an advisory lock
// and have been waiting for client I/O within one statement for longer than $2. No Postgres timeout applies to a client
// that hangs or disconnects within a statement, such as the COPY of an import.
const terminateStalledSQL = `
	SELECT pg_terminate_backend(pid) FROM pg_stat_activity
	WHERE pid IN (
			SELECT unnest(pg_blocking_pids(pid)) FROM pg_stat_activity
			WHERE application_name = $1 AND wait_event = 'advisory')
		AND application_name LIKE '` + processIDPrefix + `%' AND usename = current_user
		AND state = 'active' AND wait_event_type = 'Client' AND query_start < now() - $2::interval`

// acquireAdvisoryLock makes the next statement of tx, or its commit, wait until tx holds the lock called name. It does
// not block, so the lock protects only the statements of tx. The lock is released when tx ends.
func (s *Store) acquireAdvisoryLock(ctx context.Context, tx pgx.Tx, name string) error {
	return s.deferLockStatement(ctx, tx, `SELECT pg_advisory_xact_lock(hashtextextended($1, 0))`, name)
}

// acquireSharedAdvisoryLock is like acquireAdvisoryLock, but does not exclude other shared holders of the lock called
// name.
func (s *Store) acquireSharedAdvisoryLock(ctx context.Context, tx pgx.Tx, name string) error {
	return s.deferLockStatement(ctx, tx, `SELECT pg_advisory_xact_lock_shared(hashtextextended($1, 0))`, name)
}

// deferLockStatement defers lockSQL with the parameter name in tx. Until tx ends, it terminates stalled holders of a
// lock that blocks this process.
func (s *Store) deferLockStatement(ctx context.Context, tx pgx.Tx, lockSQL, name string) error {
	waitCtx := pipelined.GetTxContext(tx)
	timeout := s.options.IdleSessionTimeout
	go func() {
		for {
			if err := backoff.WaitForDuration(waitCtx, timeout/stalledChecksPerTimeout); err != nil {
				return
			}
			// The error is ignored: if the database is unavailable, the lock statement fails too.
			_, _ = s.pool.Exec(ctx, terminateStalledSQL, s.processID, timeout)
		}
	}()
	return pipelined.DeferStatement(ctx, tx, lockSQL, name)
}
