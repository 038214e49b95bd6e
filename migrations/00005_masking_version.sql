-- +goose Up

ALTER TABLE checkup.judges
    ADD masking_version integer NOT NULL DEFAULT 1,
    DROP CONSTRAINT judges_rubric_hash_model_endpoint_batch_size_redact_key,
    ADD CONSTRAINT judges_identity UNIQUE (rubric_hash, model, endpoint, batch_size, redact, masking_version);
COMMENT ON COLUMN checkup.judges.masking_version IS
    'The masking rules at the creation of the judge. Text that a judge of version 1 stored is masked again when it is read.';
COMMENT ON COLUMN checkup.judges.redact IS
    'Read as true if masking_version is 1, where false was the default.';

-- Schedules continue with an equal judge that has the current masking.
INSERT INTO checkup.judges (
    rubric, rubric_kind, rubric_hash, model, endpoint, batch_size, rubric_source, redact, masking_version)
SELECT rubric, rubric_kind, rubric_hash, model, endpoint, batch_size, rubric_source, true, 2
FROM checkup.judges WHERE id IN (SELECT judge_id FROM checkup.schedules) ORDER BY id
ON CONFLICT DO NOTHING;

UPDATE checkup.schedules s SET judge_id = successor.id
FROM checkup.judges j JOIN checkup.judges successor USING (rubric_hash, model, endpoint, batch_size)
WHERE j.id = s.judge_id AND successor.masking_version = 2;

-- request_hash held the judge's id and the request's parameters as text. app.listLegacyRequestHashes computes the same
-- hash from a request.
UPDATE checkup.tasks t SET request_hash = CASE WHEN t.idempotency_key IS NULL THEN '' ELSE encode(sha256(convert_to(
    concat_ws(' ', j.rubric, (j.endpoint = '')::text, j.redact::text, regexp_replace(t.request_hash, '^\d+ ', '')),
    'UTF8')), 'hex') END
FROM checkup.judges j WHERE j.id = t.judge_id;
COMMENT ON COLUMN checkup.tasks.request_hash IS 'SHA-256 of the request, or empty if there is no idempotency_key.';

-- Statistics would keep samples of pruned text. Setting the type of a column deletes its existing statistics.
ALTER TABLE checkup.tasks
    ALTER request_hash TYPE text, ALTER import_summary TYPE jsonb, ALTER import_summary SET STATISTICS 0;
ALTER TABLE checkup.schedules ALTER last_run_note TYPE text, ALTER last_run_note SET STATISTICS 0;
