-- +goose Up

ALTER TABLE checkup.judges
    ADD guidelines text[],
    ADD guidelines_hash bytea NOT NULL DEFAULT '',
    DROP CONSTRAINT judges_identity,
    ADD CONSTRAINT judges_identity
        UNIQUE (rubric_hash, model, endpoint, batch_size, redact, masking_version, settings_hash, guidelines_hash);
COMMENT ON COLUMN checkup.judges.guidelines IS 'The guidelines in the system message. NULL if there are none.';

CREATE TABLE checkup.calibrations (
    id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    agent        text COLLATE "C" NOT NULL,
    status       text COLLATE "C" NOT NULL DEFAULT 'RUNNING',
    error        text NOT NULL DEFAULT '',
    judged_count int NOT NULL DEFAULT 0,
    total_count  int NOT NULL,
    result       jsonb,
    created_at   timestamptz NOT NULL DEFAULT now(),
    updated_at   timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX calibrations_agent ON checkup.calibrations (agent, id);
COMMENT ON COLUMN checkup.calibrations.updated_at IS 'The last heartbeat of the process that runs the calibration.';

CREATE TABLE checkup.guidelines (
    id              bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    agent           text COLLATE "C" NOT NULL,
    text            text NOT NULL,
    state           text COLLATE "C" NOT NULL CHECK (state IN ('PROPOSED', 'ACTIVE', 'REMOVED', 'REJECTED')),
    added_version   int,
    added_at        timestamptz,
    removed_version int,
    removed_at      timestamptz,
    calibration_id  bigint REFERENCES checkup.calibrations,
    review_ids      bigint[] NOT NULL
);
CREATE INDEX guidelines_agent ON checkup.guidelines (agent, id);
CREATE UNIQUE INDEX guidelines_text ON checkup.guidelines (agent, text) WHERE state IN ('PROPOSED', 'ACTIVE');
COMMENT ON COLUMN checkup.guidelines.added_version IS
    'Each change of the ACTIVE guidelines of an agent increments its version. This is the first that has the row.';
COMMENT ON COLUMN checkup.guidelines.review_ids IS 'The reviews that the guideline was learned from.';
