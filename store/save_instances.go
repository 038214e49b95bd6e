package store

import (
	"context"
	"errors"
	"math/rand/v2"

	"github.com/jackc/pgx/v5"

	"github.com/checkup/checkup/internal/domain"
)

type saveRequest struct {
	instances []*domain.Instance
	usage     domain.RequestUsage
}

// canWriteSQL locks the task, so that no row is written for a task that is being deleted.
const canWriteSQL = isFirstAttemptSQL + ` AND EXISTS (SELECT FROM checkup.tasks WHERE id = $1 FOR KEY SHARE)`

// writeInstancesSQL updates the PENDING instances of task $1 with the ids in $2. The condition on ctid forces one
// primary key lookup for each id, whereas the plan of a join would depend on the table's statistics. The concatenation
// prevents the use of a partial index on status. A concurrent update changes the ctid of a row, so the statement may
// skip a row that is still PENDING. That row has just been pruned, or awaits its repair by a duplicate job.
const writeInstancesSQL = `
	UPDATE checkup.instances i SET
		status = u.status,
		divided = u.divided,
		reply_model = u.reply_model,
		repaired = u.status = 'DIAGNOSED' AND u.first_errors IS NOT NULL,
		outcome = nullif(u.outcome, ''),
		failure_mode = nullif(u.failure_mode, ''),
		severity = nullif(u.severity, ''),
		tool = CASE WHEN u.outcome <> '' THEN u.tool END,
		scenario = CASE WHEN u.outcome <> '' THEN u.scenario END,
		diagnosis = u.diagnosis,
		citations = u.citations,
		normalizations = u.normalizations,
		first_errors = u.first_errors,
		repair_errors = u.repair_errors,
		error_code = nullif(u.error_code, ''),
		raw = nullif(u.raw, ''),
		repair_raw = nullif(u.repair_raw, '')
	FROM (
		SELECT unnest($2::bigint[]) id, unnest($3::text[]) status, unnest($4::bool[]) divided,
			unnest($5::text[]) outcome, unnest($6::text[]) failure_mode, unnest($7::text[]) severity,
			unnest($8::text[]) tool, unnest($9::text[]) scenario, unnest($10::json[]) diagnosis,
			unnest($11::json[]) citations, unnest($12::json[]) normalizations, unnest($13::json[]) first_errors,
			unnest($14::json[]) repair_errors, unnest($15::text[]) error_code, unnest($16::text[]) raw,
			unnest($17::text[]) repair_raw, unnest($26::text[]) reply_model) u
	WHERE i.ctid = (SELECT ctid FROM checkup.instances WHERE task_id = $1 AND conversation_id = u.id)
		AND i.status || '' = 'PENDING' AND ` + canWriteSQL

// saveInstancesSQL writes instances, updates the task's counters and deletes budget reservations in one statement.
// It changes only PENDING rows, so a job that runs twice neither overwrites nor counts a finished row again.
var saveInstancesSQL = `
	WITH ` + buildReceiptSQL("$25") + `, written AS (` + writeInstancesSQL + `
		RETURNING i.status, i.repaired, i.normalizations IS NOT NULL AS normalised
	), released AS (
		DELETE FROM checkup.budget_reservations WHERE id = ANY($24)
	)
	UPDATE checkup.task_counters t SET
		diagnosed = t.diagnosed + added.diagnosed,
		failed = t.failed + added.failed,
		normalised = t.normalised + added.normalised,
		repaired = t.repaired + added.repaired,
		calls = calls + $19,
		prompt_tokens = prompt_tokens + $20,
		cached_tokens = cached_tokens + $21,
		cache_write_tokens = cache_write_tokens + $27,
		completion_tokens = completion_tokens + $22,
		latency_millis = latency_millis + $23
	FROM (
		SELECT count(*) FILTER (WHERE status = 'DIAGNOSED') diagnosed,
			count(*) FILTER (WHERE status = 'FAILED') failed,
			count(*) FILTER (WHERE status = 'DIAGNOSED' AND normalised) normalised,
			count(*) FILTER (WHERE repaired) repaired
		FROM written) added
	WHERE task_id = $1 AND shard = $18 AND ` + isFirstAttemptSQL

// SaveInstances writes the elements of instances that are still PENDING in the database, adds usage to the counters of
// the task with taskID and deletes the budget reservation. It returns after the commit.
func (s *Store) SaveInstances(
	ctx context.Context, taskID int64, instances []*domain.Instance, usage domain.RequestUsage,
) error {
	_, err := s.instanceWriter.submitCall(ctx, taskID, saveRequest{instances: instances, usage: usage})
	return wrapError("save instances", err)
}

// writeInstances saves all requests of the task with taskID in one statement. It is the query of Store.instanceWriter.
func (s *Store) writeInstances(ctx context.Context, taskID int64, requests []saveRequest) ([]struct{}, error) {
	var rows []*domain.Instance
	var replyModels []string
	var reservationIDs []int64
	var usage domain.Usage
	for _, request := range requests {
		rows = append(rows, request.instances...)
		for range request.instances {
			replyModels = append(replyModels, request.usage.ReplyModel)
		}
		usage.AddUsage(request.usage.Usage)
		if request.usage.ReservationID != 0 {
			reservationIDs = append(reservationIDs, request.usage.ReservationID)
		}
	}
	_, err := s.execStatement(ctx, saveInstancesSQL, taskID,
		extractColumn(rows, func(row *domain.Instance) int64 { return row.ID }),
		extractColumn(rows, func(row *domain.Instance) string { return string(row.Status) }),
		extractColumn(rows, func(row *domain.Instance) bool { return row.Divided }),
		extractColumn(rows, func(row *domain.Instance) string { return string(row.Facets.Outcome) }),
		extractColumn(rows, func(row *domain.Instance) string { return row.Facets.FailureMode }),
		extractColumn(rows, func(row *domain.Instance) string { return string(row.Facets.Severity) }),
		extractColumn(rows, func(row *domain.Instance) string { return row.Facets.Tool }),
		extractColumn(rows, func(row *domain.Instance) string { return row.Facets.Scenario }),
		extractColumn(rows, func(row *domain.Instance) []byte { return row.Value }),
		extractColumn(rows, func(row *domain.Instance) []byte { return encodeJSONList(row.Citations) }),
		extractColumn(rows, func(row *domain.Instance) []byte { return encodeJSONList(row.Normalizations) }),
		extractColumn(rows, func(row *domain.Instance) []byte { return encodeJSONList(row.FirstErrors) }),
		extractColumn(rows, func(row *domain.Instance) []byte { return encodeJSONList(row.RepairErrors) }),
		extractColumn(rows, func(row *domain.Instance) string { return string(row.ErrorCode) }),
		extractColumn(rows, func(row *domain.Instance) string { return row.Raw }),
		extractColumn(rows, func(row *domain.Instance) string { return row.RepairRaw }),
		rand.IntN(counterShardCount),
		usage.Calls, usage.PromptTokens, usage.CachedTokens, usage.CompletionTokens, usage.LatencyMillis,
		reservationIDs, generateReceiptID(), replyModels, usage.CacheWriteTokens)
	return make([]struct{}, len(requests)), err
}

// maxUnpausedCandidates is the maximum candidate count at which a task runs to completion even if all responses are
// invalid.
const maxUnpausedCandidates = 40

// RecordInvalidReply counts one response without a valid row for the task with taskID. isUnverified is true if the
// model has produced no valid row for the task, rows are pending, and the task has more than maxUnpausedCandidates
// candidates and does not allow invalid output. invalidReplyCount is set only if isUnverified is true.
func (s *Store) RecordInvalidReply(
	ctx context.Context, taskID int64,
) (invalidReplyCount int, isUnverified bool, err error) {
	_, err = s.execStatement(ctx, `
		WITH `+buildReceiptSQL("$2")+`
		UPDATE checkup.task_counters SET invalid_batches = invalid_batches + 1
		WHERE task_id = $1 AND shard = 0 AND `+isFirstAttemptSQL,
		taskID, generateReceiptID())
	if err != nil {
		return 0, false, wrapError("record invalid reply", err)
	}
	invalidReplyCount, err = s.queryRow(ctx, pgx.RowTo[int], `
		SELECT sum(invalid_batches)::int
		FROM checkup.tasks t JOIN checkup.task_counters ON task_id = t.id
		WHERE t.id = $1 AND NOT t.allow_invalid_output AND t.candidates > $2
		GROUP BY t.id
		HAVING sum(diagnosed - reused) = 0 AND sum(diagnosed + failed) < t.candidates`,
		taskID, maxUnpausedCandidates)
	if errors.Is(err, pgx.ErrNoRows) {
		return 0, false, nil
	}
	return invalidReplyCount, err == nil, wrapError("count invalid replies", err)
}
