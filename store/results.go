package store

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/checkup/checkup/internal/domain"
)

// A ResultRow is a result as it is stored. JudgedBy, Error, Raw, RepairRaw and Salvaged of its Result are not set.
type ResultRow struct {
	domain.Result
	// Failure is nil unless the status is FAILED.
	Failure *RowFailure
}

// A RowFailure holds the stored cause of a FAILED instance.
type RowFailure struct {
	Code         domain.ErrorCode           `json:"code"`
	FirstErrors  []domain.ValidationMessage `json:"firstErrors"`
	RepairErrors []domain.ValidationMessage `json:"repairErrors"`
	Raw          string                     `json:"raw"`
	RepairRaw    string                     `json:"repairRaw"`
}

// resultFlagsSQL packs the signals of instance i, the content flags of conversation c and five booleans into one
// bigint, because each column of each row costs time in Postgres and in the driver.
const resultFlagsSQL = `i.signals + (c.content_flags::bigint << 32) + ((
	(c.body IS NULL)::int + 2 * i.reused::int + 4 * i.repaired::int + 8 * i.shortened::int + 16 * i.divided::int
)::bigint << 48)`

// Layout of resultFlagsSQL, whose bits 0 to 31 are the signals.
const (
	contentFlagsShift = 32
	prunedFlag        = 1 << 48
	reusedFlag        = prunedFlag << 1
	repairedFlag      = prunedFlag << 2
	shortenedFlag     = prunedFlag << 3
	dividedFlag       = prunedFlag << 4
)

// buildResultColumnsSQL returns the SELECT list of scanResultRow for instance i and conversation c. It looks up reviews
// only if the SQL condition mayHaveReview is true. The diagnosis of a pruned instance consists of its verdict.
func buildResultColumnsSQL(mayHaveReview string) string {
	return `
		SELECT i.conversation_id, c.external_id, i.status, ` + resultFlagsSQL + `,
			coalesce(i.diagnosis, CASE WHEN i.outcome IS NOT NULL THEN
				json_build_object('outcome', ` + judgeOutcomeSQL + `, 'failureMode', ` + judgeFailureModeSQL + `,
					'severity', ` + judgeSeveritySQL + `) END),
			i.citations,
			CASE WHEN i.status = 'FAILED' THEN json_build_object(
				'code', i.error_code, 'firstErrors', i.first_errors, 'repairErrors', i.repair_errors,
				'raw', i.raw, 'repairRaw', i.repair_raw) END,
			CASE WHEN ` + mayHaveReview + ` THEN (
				SELECT json_build_object(
					'outcome', r.outcome, 'failureMode', r.failure_mode, 'note', r.note, 'reviewer', r.reviewer,
					'isDisputed', ` + buildIsDisputedSQL("r.content_hash") + `)
				FROM ` + buildLatestReviewSQL(instanceContentSQL) + ` r) END,
			CASE WHEN (i.outcome, i.failure_mode) <> (i.judge_outcome, i.judge_failure_mode) THEN
				json_build_object('outcome', i.outcome, 'failureMode', i.failure_mode, 'severity', i.severity) END`
}

// buildConversationLookupSQL returns a FROM clause for instances i and their conversations c. instanceClauses is a
// query for the instances, without its SELECT list.
func buildConversationLookupSQL(instanceClauses string) string {
	return `
		FROM (SELECT i.* ` + instanceClauses + optimizationFence + `) i, LATERAL (
			SELECT external_id, content_flags, body FROM checkup.conversations WHERE id = i.conversation_id LIMIT 1) c`
}

// buildInstanceLookupSQL returns a FROM clause for the instances i of task $1 whose ids are in the SQL array idArray.
// Its LIMIT prevents the planner from joining the array to all instances of the task.
func buildInstanceLookupSQL(idArray string) string {
	return `unnest(` + idArray + `) requested (id), LATERAL (
		SELECT * FROM checkup.instances WHERE task_id = $1 AND conversation_id = requested.id LIMIT 1) i`
}

// scanResultRow reads the columns of buildResultColumnsSQL from row.
func scanResultRow(row pgx.CollectableRow) (*ResultRow, error) {
	result, err := scanEncodedResultRow(row)
	if err != nil {
		return nil, err
	}
	err = decodeJSONColumn(result.EncodedCitations, &result.Citations)
	result.EncodedCitations = nil
	return result, err
}

// scanEncodedResultRow reads row like scanResultRow, but sets EncodedCitations instead of Citations.
func scanEncodedResultRow(row pgx.CollectableRow) (*ResultRow, error) {
	var columns struct {
		result                     ResultRow
		flags                      int64
		failure, review, corrected []byte
	}
	result := &columns.result
	err := row.Scan(&result.Instance, &result.ConversationID, (*string)(&result.Status), &columns.flags,
		(*[]byte)(&result.Diagnosis), (*[]byte)(&result.EncodedCitations), &columns.failure, &columns.review,
		&columns.corrected)
	if err != nil {
		return nil, err
	}
	flags := columns.flags
	result.Signals = domain.Signals(int32(flags)).ListNames()
	result.TruncatedAtSource = domain.ContentFlags(flags>>contentFlagsShift)&domain.ContentTruncated != 0
	result.Pruned = flags&prunedFlag != 0
	result.Reused = flags&reusedFlag != 0
	result.Repaired = flags&repairedFlag != 0
	result.Shortened = flags&shortenedFlag != 0
	result.Divided = flags&dividedFlag != 0
	if columns.review != nil {
		var review struct {
			domain.Review
			IsDisputed bool `json:"isDisputed"`
		}
		err = decodeJSONColumn(columns.review, &review)
		result.Review = &review.Review
		result.Disputed = review.IsDisputed
	}
	err = errors.Join(err,
		decodeJSONColumn(columns.failure, &result.Failure),
		decodeJSONColumn(columns.corrected, &result.Corrected))
	return result, err
}

// ListResultRows returns the results for instanceIDs, in the same order. It omits ids that are not in the task with
// taskID.
func (s *Store) ListResultRows(ctx context.Context, taskID int64, instanceIDs []int64) ([]*ResultRow, error) {
	sql := buildResultColumnsSQL(`true`) + buildConversationLookupSQL(`FROM `+buildInstanceLookupSQL(`$2::bigint[]`))
	rows, err := s.queryIndexedRows(ctx, scanResultRow, sql, taskID, instanceIDs)
	return rows, wrapError("list results", err)
}

// GetResultRow returns the result of the instance with taskID and instanceID, or a CodeNotFound error.
func (s *Store) GetResultRow(ctx context.Context, taskID, instanceID int64) (*ResultRow, error) {
	rows, err := s.ListResultRows(ctx, taskID, []int64{instanceID})
	if err != nil {
		return nil, err
	}
	if len(rows) == 0 {
		return nil, newInstanceNotFoundError(taskID, instanceID)
	}
	return rows[0], nil
}

// ForEachResultRow calls visit for the first limit results that match query, in order and in constant memory. A limit
// of 0 means no limit. The results have EncodedCitations instead of Citations. The caller must have applied the reviews
// to an unfinished task.
func (s *Store) ForEachResultRow(
	ctx context.Context, query ResultQuery, limit int64, visit func(*ResultRow) error,
) error {
	span, isMerged, err := s.planConversationJoin(ctx, query, true)
	if err != nil {
		return err
	}
	builder := newResultSQLBuilder(query, 0)
	settingsSQL := indexPlanSettingsSQL
	// review_id is set only in an instance with a verdict, and may be missing in a stale task.
	sql := buildResultColumnsSQL(`i.review_id IS NOT NULL
		OR i.outcome IS NULL AND EXISTS (SELECT FROM checkup.reviews)
		OR (SELECT stale_version IS NOT NULL FROM checkup.tasks WHERE id = $1)`)
	if isMerged {
		settingsSQL = mergePlanSettingsSQL
		sql += builder.buildMergeClauses(span) + ` ORDER BY 1 LIMIT ` + builder.addArg(encodeNullableValue(limit))
	} else {
		sql += buildConversationLookupSQL(builder.buildInstanceClauses(limit))
	}
	return s.streamPlannedRows(ctx, "list results", settingsSQL, scanEncodedResultRow, visit, sql, builder.args...)
}

// FindInstance returns the latest instance of the conversation with externalID in the task with taskID. If taskID is 0,
// it searches the latest task that contains the conversation. It returns a CodeNotFound error if no instance matches.
func (s *Store) FindInstance(
	ctx context.Context, taskID int64, externalID string,
) (foundTaskID, instanceID int64, err error) {
	type instanceKey struct{ TaskID, InstanceID int64 }
	keys, err := s.queryIndexedRows(ctx, pgx.RowToStructByPos[instanceKey], `
		SELECT t.id, c.id FROM checkup.tasks t, checkup.conversations c,
			LATERAL (SELECT FROM checkup.instances WHERE task_id = t.id AND conversation_id = c.id LIMIT 1) i
		WHERE c.external_id = $2 AND $1::bigint IN (0, t.id)
		ORDER BY (SELECT question <> '' FROM checkup.judges WHERE id = t.judge_id), 1 DESC, 2 DESC LIMIT 1`,
		taskID, externalID)
	switch {
	case err != nil:
		return 0, 0, wrapError("find instance", err)
	case len(keys) > 0:
		return keys[0].TaskID, keys[0].InstanceID, nil
	case taskID == 0:
		return 0, 0, domain.Errorf(domain.CodeNotFound,
			"no task has a candidate with the id %q: use a conversationId from a task's results", externalID)
	}
	return 0, 0, domain.Errorf(domain.CodeNotFound,
		"task %d has no candidate with the id %q: use a conversationId from its results", taskID, externalID)
}
