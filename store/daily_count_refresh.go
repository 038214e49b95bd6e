package store

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/jobs/jobargs"
	"github.com/checkup/checkup/store/pipelined"
)

const (
	// countsLock serializes the writers of block_counts and daily_counts.
	countsLock = "checkup counts"
	// blockSize and blockSizeSQL are the number of conversation ids in a block. The rows of block_counts depend on this
	// size, so it must not change.
	blockSize    = 2048
	blockSizeSQL = `2048`
	// blocksPerStatement is the maximum number of blocks per refresh statement, which bounds the statement's memory.
	blocksPerStatement = 16

	countKeyColumnsSQL = `agent, day, series, judge, segment_start, versions`
	blockRangeSQL      = `int8range(block * ` + blockSizeSQL + `, (block + 1) * ` + blockSizeSQL + `)`

	// markTaskStaleSQL marks as stale the conversations of task $1 and their earlier versions, whose verdicts they
	// replace.
	markTaskStaleSQL = `
		INSERT INTO checkup.stale_counts
		SELECT t.conversation_ids + (
			SELECT coalesce(range_agg(int8range(earlier.id, earlier.id + 1)), '{}')
			FROM unnest(t.conversation_ids) r,
				LATERAL (
					SELECT external_id FROM checkup.conversations
					WHERE id >= lower(r) AND id < upper(r)` + optimizationFence + `) c,
				LATERAL (
					SELECT id FROM checkup.conversations
					WHERE superseded AND external_id = c.external_id` + optimizationFence + `) earlier
			WHERE EXISTS (SELECT FROM checkup.conversations WHERE superseded))
		FROM checkup.tasks t JOIN checkup.judges j ON j.id = t.judge_id WHERE t.id = $1 AND ` + countsForTrendsSQL
)

// insertBlockCountsSQL computes the rows of block_counts for the conversations in @ids, which are whole blocks.
var insertBlockCountsSQL = `
	WITH resolutions AS MATERIALIZED (
		SELECT agent, array_agg(resolved_at ORDER BY resolved_at) FILTER (WHERE resolved_at IS NOT NULL) times,
			array_agg(DISTINCT resolved_key) FILTER (WHERE resolved_key <> '') keys
		FROM checkup.items WHERE resolved_at IS NOT NULL OR resolved_key <> '' GROUP BY agent
	), verdicts AS MATERIALIZED (
		SELECT c.conversation_id, c.task_id, c.agent, c.judge, c.outcome, c.has_items, c.weight, c.started_at,
			c.conversation_id / ` + blockSizeSQL + ` AS block,
			greatest(date_bin('1 day', c.started_at, '2000-01-01Z'), r.times[width_bucket(c.started_at, r.times)])
				segment_start,
			CASE WHEN r.keys IS NOT NULL THEN (
				SELECT jsonb_strip_nulls(jsonb_object_agg(key, ` + buildMetadataValueSQL("key") + `))
				FROM unnest(r.keys) key) END versions
		FROM (` + currentVerdictsSQL + `) c LEFT JOIN resolutions r USING (agent)
	), groups AS (
		SELECT block, agent, judge, segment_start, versions, CASE WHEN outcome IS NULL
				THEN ARRAY['` + domain.SeriesFailed + `']
				ELSE ARRAY['` + domain.SeriesDiagnosed + `',
					CASE outcome WHEN 'FAILURE' THEN '` + domain.SeriesFailure + `' END,
					CASE WHEN has_items THEN '` + domain.SeriesMatched + `' END] END all_series,
			count(*), sum(weight) weight, sum(weight * weight) squared_weight,
			min(started_at) first_start, min(conversation_id) first_id
		FROM verdicts GROUP BY block, agent, judge, segment_start, versions, outcome, has_items
		UNION ALL
		SELECT block, agent, judge, segment_start, versions, ARRAY[item_id],
			count(*), sum(weight), sum(weight * weight), min(started_at), min(conversation_id)
		FROM verdicts v, LATERAL (` + verdictItemsSQL + `) f
		WHERE outcome = 'FAILURE' GROUP BY block, agent, judge, segment_start, versions, item_id
	)
	INSERT INTO checkup.block_counts (
		block, ` + countKeyColumnsSQL + `, count, weight, squared_weight, first_start, first_id)
	SELECT block, agent, date_bin('1 day', segment_start, '2000-01-01Z'), series, judge, segment_start, versions,
		count, weight, squared_weight, first_start, first_id
	FROM groups, unnest(all_series) series WHERE series IS NOT NULL`

// AddTaskToTrends stores the date range of the job's task, which is in the REPORTING stage, and adds the task's
// verdicts to the daily counts.
func (s *Store) AddTaskToTrends(ctx context.Context, job jobargs.Stage) error {
	err := s.runStageTx(ctx, job, func(tx pgx.Tx) error {
		var batch pgx.Batch
		batch.Queue(`
			UPDATE checkup.tasks SET period = checkup.compute_period(conversation_ids)
			WHERE id = $1 AND period IS NULL`,
			job.TaskID)
		isStale := false
		batch.Queue(markTaskStaleSQL, job.TaskID).Exec(func(tag pgconn.CommandTag) error {
			isStale = tag.RowsAffected() > 0
			return nil
		})
		if err := tx.SendBatch(ctx, &batch).Close(); err != nil || !isStale {
			return err
		}
		return s.recomputeStaleCounts(ctx, tx)
	})
	return wrapError("add task to trends", err)
}

// RefreshDailyCounts recomputes the daily counts of the conversations in stale_counts. A transaction that changes a
// verdict, a weight or the item of a finding inserts the affected conversations into that table.
func (s *Store) RefreshDailyCounts(ctx context.Context) error {
	isStale, err := s.queryRow(ctx, pgx.RowTo[bool], `SELECT EXISTS (SELECT FROM checkup.stale_counts)`)
	if err == nil && isStale {
		err = s.runTx(ctx, func(tx pgx.Tx) error { return s.recomputeStaleCounts(ctx, tx) })
	}
	return wrapError("refresh daily counts", err)
}

func (s *Store) recomputeStaleCounts(ctx context.Context, tx pgx.Tx) error {
	if err := s.acquireAdvisoryLock(ctx, tx, countsLock); err != nil {
		return err
	}
	var blocks []int64
	err := tx.QueryRow(ctx, `
		WITH stale AS (DELETE FROM checkup.stale_counts RETURNING conversation_ids)
		SELECT array_agg(DISTINCT block)
		FROM stale, unnest(conversation_ids) r,
			generate_series(lower(r) / `+blockSizeSQL+`, (upper(r) - 1) / `+blockSizeSQL+`) block`).Scan(&blocks)
	if err != nil {
		return err
	}
	// days holds the days that the blocks cover before or after their replacement.
	var days []agentDay
	var batch pgx.Batch
	batch.Queue(hashPlanSettingsSQL)
	queueBlockDays(&batch, blocks, &days)
	for page := range slices.Chunk(blocks, blocksPerStatement) {
		queueBlockCounts(&batch, page)
	}
	queueBlockDays(&batch, blocks, &days)
	if err := tx.SendBatch(ctx, &batch).Close(); err != nil {
		return err
	}
	return replaceDailyCounts(ctx, tx, days)
}

// queueBlockCounts adds the statements to batch that replace the rows of block_counts for blocks.
func queueBlockCounts(batch *pgx.Batch, blocks []int64) {
	batch.Queue(`DELETE FROM checkup.block_counts WHERE block = ANY($1)`, blocks)
	conversationIDs := make(idRanges, len(blocks))
	for index, block := range blocks {
		conversationIDs[index] = newIDRange(block*blockSize, (block+1)*blockSize)
	}
	batch.Queue(insertBlockCountsSQL, pgx.NamedArgs{"ids": conversationIDs})
}

type agentDay struct {
	Agent string
	Day   time.Time
}

// queueBlockDays adds a query to batch that appends the days of blocks to days.
func queueBlockDays(batch *pgx.Batch, blocks []int64, days *[]agentDay) {
	query := batch.Queue(`SELECT DISTINCT agent, day FROM checkup.block_counts WHERE block = ANY($1)`, blocks)
	query.Query(func(rows pgx.Rows) (err error) {
		*days, err = pgx.AppendRows(*days, rows, pgx.RowToStructByPos[agentDay])
		return err
	})
}

// replaceDailyCounts sums block_counts into daily_counts for days, which may have duplicates.
func replaceDailyCounts(ctx context.Context, tx pgx.Tx, days []agentDay) error {
	return pipelined.DeferStatement(ctx, tx, `
		WITH days AS (
			SELECT DISTINCT * FROM unnest($1::text[], $2::timestamptz[]) u (agent, day)
		), deleted AS (
			DELETE FROM checkup.daily_counts c USING days d WHERE c.agent = d.agent AND c.day = d.day
		)
		INSERT INTO checkup.daily_counts (`+countKeyColumnsSQL+`, count, weight, squared_weight, first_start, first_id)
		SELECT sums.* FROM days d, LATERAL (
			SELECT `+countKeyColumnsSQL+`, sum(count), sum(weight), sum(squared_weight), min(first_start), min(first_id)
			FROM checkup.block_counts WHERE agent = d.agent AND day = d.day GROUP BY `+countKeyColumnsSQL+`) sums`,
		extractColumn(days, func(d agentDay) string { return d.Agent }),
		extractColumn(days, func(d agentDay) time.Time { return d.Day }))
}
