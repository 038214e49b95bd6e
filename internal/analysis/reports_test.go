package analysis

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/render"
	"github.com/checkup/checkup/internal/report"
	"github.com/checkup/checkup/internal/testutil"
)

func TestGetReport_ItemsPartitionFailures(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	task := f.createTask(taskSeed{
		RowCount:       100,
		StatusSQL:      `CASE WHEN n > 96 THEN 'FAILED' ELSE 'DIAGNOSED' END`,
		FailureModeSQL: `CASE WHEN n <= 20 THEN 'tool_failure' WHEN n <= 24 THEN 'false_completion' ELSE 'none' END`,
		ToolSQL:        `CASE WHEN n <= 12 THEN 'refund' ELSE '' END`,
		SeveritySQL:    `CASE WHEN n > 20 THEN 'CRITICAL' WHEN n = 9 THEN 'HIGH' ELSE 'LOW' END`,
	})
	r, err := f.GetReport(t.Context(), task)
	testutil.RequireNoError(t, err)

	testutil.AssertEqual(t, "provisional", false, r.Provisional)
	testutil.AssertEqual(t, "failure rate", 0.25, r.FailureRate.Estimate)
	testutil.AssertEqual(t, "headline", "partial (96% coverage)", r.Task.Headline)
	var titles []string
	var counts []int64
	for _, item := range r.Items {
		titles = append(titles, item.Title)
		counts = append(counts, item.Count)
	}
	testutil.RequireEqual(t, "titles", []string{"False completion", "Tool failure at refund", "Tool failure"}, titles)
	testutil.AssertEqual(t, "counts", []int64{4, 12, 8}, counts)

	item := r.Items[1]
	testutil.AssertEqual(t, "examples by severity", []string{"c9", "c1", "c2", "c3", "c4"}, item.Examples)
	testutil.AssertEqual(t, "fix", "Suggestion 9", item.Fix)
	testutil.AssertEqual(t, "verified quotes", []string{"It is done."}, item.Evidence[0].Quotes)
	testutil.RequireEqual(t, "error codes", 1, len(r.Errors))
	testutil.AssertEqual(t, "failed rows", 4, r.Errors[0].Count)
	testutil.AssertContains(t, "first caveat", r.Caveats[0], "24% to 28%")
}

func TestGetReport_ItemChanges(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	const (
		initialModes = `CASE
			WHEN n <= 40 THEN 'tool_failure' WHEN n BETWEEN 201 AND 240 THEN 'lost_context' ELSE 'none' END`
		worseModes = `CASE WHEN n <= 120 THEN 'tool_failure' WHEN n = 300 THEN 'other' ELSE 'none' END`
		mixedModes = `CASE
			WHEN n <= 44 THEN 'tool_failure' WHEN n BETWEEN 201 AND 236 THEN 'lost_context'
			WHEN n > 370 THEN 'capability_gap' ELSE 'none' END`
	)
	// The steps create the tasks 1 to 7 in order.
	steps := []struct {
		seed               taskSeed
		expectedBaselineID int64
		expectedChanges    map[string]report.Change
	}{
		{seed: taskSeed{Agent: "a", FailureModeSQL: initialModes}},
		{seed: taskSeed{Agent: "b", FailureModeSQL: worseModes}},
		{seed: taskSeed{Agent: "a", FailureModeSQL: worseModes, Model: "m2"}},
		{seed: taskSeed{Agent: "a", FailureModeSQL: worseModes, Limit: 100}},
		{
			seed:               taskSeed{Agent: "a", FailureModeSQL: worseModes},
			expectedBaselineID: 1,
			expectedChanges: map[string]report.Change{
				"tool_failure": report.ChangeWorse,
				"lost_context": report.ChangeGone,
			},
		},
		{
			seed:               taskSeed{Agent: "a", FailureModeSQL: mixedModes},
			expectedBaselineID: 5,
			expectedChanges: map[string]report.Change{
				"tool_failure":   report.ChangeBetter,
				"lost_context":   report.ChangeRecurred,
				"capability_gap": report.ChangeNew,
			},
		},
		{
			seed:               taskSeed{Agent: "a", FailureModeSQL: initialModes},
			expectedBaselineID: 6,
			expectedChanges:    map[string]report.Change{"capability_gap": report.ChangeGone},
		},
	}
	for _, step := range steps {
		step.seed.RowCount = 400
		r, err := f.GetReport(t.Context(), f.createTask(step.seed))
		testutil.RequireNoError(t, err)
		taskName := fmt.Sprint("task ", r.Task.ID)
		actualChanges := map[string]report.Change{}
		for _, item := range slices.Concat(r.Items, r.GoneItems) {
			testutil.AssertEqual(t, taskName+" item id", report.ComputeItemID(item.FailureMode, ""), item.ID)
			if item.Change != "" {
				actualChanges[item.FailureMode] = item.Change
			}
		}
		testutil.AssertEqual(t, taskName+" baseline", step.expectedBaselineID, r.BaselineTaskID)
		testutil.AssertEqual(t, taskName+" changes", step.expectedChanges, actualChanges, cmpopts.EquateEmpty())
	}
}

func TestGetReport_MetadataBreakdowns(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	task := f.createTask(taskSeed{RowCount: 40, FailureModeSQL: `CASE WHEN n % 4 = 0 THEN 'other' ELSE 'none' END`})
	r, err := f.GetReport(t.Context(), task, "channel", "run.reward", "card", "channel")
	testutil.RequireNoError(t, err)

	// The breakdowns by failure mode, severity and scenario come first.
	var actual []string
	for _, breakdown := range r.Breakdowns[3:] {
		for _, group := range breakdown.Groups {
			actual = append(actual, breakdown.Key+"="+group.Name+": "+render.FormatGroupFailures(breakdown, group))
		}
	}
	expected := []string{
		"channel=web: 10 of 20",
		"channel=app: 0 of 20",
		"run.reward=0: 10 of 10",
		"run.reward=1: 0 of 30",
		"card=[CARD_1]: 10 of 40",
	}
	testutil.AssertEqual(t, "groups", expected, actual)

	_, err = f.GetReport(t.Context(), task, "chanel'; --")
	assertErrorCode(t, "unknown key", domain.CodeNotFound, err)
	testutil.RequireErrorContains(t, err, `"channel"`)
}

func TestBuildReport_PrunedTask(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	ctx := t.Context()
	task := f.createTask(taskSeed{RowCount: 10, FailureModeSQL: `'other'`})
	_, err := f.db.PruneConversations(ctx, time.Now().Add(time.Hour))
	testutil.RequireNoError(t, err)
	testutil.RequireNoError(t, f.RebuildReports(ctx))

	r, err := f.loadReport(ctx, task.ID)
	testutil.RequireNoError(t, err)
	item := r.Items[0]
	testutil.AssertEqual(t, "count", 10, item.Count)
	testutil.AssertEqual(t, "evidence entries", 0, len(item.Evidence))
	testutil.AssertEqual(t, "examples", 5, len(item.Examples))
	testutil.AssertEqual(t, "breakdowns", 2, len(r.Breakdowns))

	transcript, err := f.GetTranscript(ctx, task, 1)
	testutil.RequireNoError(t, err)
	testutil.AssertEqual(t, "pruned", true, transcript.Result.Pruned)
	testutil.AssertContains(t, "diagnosis", string(transcript.Result.Diagnosis), `"FAILURE"`)
}
