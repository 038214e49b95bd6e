-- +goose Up

ALTER TABLE checkup.reviews RENAME TO task_reviews;
ALTER INDEX checkup.reviews_pkey RENAME TO task_reviews_pkey;

CREATE TABLE checkup.reviews (
    id              bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    content_hash    bytea NOT NULL,
    reviewer        text COLLATE "C" NOT NULL,
    outcome         text COLLATE "C" NOT NULL CHECK (outcome IN ('SUCCESS', 'FAILURE')),
    failure_mode    text COLLATE "C" NOT NULL,
    note            text NOT NULL,
    agent           text COLLATE "C" NOT NULL,
    task_id         bigint NOT NULL,
    conversation_id bigint NOT NULL,
    created_at      timestamptz NOT NULL DEFAULT now(),
    learned_at      timestamptz
);
CREATE INDEX reviews_content ON checkup.reviews (content_hash, id);
CREATE INDEX reviews_agent ON checkup.reviews (agent, id);
CREATE INDEX reviews_reviewer ON checkup.reviews (task_id, reviewer, id);
ALTER TABLE checkup.reviews ALTER note SET STATISTICS 0;
COMMENT ON TABLE checkup.reviews IS 'All reviews of each conversation content. The one with the highest id counts.';
COMMENT ON COLUMN checkup.reviews.reviewer IS 'Empty if the reviewer gave no name.';
COMMENT ON COLUMN checkup.reviews.task_id IS 'The task in which the review was made. It may have been deleted.';
COMMENT ON COLUMN checkup.reviews.learned_at IS
    'When a guideline was first learned from the review. Later tasks exclude its content from the corrected rate.';

INSERT INTO checkup.reviews (
    content_hash, reviewer, outcome, failure_mode, note, agent, task_id, conversation_id, created_at)
SELECT c.content_hash, '', r.outcome, r.failure_mode, r.note, coalesce(nullif(t.agent, ''), c.agent), t.id, c.id,
    r.created_at
FROM checkup.task_reviews r
    JOIN checkup.tasks t ON t.id = r.task_id
    JOIN checkup.conversations c ON c.id = r.conversation_id
ORDER BY r.created_at, t.id, c.id;
DROP TABLE checkup.task_reviews;

ALTER TABLE checkup.instances
    ADD review_id bigint,
    ADD judge_outcome text COLLATE "C",
    ADD judge_failure_mode text COLLATE "C",
    ADD judge_severity text COLLATE "C";
CREATE INDEX instances_reviewed ON checkup.instances (task_id, conversation_id) WHERE review_id IS NOT NULL;
COMMENT ON COLUMN checkup.instances.review_id IS
    'The review that outcome, failure_mode and severity reflect. If it is set, judge_* hold the values of the judge.';

ALTER TABLE checkup.tasks ADD stale_version bigint;
CREATE INDEX tasks_stale ON checkup.tasks (id) WHERE stale_version IS NOT NULL;
COMMENT ON COLUMN checkup.tasks.stale_version IS
    'Identifies the latest change of reviews that findings, failure_rate and the report lack. NULL if there is none.';
UPDATE checkup.tasks SET stale_version = 0 WHERE id IN (
    SELECT i.task_id FROM (SELECT DISTINCT content_hash FROM checkup.reviews) r, checkup.judges j, LATERAL (
        SELECT task_id FROM checkup.instances
        WHERE reuse_key = int8send(j.id) || r.content_hash AND status = 'DIAGNOSED' AND outcome IS NOT NULL
        OFFSET 0) i);

CREATE TABLE checkup.review_samples (
    task_id         bigint NOT NULL,
    conversation_id bigint NOT NULL,
    draw_key        float8 NOT NULL,
    content_hash    bytea NOT NULL,
    agent           text COLLATE "C" NOT NULL,
    judge_id        bigint NOT NULL,
    reply_model     text NOT NULL,
    judge_outcome   text COLLATE "C" NOT NULL,
    is_flagged      boolean NOT NULL,
    is_weighted     boolean NOT NULL,
    is_shareable    boolean NOT NULL,
    drawn_at        timestamptz NOT NULL DEFAULT now(),
    reviewer        text COLLATE "C",
    leased_until    timestamptz NOT NULL DEFAULT '-infinity',
    is_skipped      boolean NOT NULL DEFAULT false,
    first_outcome   text COLLATE "C",
    PRIMARY KEY (task_id, conversation_id)
);
CREATE INDEX review_samples_judge ON checkup.review_samples (agent, judge_id, drawn_at);
COMMENT ON TABLE checkup.review_samples IS
    'The random sample of each task, in ascending order of draw_key. It outlives the task, for use by later ones.';
COMMENT ON COLUMN checkup.review_samples.is_weighted IS 'True if the task sampled its unflagged conversations.';
COMMENT ON COLUMN checkup.review_samples.is_shareable IS 'False if the task selected by metadata or had a limit.';
COMMENT ON COLUMN checkup.review_samples.is_skipped IS 'True if, until leased_until, the row is for all but reviewer.';
COMMENT ON COLUMN checkup.review_samples.first_outcome IS
    'The outcome of the first review of the content. It is set only when a review of that content is undone.';
