-- +goose Up

ALTER TABLE checkup.judges
    ADD settings_hash text NOT NULL DEFAULT '',
    ADD reply_model text NOT NULL DEFAULT '',
    DROP CONSTRAINT judges_identity,
    ADD CONSTRAINT judges_identity
        UNIQUE (rubric_hash, model, endpoint, batch_size, redact, masking_version, settings_hash);
UPDATE checkup.judges SET settings_hash = 'unknown' WHERE endpoint <> '';
COMMENT ON COLUMN checkup.judges.settings_hash IS
    'Hash of the extra body and the query of the base URL; empty if both are; "unknown" if it was not recorded.';
COMMENT ON COLUMN checkup.judges.reply_model IS
    'The model that the latest replies named. Only instances with the same reply_model are reused.';

ALTER TABLE checkup.workers ADD settings_hash text NOT NULL DEFAULT '';

ALTER TABLE checkup.instances ADD reply_model text COLLATE "C" NOT NULL DEFAULT '';

ALTER TABLE checkup.tasks
    ADD reply_models text[] NOT NULL DEFAULT '{}',
    ADD previous_reply_model text NOT NULL DEFAULT '';
COMMENT ON COLUMN checkup.tasks.reply_models IS 'The models that the replies of the task named, in order.';
COMMENT ON COLUMN checkup.tasks.previous_reply_model IS
    'The reply_model of the judge before the first reply of the task, if that reply named another.';
