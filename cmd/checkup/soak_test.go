//go:build soak

package main_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"syscall"
	"testing"
	"time"

	"github.com/checkup/checkup/internal/testutil/fakellm"
	"github.com/checkup/checkup/internal/testutil/testenv"
)

var soakSeed = flag.Uint64("seed", 1, "seed of the soak test's provider faults, kills and freezes")

func TestSoak(t *testing.T) {
	const (
		rowCount    = 100_000
		killCount   = 50
		freezeCount = 5
		faultCount  = killCount + freezeCount
		concurrency = 16
		// Each fault is injected in a separate row range, so that all faults occur while rows are pending.
		rowsPerFault = rowCount * 9 / 10 / faultCount
	)
	options := fakellm.Options{Seed: *soakSeed, Latency: soakLatency, RowFaultRate: 0.02, ReplyFaultRate: 0.02}
	f := newFixture(t, options, fmt.Sprint("CHECKUP_CONCURRENCY=", concurrency))
	f.useShortIdleSessionTimeout()
	f.WaitTimeout = 10 * time.Minute
	random := rand.New(rand.NewPCG(*soakSeed, 0))
	startTime := time.Now()

	f.RunProcess(exitSuccess, "submit", f.WriteConversations(1, rowCount))
	workers := []*testenv.Process{f.StartWorker(), f.StartWorker(), f.StartWorker()}
	finishedCountSQL := f.translateSQL(`SELECT coalesce(sum(diagnosed + failed), 0) FROM checkup.task_counters`)
	for i, faultIndex := range random.Perm(faultCount) {
		f.WaitUntilSQL(fmt.Sprintf(`SELECT (%s) >= %d`, finishedCountSQL, i*rowsPerFault+random.IntN(rowsPerFault)))
		workerIndex := random.IntN(len(workers))
		if faultIndex < killCount {
			workers[workerIndex].KillProcess()
			workers[workerIndex] = f.StartWorker()
		} else {
			f.suspendWorkerUntilJobsReclaimed(workers[workerIndex])
		}
		if f.QueryValue[int](finishedCountSQL) == rowCount {
			t.Fatalf("expected pending rows after fault %d of %d, actual none", i+1, faultCount)
		}
	}

	task := f.verifyTaskResults(1, rowCount)
	repeatedCount := 0
	for number := 1; number <= rowCount; number++ {
		state := f.Provider.GetConversationState(number)
		repeatedCount += state.AnswerCount - 1
		if state.Disposition != fakellm.DispositionNormalized {
			repeatedCount-- // the repair is not a repeat
		}
	}
	// Only the rows that are in flight during a fault can be answered twice.
	const maxRepeatedCount = faultCount * concurrency * batchSize
	assertInRange(t, "count of repeated answers", 0, maxRepeatedCount, repeatedCount)
	elapsed := time.Since(startTime).Round(time.Second)
	t.Logf("seed %d: %d diagnosed, %d FAILED as expected, %d requests, %d repeated answers, %s", *soakSeed,
		task.Diagnosed, task.Failed, f.Provider.GetStats().Requests, repeatedCount, elapsed)
}

const soakLatency = 50 * time.Millisecond

var workerIDPattern = regexp.MustCompile(`worker=(\S+)`)

// suspendWorkerUntilJobsReclaimed suspends worker until its lease has expired and other workers have requeued its jobs.
func (f *fixture) suspendWorkerUntilJobsReclaimed(worker *testenv.Process) {
	f.t.Helper()
	worker.SendSignal(syscall.SIGSTOP)
	// At the normal latency, the other workers could finish the task before the lease expires.
	f.Provider.UpdateOptions(func(options *fakellm.Options) { options.Latency = 5 * time.Second })
	workerID := workerIDPattern.FindStringSubmatch(worker.GetStderr())[1]
	f.WaitUntilSQL(fmt.Sprintf(`
		SELECT pg_try_advisory_xact_lock_shared(hashtextextended('%s', 0)) AND NOT EXISTS (
			SELECT FROM checkup.river_job
			WHERE state = 'running' AND attempted_by[cardinality(attempted_by)] = '%[1]s')`, workerID))
	f.Provider.UpdateOptions(func(options *fakellm.Options) { options.Latency = soakLatency })
	worker.SendSignal(syscall.SIGCONT)
}
