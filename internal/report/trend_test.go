package report_test

import (
	"testing"
	"time"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/report"
	"github.com/checkup/checkup/internal/testutil"
	"github.com/checkup/checkup/internal/testutil/reporttest"
)

func TestSetTrend_Baseline(t *testing.T) {
	// Each step is a task whose id is its 1-based index.
	steps := []struct {
		name              string
		judge             string
		firstDay, lastDay int
		expectedBaseline  int64
	}{
		{"first task", "a", 2, 2, 0},
		{"next day", "a", 3, 3, 1},
		{"all conversations", "a", 2, 3, 0},
		{"old conversations", "a", 1, 1, 0},
		{"day after those", "a", 4, 4, 2},
		{"another judge", "b", 5, 5, 0},
		{"first judge again", "a", 6, 6, 5},
		{"old and new conversations", "a", 1, 7, 0},
		{"cumulative input", "a", 1, 8, 8},
	}
	var periods []domain.TaskPeriod
	for index, step := range steps {
		r := reporttest.BuildReport(reporttest.NewFailures("lost_context", 40, 0))
		r.Task.ID = int64(index + 1)
		periods = append(periods, domain.TaskPeriod{
			TrendPoint: domain.TrendPoint{TaskID: r.Task.ID},
			Judge:      step.judge,
			FirstDay:   time.Date(2026, 11, step.firstDay, 0, 0, 0, 0, time.UTC),
			LastDay:    time.Date(2026, 11, step.lastDay, 0, 0, 0, 0, time.UTC),
		})
		testutil.AssertEqual(t, step.name, step.expectedBaseline, r.SetTrend(periods))
	}
}

func TestMarkChanges_FailedRows(t *testing.T) {
	successes := reporttest.NewSuccesses(360, 0)
	failedRows := domain.ResultCount{Status: domain.RowFailed, Count: domain.StratumCounts{Flagged: 40}}
	complete := reporttest.BuildReport(reporttest.NewFailures("lost_context", 40, 0), successes)
	filtered := reporttest.BuildReport(failedRows, successes)
	filtered.MarkChanges(complete)
	complete.MarkChanges(filtered)
	testutil.AssertEqual(t, "gone items", 0, len(filtered.GoneItems))
	testutil.AssertEqual(t, "change after FAILED rows", "", complete.Items[0].Change)
	testutil.AssertEqual(t, "failure rate", "", report.CompareReports(complete, filtered, nil, nil).FailureRate.Change)

	complete.HasRootCauses = true
	testutil.AssertEqual(t, "items of two kinds", 0, len(report.CompareReports(complete, filtered, nil, nil).Items))
}
