-- +goose Up

ALTER TABLE checkup.policies RENAME TO agent_contexts;
ALTER SEQUENCE checkup.policies_id_seq RENAME TO agent_contexts_id_seq;
ALTER INDEX checkup.policies_pkey RENAME TO agent_contexts_pkey;
ALTER INDEX checkup.policies_hash_key RENAME TO agent_contexts_hash_key;
COMMENT ON TABLE checkup.agent_contexts IS
    'The system messages and tool list of an agent, stored once for all conversations that share them.';

ALTER TABLE checkup.conversations RENAME policy_id TO agent_context_id;
ALTER TABLE checkup.conversations RENAME head TO first_message_hash;
ALTER TABLE checkup.conversations RENAME details TO attributes_hash;
ALTER TABLE checkup.conversations RENAME size TO body_size;
ALTER TABLE checkup.conversations RENAME parts TO content_flags;
ALTER TABLE checkup.conversations RENAME hash TO content_hash;
ALTER TABLE checkup.conversations RENAME name TO external_id;
ALTER INDEX checkup.conversations_name RENAME TO conversations_external_id;
COMMENT ON TABLE checkup.conversations IS
    'One row per version of a conversation. Ids are dense and commit in ascending order. Rows are never deleted.';
COMMENT ON COLUMN checkup.conversations.agent_context_id IS '0 if there is no agent context.';
COMMENT ON COLUMN checkup.conversations.first_message_hash IS 'Hash of the first line of body.';
COMMENT ON COLUMN checkup.conversations.attributes_hash IS 'Hash of the imported timestamps and metadata.';
COMMENT ON COLUMN checkup.conversations.body_size IS 'Size of body in bytes, also after pruning.';
COMMENT ON COLUMN checkup.conversations.content_flags IS 'Bit set: 1 messages, 2 user turn, 4 agent turn.';
COMMENT ON COLUMN checkup.conversations.content_hash IS 'Hash of the agent context and body.';
COMMENT ON COLUMN checkup.conversations.external_id IS 'The id in the input file; conversationId in the API.';
COMMENT ON COLUMN checkup.conversations.body IS
    'One line of JSON per message after the agent context. NULL after pruning.';

ALTER TABLE checkup.judges RENAME rubric_copy TO rubric_source;

ALTER TABLE checkup.tasks RENAME schedule TO schedule_name;
ALTER TABLE checkup.tasks RENAME request_key TO idempotency_key;
ALTER TABLE checkup.tasks RENAME import TO import_summary;
ALTER TABLE checkup.tasks RENAME conversations TO conversation_ids;
ALTER TABLE checkup.tasks RENAME cursor TO stage_cursor;
ALTER TABLE checkup.tasks RENAME trusted TO allow_invalid_output;
ALTER INDEX checkup.tasks_request_key_key RENAME TO tasks_idempotency_key_key;
COMMENT ON COLUMN checkup.tasks.stage_cursor IS
    'The last conversation id that the current stage has screened or enqueued.';
COMMENT ON COLUMN checkup.tasks.allow_invalid_output IS
    'True if a user resumed the task after it paused because all first responses were invalid.';

ALTER TABLE checkup.tallies RENAME TO task_counters;
ALTER TABLE checkup.task_counters RENAME barren TO invalid_batches;
ALTER TABLE checkup.task_counters RENAME CONSTRAINT tallies_task_id_fkey TO task_counters_task_id_fkey;
ALTER INDEX checkup.tallies_pkey RENAME TO task_counters_pkey;
COMMENT ON TABLE checkup.task_counters IS
    'The counts of a task are the sums over its shards. A single row would serialize the commits of all batches.';
COMMENT ON COLUMN checkup.task_counters.invalid_batches IS 'Number of answered batches without a valid row.';

ALTER TABLE checkup.instances RENAME policy_id TO agent_context_id;
ALTER TABLE checkup.instances RENAME changes TO normalizations;
ALTER TABLE checkup.instances RENAME first_problems TO first_errors;
ALTER TABLE checkup.instances RENAME repair_problems TO repair_errors;
COMMENT ON COLUMN checkup.instances.conversation_id IS 'References conversations.id; instance in the API.';
COMMENT ON COLUMN checkup.instances.reuse_key IS 'The 8-byte judge id followed by the content hash.';
COMMENT ON COLUMN checkup.instances.first_errors IS
    'Validation errors of the first response. A PENDING row that has any needs a repair request.';

ALTER TABLE checkup.write_ups RENAME TO item_summaries;
ALTER TABLE checkup.item_summaries RENAME CONSTRAINT write_ups_task_id_fkey TO item_summaries_task_id_fkey;
ALTER INDEX checkup.write_ups_pkey RENAME TO item_summaries_pkey;
ALTER INDEX checkup.write_ups_input RENAME TO item_summaries_input;
COMMENT ON TABLE checkup.item_summaries IS
    'The title, cause and fix that the model wrote for an improvement item. body is NULL if the request failed.';

ALTER TABLE checkup.holds RENAME TO budget_reservations;
ALTER TABLE checkup.budget_reservations RENAME worker TO worker_id;
ALTER TABLE checkup.budget_reservations RENAME CONSTRAINT holds_task_id_fkey TO budget_reservations_task_id_fkey;
ALTER INDEX checkup.holds_pkey RENAME TO budget_reservations_pkey;
COMMENT ON TABLE checkup.budget_reservations IS
    'The maximum usage of each request in flight, which counts against the budget of its task.';

ALTER TABLE checkup.schedules RENAME next_at TO next_run_at;
ALTER TABLE checkup.schedules RENAME seen TO processed_ids;
ALTER TABLE checkup.schedules RENAME waiting TO deferred_ids;
ALTER TABLE checkup.schedules RENAME files TO file_states;
ALTER TABLE checkup.schedules RENAME last_at TO last_run_at;
ALTER TABLE checkup.schedules RENAME last_note TO last_run_note;
ALTER TABLE checkup.schedules RENAME last_task TO last_task_id;
ALTER TABLE checkup.schedules RENAME CONSTRAINT schedules_last_task_fkey TO schedules_last_task_id_fkey;
COMMENT ON COLUMN checkup.schedules.processed_ids IS 'Conversations that no later run selects.';
COMMENT ON COLUMN checkup.schedules.deferred_ids IS
    'Conversations that the next run checks again, because they were still active or their task was deleted.';

ALTER TABLE checkup.providers RENAME learned TO capabilities;

ALTER TABLE checkup.paces RENAME TO rate_limits;
ALTER TABLE checkup.rate_limits RENAME free_at TO available_at;
ALTER INDEX checkup.paces_pkey RENAME TO rate_limits_pkey;
COMMENT ON TABLE checkup.rate_limits IS
    'Rate limiters that all workers share. available_at is the time at which the next reservation starts.';

ALTER TABLE checkup.workers RENAME waiting TO wait_reason;
ALTER TABLE checkup.workers RENAME seen_at TO heartbeat_at;
COMMENT ON COLUMN checkup.workers.task_id IS 'The only task that the worker runs, or 0 if it runs any task.';
