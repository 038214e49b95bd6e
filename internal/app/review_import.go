package app

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/checkup/checkup/internal/analysis"
	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/report"
)

// maxImportedReviewers is the maximum number of distinct reviewers in an import. It bounds the lookups per candidate.
const maxImportedReviewers = 1000

// ImportReviews stores the labels file at path as reviews, and returns the id of their task. If taskID is 0, that is
// the task in the column checkupTask, or else the latest diagnosis task. It reads the optional columns note and
// reviewer; defaultReviewer applies to rows without a reviewer. It stores nothing if a row is invalid.
func (a *App) ImportReviews(
	ctx context.Context, taskID int64, path, defaultReviewer string,
) (summary domain.ReviewImport, reviewedTaskID int64, err error) {
	labelSets, fileTaskIDs, err := readReviewerLabels(ctx, path, defaultReviewer)
	if err != nil {
		return summary, 0, err
	}
	var task domain.Task
	switch {
	case taskID != 0:
		task, err = a.GetTask(ctx, taskID)
	case len(fileTaskIDs) == 0:
		task, err = a.GetLatestDiagnosisTask(ctx)
	case len(fileTaskIDs) > 1:
		err = fmt.Errorf("%s has labels of the tasks %d and %d: run `checkup review import TASK FILE` for each task",
			path, fileTaskIDs[0], fileTaskIDs[1])
	default:
		task, err = a.GetTask(ctx, fileTaskIDs[0])
		if domain.HasCode(err, domain.CodeNotFound) {
			err = fmt.Errorf("%s: checkupTask: %w; pass a TASK that has the same conversations", path, err)
		}
	}
	if err != nil {
		return summary, 0, err
	}
	isDefaultTask := taskID == 0 && len(fileTaskIDs) == 0
	summary, err = a.analyzer.ImportReviews(ctx, task, labelSets, isDefaultTask)
	return summary, task.ID, err
}

// readReviewerLabels returns the labels of each reviewer in the file at path, and the sorted task ids of the labelled
// rows. defaultReviewer applies to rows without a reviewer.
func readReviewerLabels(
	ctx context.Context, path, defaultReviewer string,
) (labelSets []report.Labels, taskIDs []int64, err error) {
	labelsByReviewer := map[string]report.Labels{}
	taskIDSet := map[int64]bool{}
	isExport := false
	err = readLabelRows(ctx, path, func(row labelRow) error {
		label := row.getLabel()
		isExport = row.isExport()
		if strings.TrimSpace(string(label.Review.Outcome)) == "" {
			return nil
		}
		reviewer, err := analysis.NormalizeReviewer(cmp.Or(strings.TrimSpace(label.Review.Reviewer), defaultReviewer))
		if err != nil {
			return fmt.Errorf("%s: %w", row.location, err)
		}
		label.Review.Reviewer = reviewer
		if labelsByReviewer[reviewer] == nil {
			labelsByReviewer[reviewer] = report.Labels{}
			labelSets = append(labelSets, labelsByReviewer[reviewer])
		}
		if len(labelSets) > maxImportedReviewers {
			return fmt.Errorf("%s: the file has more than %d reviewers: split it", row.location, maxImportedReviewers)
		}
		if row.taskID != 0 {
			taskIDSet[row.taskID] = true
		}
		return labelsByReviewer[reviewer].AddLabel(label)
	})
	switch {
	case err != nil:
		return nil, nil, err
	case len(labelSets) == 0 && isExport:
		return nil, nil, fmt.Errorf(
			"%s holds only the judge's verdicts: fill in its reviewOutcome column with SUCCESS or FAILURE", path)
	case len(labelSets) == 0:
		return nil, nil, newNoLabelError(path)
	}
	return labelSets, slices.Sorted(maps.Keys(taskIDSet)), nil
}

// isExport reports whether the row is from `results --format csv`, where outcome is the judge's verdict.
func (r labelRow) isExport() bool {
	_, hasJudgeColumn := r.cells["judgedby"]
	_, hasReviewColumn := r.cells["reviewoutcome"]
	return hasJudgeColumn && hasReviewColumn
}

// getLabel returns the unvalidated label in the row. Its outcome is blank if the row has none.
func (r labelRow) getLabel() report.Label {
	label := report.Label{Key: r.key, Location: r.location, Review: domain.Review{
		Outcome:     domain.Outcome(r.outcome),
		FailureMode: r.cells["failuremode"],
		Note:        cmp.Or(r.cells["note"], r.cells["notes"], r.cells["comment"]),
		Reviewer:    r.cells["reviewer"],
	}}
	review := &label.Review
	if !r.isExport() {
		review.Note = cmp.Or(review.Note, r.cells["reviewnote"])
		return label
	}
	outcome, _ := report.ParseOutcome(r.outcome)
	reviewOutcome, _ := report.ParseOutcome(r.cells["reviewoutcome"])
	finalOutcome := domain.Outcome(r.cells["finaloutcome"])
	judgeOutcome := domain.Outcome(r.cells["judgeoutcome"])
	// Only a row that had a review at the time of the export has a value in disputed.
	hasExportedReview := r.cells["disputed"] != "" && reviewOutcome == cmp.Or(finalOutcome, reviewOutcome)
	// An edited outcome counts as a review. An unchanged outcome does not, because the row may not have been reviewed.
	if hasExportedReview && judgeOutcome != "" && outcome != judgeOutcome && outcome != reviewOutcome {
		// reviewNote is omitted, because it explains the opposite outcome.
		return label
	}
	review.Note = cmp.Or(review.Note, r.cells["reviewnote"])
	if r.cells["reviewoutcome"] != "" || outcome == cmp.Or(judgeOutcome, finalOutcome) {
		review.Outcome = domain.Outcome(cmp.Or(r.cells["reviewoutcome"], r.cells["label"]))
		review.FailureMode = r.cells["reviewfailuremode"]
		label.IsExported = hasExportedReview
	}
	return label
}
