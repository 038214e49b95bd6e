package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/checkup/checkup/internal/domain"
)

// The columns outcome, failure_mode and severity of an instance hold the effective verdict, so that filters, indexes
// and trends need no join with reviews. These SQL fragments refer to instance i.
const (
	judgeOutcomeSQL     = `coalesce(i.judge_outcome, i.outcome)`
	judgeFailureModeSQL = `coalesce(i.judge_failure_mode, i.failure_mode)`
	judgeSeveritySQL    = `coalesce(i.judge_severity, i.severity)`

	isAddedFailureSQL   = `(i.judge_outcome = 'SUCCESS' AND i.outcome = 'FAILURE')`
	isRemovedFailureSQL = `(i.judge_outcome = 'FAILURE' AND i.outcome = 'SUCCESS')`

	// failureDiagnosisSQL and failureCitationsSQL describe a failure. A failure that a reviewer added has the review's
	// note as its only finding.
	failureDiagnosisSQL = `CASE WHEN ` + isAddedFailureSQL + ` THEN json_build_object(
			'outcome', i.outcome, 'failureMode', i.failure_mode, 'severity', i.severity,
			'summary', coalesce((SELECT note FROM checkup.reviews WHERE id = i.review_id), ''))
		ELSE i.diagnosis END`
	failureCitationsSQL = `CASE WHEN ` + isAddedFailureSQL + ` THEN NULL ELSE i.citations END`
	failureColumnsSQL   = failureDiagnosisSQL + ` diagnosis, ` + failureCitationsSQL + ` citations`
)

// buildApplyReviewsSQL returns a statement that applies the latest review, or none, to the diagnoses that match
// condition and have a content hash in the relation contents. The statement deletes the invalidated findings, and
// returns the tasks in which a verdict or a finding has changed.
func buildApplyReviewsSQL(contents, condition string) string {
	return `
		WITH verdicts AS MATERIALIZED (
			SELECT i.task_id, i.conversation_id, r.id review_id, judged.*,
				i.outcome previous_outcome, i.failure_mode previous_failure_mode,
				coalesce(r.outcome, judge_verdict) outcome,
				CASE WHEN r.outcome = 'SUCCESS' THEN 'none' WHEN r.failure_mode <> '' THEN r.failure_mode
					WHEN r.outcome <> judge_verdict THEN 'other' ELSE judge_mode END failure_mode,
				CASE WHEN coalesce(r.outcome, judge_verdict) = judge_verdict THEN judge_level
					WHEN r.outcome = 'SUCCESS' THEN 'OK' ELSE 'MEDIUM' END severity
			FROM ` + contents + ` contents (content_hash)
				LEFT JOIN LATERAL ` + buildLatestReviewSQL("contents.content_hash") + ` r ON true,
				checkup.judges j,
				LATERAL (
					SELECT * FROM checkup.instances
					WHERE reuse_key = int8send(j.id) || contents.content_hash AND status = 'DIAGNOSED'
					` + optimizationFence + `) i,
				LATERAL (SELECT ` + judgeOutcomeSQL + `, ` + judgeFailureModeSQL + `, ` + judgeSeveritySQL + `)
					judged (judge_verdict, judge_mode, judge_level)
			WHERE i.outcome IS NOT NULL AND i.review_id IS DISTINCT FROM r.id AND ` + condition + `
		), updated_instances AS (
			UPDATE checkup.instances i SET review_id = v.review_id,
				outcome = v.outcome, failure_mode = v.failure_mode, severity = v.severity,
				judge_outcome = CASE WHEN v.review_id IS NOT NULL THEN judge_verdict END,
				judge_failure_mode = CASE WHEN v.review_id IS NOT NULL THEN judge_mode END,
				judge_severity = CASE WHEN v.review_id IS NOT NULL THEN judge_level END
			FROM verdicts v WHERE i.task_id = v.task_id AND i.conversation_id = v.conversation_id
				AND i.status = 'DIAGNOSED'
		), changes AS (
			SELECT *, 'SUCCESS' NOT IN (judge_verdict, previous_outcome, outcome) keeps_findings FROM verdicts
			WHERE (outcome, failure_mode) <> (previous_outcome, previous_failure_mode)
				OR judge_verdict = 'SUCCESS' AND outcome = 'FAILURE'
		), deleted_findings AS (
			DELETE FROM checkup.findings f USING changes c
			WHERE f.task_id = c.task_id AND f.conversation_id = c.conversation_id AND NOT c.keeps_findings
		), updated_findings AS (
			UPDATE checkup.findings f SET failure_mode = c.failure_mode FROM changes c
			WHERE f.task_id = c.task_id AND f.conversation_id = c.conversation_id AND f.finding_index = 0
				AND c.keeps_findings
		), changed_verdicts AS (` + insertChangedVerdictsSQL + `
		), stale AS (
			INSERT INTO checkup.stale_counts
			SELECT range_agg(int8range(conversation_id, conversation_id + 1)) FROM changes HAVING count(*) > 0
		)
		SELECT array_agg(DISTINCT task_id) FROM changes`
}

// applyContentReviews applies the latest review for each hash in contentHashes to all tasks. It marks as stale the
// changed tasks and the tasks whose baseline is a changed task.
func applyContentReviews(ctx context.Context, tx pgx.Tx, contentHashes [][]byte) error {
	var taskIDs []int64
	sql := buildApplyReviewsSQL(`(SELECT DISTINCT unnest($1::bytea[]))`, `true`)
	err := tx.QueryRow(ctx, sql, contentHashes).Scan(&taskIDs)
	if err != nil || len(taskIDs) == 0 {
		return err
	}
	// A task in an earlier stage calls ApplyTaskReviews later. A JSON operator would fail on a report that contains
	// \u0000.
	_, err = tx.Exec(ctx, `
		UPDATE checkup.tasks SET stale_version = pg_current_xact_id()::text::bigint
		WHERE id >= $2 AND stage IN ('REPORTING', 'DONE') AND (id = ANY($1) OR (
			SELECT substring(body::text FROM ',"baselineTask":(\d+)')::bigint = ANY($1)
			FROM checkup.reports WHERE task_id = id))`,
		taskIDs, taskIDs[0])
	return err
}

// ApplyTaskReviews applies the stored reviews to the diagnoses of task that are newer than those reviews.
func (s *Store) ApplyTaskReviews(ctx context.Context, task domain.Task) error {
	// A reused diagnosis may have been copied with a review that was undone concurrently.
	const contentsSQL = `(
		SELECT content_hash FROM checkup.reviews
		UNION ALL
		SELECT ` + instanceContentSQL + ` FROM checkup.instances i WHERE task_id = $1 AND review_id IS NOT NULL)`
	hasReviews, err := s.queryRow(ctx, pgx.RowTo[bool], `SELECT EXISTS `+contentsSQL, task.ID)
	if err != nil || !hasReviews {
		return wrapError("find reviews", err)
	}
	err = s.runReviewsTx(ctx, func(tx pgx.Tx) error {
		sql := buildApplyReviewsSQL(`(SELECT DISTINCT * FROM `+contentsSQL+` c)`, `i.task_id = $1 AND j.id = $2`)
		_, err := tx.Exec(ctx, sql, task.ID, task.Judge.ID)
		return err
	})
	return wrapError("apply reviews", err)
}

// ListFailuresWithoutFindings is like ListFailures, for up to limit failures after cursor whose findings a review has
// invalidated. It returns none if the task with taskID was finished without findings, in which case its report has
// buckets.
func (s *Store) ListFailuresWithoutFindings(
	ctx context.Context, taskID, cursor int64, limit int,
) ([]FailureRow, error) {
	// The sequence shows whether a review was ever saved, even if it was undone.
	return s.queryFailures(ctx, `
		(SELECT is_called FROM checkup.reviews_id_seq)
		AND (SELECT j.endpoint <> '' AND `+hasItemsSQL+`
			FROM checkup.tasks t JOIN checkup.judges j ON j.id = t.judge_id WHERE t.id = $1)
		AND NOT EXISTS (
			SELECT FROM checkup.findings
			WHERE task_id = $1 AND conversation_id = i.conversation_id`+optimizationFence+`)`,
		taskID, cursor, limit)
}

// RestoreFindings is like SaveFindings for agents, but stores findings at any stage of the task with taskID. It also
// deletes the findings that were stored concurrently with a review whose outcome is SUCCESS.
func (s *Store) RestoreFindings(
	ctx context.Context, taskID int64, agents []string, findings []domain.StoredFinding,
) error {
	if len(findings) == 0 {
		hasReviews, err := s.queryRow(ctx, pgx.RowTo[bool], `
			SELECT EXISTS (SELECT FROM checkup.instances WHERE task_id = $1 AND review_id IS NOT NULL)`,
			taskID)
		if err != nil || !hasReviews {
			return wrapError("find reviewed instances", err)
		}
	}
	err := s.runReviewsTx(ctx, func(tx pgx.Tx) error {
		if err := s.insertFindings(ctx, tx, taskID, agents, findings); err != nil {
			return err
		}
		_, err := tx.Exec(ctx, `
			WITH ids AS (
				SELECT unnest($2::bigint[]) id
				UNION SELECT conversation_id FROM checkup.instances WHERE task_id = $1 AND review_id IS NOT NULL
			), deleted AS (
				DELETE FROM checkup.findings WHERE task_id = $1 AND conversation_id = ANY(ARRAY(
					SELECT id FROM ids WHERE (
						SELECT outcome FROM checkup.instances WHERE task_id = $1 AND conversation_id = id
					) IS DISTINCT FROM 'FAILURE'))
			)
			INSERT INTO checkup.stale_counts
			SELECT range_agg(int8range(id, id + 1)) FROM unnest($2::bigint[]) id HAVING count(*) > 0`,
			taskID, extractColumn(findings, func(f domain.StoredFinding) int64 { return f.InstanceID }))
		return err
	})
	return wrapError("restore findings", err)
}

// A StaleTask is a finished task whose findings, failure rate and report do not yet reflect the review change
// identified by Version.
type StaleTask struct {
	ID      int64
	Version int64
}

// ListStaleTasks returns the stale tasks, oldest first.
func (s *Store) ListStaleTasks(ctx context.Context) ([]StaleTask, error) {
	tasks, err := s.queryRows(ctx, pgx.RowToStructByPos[StaleTask], `
		SELECT id, stale_version FROM checkup.tasks WHERE stale_version IS NOT NULL AND stage = 'DONE' ORDER BY id`)
	return tasks, wrapError("list stale tasks", err)
}

// ReplaceStaleReport stores body as the report of task, and failureRate. It does nothing if a later review has made
// both values stale, because the caller that saved that review stores newer values.
func (s *Store) ReplaceStaleReport(ctx context.Context, task StaleTask, failureRate *domain.Rate, body []byte) error {
	err := s.runTx(ctx, func(tx pgx.Tx) error {
		tag, err := tx.Exec(ctx, `
			WITH refreshed AS (
				UPDATE checkup.tasks SET stale_version = NULL, failure_rate = $3
				WHERE id = $1 AND stale_version = $2 AND stage = 'DONE' RETURNING id
			)
			INSERT INTO checkup.reports (task_id, body) SELECT id, $4 FROM refreshed
			ON CONFLICT (task_id) DO UPDATE SET body = excluded.body`,
			task.ID, task.Version, failureRate, body)
		if err != nil || tag.RowsAffected() == 0 {
			return err
		}
		return s.enqueueWriteBack(ctx, tx, task.ID)
	})
	return wrapError("replace stale report", err)
}

// GetFailureRates returns the stored failure rate of each task in taskIDs. It omits tasks without a rate.
func (s *Store) GetFailureRates(ctx context.Context, taskIDs []int64) (map[int64]domain.Rate, error) {
	rateByTaskID, err := s.queryRow(ctx, pgx.RowTo[map[int64]domain.Rate], `
		SELECT coalesce(json_object_agg(id, failure_rate), '{}') FROM checkup.tasks
		WHERE id = ANY($1) AND jsonb_typeof(failure_rate) = 'object'`,
		taskIDs)
	return rateByTaskID, wrapError("get failure rates", err)
}
