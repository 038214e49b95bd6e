-- +goose Up

-- The HTTP status and the provider's masked message for stop_code, or ''.
ALTER TABLE checkup.tasks ADD COLUMN stop_reason text NOT NULL DEFAULT '';

-- The tasks that the worker leaves to other workers, because the provider fails its requests.
ALTER TABLE checkup.workers ADD COLUMN withdrawn_task_ids bigint[] NOT NULL DEFAULT '{}';

-- The part of prompt_tokens that the provider wrote to its prompt cache.
ALTER TABLE checkup.task_counters ADD COLUMN cache_write_tokens bigint NOT NULL DEFAULT 0;
