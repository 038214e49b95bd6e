package store

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/store/riverops"
)

const (
	// reconnectGracePeriod is the duration within which other workers must reacquire their locks after a database
	// outage.
	reconnectGracePeriod = 3 * time.Second
	// leaseReleaseTimeout equals the age at which hasRecentHeartbeatSQL no longer matches a worker.
	leaseReleaseTimeout = 3 * time.Second
)

// hasRecentHeartbeatSQL is the condition that worker w is live.
const hasRecentHeartbeatSQL = `w.heartbeat_at > now() - interval '3 seconds'`

// Recovery statements. Parameter $1 is the id of the calling worker.
var (
	// deleteDeadWorkersSQL also terminates the open transactions of dead workers. A worker that hangs within a
	// statement still holds locks, and no Postgres timeout applies to that state.
	deleteDeadWorkersSQL = `
		WITH dead_workers AS (DELETE FROM checkup.workers WHERE ` + riverops.BuildDeadWorkerSQL("id") + ` RETURNING id)
		SELECT pg_terminate_backend(pid) FROM dead_workers JOIN pg_stat_activity ON application_name = id
		WHERE usename = current_user AND xact_start IS NOT NULL`

	// chargeOrphanedReservationsSQL counts a dead worker's budget reservations as usage, because the provider may have
	// billed those requests. It also charges reservations older than an hour, whose usage a live worker failed to
	// save; they would otherwise block other requests indefinitely.
	chargeOrphanedReservationsSQL = `
		WITH orphaned AS (
			DELETE FROM checkup.budget_reservations
			WHERE ` + riverops.BuildDeadWorkerSQL("worker_id") + ` OR created_at < now() - interval '1 hour'
			RETURNING *
		)
		UPDATE checkup.task_counters t SET
			prompt_tokens = t.prompt_tokens + sums.prompt_tokens,
			completion_tokens = t.completion_tokens + sums.completion_tokens
		FROM (
			SELECT task_id, sum(prompt_tokens) prompt_tokens, sum(completion_tokens) completion_tokens
			FROM orphaned GROUP BY 1) sums
		WHERE t.task_id = sums.task_id AND shard = 0`
)

// A WorkerLease marks a worker as live by holding an advisory lock on a dedicated connection. Postgres releases the
// lock immediately if the process is killed, and after Options.IdleSessionTimeout if it sends no heartbeat.
type WorkerLease struct {
	store      *Store
	settings   domain.ProviderSettings
	onlyTaskID int64

	conn *pgx.Conn
	// recoveryStartsAt is the time before which SendHeartbeat does not treat other workers as dead.
	recoveryStartsAt time.Time
}

// AcquireWorkerLease acquires the lease of a worker with settings. onlyTaskID is the worker's only task, or 0 for any
// task. The caller must acquire the lease before it claims a job, and must call ReleaseLease.
func (s *Store) AcquireWorkerLease(
	ctx context.Context, settings domain.ProviderSettings, onlyTaskID int64,
) (*WorkerLease, error) {
	lease := &WorkerLease{store: s, settings: settings, onlyTaskID: onlyTaskID}
	if err := s.retryTransient(ctx, func() error { return lease.acquireLock(ctx) }); err != nil {
		return nil, wrapError("acquire worker lease", err)
	}
	return lease, nil
}

// acquireLock opens the dedicated connection and acquires the worker's advisory lock on it.
func (l *WorkerLease) acquireLock(ctx context.Context) error {
	pooledConn, err := l.store.pool.Acquire(ctx)
	if err != nil {
		return err
	}
	conn := pooledConn.Hijack()
	// Terminate the previous connection of this lease, which may still be open on the server and hold the lock.
	_, err = conn.Exec(ctx, fmt.Sprintf(`
		SET idle_session_timeout = %[1]d;
		SET synchronous_commit = off;
		SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = '%[2]s lock';
		SET application_name = '%[2]s lock';
		SELECT pg_advisory_lock(hashtextextended('%[2]s', 0))`,
		l.store.options.IdleSessionTimeout.Milliseconds(), l.store.processID))
	if err != nil {
		_ = conn.Close(ctx) // err is the relevant error
		return err
	}
	l.conn = conn
	return nil
}

// SendHeartbeat renews the lease, stores waitReason, and requeues the jobs of dead workers. It returns the ids of the
// running jobs that this worker claimed more than two seconds ago. It must not be called concurrently.
func (l *WorkerLease) SendHeartbeat(ctx context.Context, waitReason string) (jobIDs []int64, err error) {
	ctx, cancel := context.WithTimeout(ctx, l.store.options.IdleSessionTimeout/2)
	defer cancel()
	if l.conn.IsClosed() {
		if err := l.acquireLock(ctx); err != nil {
			return nil, wrapError("reacquire worker lease", err)
		}
		l.recoveryStartsAt = time.Now().Add(reconnectGracePeriod)
	}
	var batch pgx.Batch
	batch.Queue(`
		INSERT INTO checkup.workers (id, endpoint, task_id, wait_reason, settings_hash, heartbeat_at)
		VALUES ($1, $2, $3, $4, $5, now())
		ON CONFLICT (id) DO UPDATE SET wait_reason = excluded.wait_reason, heartbeat_at = now()`,
		l.store.processID, l.settings.Endpoint, l.onlyTaskID, waitReason, l.settings.SettingsHash)
	riverops.QueueClaimedJobsQuery(&batch, l.store.processID, &jobIDs)
	if err := l.store.pool.SendBatchOnConn(ctx, l.conn, &batch).Close(); err != nil {
		return nil, wrapError("send heartbeat", err)
	}
	if time.Now().Before(l.recoveryStartsAt) {
		return jobIDs, nil
	}
	return jobIDs, l.recoverDeadWorkers(ctx)
}

func (l *WorkerLease) recoverDeadWorkers(ctx context.Context) error {
	workerID := l.store.processID
	var batch pgx.Batch
	batch.Queue(deleteDeadWorkersSQL, workerID)
	riverops.QueueDeadWorkerRecovery(&batch, workerID)
	batch.Queue(chargeOrphanedReservationsSQL, workerID)
	batch.Queue(deleteExpiredReceiptsSQL)
	return wrapError("recover dead workers", l.store.pool.SendBatchOnConn(ctx, l.conn, &batch).Close())
}

// RequeueJobs requeues the jobs with jobIDs, which this worker has claimed but is not running. That happens if the
// response to a claim is lost.
func (l *WorkerLease) RequeueJobs(ctx context.Context, jobIDs []int64) error {
	s := l.store
	err := s.retryTransient(ctx, func() error { return riverops.RequeueJobs(ctx, s.pool, s.processID, jobIDs) })
	return wrapError("requeue jobs", err)
}

// ReleaseLease unregisters the worker and releases its lock.
func (l *WorkerLease) ReleaseLease() {
	ctx, cancel := context.WithTimeout(context.Background(), leaseReleaseTimeout)
	defer cancel()
	// The errors are ignored: other workers then detect this worker as dead and delete its row.
	_ = l.conn.Close(ctx)
	// A canceled heartbeat closes conn, but its INSERT may still be running. The lock waits for that session to end.
	var batch pgx.Batch
	batch.Queue(`SELECT pg_advisory_xact_lock_shared(hashtextextended($1, 0))`, l.store.processID)
	batch.Queue(`DELETE FROM checkup.workers WHERE id = $1`, l.store.processID)
	_ = l.store.pool.SendBatch(ctx, &batch).Close()
}

// HasWorker reports whether a live worker can run a new task of the judge with judgeID.
func (s *Store) HasWorker(ctx context.Context, judgeID int64) (hasWorker bool, err error) {
	err = s.pool.QueryRow(ctx, `
		SELECT EXISTS (
			SELECT FROM checkup.workers w, checkup.judges j
			WHERE j.id = $1 AND `+hasRecentHeartbeatSQL+` AND w.task_id = 0
				AND `+buildCanRunSQL("w.endpoint", "w.settings_hash")+`)`,
		judgeID).Scan(&hasWorker)
	return hasWorker, wrapError("find a live worker", err)
}
