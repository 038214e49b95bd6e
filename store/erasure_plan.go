package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/checkup/checkup/internal/domain"
)

const (
	// plainIDSQL is the external id of conversation c without its collision suffix.
	plainIDSQL = `regexp_replace(c.external_id, '~[0-9a-f]{8}$', '')`

	// erasedTracesSQL selects the agent and the id of the sessions' traces among the conversations @ids.
	erasedTracesSQL = `SELECT agent, trace_id FROM checkup.session_traces WHERE conversation_id <@ @ids::int8multirange`

	// isErasedScheduleSQL is the condition that the erasure's metadata filter matches every conversation that a
	// schedule selects.
	isErasedScheduleSQL = `(NOT @has_id_filter AND @agent IN ('', plan #>> '{selection,agent}')
		AND plan #> '{selection,where}' @> @where::jsonb)`
)

// matchesStagedMetadataSQL is the condition that the staged row c, or its spans, match the metadata filter.
var matchesStagedMetadataSQL = `(` + matchesMetadataSQL + ` OR c.id = ANY(@record_span_ids))`

// selectErasedIDsSQL selects the matching conversations and their other versions: conversations with the same external
// id, a session and the traces that it superseded, and versions superseded by a merge of suffixed ids. It also selects
// the conversations that a matching staged row would continue, because only that row may have the metadata.
var selectErasedIDsSQL = `
	WITH matched AS (
		SELECT agent, external_id, superseded FROM checkup.conversations c
		WHERE NOT is_erased AND @agent IN ('', agent)
			AND (` + matchesMetadataSQL + ` OR id = ANY(@record_conversation_ids))
			AND id <@ @stored_ids::int8multirange
			AND (@external_ids::text[] IS NULL
				OR external_id = ANY(@external_ids) OR ` + plainIDSQL + ` = ANY(@external_ids)
				OR id IN (SELECT conversation_id FROM checkup.session_traces WHERE trace_id = ANY(@external_ids)))
			AND (@task_id::bigint = 0 OR id <@ (SELECT conversation_ids FROM checkup.tasks WHERE id = @task_id))
	), named AS (
		SELECT agent, external_id FROM matched
		UNION
		SELECT c.agent, c.external_id FROM matched m
			JOIN checkup.session_traces t ON t.agent = m.agent AND t.trace_id = m.external_id AND m.superseded
			JOIN checkup.conversations c ON c.id = t.conversation_id
		UNION
		SELECT agent, key FROM checkup.staged_spans c, unnest(ARRAY[trace_id, session_id]) key
		WHERE (agent, session_id) IN (SELECT agent, external_id FROM matched)
			OR NOT @has_stored_filter AND @agent IN ('', agent) AND ` + matchesStagedMetadataSQL + `
				AND (@external_ids::text[] IS NULL OR ARRAY[trace_id, session_id] && @external_ids)
	), versions AS (
		SELECT c.id, c.agent, c.external_id FROM checkup.conversations c JOIN named USING (agent, external_id)
	), superseded_only AS (
		SELECT c.id, c.agent, c.external_id, ` + plainIDSQL + ` plain_id FROM checkup.conversations c
		WHERE c.superseded AND NOT c.is_erased AND NOT EXISTS (
			SELECT FROM checkup.conversations WHERE agent = c.agent AND external_id = c.external_id AND NOT superseded)
	)
	SELECT coalesce(range_agg(int8range(id, id + 1)), '{}') FROM (
		SELECT id FROM versions
		UNION ALL
		SELECT s.id FROM superseded_only s JOIN versions c ON c.agent = s.agent AND s.plain_id = ` + plainIDSQL + `
		UNION ALL
		SELECT s.id FROM superseded_only s
			JOIN checkup.session_traces t ON t.agent = s.agent AND t.trace_id = s.external_id
		WHERE t.conversation_id IN (SELECT id FROM versions)) erased`

// selectErasedSpansSQL selects the staged rows that match the selection or belong to the conversations @ids. Only one
// row of a trace may have its session id or metadata, so it adds the rows with the same trace or session.
var selectErasedSpansSQL = `
	WITH spans AS MATERIALIZED (
		SELECT id, agent, span_count, metadata, key
		FROM checkup.staged_spans, unnest(ARRAY[nullif(trace_id, ''), session_id]) key
	), matched_keys AS (
		SELECT agent, ` + plainIDSQL + ` AS key FROM checkup.conversations c WHERE id <@ @ids::int8multirange
		UNION ` + erasedTracesSQL + `
	), matched AS (
		SELECT id FROM spans JOIN matched_keys USING (agent, key)
		UNION
		SELECT id FROM spans c
		WHERE NOT @has_stored_filter AND @agent IN ('', agent) AND ` + matchesStagedMetadataSQL + `
			AND (@external_ids::text[] IS NULL OR key = ANY(@external_ids))
	), related AS (
		SELECT id FROM spans WHERE (agent, key) IN (SELECT agent, key FROM spans JOIN matched USING (id))
	)
	SELECT array_agg(id), coalesce(sum(span_count), 0) FROM (
		SELECT DISTINCT id, span_count FROM spans
		WHERE id IN (SELECT id FROM matched)
			OR (agent, key) IN (SELECT agent, key FROM spans JOIN related USING (id))) erased`

const countErasureSQL = `
	SELECT count(DISTINCT (agent, external_id)) FILTER (WHERE NOT superseded), count(*),
		(SELECT count(*) FROM checkup.instances WHERE conversation_id <@ @ids::int8multirange),
		(SELECT count(*) FROM checkup.reviews WHERE note <> '' AND conversation_id <@ @ids::int8multirange),
		(SELECT count(*) FROM checkup.schedules WHERE ` + isErasedScheduleSQL + `),
		(SELECT count(*) FROM checkup.conversations
			WHERE @where::jsonb IS NOT NULL AND body IS NULL AND NOT is_erased AND NOT superseded
				AND @agent IN ('', agent)),
		ARRAY(SELECT id FROM checkup.tasks WHERE conversation_ids && @ids::int8multirange),
		ARRAY(SELECT external_id FROM checkup.conversations
			WHERE id <@ @ids::int8multirange AND NOT superseded ORDER BY id LIMIT 5)
	FROM checkup.conversations WHERE id <@ @ids::int8multirange`

// An erasurePlan holds the rows that a selection matches.
type erasurePlan struct {
	erasure         domain.Erasure
	conversationIDs idRanges
	taskIDs         []int64
	// args holds the selection, conversationIDs as "ids", taskIDs as "task_ids" and the staged rows as "span_ids".
	args pgx.NamedArgs
}

// PreviewErasure returns the counts that EraseConversations would return now for selection and decoder. It changes
// nothing.
func (s *Store) PreviewErasure(
	ctx context.Context, selection domain.ErasureSelection, decoder MetadataDecoder,
) (preview domain.Erasure, err error) {
	err = s.runTx(ctx, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, fullScanSettingsSQL); err != nil {
			return err
		}
		plan, err := planErasure(ctx, tx, selection, decoder)
		preview = plan.erasure
		return err
	})
	preview.IsPreview = true
	return preview, wrapError("preview erasure", err)
}

func planErasure(
	ctx context.Context, tx pgx.Tx, selection domain.ErasureSelection, decoder MetadataDecoder,
) (plan erasurePlan, err error) {
	args := buildErasureArgs(selection)
	matcher := recordMatcher{tx: tx, selection: selection, decoder: decoder}
	args["record_conversation_ids"], err = matcher.matchConversations(ctx)
	if err != nil {
		return plan, err
	}
	args["record_span_ids"], err = matcher.matchStagedRows(ctx)
	if err != nil {
		return plan, err
	}
	if err := tx.QueryRow(ctx, selectErasedIDsSQL, args).Scan(&plan.conversationIDs); err != nil {
		return plan, err
	}
	args["ids"] = append(idRanges{}, plan.conversationIDs...)
	erasure := &plan.erasure
	var spanIDs []int64
	if err := tx.QueryRow(ctx, selectErasedSpansSQL, args).Scan(&spanIDs, &erasure.StagedSpanCount); err != nil {
		return plan, err
	}
	err = tx.QueryRow(ctx, countErasureSQL, args).Scan(&erasure.ConversationCount, &erasure.VersionCount,
		&erasure.ResultCount, &erasure.ReviewNoteCount, &erasure.ScheduleCount, &erasure.UnsearchableCount,
		&plan.taskIDs, &erasure.SampleIDs)
	erasure.TaskCount = int64(len(plan.taskIDs))
	args["span_ids"] = spanIDs
	args["task_ids"] = plan.taskIDs
	plan.args = args
	return plan, err
}

func buildErasureArgs(selection domain.ErasureSelection) pgx.NamedArgs {
	args := buildSelectionArgs(domain.Selection{Agent: selection.Agent, Where: selection.Where})
	hasStoredFilter := selection.TaskID != 0 || selection.StoredIDs != nil
	args["task_id"] = selection.TaskID
	args["has_stored_filter"] = hasStoredFilter
	args["has_id_filter"] = hasStoredFilter || len(selection.ExternalIDs) > 0
	args["external_ids"] = nil
	if len(selection.ExternalIDs) > 0 {
		args["external_ids"] = selection.ExternalIDs
	}
	args["stored_ids"] = allIDRanges
	if selection.StoredIDs != nil {
		args["stored_ids"] = encodeIDSet(selection.StoredIDs)
	}
	return args
}

// FindUnknownIDs returns the 1-based positions of the elements of selection.ExternalIDs that match no conversation and
// no staged span of selection.Agent.
func (s *Store) FindUnknownIDs(ctx context.Context, selection domain.ErasureSelection) ([]int64, error) {
	positions, err := s.queryRows(ctx, pgx.RowTo[int64], `
		SELECT ordinal FROM unnest($2::text[]) WITH ORDINALITY u (id, ordinal),
			LATERAL (SELECT u.id COLLATE "C") request (requested_id)
		WHERE NOT EXISTS (
			SELECT FROM checkup.conversations
			WHERE $1 IN ('', agent) AND (external_id = requested_id OR `+isSuffixedSQL+`)
			UNION ALL
			SELECT FROM checkup.session_traces WHERE $1 IN ('', agent) AND trace_id = requested_id
			UNION ALL
			SELECT FROM checkup.staged_spans WHERE $1 IN ('', agent) AND requested_id IN (trace_id, session_id))
		ORDER BY ordinal`,
		selection.Agent, selection.ExternalIDs)
	return positions, wrapError("find unknown conversation ids", err)
}
