-- +goose Up

CREATE TABLE checkup.expiring_versions (
    id               bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    superseded_at    timestamptz NOT NULL DEFAULT now(),
    conversation_ids bigint[] NOT NULL
);
COMMENT ON TABLE checkup.expiring_versions IS
    'The conversations that one import of staged spans has superseded. Workers delete those that no task contains.';
