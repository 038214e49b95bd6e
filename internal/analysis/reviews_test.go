package analysis

import (
	"slices"
	"strings"
	"testing"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/stats"
	"github.com/checkup/checkup/internal/testutil"
)

const reviewSampleSize = 10

func (f fixture) listSampleIDs(task domain.Task) []int64 {
	f.tb.Helper()
	results, err := f.DrawReviewSample(f.tb.Context(), task, reviewSampleSize)
	testutil.RequireNoError(f.tb, err)
	return listInstanceIDs(results)
}

func TestDrawReviewSample_StableRandomOrder(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.createTask(taskSeed{RowCount: 200})
	task := f.createTask(taskSeed{RowCount: 200})
	sample := f.listSampleIDs(task)
	testutil.RequireEqual(t, "sample size", reviewSampleSize, len(sample))
	if slices.IsSorted(sample) {
		t.Errorf("expected a random order, actual %v", sample)
	}

	testutil.AssertEqual(t, "repeated draw", sample, f.listSampleIDs(task))
}

func TestSaveReview_SampleTranscriptAndEvaluation(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	ctx := t.Context()
	task := f.createTask(taskSeed{RowCount: 200})
	_, err := f.EvaluateReviews(ctx, task)
	assertErrorCode(t, "task without reviews", domain.CodeNotFound, err)

	sample := f.listSampleIDs(task)
	correction := domain.Review{Outcome: "failure", FailureMode: "Lost context", Note: "forgot"}
	testutil.RequireNoError(t, f.SaveReview(ctx, task, sample[0], domain.Review{Outcome: "success"}))
	testutil.RequireNoError(t, f.SaveReview(ctx, task, sample[1], domain.Review{Outcome: "success"}))
	testutil.RequireNoError(t, f.SaveReview(ctx, task, sample[1], correction))
	testutil.AssertEqual(t, "remaining sample", sample[2:], f.listSampleIDs(task)[:reviewSampleSize-2])

	transcript, err := f.GetTranscript(ctx, task, sample[1])
	testutil.RequireNoError(t, err)
	expectedReview := &domain.Review{Outcome: domain.OutcomeFailure, FailureMode: "lost_context", Note: "forgot"}
	testutil.AssertEqual(t, "review", expectedReview, transcript.Result.Review)
	testutil.AssertContains(t, "the judge's diagnosis", string(transcript.Result.Diagnosis), "SUCCESS")

	evaluation, err := f.EvaluateReviews(ctx, task)
	testutil.RequireNoError(t, err)
	expectedConfusion := stats.ConfusionMatrix{FalseNegatives: 1, TrueNegatives: 1}
	testutil.AssertEqual(t, "confusion matrix", expectedConfusion, evaluation.Confusion)
	testutil.AssertEqual(t, "unlabelled", 198, evaluation.Unlabelled)
	counts, err := f.CountReviews(ctx, task)
	testutil.RequireNoError(t, err)
	testutil.AssertEqual(t, "reviewed", 2, counts.Reviewed)
	testutil.AssertEqual(t, "confirmed", 1, counts.Confirmed)
}

func TestSaveReview_InvalidInput(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	task := f.createTask(taskSeed{RowCount: 2})
	invalidReviews := map[string]domain.Review{
		"no outcome":        {},
		"unknown outcome":   {Outcome: "maybe"},
		"failure mode none": {Outcome: "failure", FailureMode: "none"},
		"NUL in note":       {Outcome: "success", Note: "\x00"},
		"long note":         {Outcome: "success", Note: strings.Repeat("a", maxReviewNoteRunes+1)},
	}
	for name, review := range invalidReviews {
		assertErrorCode(t, name, domain.CodeInvalid, f.SaveReview(t.Context(), task, 1, review))
	}
	err := f.SaveReview(t.Context(), task, 3, domain.Review{Outcome: "success"})
	assertErrorCode(t, "unknown instance", domain.CodeNotFound, err)
}
