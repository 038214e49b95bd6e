-- +goose Up

ALTER TABLE checkup.items
    ADD resolved_at timestamptz,
    ADD resolved_key text NOT NULL DEFAULT '',
    ADD resolved_value text NOT NULL DEFAULT '',
    ADD state_task_id bigint NOT NULL DEFAULT 0,
    ADD ticket_url text NOT NULL DEFAULT '';
COMMENT ON COLUMN checkup.items.resolved_at IS 'The time of the fix. NULL if there is none or resolved_key is set.';
COMMENT ON COLUMN checkup.items.resolved_key IS 'The metadata key whose resolved_value is the first with the fix.';
COMMENT ON COLUMN checkup.items.state_task_id IS 'The task whose verdicts caused the state, or 0 if a user did.';

ALTER TABLE checkup.tasks ADD period daterange;
COMMENT ON COLUMN checkup.tasks.period IS 'The result of compute_period. NULL until the task first reaches REPORTING.';

CREATE INDEX conversations_superseded ON checkup.conversations (external_id) WHERE superseded;

-- +goose StatementBegin
CREATE FUNCTION checkup.compute_period(conversation_ids int8multirange) RETURNS daterange LANGUAGE sql STABLE AS $$
    SELECT coalesce(range_merge(range_agg(daterange(day, day, '[]'))), 'empty') FROM (
        SELECT (day AT TIME ZONE 'UTC')::date AS day, count(*) day_count,
            sum(count(*)) OVER (ORDER BY day) running_count, sum(count(*)) OVER () total_count
        FROM unnest(conversation_ids) r, LATERAL (
            SELECT date_bin('1 day', least(started_at, imported_at), '2000-01-01Z') AS day FROM checkup.conversations
            WHERE id >= lower(r) AND id < upper(r) OFFSET 0) c
        GROUP BY c.day) days
    WHERE running_count > 0.02 * total_count AND running_count - day_count < 0.98 * total_count
$$;
-- +goose StatementEnd
COMMENT ON FUNCTION checkup.compute_period IS
    'The days in UTC on which the conversations started, without the earliest and the latest 2% of them.';

CREATE TABLE checkup.daily_counts (
    agent          text COLLATE "C" NOT NULL,
    day            timestamptz NOT NULL,
    series         text COLLATE "C" NOT NULL,
    judge          text COLLATE "C" NOT NULL,
    segment_start  timestamptz NOT NULL,
    versions       jsonb,
    count          bigint NOT NULL,
    weight         float8 NOT NULL,
    squared_weight float8 NOT NULL,
    first_start    timestamptz NOT NULL,
    first_id       bigint NOT NULL
);
CREATE TABLE checkup.block_counts (LIKE checkup.daily_counts, block bigint NOT NULL);
CREATE INDEX daily_counts_day ON checkup.daily_counts (agent, day);
CREATE INDEX daily_counts_series ON checkup.daily_counts (series, agent, day);
CREATE INDEX block_counts_day ON checkup.block_counts (agent, day);
CREATE INDEX block_counts_block ON checkup.block_counts (block);
COMMENT ON TABLE checkup.block_counts IS
    'Sums of the current verdicts for each block of conversation ids, so that a change recomputes only its blocks.';
COMMENT ON TABLE checkup.daily_counts IS 'The sums of block_counts over all blocks.';
COMMENT ON COLUMN checkup.daily_counts.series IS 'An item id, or one of the constants domain.Series*.';
COMMENT ON COLUMN checkup.daily_counts.segment_start IS 'day, or the resolved_at of an item that divides the day.';
COMMENT ON COLUMN checkup.daily_counts.versions IS 'The metadata values for each resolved_key of the agent.';

CREATE TABLE checkup.stale_counts (conversation_ids int8multirange NOT NULL);
COMMENT ON TABLE checkup.stale_counts IS 'Conversations whose block_counts must be recomputed before the next read.';

UPDATE checkup.tasks SET period = checkup.compute_period(conversation_ids) WHERE stage = 'DONE';

-- A schedule's task was filtered if the schedule is. If that was removed, the task was filtered if it skips a
-- conversation of its agent that lies within both its ids and its start times.
UPDATE checkup.tasks t SET is_filtered = true
WHERE t.schedule_name <> '' AND coalesce(
    (SELECT s.plan -> 'selection' ? 'where' FROM checkup.schedules s WHERE s.name = t.schedule_name),
    EXISTS (
        SELECT FROM
            (
                SELECT min(coalesce(started_at, imported_at)) min_start,
                    max(coalesce(started_at, imported_at)) max_start, array_agg(DISTINCT agent) agents
                FROM unnest(t.conversation_ids) r
                    JOIN checkup.conversations ON id >= lower(r) AND id < upper(r)) selected,
            unnest(int8multirange(range_merge(t.conversation_ids)) - t.conversation_ids) gap
            JOIN checkup.conversations c ON c.id >= lower(gap) AND c.id < upper(gap)
        WHERE c.agent = ANY(agents) AND NOT c.superseded
            AND coalesce(c.started_at, c.imported_at) BETWEEN min_start AND max_start));

INSERT INTO checkup.stale_counts SELECT conversation_ids FROM checkup.tasks WHERE stage = 'DONE';
