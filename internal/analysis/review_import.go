package analysis

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/report"
	"github.com/checkup/checkup/store"
)

// ImportReviews stores labelSets, which has one element per reviewer, as reviews of the candidates of task, so that a
// later element overrides an earlier one. isDefaultTask is true if neither the user nor the labels file selected task.
// It stores nothing if a label is invalid or ambiguous, and returns a CodeNotFound error if no label matches.
func (a *Analyzer) ImportReviews(
	ctx context.Context, task domain.Task, labelSets []report.Labels, isDefaultTask bool,
) (domain.ReviewImport, error) {
	if err := requireDiagnosisTask(task); err != nil {
		return domain.ReviewImport{}, err
	}
	if err := a.matchLabels(ctx, task, labelSets...); err != nil {
		return domain.ReviewImport{}, err
	}
	if isDefaultTask {
		if err := a.rejectSampleOfOtherTask(ctx, task, labelSets); err != nil {
			return domain.ReviewImport{}, err
		}
	}
	var summary domain.ReviewImport
	var labels []*report.Label
	for _, set := range labelSets {
		labels = append(labels, set.ListMatchedLabels()...)
		if count, firstID := set.CountUnmatchedLabels(); count > 0 {
			summary.Unmatched += count
			summary.UnmatchedID = firstID
		}
	}
	if len(labels) == 0 {
		return summary, domain.Errorf(domain.CodeNotFound,
			"no row of the labels file, such as that with the id %q, matches a candidate of task %d: pass the task "+
				"from which the sample was drawn, and check that no spreadsheet has reformatted the ids",
			summary.UnmatchedID, task.ID)
	}
	reviews, err := a.buildReviews(ctx, task, labels, &summary)
	if err != nil {
		return domain.ReviewImport{}, err
	}
	return summary, a.saveReviews(ctx, task, reviews, store.SkipIfLatestOfReviewer)
}

// matchLabels assigns the candidates of task to the labels in labelSets.
func (a *Analyzer) matchLabels(ctx context.Context, task domain.Task, labelSets ...report.Labels) error {
	return a.db.ForEachEvaluationRow(ctx, task.ID, func(row *store.EvaluationRow) error {
		match := report.LabelMatch{
			Instance: row.Instance, ContentHash: row.ContentHash, JudgeOutcome: row.Judge.Outcome,
		}
		for _, labels := range labelSets {
			labels.MatchCandidate(row.ConversationID, match)
		}
		return nil
	})
}

// rejectSampleOfOtherTask returns an error if most ids in labelSets belong to the sample of a task other than task, and
// identify other conversations there. It ignores the labels that match by instance.
func (a *Analyzer) rejectSampleOfOtherTask(ctx context.Context, task domain.Task, labelSets []report.Labels) error {
	var ids []string
	var contentHashes [][]byte
	for _, labels := range labelSets {
		for key, label := range labels {
			if key.Instance == 0 || len(label.Matches) == 0 {
				ids = append(ids, key.ID)
			}
			for _, match := range label.Matches {
				contentHashes = append(contentHashes, match.ContentHash)
			}
		}
	}
	sampleTaskID, err := a.db.FindOtherSampleTask(ctx, task.ID, ids, contentHashes)
	if err != nil || sampleTaskID == 0 {
		return err
	}
	return fmt.Errorf("the labels file has no checkupTask column, and its ids match the sample of task %d, whose "+
		"conversations differ from those of the latest task, %d: "+
		"pass the task, as in `checkup review import %[1]d FILE`", sampleTaskID, task.ID)
}

// buildReviews validates labels, which have matches in task, returns them as reviews and counts those in summary. It
// omits the unedited reviews of an export, and does not count a review that equals its reviewer's latest review.
func (a *Analyzer) buildReviews(
	ctx context.Context, task domain.Task, labels []*report.Label, summary *domain.ReviewImport,
) ([]store.InstanceReview, error) {
	failureModes, err := a.ListFailureModes(ctx, task)
	if err != nil {
		return nil, err
	}
	var reviews []store.InstanceReview
	for _, label := range labels {
		if err := label.RequireUniqueContent(task.ID); err != nil {
			return nil, err
		}
		match := label.Matches[0]
		history, err := a.db.ListReviewHistory(ctx, task.ID, match.Instance)
		if err != nil {
			return nil, err
		}
		if label.IsExported && containsExportedReview(history, label.Review) {
			continue
		}
		review, err := normalizeReview(label.Review, failureModes)
		if err != nil {
			// The cause is not wrapped, because its CodeInvalid would classify an error in the file as a usage error.
			return nil, fmt.Errorf("%s: %s", label.Location, err.Error())
		}
		reviews = append(reviews, store.InstanceReview{InstanceID: match.Instance, Review: review})
		latestIndex := slices.IndexFunc(history, func(stored domain.ReviewRecord) bool {
			return stored.Reviewer == review.Reviewer
		})
		if latestIndex < 0 || history[latestIndex].Review != review {
			summary.AddReview(review.Outcome, match.JudgeOutcome)
		}
	}
	return reviews, nil
}

// containsExportedReview reports whether exported equals a review in history, apart from CSV escaping and whitespace.
// An anonymous review matches any reviewer, because the import replaces a blank reviewer with the default.
func containsExportedReview(history []domain.ReviewRecord, exported domain.Review) bool {
	isEqualCell := func(a, b string) bool {
		return slices.Equal(strings.Fields(report.EscapeCSVCell(a)), strings.Fields(report.EscapeCSVCell(b)))
	}
	return slices.ContainsFunc(history, func(stored domain.ReviewRecord) bool {
		return stored.Outcome == exported.Outcome && isEqualCell(stored.FailureMode, exported.FailureMode) &&
			isEqualCell(stored.Note, exported.Note) &&
			(stored.Reviewer == "" || isEqualCell(stored.Reviewer, exported.Reviewer))
	})
}
