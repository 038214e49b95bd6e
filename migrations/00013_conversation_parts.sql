-- +goose Up

-- Whether the conversation exceeded the context window and was sent in parts.
ALTER TABLE checkup.instances ADD COLUMN divided boolean NOT NULL DEFAULT false;
CREATE INDEX instances_divided ON checkup.instances (task_id) WHERE divided;

-- The valid rows for the parts of a divided conversation, until its instance is diagnosed.
CREATE TABLE checkup.part_rows (
    task_id         bigint NOT NULL REFERENCES checkup.tasks ON DELETE CASCADE,
    conversation_id bigint NOT NULL,
    -- The SHA-256 hash of the part's user message.
    digest          bytea NOT NULL,
    value           json NOT NULL,
    PRIMARY KEY (task_id, conversation_id, digest)
);
