-- +goose Up

ALTER TABLE checkup.conversations ADD is_erased boolean NOT NULL DEFAULT false;
COMMENT ON COLUMN checkup.conversations.is_erased IS 'If true, the row is pruned and external_id is a placeholder.';

ALTER TABLE checkup.items ADD summary_case_ids bigint[] NOT NULL DEFAULT '{}';
COMMENT ON COLUMN checkup.items.summary_case_ids IS 'The conversations from which the model wrote the summary.';

CREATE TABLE checkup.erasures (
    id                 bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    conversation_count bigint NOT NULL,
    created_at         timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE checkup.tombstone_key (key bytea NOT NULL);
INSERT INTO checkup.tombstone_key VALUES (uuid_send(gen_random_uuid()) || uuid_send(gen_random_uuid()));

CREATE TABLE checkup.tombstones (
    id_hash            bytea NOT NULL,
    agent              text COLLATE "C" NOT NULL,
    content_hash       bytea,
    first_message_hash bytea,
    period             tstzrange NOT NULL
);
CREATE INDEX tombstones_id_hash ON checkup.tombstones (id_hash);
COMMENT ON TABLE checkup.tombstones IS
    'One row per erased version or trace, which imports skip. All hashes are keyed with tombstone_key.';
COMMENT ON COLUMN checkup.tombstones.period IS 'From the start to the end of the version. Unbounded if it is unknown.';

CREATE TABLE checkup.retention_periods (
    agent      text COLLATE "C" PRIMARY KEY,
    days       integer NOT NULL CHECK (days > 0),
    due_at     timestamptz NOT NULL DEFAULT now(),
    applied_at timestamptz
);

-- Statistics would keep samples of erased values. Setting the type of a column deletes its existing statistics.
ALTER TABLE checkup.session_traces ALTER trace_id SET STATISTICS 0;
ALTER TABLE checkup.schedules
    ALTER plan TYPE jsonb, ALTER plan SET STATISTICS 0,
    ALTER file_states TYPE jsonb, ALTER file_states SET STATISTICS 0;
ALTER TABLE checkup.items ALTER resolved_value SET STATISTICS 0;
ALTER TABLE checkup.block_counts ALTER versions SET STATISTICS 0;
ALTER TABLE checkup.daily_counts ALTER versions SET STATISTICS 0;
ALTER TABLE checkup.guidelines ALTER text SET STATISTICS 0;
ALTER TABLE checkup.judges ALTER guidelines SET STATISTICS 0;
ALTER TABLE checkup.calibrations ALTER result SET STATISTICS 0;
