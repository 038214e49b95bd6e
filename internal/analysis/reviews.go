package analysis

import (
	"context"
	"strings"
	"unicode/utf8"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/text"
	"github.com/checkup/checkup/store"
)

const (
	maxReviewNoteRunes = 4000
	maxReviewerRunes   = 100
)

// SaveReview adds review to the history of the content of the instance with instanceID, and updates every task that has
// that content. The outcome and failure mode are case-insensitive, and the failure mode is optional. It returns a
// CodeInvalid error for an invalid review.
func (a *Analyzer) SaveReview(ctx context.Context, task domain.Task, instanceID int64, review domain.Review) error {
	if err := requireDiagnosisTask(task); err != nil {
		return err
	}
	failureModes, err := a.ListFailureModes(ctx, task)
	if err != nil {
		return err
	}
	review, err = normalizeReview(review, failureModes)
	if err != nil {
		return err
	}
	if _, err := a.db.GetResultRow(ctx, task.ID, instanceID); err != nil {
		return err
	}
	reviews := []store.InstanceReview{{InstanceID: instanceID, Review: review}}
	return a.saveReviews(ctx, task, reviews, store.SkipIfLatest)
}

func (a *Analyzer) saveReviews(
	ctx context.Context, task domain.Task, reviews []store.InstanceReview, policy store.DuplicateReviewPolicy,
) error {
	if err := a.db.SaveReviews(ctx, task.ID, reviews, policy); err != nil {
		return err
	}
	// The reviews are already committed, so the reports must be refreshed even if the client disconnects.
	return a.RefreshStaleTasks(context.WithoutCancel(ctx))
}

// UndoReview deletes the review with reviewID that reviewer made in task, and returns its instance.
func (a *Analyzer) UndoReview(ctx context.Context, task domain.Task, reviewer string, reviewID int64) (int64, error) {
	reviewer, err := NormalizeReviewer(reviewer)
	if err != nil {
		return 0, err
	}
	instanceID, err := a.db.UndoReview(ctx, task.ID, reviewer, reviewID)
	if err != nil {
		return 0, err
	}
	return instanceID, a.RefreshStaleTasks(context.WithoutCancel(ctx))
}

// normalizeReview validates review and returns it with canonical values. A failure must have one of failureModes, and a
// success has no failure mode.
func normalizeReview(review domain.Review, failureModes []string) (domain.Review, error) {
	if review.Outcome == "" {
		return domain.Review{}, domain.Errorf(domain.CodeInvalid, "a review needs an outcome: SUCCESS or FAILURE")
	}
	outcome, err := parseEnum("outcome", string(review.Outcome), outcomes)
	if err != nil {
		return domain.Review{}, err
	}
	if err := validateReviewText("note", review.Note, maxReviewNoteRunes); err != nil {
		return domain.Review{}, err
	}
	reviewer, err := NormalizeReviewer(review.Reviewer)
	normalized := domain.Review{Outcome: outcome, Note: review.Note, Reviewer: reviewer}
	if err != nil || outcome == domain.OutcomeSuccess {
		return normalized, err
	}
	normalized.FailureMode, err = parseEnum("failure mode", review.FailureMode, failureModes)
	return normalized, err
}

// NormalizeReviewer returns the canonical form of the name in reviewer, or a CodeInvalid error.
func NormalizeReviewer(reviewer string) (string, error) {
	if err := validateReviewText("reviewer", reviewer, maxReviewerRunes); err != nil {
		return "", err
	}
	return strings.TrimSpace(text.SanitizeLine(reviewer)), nil
}

func validateReviewText(field, value string, maxRunes int) error {
	if runeCount := utf8.RuneCountInString(value); runeCount > maxRunes {
		return domain.Errorf(domain.CodeInvalid, "a review's %s must have at most %d characters, got %d",
			field, maxRunes, runeCount)
	}
	if !utf8.ValidString(value) || strings.Contains(value, "\x00") {
		return domain.Errorf(domain.CodeInvalid, "a review's %s must be UTF-8 text without NUL characters", field)
	}
	return nil
}

// DrawReviewSample returns the next size unreviewed diagnoses in the random sample of task, and records the draw.
func (a *Analyzer) DrawReviewSample(ctx context.Context, task domain.Task, size int) ([]domain.Result, error) {
	if err := requireDiagnosisTask(task); err != nil {
		return nil, err
	}
	instanceIDs, err := a.db.DrawSample(ctx, task.ID, size)
	if err != nil {
		return nil, err
	}
	return a.listResultsByID(ctx, task, instanceIDs)
}

// ClaimReview leases the next row of the random sample of task to reviewer, and returns the row's instance id, or 0 if
// no row is available.
func (a *Analyzer) ClaimReview(ctx context.Context, task domain.Task, reviewer string) (int64, error) {
	if err := requireDiagnosisTask(task); err != nil {
		return 0, err
	}
	reviewer, err := NormalizeReviewer(reviewer)
	if err != nil {
		return 0, err
	}
	return a.db.ClaimSampleRow(ctx, task.ID, reviewer)
}

// CountReviews counts the reviewed diagnoses of task.
func (a *Analyzer) CountReviews(ctx context.Context, task domain.Task) (domain.ReviewCounts, error) {
	if err := a.applyReviewsIfUnfinished(ctx, task); err != nil {
		return domain.ReviewCounts{}, err
	}
	return a.db.CountReviews(ctx, task.ID)
}
