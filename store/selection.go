package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/checkup/checkup/internal/domain"
)

// matchesPairSQL is the condition that the metadata of c has w.value at w.key, which is a top-level key or a
// dot-separated path. A list at any level of the path matches if one of its elements does.
var matchesPairSQL = `(` + buildEqualsValueSQL(buildMetadataValueSQL("w.key")) + ` OR (
	(strpos(c.metadata::text, '[') > 0
		AND (strpos(w.key, '.') > 0 OR json_typeof(c.metadata -> w.key) = 'array')) IS TRUE
	AND EXISTS (
		WITH RECURSIVE nodes (node, remaining_keys) AS (
			VALUES (c.metadata -> w.key, '{}'::text[]), (c.metadata, string_to_array(w.key, '.'))
			UNION ALL
			SELECT child.* FROM nodes, LATERAL (
				SELECT node -> remaining_keys[1], remaining_keys[2:] WHERE remaining_keys <> '{}'
				UNION ALL
				SELECT json_array_elements(node), remaining_keys WHERE json_typeof(node) = 'array') child)
		SELECT FROM nodes WHERE remaining_keys = '{}' AND ` + buildEqualsValueSQL(`node #>> '{}'`) + `)))`

// buildEqualsValueSQL returns the condition that the text storedValue equals w.value. It ignores surrounding spaces,
// and the ".0" that a table with empty cells appends to an integer.
func buildEqualsValueSQL(storedValue string) string {
	return `(CASE btrim(` + storedValue + `)
		WHEN btrim(w.value) THEN true WHEN w.value || '.0' THEN w.value ~ '^-?[0-9]+$' ELSE false END)`
}

// SQL fragments that refer to conversation c. Their named parameters come from buildSelectionArgs.
var (
	matchesMetadataSQL = `(@where::jsonb IS NULL OR NOT EXISTS (
		SELECT FROM jsonb_each_text(@where::jsonb) w WHERE NOT ` + matchesPairSQL + `))`
	matchesSelectionSQL = `(` + matchesAgentAndTimeSQL + ` AND ` + matchesMetadataSQL + `)`
)

const (
	matchesAgentAndTimeSQL = `(@agent IN ('', c.agent)
		AND coalesce(coalesce(c.started_at, c.imported_at) >= @since, true)
		AND coalesce(coalesce(c.started_at, c.imported_at) < @until, true))`

	// isCurrentSQL is the condition that c is the latest version of a conversation and is not pruned.
	isCurrentSQL = `(NOT c.superseded AND c.body IS NOT NULL)`

	// conversationsInRangesSQL is a FROM clause for the conversations c whose ids are in the multirange @ids.
	conversationsInRangesSQL = `
		unnest(@ids::int8multirange) r,
		LATERAL (
			SELECT * FROM checkup.conversations
			WHERE id >= lower(r) AND id < coalesce(upper(r), 9223372036854775807)` + optimizationFence + `) c`

	// candidateColumnsSQL selects the columns of conversation c that scanCandidate reads.
	candidateColumnsSQL = `
		c.id, c.agent_context_id, c.tokens, c.signals, c.content_flags, c.body IS NULL, c.content_hash, c.external_id`
)

func scanCandidate(row pgx.CollectableRow) (c domain.Candidate, err error) {
	err = row.Scan(&c.ID, &c.AgentContextID, &c.Tokens, (*int32)(&c.Signals), (*int16)(&c.ContentFlags),
		&c.Pruned, &c.Hash, &c.ExternalID)
	return c, err
}

// queryCandidates is queryRows for scan, sql and args, and also sets AgentContextTokens. Many candidates share an agent
// context, so one further query is cheaper than a lookup for each row.
func (s *Store) queryCandidates(
	ctx context.Context, scan pgx.RowToFunc[domain.Candidate], sql string, args ...any,
) ([]domain.Candidate, error) {
	candidates, err := s.queryRows(ctx, scan, sql, args...)
	if err != nil {
		return nil, err
	}
	agentContextIDs := extractColumn(candidates, func(c domain.Candidate) int64 { return c.AgentContextID })
	tokensByID, err := s.getAgentContextTokens(ctx, agentContextIDs)
	for index := range candidates {
		candidates[index].AgentContextTokens = tokensByID[candidates[index].AgentContextID]
	}
	return candidates, err
}

func buildSelectionArgs(selection domain.Selection) pgx.NamedArgs {
	args := pgx.NamedArgs{
		"agent": selection.Agent,
		"since": encodeNullableValue(selection.Since),
		"until": encodeNullableValue(selection.Until),
		"where": nil,
	}
	if len(selection.Where) > 0 {
		args["where"] = selection.Where
	}
	return args
}

// selectConversationIDs returns the conversations of source that match selection. If source is nil, it returns the
// current stored conversations that match.
func selectConversationIDs(
	ctx context.Context, tx pgx.Tx, source *domain.ImportResult, selection domain.Selection,
) (idRanges, error) {
	if source != nil && selection.Since.IsZero() && selection.Until.IsZero() && len(selection.Where) == 0 {
		return encodeIDSet(source.IDs), nil
	}
	clauses, args := buildSelectionClauses(source, selection)
	rows, _ := tx.Query(ctx, `SELECT c.id `+clauses, args)
	selectedIDs := domain.IDSet{}
	var id int64
	_, err := pgx.ForEachRow(rows, []any{&id}, func() error {
		selectedIDs.AddID(id)
		return nil
	})
	return encodeIDSet(selectedIDs), err
}

// buildSelectionClauses returns the FROM and WHERE clauses, with their arguments, for the conversations c that
// selectConversationIDs returns for source and selection.
func buildSelectionClauses(source *domain.ImportResult, selection domain.Selection) (string, pgx.NamedArgs) {
	clauses := `FROM ` + conversationsInRangesSQL + ` WHERE ` + matchesSelectionSQL
	args := buildSelectionArgs(selection)
	if source != nil {
		args["ids"] = encodeIDSet(source.IDs)
		return clauses, args
	}
	args["ids"] = allIDRanges
	return clauses + ` AND ` + isCurrentSQL, args
}

// maxOtherSpellings is the maximum number of results of ListOtherSpellings.
const maxOtherSpellings = 5

// ListOtherSpellings returns values of the metadata key in the conversations of agent, or of all agents if it is "",
// that do not match value, but differ from it only in the case of ASCII letters, in white space or in a final ".0".
func (s *Store) ListOtherSpellings(ctx context.Context, agent, key, value string) ([]string, error) {
	spellings, err := s.queryRows(ctx, pgx.RowTo[string], `
		SELECT DISTINCT spelling FROM checkup.conversations c, btrim(`+buildMetadataValueSQL("$2")+`) spelling
		WHERE $1 IN ('', agent) AND spelling <> $3 AND lower(btrim(spelling, $5) COLLATE "C")
			IN (lower($3::text COLLATE "C"), substring($3 FROM '^(-?[0-9]+)\.0$'))
		ORDER BY 1 LIMIT $4`,
		agent, key, value, maxOtherSpellings, " \t\r\n\u00a0")
	return spellings, wrapError("list other spellings of a metadata value", err)
}

// CheckMetadataKey sets isMissing if source and selection select conversations, and none of them has a value for key.
// existingKeys holds up to maxMetadataKeys sorted top-level metadata keys of the first of those conversations.
func (s *Store) CheckMetadataKey(
	ctx context.Context, source *domain.ImportResult, selection domain.Selection, key string,
) (isMissing bool, existingKeys []string, err error) {
	clauses, args := buildSelectionClauses(source, selection)
	args["key"] = key
	args["sample_size"] = metadataKeySampleSize
	args["key_limit"] = maxMetadataKeys
	err = s.pool.QueryRow(ctx, `
		WITH sample AS (SELECT c.metadata `+clauses+` LIMIT @sample_size)
		SELECT
			EXISTS (SELECT FROM sample)
				AND NOT EXISTS (SELECT `+clauses+` AND `+buildMetadataValueSQL("@key")+` <> ''),
			ARRAY(SELECT DISTINCT json_object_keys(metadata) FROM sample ORDER BY 1 LIMIT @key_limit)`,
		args).Scan(&isMissing, &existingKeys)
	return isMissing, existingKeys, wrapError("check metadata key", err)
}

// ForEachCandidate calls visit for each current stored conversation that matches selection, in the order of their
// ids. It stops at the first error of visit and returns that error.
func (s *Store) ForEachCandidate(
	ctx context.Context, selection domain.Selection, visit func(domain.Candidate) error,
) error {
	args := buildSelectionArgs(selection)
	args["after_id"] = int64(0)
	args["limit"] = screeningPageSize
	for {
		page, err := s.queryCandidates(ctx, scanCandidate, `
			SELECT `+candidateColumnsSQL+` FROM checkup.conversations c
			WHERE c.id > @after_id AND `+matchesSelectionSQL+` AND `+isCurrentSQL+`
			ORDER BY c.id LIMIT @limit`,
			args)
		if err != nil || len(page) == 0 {
			return wrapError("list selected conversations", err)
		}
		for _, candidate := range page {
			if err := visit(candidate); err != nil {
				return err
			}
		}
		args["after_id"] = page[len(page)-1].ID
	}
}

// MatchSelection returns the ascending indexes of the rows that would match selection if they were imported now for
// selection.Agent. It stores nothing.
func (s *Store) MatchSelection(
	ctx context.Context, selection domain.Selection, rows []*ConversationRow,
) ([]int, error) {
	args := buildSelectionArgs(selection)
	args["started_at"] = extractColumn(rows, func(row *ConversationRow) *time.Time {
		return encodeNullableValue(row.StartedAt)
	})
	args["metadata"] = extractColumn(rows, func(row *ConversationRow) []byte { return row.Metadata })
	indexes, err := s.queryRows(ctx, pgx.RowTo[int], `
		SELECT ordinal - 1 FROM (
			SELECT *, @agent::text agent, now() imported_at
			FROM unnest(@started_at::timestamptz[], @metadata::json[]) WITH ORDINALITY u (started_at, metadata, ordinal)
		) c
		WHERE `+matchesSelectionSQL+` ORDER BY ordinal`,
		args)
	return indexes, wrapError("match selection", err)
}
