-- +goose Up

ALTER TABLE checkup.conversations ADD fragments bytea, ADD fragments_hash bigint;
ALTER TABLE checkup.conversations ALTER fragments SET STATISTICS 0;

COMMENT ON COLUMN checkup.conversations.fragments IS
    'The encoded rows, calls or spans that a later import can continue. NULL once superseded or pruned.';
COMMENT ON COLUMN checkup.conversations.fragments_hash IS
    'Hash of fragments; 0 if the conversation cannot be continued, NULL if release 0.1 stored it.';

CREATE TABLE checkup.session_traces (
    conversation_id bigint NOT NULL REFERENCES checkup.conversations ON DELETE CASCADE,
    trace_id        text COLLATE "C" NOT NULL,
    agent           text COLLATE "C" NOT NULL,
    PRIMARY KEY (trace_id, agent)
);
CREATE INDEX session_traces_conversation_id ON checkup.session_traces (conversation_id);
COMMENT ON TABLE checkup.session_traces IS 'The conversation of each trace, for late spans that lack the session id.';
