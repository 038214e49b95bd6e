package jobs

import (
	"context"
	"time"

	"github.com/riverqueue/river/rivertype"
)

const (
	heartbeatInterval = 500 * time.Millisecond
	// maxOrphanedHeartbeats is the number of consecutive heartbeats after which an orphaned job is requeued. A job
	// that has just ended also appears orphaned until River has saved its state.
	maxOrphanedHeartbeats = 4
)

// trackRunningJob is a River middleware that registers job.ID in runningJobIDs while runJob executes.
func (w *Worker) trackRunningJob(ctx context.Context, job *rivertype.JobRow, runJob func(context.Context) error) error {
	// runJob decodes the job's arguments, which already exceeds the initial stack.
	growStack(0)
	w.mu.Lock()
	w.runningJobIDs[job.ID] = true
	w.mu.Unlock()
	defer func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.runningJobIDs, job.ID)
	}()
	return runJob(ctx)
}

// A leaseMonitor renews a worker's lease and requeues its orphaned jobs. A job is orphaned if the database assigns it
// to the worker but the worker is not running it, for example because the response to the claim was lost.
type leaseMonitor struct {
	worker *Worker
	// orphanedJobCounts maps a job id to the number of consecutive heartbeats at which the job was orphaned.
	orphanedJobCounts map[int64]int
}

// sendHeartbeat renews the lease, and requeues the jobs of expired leases and the worker's own orphaned jobs.
func (m *leaseMonitor) sendHeartbeat(ctx context.Context) error {
	claimedJobIDs, err := m.worker.lease.SendHeartbeat(ctx, m.worker.getWaitReason())
	if err != nil {
		return err
	}
	orphanedJobIDs := m.recordOrphanedJobs(claimedJobIDs)
	if len(orphanedJobIDs) == 0 {
		return nil
	}
	return m.worker.lease.RequeueJobs(ctx, orphanedJobIDs)
}

// recordOrphanedJobs updates orphanedJobCounts from claimedJobIDs, and returns the ids of the jobs that have reached
// maxOrphanedHeartbeats.
func (m *leaseMonitor) recordOrphanedJobs(claimedJobIDs []int64) []int64 {
	m.worker.mu.Lock()
	defer m.worker.mu.Unlock()
	var orphanedJobIDs []int64
	counts := map[int64]int{}
	for _, jobID := range claimedJobIDs {
		if m.worker.runningJobIDs[jobID] {
			continue
		}
		counts[jobID] = m.orphanedJobCounts[jobID] + 1
		if counts[jobID] >= maxOrphanedHeartbeats {
			orphanedJobIDs = append(orphanedJobIDs, jobID)
		}
	}
	m.orphanedJobCounts = counts
	return orphanedJobIDs
}

// getWaitReason returns the value of domain.Task.WaitingFor for this worker's tasks, or "" if no provider blocks them.
func (w *Worker) getWaitReason() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, provider := range w.providers {
		if provider.IsRateLimited() {
			return "the provider's rate limit"
		}
		if provider.IsUnresponsive() {
			return "the provider, which is not answering"
		}
	}
	return ""
}

func (w *Worker) hasRunningJobs() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.runningJobIDs) > 0
}
