package jobs

import (
	"testing"

	"github.com/checkup/checkup/internal/testutil"
)

func TestLeaseMonitor_OrphanedJobs(t *testing.T) {
	const runningID, orphanedID, reclaimedID = 1, 2, 3
	monitor := &leaseMonitor{worker: &Worker{runningJobIDs: map[int64]bool{runningID: true}}}
	allIDs := []int64{runningID, orphanedID, reclaimedID}
	for range maxOrphanedHeartbeats - 1 {
		testutil.AssertEqual(t, "jobs below the limit", nil, monitor.recordOrphanedJobs(allIDs))
	}
	testutil.AssertEqual(t, "jobs at the limit",
		[]int64{orphanedID}, monitor.recordOrphanedJobs([]int64{runningID, orphanedID}))
	testutil.AssertEqual(t, "jobs after one count was reset", []int64{orphanedID}, monitor.recordOrphanedJobs(allIDs))
}
