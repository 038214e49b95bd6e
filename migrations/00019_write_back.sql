-- +goose Up

CREATE TABLE checkup.write_back_tasks (
    source_id   bigint NOT NULL REFERENCES checkup.sources ON DELETE CASCADE,
    task_id     bigint NOT NULL REFERENCES checkup.tasks ON DELETE CASCADE,
    finished_at timestamptz NOT NULL,
    PRIMARY KEY (task_id, source_id)
);
COMMENT ON TABLE checkup.write_back_tasks IS 'The tasks whose verdicts a source has posted completely.';
COMMENT ON COLUMN checkup.write_back_tasks.finished_at IS 'That of the task. It changes when the task is retried.';

CREATE TABLE checkup.posted_verdicts (
    source_id       bigint NOT NULL REFERENCES checkup.sources ON DELETE CASCADE,
    trace_key       uuid NOT NULL,
    digest          bytea NOT NULL,
    score_count     integer NOT NULL,
    score_timestamp timestamptz NOT NULL,
    PRIMARY KEY (source_id, trace_key)
);
COMMENT ON TABLE checkup.posted_verdicts IS 'The scores that were last posted to each trace. It contains no text.';
COMMENT ON COLUMN checkup.posted_verdicts.trace_key IS 'A hash of the URL of the trace.';
COMMENT ON COLUMN checkup.posted_verdicts.digest IS 'A hash of the scores. Empty until the server has accepted them.';
