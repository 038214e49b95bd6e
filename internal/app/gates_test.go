package app

import (
	"testing"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/testutil"
)

func TestGates_FindViolation(t *testing.T) {
	task := domain.Task{Coverage: 0.9, InputCoverage: 0.9, FailureRate: &domain.Rate{Estimate: 0.2, High: 0.6}}
	testutil.AssertEqual(t, "no gates", "", Gates{}.FindViolation(task, false))
	testutil.AssertEqual(t, "equal to the thresholds", "",
		Gates{MinCoverage: new(0.9), MaxFailureRate: new(0.2)}.FindViolation(task, false))
	testutil.AssertContains(t, "low coverage",
		Gates{MinCoverage: new(0.95)}.FindViolation(task, false), "--min-coverage 0.95")
	testutil.AssertContains(t, "high rate",
		Gates{MaxFailureRate: new(0.1)}.FindViolation(task, false), "--fail-above 0.1")
	testutil.AssertContains(t, "no rate",
		Gates{MaxFailureRate: new(1.0)}.FindViolation(domain.Task{}, false), "no failure rate")
	testutil.AssertContains(t, "lower bound",
		Gates{MaxFailureRate: new(0.5)}.FindViolation(task, true), "only a lower bound")
	testutil.AssertEqual(t, "low upper bound", "", Gates{MaxFailureRate: new(0.6)}.FindViolation(task, true))
}
