package analysis

import (
	"context"
	"fmt"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/redact"
	"github.com/checkup/checkup/internal/report"
	"github.com/checkup/checkup/store"
)

// EvaluateLabels compares the verdicts of task with labels. source names the labels' origin in the result and in
// errors. It returns a CodeNotFound error if no label matches a candidate.
func (a *Analyzer) EvaluateLabels(
	ctx context.Context, task domain.Task, labels report.Labels, source string,
) (*report.Evaluation, error) {
	if err := requireDiagnosisTask(task); err != nil {
		return nil, err
	}
	if err := a.matchLabels(ctx, task, labels); err != nil {
		return nil, err
	}
	verdictByInstance := map[int64]domain.Verdict{}
	for _, label := range labels.ListMatchedLabels() {
		// An exact id labels all its trials, which may differ in content.
		if err := label.RequireUniqueContent(task.ID); err != nil && !label.IsExactMatch {
			return nil, err
		}
		verdict := domain.Verdict{Outcome: label.Review.Outcome, FailureMode: label.Review.FailureMode}
		for _, match := range label.Matches {
			verdictByInstance[match.Instance] = verdict
		}
	}
	evaluation := report.NewEvaluation(task, source)
	err := a.db.ForEachEvaluationRow(ctx, task.ID, func(row *store.EvaluationRow) error {
		row.Label = verdictByInstance[row.Instance]
		evaluation.AddCandidate(row.EvaluationRow)
		return nil
	})
	if err != nil {
		return nil, err
	}
	unmatchedCount, unmatchedID := labels.CountUnmatchedLabels()
	if unmatchedCount == int64(len(labels)) {
		return nil, domain.Errorf(domain.CodeNotFound,
			"no id in %s, such as %q, is a candidate of task %d: "+
				"use the conversationId values of `checkup results %[3]d --format csv`",
			source, unmatchedID, task.ID)
	}
	evaluation.ComputeMetrics(unmatchedCount, unmatchedID)
	return a.completeEvaluation(ctx, task, evaluation)
}

// EvaluateMetadata compares the verdicts of task with the outcomes in its conversations' metadata value for key. It
// returns a CodeNotFound error if no conversation has that key.
func (a *Analyzer) EvaluateMetadata(ctx context.Context, task domain.Task, key string) (*report.Evaluation, error) {
	if err := requireDiagnosisTask(task); err != nil {
		return nil, err
	}
	evaluation := report.NewEvaluation(task, fmt.Sprintf("the metadata key %q (1, true or pass is a success)", key))
	err := a.db.ForEachRowWithMetadata(ctx, task.ID, key, func(row *store.EvaluationRow) error {
		outcome, err := report.ParseOutcome(row.MetadataValue)
		if err != nil {
			return fmt.Errorf("metadata %q of conversation %q: %w", key, row.ConversationID, err)
		}
		row.Label = domain.Verdict{Outcome: outcome}
		evaluation.AddCandidate(row.EvaluationRow)
		return nil
	})
	if err != nil {
		return nil, err
	}
	evaluation.ComputeMetrics(0, "")
	if !hasLabels(evaluation) {
		return nil, a.newMetadataKeyError(ctx, task, key)
	}
	return a.completeEvaluation(ctx, task, evaluation)
}

// EvaluateReviews compares the verdicts of task with its reviews. It returns a CodeNotFound error if task has no
// review.
func (a *Analyzer) EvaluateReviews(ctx context.Context, task domain.Task) (*report.Evaluation, error) {
	if err := requireDiagnosisTask(task); err != nil {
		return nil, err
	}
	if err := a.applyReviewsIfUnfinished(ctx, task); err != nil {
		return nil, err
	}
	evaluation := report.NewEvaluation(task, "people's reviews")
	err := a.db.ForEachReviewedRow(ctx, task.ID, func(row *store.EvaluationRow) error {
		evaluation.AddCandidate(row.EvaluationRow)
		return nil
	})
	if err != nil {
		return nil, err
	}
	// The query skips unreviewed rows, so AddCandidate has not counted them.
	evaluation.Unlabelled = max(task.Diagnosed-evaluation.Confusion.SumStratumCounts(), 0)
	evaluation.ComputeMetrics(0, "")
	if !hasLabels(evaluation) {
		return nil, domain.Errorf(domain.CodeNotFound,
			"task %d has no reviews: review some of its diagnoses in `checkup serve`, "+
				"or run `checkup eval %[1]d` with --labels FILE or --label-key KEY", task.ID)
	}
	return a.completeEvaluation(ctx, task, evaluation)
}

func hasLabels(evaluation *report.Evaluation) bool {
	return evaluation.Compared+evaluation.Undiagnosed > 0
}

// completeEvaluation adds the judge's summary to each disagreement in evaluation, masks its id and returns evaluation.
// It returns a CodeConflict error if no labelled conversation is diagnosed in task.
func (a *Analyzer) completeEvaluation(
	ctx context.Context, task domain.Task, evaluation *report.Evaluation,
) (*report.Evaluation, error) {
	if evaluation.Compared == 0 {
		return nil, domain.Errorf(domain.CodeConflict,
			"none of the labelled conversations is diagnosed in task %d: its status is %s; "+
				"`checkup resume %[1]d` continues an unfinished task, and `checkup retry %[1]d` "+
				"sends FAILED rows again",
			evaluation.TaskID, evaluation.Headline)
	}
	instanceIDs := make([]int64, len(evaluation.Disagreements))
	for index, disagreement := range evaluation.Disagreements {
		instanceIDs[index] = disagreement.Instance
	}
	summaries, err := a.db.ListDiagnosisSummaries(ctx, evaluation.TaskID, instanceIDs)
	if err != nil {
		return nil, err
	}
	err = a.forEachLegacyMasker(ctx, task, instanceIDs, func(index int, masker *redact.StoredTextMasker) {
		summaries[index] = masker.MaskText(summaries[index])
	})
	if err != nil {
		return nil, err
	}
	idMasker := redact.NewMasker(task.Judge.Redact)
	for index, summary := range summaries {
		disagreement := &evaluation.Disagreements[index]
		disagreement.Summary = summary
		disagreement.ConversationID = idMasker.MaskText(disagreement.ConversationID)
	}
	return evaluation, nil
}
