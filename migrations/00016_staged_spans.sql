-- +goose Up

CREATE TABLE checkup.staged_spans (
    id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    received_at timestamptz NOT NULL DEFAULT now(),
    span_count  integer NOT NULL,
    attempts    smallint NOT NULL DEFAULT 0,
    has_content boolean NOT NULL,
    state       text COLLATE "C" NOT NULL DEFAULT 'READY' CHECK (state IN ('READY', 'WAITING', 'FAILED')),
    agent       text COLLATE "C" NOT NULL,
    trace_id    text COLLATE "C" NOT NULL,
    session_id  text COLLATE "C",
    metadata    json,
    fragments   bytea NOT NULL
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 10000, toast_tuple_target = 8160);

-- Most rows exist for a second, so compression would only cost time.
ALTER TABLE checkup.staged_spans ALTER fragments SET STORAGE EXTERNAL;

-- Statistics would keep samples of the values after their rows are deleted.
ALTER TABLE checkup.staged_spans
    ALTER trace_id SET STATISTICS 0, ALTER session_id SET STATISTICS 0,
    ALTER metadata SET STATISTICS 0, ALTER fragments SET STATISTICS 0;

CREATE INDEX staged_spans_ready ON checkup.staged_spans (id) WHERE state = 'READY';
CREATE INDEX staged_spans_expiry ON checkup.staged_spans (received_at) WHERE state <> 'READY';
CREATE INDEX staged_spans_waiting_trace ON checkup.staged_spans (trace_id) WHERE state = 'WAITING';
CREATE INDEX staged_spans_waiting_session ON checkup.staged_spans (session_id) WHERE state = 'WAITING';

COMMENT ON TABLE checkup.staged_spans IS
    'The spans and log records of one trace from one OTLP request, until they are part of a conversation.';
COMMENT ON COLUMN checkup.staged_spans.attempts IS 'The number of assembly batches that started at this row.';
COMMENT ON COLUMN checkup.staged_spans.has_content IS 'Whether the spans form a conversation by themselves.';
COMMENT ON COLUMN checkup.staged_spans.state IS
    'READY for assembly, WAITING for the messages of its trace or session, or FAILED in every attempt.';
COMMENT ON COLUMN checkup.staged_spans.session_id IS
    'The external id of the conversation. NULL if these spans name none; another row of the trace may.';
COMMENT ON COLUMN checkup.staged_spans.metadata IS 'The part of conversations.metadata that these spans supply.';
COMMENT ON COLUMN checkup.staged_spans.fragments IS 'The encoded spans, with their text.';
