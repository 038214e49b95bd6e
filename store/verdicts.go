package store

const (
	// judgeNameSQL combines the name of judge j of task t with the model name in the task's latest diagnosis. Verdicts
	// are comparable only if this value is equal. A condition on status would make the planner scan the index
	// instances_reuse.
	judgeNameSQL = `format('%s (%s, judge %s)', coalesce(nullif((
			SELECT reply_model FROM checkup.instances WHERE task_id = t.id AND outcome IS NOT NULL
			ORDER BY conversation_id DESC LIMIT 1), ''), j.model), j.rubric, j.id)`

	// countsForTrendsSQL is the condition that the verdicts of task t with judge j are a weighted sample of its agents'
	// traffic. With a sampling rate of 0, no weight could represent the unflagged conversations.
	countsForTrendsSQL = `(
		t.period IS NOT NULL AND j.endpoint <> '' AND j.rubric_kind = 'diagnosis' AND NOT t.is_filtered
		AND NOT t.options ? 'limit' AND (t.options ->> 'sample')::float8 > 0)`

	// unflaggedWeightSQL is the number of unflagged conversations that one unflagged candidate of task t represents,
	// unless t has a bounded sample. If fewer than 20 unflagged candidates are expected, it uses the nominal sampling
	// rate, because the actual fraction would bias a sum over many tasks.
	unflaggedWeightSQL = `(
		SELECT CASE WHEN unflagged_count * rate < 20 THEN 1 / rate
			ELSE unflagged_count / greatest(t.candidates - flagged_count, 1) END
		FROM (
			SELECT (t.options ->> 'sample')::float8 rate, (t.screening ->> 'flagged')::float8 flagged_count,
				(t.screening ->> 'unflagged')::float8 unflagged_count) design)`

	// hasNewerVerdictSQL is the condition that a newer version of superseded conversation c has a verdict that is
	// included in trends.
	hasNewerVerdictSQL = `EXISTS (
		SELECT FROM checkup.conversations newer, LATERAL (
			SELECT FROM checkup.tasks t JOIN checkup.judges j ON j.id = t.judge_id
			WHERE t.conversation_ids @> newer.id AND ` + countsForTrendsSQL + ` AND (
				SELECT outcome IS NOT NULL FROM checkup.instances WHERE task_id = t.id AND conversation_id = newer.id)
			LIMIT 1) judged
		WHERE newer.external_id = c.external_id AND newer.agent = c.agent
			AND (NOT newer.superseded OR newer.id > c.id)` + optimizationFence + `)`

	// hasItemsSQL is false for a task t, with judge j, that was created by release 0.1, which did not match findings to
	// items.
	hasItemsSQL = `(j.masking_version > 1 OR EXISTS (SELECT FROM checkup.findings WHERE task_id = t.id))`

	// currentVerdictsSQL is the only definition of the verdicts that trends and item states use. It selects one row for
	// each conversation with an id in the multirange @ids that has a finished row in a task that counts for trends:
	//
	//   - task_id, judge and outcome are those of the latest diagnosis, with its review. outcome is NULL if all rows
	//     are FAILED.
	//   - weight is the lowest sampling weight in any task. Samples are nested, so that is the inverse of the
	//     probability that any task has included the conversation.
	//   - has_items is hasItemsSQL.
	//
	// It must run with hashPlanSettingsSQL. The final test of latest.weight is always true; it postpones the search for
	// newer versions until after the join.
	currentVerdictsSQL = `
		WITH trend_tasks AS MATERIALIZED (
			SELECT t.id, ` + judgeNameSQL + ` COLLATE "C" judge,
				coalesce(` + planWeightsSQL + `, ARRAY[1, 1, ` + unflaggedWeightSQL + `]) weights,
				` + hasItemsSQL + ` has_items,
				int8multirange(range_merge(t.conversation_ids)) * @ids::int8multirange ids
			FROM checkup.tasks t JOIN checkup.judges j ON j.id = t.judge_id
			WHERE t.conversation_ids && @ids::int8multirange AND ` + countsForTrendsSQL + `)
		SELECT latest.conversation_id, t.id task_id, t.judge, t.has_items, latest.weight, c.agent, c.started_at,
			c.metadata,
			CASE WHEN failure_task_id = t.id THEN 'FAILURE' WHEN diagnosed_task_id = t.id THEN 'SUCCESS' END outcome
		FROM (
			SELECT c.* FROM unnest(@ids::int8multirange) r, LATERAL (
				SELECT id, agent, external_id, superseded, coalesce(started_at, imported_at) started_at, metadata
				FROM checkup.conversations
				WHERE id >= lower(r) AND id < upper(r)` + optimizationFence + `) c` + optimizationFence + `) c
		JOIN (
			SELECT i.conversation_id, min(t.weights[` + stratumIndexSQL + `]) weight, max(t.id) finished_task_id,
				max(t.id) FILTER (WHERE i.outcome IS NOT NULL) diagnosed_task_id,
				max(t.id) FILTER (WHERE i.outcome = 'FAILURE') failure_task_id
			FROM trend_tasks t, unnest(t.ids) r, LATERAL (
				SELECT conversation_id, outcome, signals FROM checkup.instances
				WHERE task_id = t.id AND conversation_id >= lower(r) AND conversation_id < upper(r)
					AND status <> 'PENDING'` + optimizationFence + `) i
			GROUP BY i.conversation_id) latest ON latest.conversation_id = c.id
		JOIN trend_tasks t ON t.id = coalesce(diagnosed_task_id, finished_task_id)
		WHERE CASE WHEN c.superseded AND latest.weight IS NOT NULL THEN NOT ` + hasNewerVerdictSQL + ` ELSE true END`

	// verdictItemsSQL selects the distinct items of the row v of currentVerdictsSQL.
	verdictItemsSQL = `
		SELECT DISTINCT item_id FROM checkup.findings WHERE task_id = v.task_id AND conversation_id = v.conversation_id`
)
