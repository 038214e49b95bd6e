package analysis

import (
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/jackc/pgx/v5"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/report"
	"github.com/checkup/checkup/internal/testutil"
)

func (f fixture) listPagedIDs(task domain.Task, filter domain.ResultFilter) []int64 {
	f.tb.Helper()
	var instanceIDs []int64
	var cursor int64
	for {
		page, err := f.ListResults(f.tb.Context(), task, filter, cursor, 500)
		testutil.RequireNoError(f.tb, err)
		instanceIDs = append(instanceIDs, listInstanceIDs(page.Results)...)
		if page.NextCursor == 0 {
			return instanceIDs
		}
		testutil.AssertEqual(f.tb, "size of a page before the last", 500, len(page.Results))
		cursor = page.NextCursor
	}
}

func (f fixture) listStreamedIDs(task domain.Task, filter domain.ResultFilter) []int64 {
	f.tb.Helper()
	var instanceIDs []int64
	err := f.ForEachResult(f.tb.Context(), task, filter, 0, func(result *domain.Result) error {
		instanceIDs = append(instanceIDs, result.Instance)
		return nil
	})
	testutil.RequireNoError(f.tb, err)
	return instanceIDs
}

func TestListResults_FiltersMatchSQL(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.createTask(taskSeed{RowCount: 50, FailureModeSQL: `'other'`, Unfinished: true})
	// The task exceeds the scan limit of a page, so that rare matches are found both by scanning and by index.
	seed := newVariedSeed(13000)
	seed.Unfinished = true
	task := f.createTask(seed)

	metadata := []string{"channel=web", "run.reward=0"}
	filterByCondition := map[string]domain.ResultFilter{
		`status = 'FAILED'`:                             {Status: "failed"},
		`status = 'PENDING'`:                            {Status: "Pending"},
		`outcome = 'FAILURE'`:                           {Outcome: "failure"},
		`failure_mode = 'other'`:                        {FailureMode: "Other", Status: "diagnosed"},
		`severity = 'CRITICAL'`:                         {Severity: "critical"},
		`failure_mode = 'lost_context' AND n % 13 = 5`:  {ItemID: report.ComputeItemID("lost_context", "tool5")},
		`outcome = 'SUCCESS' AND tool = 'tool1'`:        {Outcome: "success", Tool: "tool1"},
		`failure_mode = 'tool_failure' AND signals = 1`: {FailureMode: "tool failure", Signal: "tool_error"},
		`severity = 'HIGH' AND n % 4 = 0`:               {Severity: "high", Where: metadata},
		`n = 12001`:                                     {ConversationID: "c12001 "},
		`n::text LIKE '1299%'`:                          {IDContains: " C1299 "},
		`failure_mode <> 'none' AND tool = 'tool2'`:     {Outcome: " FAILURE ", Tool: "Tool2 "},
		`false`:    {Status: "failed", Outcome: "failure"},
		`NOT true`: {Outcome: "success", FailureMode: "other"},
	}
	for condition, filter := range filterByCondition {
		rows, _ := f.pool.Query(t.Context(), `
			SELECT n FROM (SELECT conversation_id n, * FROM checkup.instances) i
			WHERE task_id = $1 AND `+condition+` ORDER BY 1`,
			task.ID)
		expected, err := pgx.CollectRows(rows, pgx.RowTo[int64])
		testutil.RequireNoError(t, err)
		testutil.AssertEqual(t, "pages for "+condition, expected, f.listPagedIDs(task, filter), cmpopts.EquateEmpty())
		streamedIDs := f.listStreamedIDs(task, filter)
		testutil.AssertEqual(t, "stream for "+condition, expected, streamedIDs, cmpopts.EquateEmpty())
		matchCount, err := f.CountMatchingResults(t.Context(), task, filter)
		testutil.RequireNoError(t, err)
		testutil.AssertEqual(t, "count for "+condition, int64(len(expected)), matchCount)
		precedingIDs, err := f.ListPrecedingInstances(t.Context(), task, filter, 13001, 13000)
		testutil.RequireNoError(t, err)
		slices.Reverse(precedingIDs)
		testutil.AssertEqual(t, "preceding ids for "+condition, expected, precedingIDs, cmpopts.EquateEmpty())
	}
}

func TestListResults_FailedAndDiagnosedRows(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	task := f.createTask(taskSeed{RowCount: 2, StatusSQL: `CASE n WHEN 1 THEN 'FAILED' ELSE 'DIAGNOSED' END`})
	page, err := f.ListResults(t.Context(), task, domain.ResultFilter{}, 0, 2)
	testutil.RequireNoError(t, err)
	testutil.AssertEqual(t, "next cursor", 0, page.NextCursor)

	failed := page.Results[0]
	testutil.AssertEqual(t, "diagnosis of the failed row", nil, failed.Diagnosis)
	testutil.AssertEqual(t, "error code", domain.CodeInvalidOutput, failed.Error.Code)
	testutil.AssertContains(t, "first error", failed.Error.First, "is not allowed")
	testutil.AssertEqual(t, "repair error", "", failed.Error.Repair)
	testutil.AssertEqual(t, "raw output", `{"severity":"SEVERE"}`, failed.Raw)

	diagnosed := page.Results[1]
	testutil.AssertEqual(t, "error of the diagnosed row", nil, diagnosed.Error)
	testutil.AssertEqual(t, "citations", 2, len(diagnosed.Citations))
	testutil.AssertEqual(t, "model", "m1", diagnosed.JudgedBy)
}

func TestListResults_UnknownFilterValues(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	task := f.createTask(taskSeed{RowCount: 2})

	_, err := f.ListResults(t.Context(), task, domain.ResultFilter{FailureMode: "rude"}, 0, 1)
	assertErrorCode(t, "unknown failure mode", domain.CodeInvalid, err)
	testutil.RequireErrorContains(t, err, "lost_context")

	_, err = f.ListResults(t.Context(), task, domain.ResultFilter{ItemID: "abc"}, 0, 1)
	assertErrorCode(t, "unknown item", domain.CodeNotFound, err)
}

func TestFindInstance_LatestTask(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	firstTask := f.createTask(taskSeed{RowCount: 5})
	secondTask := f.createTask(taskSeed{RowCount: 2})
	for conversationID, expectedTaskID := range map[string]int64{"c2": secondTask.ID, "c5": firstTask.ID} {
		taskID, _, err := f.FindInstance(t.Context(), 0, conversationID)
		testutil.RequireNoError(t, err)
		testutil.AssertEqual(t, "task of "+conversationID, expectedTaskID, taskID)
	}
	_, _, err := f.FindInstance(t.Context(), secondTask.ID, "c5")
	assertErrorCode(t, "conversation of another task", domain.CodeNotFound, err)
}

func TestGetTranscript_Masking(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	transcript, err := f.GetTranscript(t.Context(), f.createTask(taskSeed{RowCount: 5}), 5)
	testutil.RequireNoError(t, err)
	testutil.AssertEqual(t, "first message", "Refund [CARD_1] please", transcript.Conversation.Messages[0].Content)
	testutil.AssertNotContains(t, "metadata", string(transcript.Conversation.Metadata), testCardNumber)
}

func TestListResults_SparseTask(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	task := f.createTask(taskSeed{RowCount: 100, Unfinished: true})
	f.execSQL(`DELETE FROM checkup.instances WHERE conversation_id % 25 <> 0; UPDATE checkup.tasks SET candidates = 4`)
	filter := domain.ResultFilter{Where: []string{"channel=web"}}
	testutil.AssertEqual(t, "pages", []int64{50, 100}, f.listPagedIDs(task, filter))
	testutil.AssertEqual(t, "stream", []int64{50, 100}, f.listStreamedIDs(task, filter))
	counts, err := f.db.CountByMetadata(t.Context(), task.ID, "channel", 10)
	testutil.RequireNoError(t, err)
	testutil.AssertEqual(t, "groups", 2, counts.TotalGroups)
}

func TestCountFirstMatches_IsBoundedInLargeTask(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	cases := []struct {
		filter        domain.ResultFilter
		expectedCount int64
		isExact       bool
	}{
		{domain.ResultFilter{Where: []string{"channel=web"}}, 10_000, false},
		{domain.ResultFilter{Signal: "tool_error"}, 6666, false},
		{domain.ResultFilter{Outcome: "failure"}, 20_010, true},
		{domain.ResultFilter{ConversationID: "c20005"}, 1, true},
	}
	task := f.createTask(taskSeed{RowCount: 20_010, FailureModeSQL: `'other'`, Unfinished: true})
	for _, c := range cases {
		actualCount, isExact, err := f.CountFirstMatches(t.Context(), task, c.filter)
		testutil.RequireNoError(t, err)
		testutil.AssertEqual(t, fmt.Sprint("count of ", c.filter), c.expectedCount, actualCount)
		testutil.AssertEqual(t, fmt.Sprint("exactness of ", c.filter), c.isExact, isExact)
	}

	smallTask := f.createTask(taskSeed{RowCount: 10, Unfinished: true})
	actualCount, isExact, err := f.CountFirstMatches(t.Context(), smallTask, cases[0].filter)
	testutil.RequireNoError(t, err)
	testutil.AssertEqual(t, "count in a small task", 5, actualCount)
	testutil.AssertEqual(t, "exactness in a small task", true, isExact)
}
