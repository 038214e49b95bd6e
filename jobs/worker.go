// Package jobs runs checkup's River jobs: task stages, batches, scheduled runs and alerts. It also recovers the jobs
// of workers that have crashed or stalled. The job handlers only connect the store to internal/judge,
// internal/analysis, internal/schedule and internal/alert; the package contains no SQL.
package jobs

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"golang.org/x/sync/errgroup"

	"github.com/checkup/checkup/config"
	"github.com/checkup/checkup/internal/analysis"
	"github.com/checkup/checkup/internal/backoff"
	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/judge"
	"github.com/checkup/checkup/store"
)

// forcedStopTimeout is the timeout for jobs to return after Stop has canceled their contexts.
const forcedStopTimeout = 2 * time.Second

// A Worker runs the jobs of all tasks, or of one task, in this process.
type Worker struct {
	store    *store.Store
	analyzer *analysis.Analyzer
	config   config.Config
	log      *slog.Logger
	settings domain.ProviderSettings
	// mismatchedTaskIDs holds the tasks that logMismatchedTasks has logged.
	mismatchedTaskIDs []int64
	// onlyTaskID is the only task that the worker runs, or 0 for all tasks and schedules.
	onlyTaskID int64

	river *river.Client[pgx.Tx]
	lease *store.WorkerLease
	// requestSlots limits the number of requests in flight across all tasks. Waiting requests acquire a slot in FIFO
	// order.
	requestSlots chan struct{}
	// crashIsolationMu serializes the batches that may have crashed a worker.
	crashIsolationMu sync.Mutex

	mu sync.Mutex
	// taskRunners is keyed by task id, and providers by model name.
	taskRunners   map[int64]*taskRunner
	providers     map[string]*judge.Provider
	runningJobIDs map[int64]bool

	// syncRequests triggers syncTaskQueues before its next interval.
	syncRequests chan struct{}
	taskChanges  chan struct{}

	// otherAlertsCtx is the context in which a dedicated worker sends the alerts of other tasks.
	otherAlertsCtx    context.Context
	cancelOtherAlerts context.CancelFunc

	stopQueueSync   func()
	stopMaintenance func()
	stopRetention   func()
	stopIndexing    func()
	stopBatchPoller func()
	stopHeartbeat   func()
}

// StartWorker starts a worker for db and cfg, which runs until Stop is called; ctx applies only to the start. If
// onlyTaskID is not 0, the worker runs only that task and no schedule.
func StartWorker(
	ctx context.Context, db *store.Store, cfg config.Config, log *slog.Logger, onlyTaskID int64,
) (*Worker, error) {
	w := &Worker{
		store:         db,
		analyzer:      analysis.NewAnalyzer(db),
		config:        cfg,
		log:           log,
		settings:      domain.ProviderSettings{Endpoint: cfg.GetEndpoint(), SettingsHash: cfg.ComputeSettingsHash()},
		onlyTaskID:    onlyTaskID,
		requestSlots:  make(chan struct{}, cfg.Concurrency),
		taskRunners:   map[int64]*taskRunner{},
		providers:     map[string]*judge.Provider{},
		runningJobIDs: map[int64]bool{},
		syncRequests:  make(chan struct{}, 1),
		taskChanges:   make(chan struct{}, 1),
	}
	w.otherAlertsCtx, w.cancelOtherAlerts = context.WithCancel(context.Background())
	var err error
	w.river, err = river.NewClient(db.NewRiverDriver(), w.buildRiverConfig())
	if err != nil {
		return nil, fmt.Errorf("create job queue client: %w", err)
	}
	if err := w.startLoops(ctx); err != nil {
		if w.lease != nil {
			w.lease.ReleaseLease()
		}
		return nil, err
	}
	return w, nil
}

// startLoops acquires the lease, sends the first heartbeat, subscribes to the task queues, and starts River and the
// periodic loops.
func (w *Worker) startLoops(ctx context.Context) error {
	// Only Stop may cancel the jobs, so that the replies in flight are saved after the caller's context is canceled.
	workerCtx := store.WithDiskFullRetries(context.WithoutCancel(ctx))
	monitor := &leaseMonitor{worker: w}
	// The subscriptions need no lease, because River claims no job before it starts.
	var group errgroup.Group
	group.Go(func() (err error) {
		if w.lease, err = w.store.AcquireWorkerLease(ctx, w.settings, w.onlyTaskID); err != nil {
			return err
		}
		return monitor.sendHeartbeat(ctx)
	})
	group.Go(func() error { return w.syncTaskQueues(store.WithDiskFullRetries(ctx)) })
	if err := group.Wait(); err != nil {
		return err
	}
	if err := w.river.Start(workerCtx); err != nil {
		return fmt.Errorf("start job queue client: %w", err)
	}
	w.stopQueueSync = startLoop(workerCtx, w.log, queueSyncInterval, w.syncRequests, w.syncTaskQueues)
	w.stopMaintenance = startLoop(workerCtx, w.log, maintenanceInterval, nil, w.runMaintenance)
	w.stopRetention = startLoop(workerCtx, w.log, retentionPollInterval, nil, w.applyDueRetentionPeriod)
	w.stopIndexing = startLoop(workerCtx, w.log, searchIndexInterval, nil, w.updateSearchIndex)
	w.stopBatchPoller = w.startStoppedBatchPoller(workerCtx)
	w.stopHeartbeat = startLoop(workerCtx, w.log, heartbeatInterval, nil, monitor.sendHeartbeat)
	return nil
}

// GetTaskChanges returns a channel that receives a value after this worker has stopped or finished a task. Changes
// that occur before the value is received are coalesced.
func (w *Worker) GetTaskChanges() <-chan struct{} {
	return w.taskChanges
}

// CountRequestsInFlight returns the number of provider requests that have started and have not ended.
func (w *Worker) CountRequestsInFlight() int {
	return len(w.requestSlots)
}

// Stop prevents further requests, and saves the replies in flight until ctx is canceled. Unfinished jobs remain in the
// queue for the next worker.
func (w *Worker) Stop(ctx context.Context) {
	w.stopQueueSync()
	w.stopMaintenance()
	w.stopRetention()
	w.stopBatchPoller()
	w.stopIndexing()
	for _, runner := range w.copyTaskRunners() {
		runner.stopRequests()
	}
	// River would wait indefinitely to record the ends of jobs in an unavailable database.
	riverCtx, cancelRiverStop := withIdleTimeout(ctx, forcedStopTimeout, w.hasRunningJobs)
	defer cancelRiverStop()
	if err := w.river.Stop(riverCtx); err != nil {
		forcedStopCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), forcedStopTimeout)
		defer cancel()
		// The next worker requeues any job that is still running after the timeout.
		_ = w.river.StopAndCancel(forcedStopCtx)
	}
	// The heartbeat stops last, so that no other worker reclaims a job whose reply is still being saved.
	w.stopHeartbeat()
	w.lease.ReleaseLease()
}

// withIdleTimeout returns a copy of ctx that is also canceled once isBusy has returned false at two consecutive checks,
// which are timeout apart.
func withIdleTimeout(
	ctx context.Context, timeout time.Duration, isBusy func() bool,
) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		defer cancel()
		for {
			wasBusy := isBusy()
			if backoff.WaitForDuration(ctx, timeout) != nil || !wasBusy && !isBusy() {
				return
			}
		}
	}()
	return ctx, cancel
}

// isDedicated reports whether the worker runs a single task for a foreground command, which prints that task's status
// itself.
func (w *Worker) isDedicated() bool {
	return w.onlyTaskID != 0
}
