-- +goose Up

CREATE TABLE checkup.write_receipts (
    id         bigint PRIMARY KEY,
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX write_receipts_created_at ON checkup.write_receipts (created_at);
COMMENT ON TABLE checkup.write_receipts IS
    'The client-generated ids of recent statements that add to task_counters. A retried statement finds its id here.';

ALTER TABLE checkup.tasks ADD schedule_id bigint REFERENCES checkup.schedules ON DELETE SET NULL;
COMMENT ON COLUMN checkup.tasks.schedule_id IS
    'NULL for a manual task and after the schedule is removed. schedule_name remains, and may be used again.';
UPDATE checkup.tasks t SET schedule_id = s.id
FROM checkup.schedules s
WHERE s.name = t.schedule_name AND s.processed_ids && t.conversation_ids;
