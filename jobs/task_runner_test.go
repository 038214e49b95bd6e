package jobs

import (
	"errors"
	"fmt"
	"testing"

	"github.com/riverqueue/river"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/testutil"
)

func TestTaskRunner_UpdateDuringStop(t *testing.T) {
	var runner taskRunner
	runner.updateTask(domain.Task{})
	testutil.AssertEqual(t, "stopped after the first update", false, runner.isStopped())

	runner.pendingStopCount.Add(1)
	runner.stopRequests()
	runner.updateTask(domain.Task{})
	testutil.AssertEqual(t, "stopped while the status is being saved", true, runner.isStopped())

	runner.pendingStopCount.Add(-1)
	runner.updateTask(domain.Task{})
	testutil.AssertEqual(t, "stopped after a resume", false, runner.isStopped())
}

func TestRunTaskJob_ErrorMapping(t *testing.T) {
	databaseError := errors.New("database error")
	snoozeError := river.JobSnooze(stoppedJobDelay)
	tests := []struct {
		name     string
		jobError error
		expected error
	}{
		{name: "success"},
		{name: "deleted task", jobError: domain.Errorf(domain.CodeNotFound, "task 1 not found")},
		{name: "stopped task", jobError: fmt.Errorf("load: %w", domain.ErrTaskStopped), expected: snoozeError},
		{name: "other error", jobError: databaseError, expected: databaseError},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			runner := &taskRunner{taskID: 1}
			runner.updateTask(domain.Task{})
			worker := &Worker{taskRunners: map[int64]*taskRunner{runner.taskID: runner}}
			actual := worker.runTaskJob(t.Context(), runner.taskID, func(*taskRunner) error { return test.jobError })
			if !errors.Is(actual, test.expected) {
				t.Errorf("error: expected %v, actual %v", test.expected, actual)
			}
		})
	}
}
