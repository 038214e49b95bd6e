package store

import (
	"context"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/jobs/jobargs"
	"github.com/checkup/checkup/status"
	"github.com/checkup/checkup/store/pipelined"
)

// severityRankSQL is 1 for the highest severity of a finding and 4 for the lowest.
const severityRankSQL = `array_position(ARRAY['CRITICAL', 'HIGH', 'MEDIUM', 'LOW'], severity::text COLLATE "default")`

// A FailureRow is a diagnosis with the outcome FAILURE.
type FailureRow struct {
	InstanceID int64
	Agent      string
	IsFlagged  bool
	Tool       string
	// Diagnosis has only its verdict if the conversation was pruned.
	Diagnosis domain.Diagnosis
	Citations []domain.Citation
}

// ListFailures returns the first limit failures of the task with taskID whose instance id exceeds cursor, in order.
func (s *Store) ListFailures(ctx context.Context, taskID, cursor int64, limit int) ([]FailureRow, error) {
	return s.queryFailures(ctx, `true`, taskID, cursor, limit)
}

// queryFailures implements ListFailures for the instances i that match condition.
func (s *Store) queryFailures(
	ctx context.Context, condition string, taskID, cursor int64, limit int,
) ([]FailureRow, error) {
	scanFailure := func(row pgx.CollectableRow) (failure FailureRow, err error) {
		var diagnosis, citations []byte
		failure.Diagnosis.Outcome = domain.OutcomeFailure
		err = row.Scan(&failure.InstanceID, &failure.Agent, &failure.IsFlagged, &failure.Tool,
			&failure.Diagnosis.FailureMode, &failure.Diagnosis.Severity, &diagnosis, &citations)
		if err != nil {
			return failure, err
		}
		err = errors.Join(decodeDiagnosis(diagnosis, &failure.Diagnosis),
			decodeJSONColumn(citations, &failure.Citations))
		return failure, err
	}
	failures, err := s.queryIndexedRows(ctx, scanFailure, `
		SELECT conversation_id,
			coalesce(
				(SELECT nullif(agent, '') FROM checkup.tasks WHERE id = $1),
				(SELECT agent FROM checkup.conversations WHERE id = conversation_id)),
			signals <> 0, tool, failure_mode, severity, `+failureColumnsSQL+`
		FROM checkup.instances i WHERE task_id = $1 AND conversation_id > $2 AND outcome = 'FAILURE' AND `+condition+`
		ORDER BY conversation_id LIMIT $3`,
		taskID, cursor, limit)
	return failures, wrapError("list failures", err)
}

// decodeDiagnosis sets diagnosis from column, unless that is NULL. It does not wrap the decoder's error, which may
// contain conversation text.
func decodeDiagnosis(column []byte, diagnosis *domain.Diagnosis) error {
	if len(column) == 0 {
		return nil
	}
	parsed, err := domain.ParseDiagnosis(column)
	if err != nil {
		return errors.New("a stored diagnosis is corrupt")
	}
	*diagnosis = parsed
	return nil
}

// SaveFindings stores findings with the items that their keys are matched to, for agents. A finding without a match
// is ungrouped. If nextCursor is not 0, it enqueues the IMPROVING job for the failures after nextCursor.
func (s *Store) SaveFindings(
	ctx context.Context, job jobargs.Stage, agents []string, findings []domain.StoredFinding, nextCursor int64,
) error {
	err := s.runStageTx(ctx, job, func(tx pgx.Tx) error {
		err := s.insertFindings(ctx, tx, job.TaskID, agents, findings)
		if err != nil || nextCursor == 0 {
			return err
		}
		return s.advanceStage(ctx, tx, jobargs.Stage{TaskID: job.TaskID, Stage: status.Improving, Cursor: nextCursor})
	})
	return wrapError("save findings", err)
}

func (s *Store) insertFindings(
	ctx context.Context, tx pgx.Tx, taskID int64, agents []string, findings []domain.StoredFinding,
) error {
	for _, agent := range slices.Sorted(slices.Values(agents)) {
		if err := s.lockItems(ctx, tx, agent); err != nil {
			return err
		}
	}
	return pipelined.DeferStatement(ctx, tx, `
		INSERT INTO checkup.findings (
			task_id, conversation_id, finding_index, is_flagged, failure_mode, severity, tool, match_key, item_id)
		SELECT $1, u.*, coalesce((SELECT item_id FROM checkup.matches WHERE key = u.match_key), $2)
		FROM unnest($3::bigint[], $4::smallint[], $5::bool[], $6::text[], $7::text[], $8::text[], $9::bytea[])
			u (conversation_id, finding_index, is_flagged, failure_mode, severity, tool, match_key)
		ON CONFLICT (task_id, conversation_id, finding_index) DO UPDATE SET item_id = excluded.item_id
		WHERE findings.item_id = $2 AND excluded.item_id <> $2`,
		taskID, domain.UngroupedItemID,
		extractColumn(findings, func(f domain.StoredFinding) int64 { return f.InstanceID }),
		extractColumn(findings, func(f domain.StoredFinding) int16 { return int16(f.Index) }),
		extractColumn(findings, func(f domain.StoredFinding) bool { return f.IsFlagged }),
		extractColumn(findings, func(f domain.StoredFinding) string { return f.FailureMode }),
		extractColumn(findings, func(f domain.StoredFinding) string { return string(f.Severity) }),
		extractColumn(findings, func(f domain.StoredFinding) string { return f.Tool }),
		extractColumn(findings, func(f domain.StoredFinding) []byte { return f.Key[:] }))
}

// CountFindings counts the conversations of each item in the task with taskID, by the failure mode, tool and severity
// of the conversation's most severe finding of that item.
func (s *Store) CountFindings(ctx context.Context, taskID int64) ([]domain.ResultCount, error) {
	scanCount := func(row pgx.CollectableRow) (domain.ResultCount, error) {
		count := domain.ResultCount{Status: domain.RowDiagnosed, Outcome: domain.OutcomeFailure}
		err := row.Scan(&count.ItemID, &count.FailureMode, &count.Tool, &count.Severity,
			&count.Count.Flagged, &count.Count.Unflagged, &count.Count.StateChange)
		return count, err
	}
	counts, err := s.queryIndexedRows(ctx, scanCount, `
		SELECT item_id, failure_mode, tool, severity,
			count(*) FILTER (WHERE is_flagged), count(*) FILTER (WHERE NOT is_flagged),
			count(*) FILTER (WHERE CASE WHEN is_flagged AND `+stateChangeStratumSQL+` IS NOT NULL THEN (
				SELECT signals = `+stateChangeSignalsSQL+` FROM checkup.instances
				WHERE task_id = $1 AND conversation_id = f.conversation_id) END)
		FROM (
			SELECT DISTINCT ON (conversation_id, item_id)
				conversation_id, item_id, failure_mode, tool, severity, is_flagged
			FROM checkup.findings WHERE task_id = $1
			ORDER BY conversation_id, item_id, `+severityRankSQL+`, finding_index) f
		GROUP BY 1, 2, 3, 4`,
		taskID)
	return counts, wrapError("count findings", err)
}

// listFindingExamples implements ListFailureExamples for queries with an ItemID. An empty Severity matches any.
func (s *Store) listFindingExamples(
	ctx context.Context, taskID int64, queries []domain.ExampleQuery,
) ([]domain.FailureExample, error) {
	examples, err := s.queryIndexedRows(ctx, scanFindingExample, `
		SELECT g.item_index, f.conversation_id,
			(SELECT external_id FROM checkup.conversations WHERE id = f.conversation_id),
			f.finding_index, i.diagnosis, i.citations
		FROM unnest($2::text[], $3::text[], $4::bigint[], $5::bigint[])
				WITH ORDINALITY g (item_id, severity, item_index, row_limit, ordinal),
			LATERAL (
				SELECT conversation_id, finding_index FROM checkup.findings
				WHERE `+buildOrderedEqualitySQL("item_id", "g.item_id")+` AND task_id = $1
					AND g.severity IN ('', severity)
				ORDER BY item_id, task_id, conversation_id LIMIT g.row_limit) f,
			LATERAL (
				SELECT `+failureColumnsSQL+` FROM checkup.instances i
				WHERE task_id = $1 AND conversation_id = f.conversation_id LIMIT 1) i
		ORDER BY g.ordinal, f.conversation_id, f.finding_index`,
		taskID,
		extractColumn(queries, func(query domain.ExampleQuery) string { return query.ItemID }),
		extractColumn(queries, func(query domain.ExampleQuery) string { return string(query.Severity) }),
		extractColumn(queries, func(query domain.ExampleQuery) int { return query.ItemIndex }),
		extractColumn(queries, func(query domain.ExampleQuery) int64 { return query.Limit }))
	return examples, wrapError("list finding examples", err)
}

func scanFindingExample(row pgx.CollectableRow) (example domain.FailureExample, err error) {
	var findingIndex int
	var encodedDiagnosis, citations []byte
	err = row.Scan(&example.ItemIndex, &example.Instance, &example.ConversationID, &findingIndex,
		&encodedDiagnosis, &citations)
	if err != nil {
		return example, err
	}
	err = decodeFindingExample(&example, findingIndex, encodedDiagnosis, citations)
	return example, err
}

// decodeFindingExample sets the text of example to that of the finding at findingIndex. encodedDiagnosis and citations
// are the columns diagnosis and citations of its instance.
func decodeFindingExample(example *domain.FailureExample, findingIndex int, encodedDiagnosis, citations []byte) error {
	var diagnosis domain.Diagnosis
	if err := decodeDiagnosis(encodedDiagnosis, &diagnosis); err != nil {
		return err
	}
	if findings := diagnosis.ListFindings(); findingIndex < len(findings) {
		example.Summary = findings[findingIndex].Summary
		example.PolicyQuote = findings[findingIndex].PolicyQuote
	}
	if findingIndex == 0 {
		example.Suggestion = diagnosis.Suggestion
	}
	err := decodeJSONColumn(citations, &example.Citations)
	example.Citations = domain.FilterCitations(example.Citations, findingIndex)
	return err
}

// GetMatchedDefinitions returns the item definition for each element of keys. It omits keys that are not matched to an
// item.
func (s *Store) GetMatchedDefinitions(ctx context.Context, keys []domain.MatchKey) (map[domain.MatchKey]string, error) {
	type matchedDefinition struct {
		Key        []byte
		Definition string
	}
	rows, err := s.queryRows(ctx, pgx.RowToStructByPos[matchedDefinition], `
		SELECT key, (SELECT definition FROM checkup.items WHERE id = item_id) FROM checkup.matches
		WHERE key = ANY($1::bytea[]) AND item_id IS NOT NULL`,
		extractColumn(keys, func(key domain.MatchKey) []byte { return key[:] }))
	definitionByKey := make(map[domain.MatchKey]string, len(rows))
	for _, row := range rows {
		definitionByKey[domain.MatchKey(row.Key)] = row.Definition
	}
	return definitionByKey, wrapError("get matched definitions", err)
}
