-- +goose Up

CREATE TABLE checkup.items (
    id                 text COLLATE "C" PRIMARY KEY,
    sequence           bigint GENERATED ALWAYS AS IDENTITY,
    agent              text COLLATE "C" NOT NULL,
    scope              text COLLATE "C" NOT NULL,
    definition         text NOT NULL,
    merged_into        text COLLATE "C" REFERENCES checkup.items,
    title              text NOT NULL DEFAULT '',
    cause              text NOT NULL DEFAULT '',
    fix                text NOT NULL DEFAULT '',
    fix_location       text NOT NULL DEFAULT '',
    policy_quote       text NOT NULL DEFAULT '',
    prompt_edit        json,
    is_edited          boolean NOT NULL DEFAULT false,
    summary_source     text NOT NULL DEFAULT 'plain' CHECK (summary_source IN ('plain', 'model', 'model_failed')),
    summary_task_id    bigint NOT NULL DEFAULT 0,
    summary_example_id bigint NOT NULL DEFAULT 0,
    state              text NOT NULL DEFAULT 'OPEN'
        CHECK (state IN ('OPEN', 'RESOLVED', 'VERIFIED', 'REGRESSED', 'IGNORED')),
    created_at         timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX items_agent ON checkup.items (agent, scope, sequence);
COMMENT ON TABLE checkup.items IS 'Groups of texts with one meaning. Those with scope finding are improvement items.';
COMMENT ON COLUMN checkup.items.merged_into IS 'The item that replaces this one. It is never merged itself.';
COMMENT ON COLUMN checkup.items.is_edited IS 'True if a user changed title, cause or fix, which the model then keeps.';
COMMENT ON COLUMN checkup.items.summary_task_id IS 'The task that last requested a summary from the model.';
COMMENT ON COLUMN checkup.items.summary_example_id IS 'The conversation whose system prompt the summary refers to.';

CREATE TABLE checkup.matches (
    key                 bytea PRIMARY KEY,
    item_id             text COLLATE "C",
    proposed_definition text,
    failed_task_id      bigint,
    CHECK (num_nonnulls(item_id, proposed_definition, failed_task_id) = 1)
);
COMMENT ON TABLE checkup.matches IS
    'The answer of the model for each matched text, by a hash of agent, scope and text, so that none is sent twice.';
COMMENT ON COLUMN checkup.matches.proposed_definition IS 'The definition of a new item that is not created yet.';
COMMENT ON COLUMN checkup.matches.failed_task_id IS 'The task in which the model gave no valid answer.';

CREATE TABLE checkup.findings (
    task_id         bigint NOT NULL,
    conversation_id bigint NOT NULL,
    finding_index   smallint NOT NULL,
    is_flagged      boolean NOT NULL,
    item_id         text COLLATE "C" NOT NULL,
    failure_mode    text COLLATE "C" NOT NULL,
    severity        text COLLATE "C" NOT NULL,
    tool            text COLLATE "C" NOT NULL,
    match_key       bytea NOT NULL,
    PRIMARY KEY (task_id, conversation_id, finding_index)
);
CREATE INDEX findings_item ON checkup.findings (item_id, task_id, conversation_id);
COMMENT ON TABLE checkup.findings IS
    'One row per defect in a diagnosis. Offline tasks and tasks finished under schema version 2 have none.';
COMMENT ON COLUMN checkup.findings.finding_index IS '0 for the diagnosis itself, and from 1 for its otherFindings.';
COMMENT ON COLUMN checkup.findings.item_id IS 'An unmerged item, or ''ungrouped''.';

ALTER TABLE checkup.items
    ALTER definition SET STATISTICS 0, ALTER title SET STATISTICS 0, ALTER cause SET STATISTICS 0,
    ALTER fix SET STATISTICS 0, ALTER policy_quote SET STATISTICS 0;
ALTER TABLE checkup.matches ALTER proposed_definition SET STATISTICS 0;

-- Summaries now belong to items. Stored reports contain the old ones; a task without a report requests new ones.
UPDATE checkup.tasks SET stage = 'IMPROVING', stage_cursor = 0 WHERE stage = 'REPORTING';
DROP TABLE checkup.item_summaries;

ALTER TABLE checkup.tasks ADD is_filtered boolean NOT NULL DEFAULT false;
COMMENT ON COLUMN checkup.tasks.is_filtered IS 'True if the task selected its conversations by metadata.';
-- request_hash has the form "JUDGE {AGENT SINCE UNTIL map[KEY:VALUE]} {OPTIONS}", and is empty for a schedule's task.
UPDATE checkup.tasks SET is_filtered = true WHERE request_hash <> '' AND request_hash !~ ' map\[\]\} \{[^[]*$';
