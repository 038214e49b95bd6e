package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/checkup/checkup/internal/domain"
)

// An EvaluationRow is an instance with the stored values from which its label can be derived.
type EvaluationRow struct {
	// Label is set only by ForEachReviewedRow.
	domain.EvaluationRow
	ContentHash []byte
	// MetadataValue is set only by ForEachRowWithMetadata. It is "" if the conversation has no such value.
	MetadataValue string
}

// ForEachEvaluationRow calls visit for each instance of the task with taskID, in order. visit must not retain its
// argument.
func (s *Store) ForEachEvaluationRow(ctx context.Context, taskID int64, visit func(*EvaluationRow) error) error {
	return s.streamEvaluationRows(ctx, visit, `'', '', ''`, `checkup.instances i`, taskID)
}

// ForEachRowWithMetadata is like ForEachEvaluationRow for the task with taskID, and also passes the metadata value for
// key to visit.
func (s *Store) ForEachRowWithMetadata(
	ctx context.Context, taskID int64, key string, visit func(*EvaluationRow) error,
) error {
	labelColumns := `'', '', coalesce(` + buildMetadataValueSQL("$2") + `, '')`
	return s.streamEvaluationRows(ctx, visit, labelColumns, `checkup.instances i`, taskID, key)
}

// ForEachReviewedRow is like ForEachEvaluationRow, but calls visit only for the reviewed diagnoses of the task with
// taskID, with the review as the label.
func (s *Store) ForEachReviewedRow(ctx context.Context, taskID int64, visit func(*EvaluationRow) error) error {
	const reviewedInstancesSQL = `
		(SELECT * FROM checkup.instances WHERE task_id = $1 AND review_id IS NOT NULL) i,
		LATERAL (SELECT outcome, failure_mode FROM checkup.reviews WHERE id = i.review_id LIMIT 1) r`
	return s.streamEvaluationRows(ctx, visit, `r.outcome, r.failure_mode, ''`, reviewedInstancesSQL, taskID)
}

// streamEvaluationRows calls visit for the instances i of task $1 in fromClause. labelColumns selects the label's
// outcome, the label's failure mode and the metadata value. args holds the query parameters.
func (s *Store) streamEvaluationRows(
	ctx context.Context, visit func(*EvaluationRow) error, labelColumns, fromClause string, args ...any,
) error {
	var current EvaluationRow
	targets := []any{
		&current.Instance, &current.ConversationID, &current.ContentHash, (*int32)(&current.Signals),
		(*string)(&current.Judge.Outcome), &current.Judge.FailureMode,
		(*string)(&current.Label.Outcome), &current.Label.FailureMode, &current.MetadataValue,
	}
	scanRow := func(row pgx.CollectableRow) (*EvaluationRow, error) { return &current, row.Scan(targets...) }
	return s.streamRows(ctx, "list evaluation rows", scanRow, visit, `
		SELECT i.conversation_id, c.external_id, c.content_hash, i.signals, coalesce(`+judgeOutcomeSQL+`, ''),
			coalesce(`+judgeFailureModeSQL+`, ''), `+labelColumns+`
		FROM `+fromClause+`,
			LATERAL (
				SELECT external_id, content_hash, metadata FROM checkup.conversations
				WHERE id = i.conversation_id LIMIT 1) c
		WHERE i.task_id = $1 ORDER BY 1`,
		args...)
}

// ListDiagnosisSummaries returns the summary field for each of instanceIDs in the task with taskID, in order, or "" for
// an instance without a summary.
func (s *Store) ListDiagnosisSummaries(ctx context.Context, taskID int64, instanceIDs []int64) ([]string, error) {
	summaries, err := s.queryIndexedRows(ctx, pgx.RowTo[string], `
		SELECT coalesce(i.diagnosis ->> 'summary', '') FROM `+buildInstanceLookupSQL(`$2::bigint[]`),
		taskID, instanceIDs)
	return summaries, wrapError("list diagnosis summaries", err)
}
