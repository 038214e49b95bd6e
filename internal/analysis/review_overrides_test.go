package analysis

import (
	"fmt"
	"slices"
	"testing"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/report"
	"github.com/checkup/checkup/internal/testutil"
	"github.com/checkup/checkup/store"
)

// everyFourthFailsSQL is the failure mode of a task in which the instances 4, 8 and so on are failures.
const everyFourthFailsSQL = `CASE n % 4 WHEN 0 THEN 'tool_failure' ELSE 'none' END`

func (f fixture) saveReview(task domain.Task, instanceID int64, review domain.Review) {
	f.tb.Helper()
	testutil.RequireNoError(f.tb, f.SaveReview(f.tb.Context(), task, instanceID, review))
}

func (f fixture) undoLastReview(task domain.Task, reviewer string) {
	f.tb.Helper()
	var reviewID int64
	row := f.pool.QueryRow(f.tb.Context(), `SELECT max(id) FROM checkup.reviews WHERE reviewer = $1`, reviewer)
	testutil.RequireNoError(f.tb, row.Scan(&reviewID))
	_, err := f.UndoReview(f.tb.Context(), task, reviewer, reviewID)
	testutil.RequireNoError(f.tb, err)
}

func (f fixture) saveFailureReviews(task domain.Task, instanceIDs []int64) {
	f.tb.Helper()
	var reviews []store.InstanceReview
	for _, instanceID := range instanceIDs {
		review := domain.Review{Outcome: domain.OutcomeFailure}
		reviews = append(reviews, store.InstanceReview{InstanceID: instanceID, Review: review})
	}
	testutil.RequireNoError(f.tb, f.saveReviews(f.tb.Context(), task, reviews, store.SkipIfLatest))
}

func (f fixture) getCurrentReport(taskID int64) *report.Report {
	f.tb.Helper()
	r, err := f.GetReport(f.tb.Context(), f.requireTask(taskID))
	testutil.RequireNoError(f.tb, err)
	return r
}

func (f fixture) listMatchingIDs(task domain.Task, filter domain.ResultFilter) []int64 {
	f.tb.Helper()
	page, err := f.ListResults(f.tb.Context(), task, filter, 0, 100)
	testutil.RequireNoError(f.tb, err)
	return listInstanceIDs(page.Results)
}

func (f fixture) drawSampleIDs(task domain.Task, size int) []int64 {
	f.tb.Helper()
	instanceIDs, err := f.db.DrawSample(f.tb.Context(), task.ID, size)
	testutil.RequireNoError(f.tb, err)
	return instanceIDs
}

func (f fixture) claimRow(task domain.Task, reviewer string) int64 {
	f.tb.Helper()
	instanceID, err := f.ClaimReview(f.tb.Context(), task, reviewer)
	testutil.RequireNoError(f.tb, err)
	return instanceID
}

func TestSaveReview_OverridesEveryTaskUntilUndone(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	earlier := f.createTask(taskSeed{RowCount: 8, FailureModeSQL: everyFourthFailsSQL, Model: "m0"})
	task := f.createTask(taskSeed{RowCount: 8, FailureModeSQL: everyFourthFailsSQL})
	f.saveReview(task, 1, domain.Review{Outcome: "failure", Note: "Wrong total.", Reviewer: "Ada"})
	f.saveReview(task, 2, domain.Review{Outcome: "failure", Reviewer: "Ada"})
	f.saveReview(task, 4, domain.Review{Outcome: "success", Reviewer: "Ada"})
	f.saveReview(task, 8, domain.Review{Outcome: "success", Reviewer: "Ada"})
	for range 2 {
		f.saveReview(task, 8, domain.Review{Outcome: "failure", FailureMode: "lost_context", Reviewer: "Bo"})
	}
	later := f.createTask(taskSeed{RowCount: 8, FailureModeSQL: everyFourthFailsSQL, Unfinished: true})

	expectedByFilter := []struct {
		filter   domain.ResultFilter
		expected []int64
	}{
		{domain.ResultFilter{Outcome: "failure"}, []int64{1, 2, 8}},
		{domain.ResultFilter{FailureMode: "lost_context"}, []int64{8}},
		{domain.ResultFilter{Review: "corrected"}, []int64{1, 2, 4}},
		{domain.ResultFilter{Review: "disputed"}, []int64{8}},
		{domain.ResultFilter{Review: "disagreement"}, []int64{1, 2, 4, 8}},
		{domain.ResultFilter{Review: "unreviewed"}, []int64{3, 5, 6, 7}},
	}
	for _, current := range []domain.Task{earlier, task, later} {
		for _, test := range expectedByFilter {
			name := fmt.Sprintf("task %d with %+v", current.ID, test.filter)
			testutil.AssertEqual(t, name, test.expected, f.listMatchingIDs(current, test.filter))
		}
		r := f.getCurrentReport(current.ID)
		testutil.AssertEqual(t, "failure rate", 3.0/8, r.FailureRate.Estimate)
		testutil.AssertEqual(t, "judge's rate", 2.0/8, r.JudgeCheck.JudgeRate.Estimate)
		testutil.AssertContains(t, "items", fmt.Sprint(r.Items), "Wrong total.")
	}
	testutil.AssertEqual(t, "stored failure rate", 3.0/8, f.requireTask(earlier.ID).FailureRate.Estimate)
	history, err := f.db.ListReviewHistory(t.Context(), earlier.ID, 8)
	testutil.RequireNoError(t, err)
	testutil.AssertEqual(t, "history length", 2, len(history))

	for _, reviewer := range []string{"Bo", "Ada", "Ada", "Ada", "Ada"} {
		f.undoLastReview(task, reviewer)
	}
	_, err = f.UndoReview(t.Context(), task, "Bo", history[0].ID)
	assertErrorCode(t, "repeated undo", domain.CodeNotFound, err)
	filter := domain.ResultFilter{FailureMode: "tool_failure", Severity: "medium", Review: "unreviewed"}
	testutil.AssertEqual(t, "failures after undo", []int64{4, 8}, f.listMatchingIDs(earlier, filter))
	testutil.AssertEqual(t, "failure rate after undo", 2.0/8, f.requireTask(earlier.ID).FailureRate.Estimate)
}

func TestClaimReview_LeasesDifferentRows(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	task := f.createTask(taskSeed{RowCount: 4})
	f.execSQL(`UPDATE checkup.conversations SET body = NULL WHERE id = 2`)
	first, second := f.claimRow(task, "Ada"), f.claimRow(task, "Bo")
	order := f.drawSampleIDs(task, 10)
	testutil.RequireEqual(t, "unpruned rows", []int64{1, 3, 4}, slices.Sorted(slices.Values(order)))
	testutil.AssertEqual(t, "claimed rows", order[:2], []int64{first, second})
	testutil.AssertEqual(t, "repeated claim", second, f.claimRow(task, "Bo"))

	testutil.RequireNoError(t, f.db.SkipSampleRow(t.Context(), task.ID, first, "Ada"))
	testutil.AssertEqual(t, "row after a skip", order[2], f.claimRow(task, "Ada"))
	testutil.AssertEqual(t, "skipped row", first, f.claimRow(task, "Cy"))
	f.saveReview(task, order[2], domain.Review{Outcome: "success", Reviewer: "Ada"})
	testutil.AssertEqual(t, "row while all are leased", 0, f.claimRow(task, "Ada"))

	f.undoLastReview(task, "Ada")
	testutil.AssertEqual(t, "row after undo", order[2], f.claimRow(task, "Ada"))
	f.execSQL(`UPDATE checkup.review_samples SET leased_until = now() WHERE reviewer = 'Bo'`)
	testutil.AssertEqual(t, "row with an expired lease", second, f.claimRow(task, "Di"))
}

func TestGetReport_CorrectedRateUsesReviewedPrefix(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	seed := taskSeed{RowCount: 400, FailureModeSQL: everyFourthFailsSQL, Agent: "shop"}
	task := f.createTask(seed)
	sample := f.drawSampleIDs(task, 40)
	f.saveFailureReviews(task, sample[1:30])
	r := f.getCurrentReport(task.ID)
	testutil.AssertEqual(t, "corrected rate without the first row", nil, r.CorrectedRate)
	testutil.AssertEqual(t, "later reviews", 29, r.JudgeCheck.LaterReviews)
	testutil.AssertEqual(t, "reviews needed", 290, r.JudgeCheck.ReviewsNeeded)

	f.saveFailureReviews(task, sample[:1])
	r = f.getCurrentReport(task.ID)
	testutil.RequireEqual(t, "random reviews", 30, r.JudgeCheck.RandomReviews)
	testutil.AssertEqual(t, "corrected rate", 1, r.CorrectedRate.Estimate)
	testutil.AssertEqual(t, "recall", 0.25, r.JudgeCheck.Recall.Estimate)

	conversations, err := f.db.ListReviewedConversations(t.Context(), "shop", 0, 5)
	testutil.RequireNoError(t, err)
	testutil.RequireEqual(t, "reviewed conversations", 5, len(conversations))
	testutil.AssertEqual(t, "latest reviewed instance", sample[0], conversations[0].InstanceID)
	testutil.AssertEqual(t, "its judge found a failure", sample[0]%4 == 0, conversations[0].Judge.IsFailure())
	_, err = f.db.AddGuideline(t.Context(), "shop", "Check each total.", []int64{conversations[0].Review.ID})
	testutil.RequireNoError(t, err)
	testutil.AssertEqual(t, "reviews of a task before learning", 30,
		f.getCurrentReport(task.ID).JudgeCheck.RandomReviews)

	testutil.RequireNoError(t, f.db.DeleteTask(t.Context(), task.ID))
	later := f.createTask(seed)
	check := f.getCurrentReport(later.ID).JudgeCheck
	testutil.AssertEqual(t, "reviews of a task after learning", 29, check.RandomReviews)
	testutil.AssertEqual(t, "uses other tasks", true, check.UsesOtherTasks)
	seed.Model = "m2"
	testutil.AssertEqual(t, "rate of another judge", nil, f.getCurrentReport(f.createTask(seed).ID).CorrectedRate)
	f.execSQL(`UPDATE checkup.review_samples SET drawn_at = now() - interval '31 days'`)
	testutil.AssertEqual(t, "rate with an old sample", nil, f.getCurrentReport(later.ID).CorrectedRate)
}

func TestGetReport_CorrectedRateUsesFirstReview(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	task := f.createTask(taskSeed{RowCount: 400, FailureModeSQL: everyFourthFailsSQL})
	sample := f.drawSampleIDs(task, 30)
	f.saveFailureReviews(task, sample[1:])
	f.saveReview(task, sample[0], domain.Review{Outcome: domain.OutcomeFailure, Reviewer: "Ada"})
	before := f.getCurrentReport(task.ID)

	f.undoLastReview(task, "Ada")
	for _, instanceID := range sample[:3] {
		f.saveReview(task, instanceID, domain.Review{Outcome: domain.OutcomeSuccess, Reviewer: "Ada"})
	}
	f.undoLastReview(task, "Ada")
	after := f.getCurrentReport(task.ID)
	testutil.AssertEqual(t, "corrected rate", before.CorrectedRate, after.CorrectedRate)
	testutil.AssertEqual(t, "random reviews", 30, after.JudgeCheck.RandomReviews)
	testutil.AssertEqual(t, "failure count", before.FailureCount-2, after.FailureCount)
}

func TestDrawSample_FollowsSamplingWeights(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	task := f.createTask(taskSeed{RowCount: 6000})
	f.execSQL(`UPDATE checkup.tasks SET options = '{"sample": 0.25}'`)
	unflaggedIDs := slices.DeleteFunc(f.drawSampleIDs(task, 450), func(id int64) bool { return id%3 == 0 })
	// Two thirds of the rows are unflagged and have a weight of 4, so they represent 8 in 9 conversations.
	if count := len(unflaggedIDs); count < 380 || count > 420 {
		t.Errorf("expected about 400 unflagged rows, actual %d", count)
	}
}

func TestGetReport_SharesFilteredSampleForSameConversations(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	seed := taskSeed{RowCount: 100, FailureModeSQL: everyFourthFailsSQL, Agent: "shop"}
	task, rerun, other := f.createTask(seed), f.createTask(seed), f.createTask(seed)
	f.execSQL(`UPDATE checkup.tasks SET is_filtered = true, conversation_ids = '{[1,101)}'`)
	f.execSQL(fmt.Sprintf(`UPDATE checkup.tasks SET conversation_ids = '{[1,201)}' WHERE id = %d`, other.ID))
	f.saveFailureReviews(task, f.drawSampleIDs(task, 40))

	testutil.AssertEqual(t, "random reviews of the rerun", 40, f.getCurrentReport(rerun.ID).JudgeCheck.RandomReviews)
	testutil.AssertEqual(t, "rate of other conversations", nil, f.getCurrentReport(other.ID).CorrectedRate)
}
