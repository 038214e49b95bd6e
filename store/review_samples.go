package store

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/checkup/checkup/internal/domain"
)

const (
	// leaseDurationSQL is the duration for which a sampled row is leased to a reviewer, or withheld from a reviewer who
	// skipped it.
	leaseDurationSQL = `interval '15 minutes'`
	// sharedSampleAgeSQL is the maximum age of a sample that other tasks use.
	sharedSampleAgeSQL = `interval '30 days'`
	// claimDrawSize is the number of rows by which ClaimSampleRow extends a sample. Each draw reads the whole task.
	claimDrawSize = 100

	// drawKeySQL is the position of instance i in the draw order of task t: an exponential variate whose rate is the
	// sampling weight, so that each prefix of the order is a weighted random sample. It depends on no verdict.
	drawKeySQL = `(
		-ln(((hashint8extended(i.conversation_id, t.id) & (1::bigint << 52) - 1) + 1) / 2::float8 ^ 52)
		* coalesce(
			1 / nullif(t.weights[` + stratumIndexSQL + `], 0),
			CASE WHEN i.signals = 0 AND t.sample > 0 THEN t.sample ELSE 1 END))`

	// drawOrderSQL selects the diagnoses of task $1 as rows of review_samples.
	drawOrderSQL = `
		SELECT i.task_id, i.conversation_id, ` + drawKeySQL + ` draw_key, ` + instanceContentSQL + ` content_hash,
			t.agent, t.judge_id, i.reply_model, ` + judgeOutcomeSQL + ` judge_outcome, i.signals <> 0 is_flagged,
			t.sample < 1 OR coalesce(1 < ANY(t.weights), false) is_weighted, t.is_shareable
		FROM (
				SELECT id, agent, judge_id, (options ->> 'sample')::float8 sample, ` + planWeightsSQL + ` weights,
					NOT is_filtered AND NOT options ? 'limit' is_shareable
				FROM checkup.tasks t WHERE id = $1` + optimizationFence + `) t,
			LATERAL (
				SELECT task_id, conversation_id, reuse_key, reply_model, signals, outcome, judge_outcome
				FROM checkup.instances WHERE task_id = $1 AND outcome IS NOT NULL` + optimizationFence + `) i`

	insertSampleSQL = `
		INSERT INTO checkup.review_samples (
			task_id, conversation_id, draw_key, content_hash, agent, judge_id, reply_model, judge_outcome, is_flagged,
			is_weighted, is_shareable)`

	// updateSampleSQL keeps the verdict of a sampled row current if the row was diagnosed again.
	updateSampleSQL = `
		ON CONFLICT (task_id, conversation_id) DO UPDATE
		SET judge_outcome = excluded.judge_outcome, reply_model = excluded.reply_model
		WHERE (review_samples.judge_outcome, review_samples.reply_model)
			<> (excluded.judge_outcome, excluded.reply_model)`

	// isOpenSQL is the condition that the sampled row s is open: it has no review, and its text is not pruned.
	isOpenSQL = `(
		NOT EXISTS (SELECT FROM checkup.reviews WHERE content_hash = s.content_hash` + optimizationFence + `)
		AND (SELECT body IS NOT NULL FROM checkup.conversations WHERE id = s.conversation_id))`
)

// DrawSample returns the first size open rows in the draw order of the task with taskID, and records the order up to
// the last returned row.
func (s *Store) DrawSample(ctx context.Context, taskID int64, size int) ([]int64, error) {
	// Rows that were reviewed before the draw belong to the sample, because omitting them would bias it.
	instanceIDs, err := s.queryRows(ctx, pgx.RowTo[int64], `
		WITH open_rows AS MATERIALIZED (
			SELECT conversation_id, draw_key FROM (`+drawOrderSQL+` ORDER BY draw_key`+optimizationFence+`) s
			WHERE `+isOpenSQL+` LIMIT $2
		), recorded AS (`+insertSampleSQL+`
			SELECT * FROM (`+drawOrderSQL+`) s
			WHERE draw_key <= (SELECT CASE WHEN count(*) < $2 THEN 'infinity' ELSE max(draw_key) END FROM open_rows)
				AND (SELECT body IS NOT NULL FROM checkup.conversations WHERE id = s.conversation_id)
			ORDER BY conversation_id
			`+updateSampleSQL+`
		)
		SELECT conversation_id FROM open_rows ORDER BY draw_key`,
		taskID, int64(size))
	return instanceIDs, wrapError("draw sample", err)
}

// CompleteSample adds to the sample of the task with taskID the rows that were diagnosed after the draw and precede the
// last sampled row in the draw order. Otherwise the sample would represent only the rows that were diagnosed first.
func (s *Store) CompleteSample(ctx context.Context, taskID int64) error {
	_, err := s.execStatement(ctx, insertSampleSQL+`
		SELECT * FROM (`+drawOrderSQL+`) s
		WHERE EXISTS (SELECT FROM checkup.review_samples WHERE task_id = $1)
			AND draw_key <= (SELECT max(draw_key) FROM checkup.review_samples WHERE task_id = $1)
		ORDER BY conversation_id`+updateSampleSQL,
		taskID)
	return wrapError("complete sample", err)
}

// ClaimSampleRow leases the next open row of the sample of the task with taskID to reviewer, and returns the row's
// instance id, or 0 if no row is available. It returns the same row until the row is reviewed or skipped. A row that
// reviewer has skipped is returned only if no other row remains.
func (s *Store) ClaimSampleRow(ctx context.Context, taskID int64, reviewer string) (int64, error) {
	instanceID, unavailableCount, err := s.claimRecordedRow(ctx, taskID, reviewer, false)
	if err != nil || instanceID != 0 {
		return instanceID, err
	}
	if _, err := s.DrawSample(ctx, taskID, unavailableCount+claimDrawSize); err != nil {
		return 0, err
	}
	instanceID, _, err = s.claimRecordedRow(ctx, taskID, reviewer, true)
	return instanceID, err
}

// claimRecordedRow implements ClaimSampleRow without extending the sample. If it finds no row, unavailableCount is at
// least the number of open rows.
func (s *Store) claimRecordedRow(
	ctx context.Context, taskID int64, reviewer string, includeSkipped bool,
) (instanceID int64, unavailableCount int, err error) {
	err = s.runReviewsTx(ctx, func(tx pgx.Tx) error {
		// Rows with the same content are leased together, because one review applies to all those rows.
		err := tx.QueryRow(ctx, `
			WITH leases AS MATERIALIZED (
				SELECT content_hash, reviewer, is_skipped, leased_until FROM checkup.review_samples
				WHERE task_id = $1 AND leased_until > now())
			SELECT conversation_id FROM checkup.review_samples s
			WHERE task_id = $1 AND `+isOpenSQL+`
				AND content_hash NOT IN (SELECT content_hash FROM leases WHERE reviewer <> $2 AND NOT is_skipped)
				AND ($3 OR content_hash NOT IN (SELECT content_hash FROM leases WHERE reviewer = $2 AND is_skipped))
			ORDER BY (reviewer = $2 AND NOT is_skipped) IS TRUE DESC,
				CASE WHEN reviewer = $2 AND leased_until > now() THEN leased_until END NULLS FIRST, draw_key
			LIMIT 1`,
			taskID, reviewer, includeSkipped).Scan(&instanceID)
		if errors.Is(err, pgx.ErrNoRows) {
			instanceID = 0
			return tx.QueryRow(ctx, `
				SELECT count(*) FROM checkup.review_samples s WHERE task_id = $1 AND `+isOpenSQL,
				taskID).Scan(&unavailableCount)
		}
		if err != nil {
			return err
		}
		return leaseSampleRow(ctx, tx, taskID, instanceID, reviewer)
	})
	return instanceID, unavailableCount, wrapError("claim a row to review", err)
}

// leaseSampleRow leases the sampled row with taskID and instanceID to reviewer, and releases the reviewer's other
// leases.
func leaseSampleRow(ctx context.Context, tx pgx.Tx, taskID, instanceID int64, reviewer string) error {
	_, err := tx.Exec(ctx, `
		UPDATE checkup.review_samples SET is_skipped = false,
			reviewer = CASE WHEN conversation_id = $2 THEN $3 END,
			leased_until = CASE WHEN conversation_id = $2 THEN now() + `+leaseDurationSQL+` ELSE '-infinity' END
		WHERE task_id = $1 AND (conversation_id = $2 OR reviewer = $3 AND NOT is_skipped)`,
		taskID, instanceID, reviewer)
	return err
}

// SkipSampleRow releases the lease of reviewer on the row with taskID and instanceID, and withholds that row from
// reviewer for leaseDurationSQL.
func (s *Store) SkipSampleRow(ctx context.Context, taskID, instanceID int64, reviewer string) error {
	_, err := s.execStatement(ctx, `
		UPDATE checkup.review_samples SET is_skipped = true, leased_until = now() + `+leaseDurationSQL+`
		WHERE task_id = $1 AND conversation_id = $2 AND reviewer = $3`,
		taskID, instanceID, reviewer)
	return wrapError("skip a row to review", err)
}

// FindOtherSampleTask returns the task other than taskID in whose sample more than half of externalIDs, with or without
// leading zeros, identify content that is not in contentHashes. It returns 0 if there is no such task.
func (s *Store) FindOtherSampleTask(
	ctx context.Context, taskID int64, externalIDs []string, contentHashes [][]byte,
) (int64, error) {
	sampleTaskID, err := s.queryRow(ctx, pgx.RowTo[int64], `
		WITH labels AS (SELECT DISTINCT ltrim(id, '0') id FROM unnest($2::text[]) id)
		SELECT coalesce((
			SELECT s.task_id FROM checkup.review_samples s
				JOIN checkup.tasks t ON t.id = s.task_id
				CROSS JOIN LATERAL (
					SELECT external_id FROM checkup.conversations WHERE id = s.conversation_id LIMIT 1) c
				JOIN labels ON labels.id = ltrim(c.external_id, '0')
			WHERE s.task_id <> $1 AND NOT EXISTS (SELECT FROM unnest($3::bytea[]) hash WHERE hash = s.content_hash)
			GROUP BY 1 HAVING 2 * count(DISTINCT labels.id) > (SELECT count(*) FROM labels)
			ORDER BY count(DISTINCT labels.id) DESC, 1 DESC LIMIT 1), 0)`,
		taskID, externalIDs, contentHashes)
	return sampleTaskID, wrapError("find the task of a sample", err)
}

// sharedSampleSQL is the condition that a sampled row belongs to task $1, or to a recent sample of a task with the
// agent $2 and the judge $3. The sample of a task with a filter or a limit represents only the tasks that have the same
// conversations and limit.
const sharedSampleSQL = `
	task_id = $1 OR task_id = ANY(ARRAY(
		SELECT DISTINCT task_id FROM checkup.review_samples
		WHERE agent = $2 AND judge_id = $3 AND drawn_at > now() - ` + sharedSampleAgeSQL + `
			AND (is_shareable OR task_id IN (
				SELECT other.id FROM checkup.tasks own, checkup.tasks other
				WHERE own.id = $1 AND other.judge_id = $3 AND other.conversation_ids = own.conversation_ids
					AND other.options -> 'limit' IS NOT DISTINCT FROM own.options -> 'limit'))
			AND reply_model = coalesce((
				SELECT reply_model FROM checkup.instances WHERE task_id = $1 AND status = 'DIAGNOSED'
				ORDER BY conversation_id DESC LIMIT 1), '')))`

// ReviewStatistics holds the review counts from which the corrected failure rate of a task is estimated.
type ReviewStatistics struct {
	Reviews domain.ReviewCounts
	// OwnSample counts the reviewed rows of the task's sample. It omits rows from which a guideline was learned before
	// the task was created.
	OwnSample []domain.SampleCount
	// SharedSample also includes the recent samples of the tasks with the same agent and judge. A conversation counts
	// once.
	SharedSample []domain.SampleCount
}

// GetReviewStatistics returns the ReviewStatistics of task.
func (s *Store) GetReviewStatistics(ctx context.Context, task domain.Task) (statistics ReviewStatistics, err error) {
	err = s.runReadBatch(ctx, func(batch *pgx.Batch) {
		queueReviewCounts(batch, task.ID, &statistics.Reviews)
		queueSampleCounts(batch, &statistics.OwnSample, `task_id = $1`, task.ID)
		queueSampleCounts(batch, &statistics.SharedSample, sharedSampleSQL, task.ID, task.Agent, task.Judge.ID)
	})
	return statistics, wrapError("count reviews", err)
}

// queueSampleCounts adds a query to batch that stores in counts the numbers of reviewed rows of the samples that match
// condition. args[0] is a task id. It uses the first review of each row, because a later review may be biased by the
// judge's verdict.
func queueSampleCounts(batch *pgx.Batch, counts *[]domain.SampleCount, condition string, args ...any) {
	query := batch.Queue(`
		SELECT is_flagged, is_flagged AND EXISTS (
				SELECT FROM checkup.conversations WHERE id = conversation_id AND signals = `+stateChangeSignalsSQL+
		optimizationFence+`),
			judge_outcome = 'FAILURE', coalesce(first_outcome, outcome) = 'FAILURE', is_weighted, is_in_prefix, count(*)
		FROM (
			SELECT DISTINCT ON (conversation_id) * FROM (
				SELECT s.*, r.outcome,
					NOT bool_or(r.outcome IS NULL AND `+isOpenSQL+`) OVER (PARTITION BY s.task_id ORDER BY draw_key)
						is_in_prefix
				FROM (SELECT * FROM checkup.review_samples WHERE `+condition+`) s
					LEFT JOIN LATERAL `+buildFirstOutcomeSQL("s.content_hash")+` r ON true) s
			WHERE outcome IS NOT NULL
				AND NOT `+buildIsLearnedSQL("s.content_hash", "(SELECT created_at FROM checkup.tasks WHERE id = $1)")+`
			ORDER BY conversation_id, is_in_prefix DESC, task_id DESC) reviewed
		GROUP BY 1, 2, 3, 4, 5, 6`,
		args...)
	query.Query(func(rows pgx.Rows) (err error) {
		*counts, err = pgx.CollectRows(rows, pgx.RowToStructByPos[domain.SampleCount])
		return err
	})
}
