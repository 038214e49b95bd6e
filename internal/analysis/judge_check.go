package analysis

import (
	"context"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/report"
	"github.com/checkup/checkup/store"
)

// addJudgeCheck adds the corrected failure rate to r. That rate is never stored, because it depends on every review and
// on the samples of other tasks.
func (a *Analyzer) addJudgeCheck(ctx context.Context, r *report.Report) error {
	if r.FailureRate == nil {
		return nil
	}
	statistics, err := a.db.GetReviewStatistics(ctx, r.Task)
	if err != nil {
		return err
	}
	reviews := statistics.Reviews
	sample := selectReviewSample(statistics)
	failures := domain.StratumCounts{Unflagged: r.FailureCount}
	if r.NeedsStrata(sample) && (reviews.Reviewed > 0 || len(sample.Counts) > 0) {
		failures, err = a.countFailures(ctx, r.Task.ID)
		if err != nil {
			return err
		}
	}
	r.AddJudgeCheck(failures, reviews, sample)
	return nil
}

// selectReviewSample returns statistics.OwnSample. If that sample has fewer than report.MinRandomReviews reviews, it
// returns statistics.SharedSample, provided that its review count reaches this minimum.
func selectReviewSample(statistics store.ReviewStatistics) report.ReviewSample {
	own := report.ReviewSample{Counts: statistics.OwnSample}
	shared := report.ReviewSample{Counts: statistics.SharedSample, UsesOtherTasks: true}
	ownCount, _ := own.CountReviews()
	sharedCount, _ := shared.CountReviews()
	if ownCount >= report.MinRandomReviews || sharedCount < report.MinRandomReviews {
		return own
	}
	return shared
}

func (a *Analyzer) countFailures(ctx context.Context, taskID int64) (failures domain.StratumCounts, err error) {
	counts, err := a.db.CountResults(ctx, taskID)
	for _, count := range counts {
		if count.Outcome == domain.OutcomeFailure {
			failures = failures.AddCounts(count.Count)
		}
	}
	return failures, err
}
