package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/checkup/checkup/internal/domain"
)

const (
	// selectCountsSQL selects the columns of a domain.DailyCount.
	selectCountsSQL = `
		SELECT ` + countKeyColumnsSQL + `, count, weight, squared_weight, first_start, first_id
		FROM checkup.daily_counts `

	// firstDaySQL is the earliest of the latest $2 days on which agent $1 has a diagnosis.
	firstDaySQL = `(
		SELECT min(day) FROM (
			SELECT DISTINCT day FROM checkup.daily_counts WHERE series = '` + domain.SeriesDiagnosed + `' AND agent = $1
			ORDER BY day DESC LIMIT $2) latest_days)`

	// sampledConversationCount is the number of consecutive conversations in which ListMetadataSamples searches.
	sampledConversationCount = 4096
	maxSampledMetadataBytes  = 8192
)

func (s *Store) queryDailyCounts(ctx context.Context, condition string, args ...any) ([]domain.DailyCount, error) {
	if err := s.RefreshDailyCounts(ctx); err != nil {
		return nil, err
	}
	scanCount := func(row pgx.CollectableRow) (c domain.DailyCount, err error) {
		err = row.Scan(&c.Agent, &c.Day, &c.Series, &c.Judge, &c.SegmentStart, &c.Versions,
			&c.Count, &c.Weight, &c.SquaredWeight, &c.FirstStart, &c.FirstID)
		c.Day = c.Day.UTC()
		c.FirstStart = c.FirstStart.UTC()
		return c, err
	}
	counts, err := s.queryRows(ctx, scanCount, selectCountsSQL+`WHERE `+condition+` ORDER BY day`, args...)
	return counts, wrapError("list daily counts", err)
}

// ListRecentCounts returns the counts of the latest dayCount days of agent in chronological order. It filters by series
// unless series is nil.
func (s *Store) ListRecentCounts(
	ctx context.Context, agent string, dayCount int, series []string,
) ([]domain.DailyCount, error) {
	if series == nil {
		return s.queryDailyCounts(ctx, `agent = $1 AND day >= `+firstDaySQL, agent, dayCount)
	}
	return s.queryDailyCounts(ctx, `series = ANY($3) AND agent = $1 AND day >= `+firstDaySQL, agent, dayCount, series)
}

// ListDailyCounts returns all counts of agent for series in chronological order.
func (s *Store) ListDailyCounts(ctx context.Context, agent string, series []string) ([]domain.DailyCount, error) {
	return s.queryDailyCounts(ctx, `series = ANY($2) AND agent = $1`, agent, series)
}

// ListAgents returns the agents that have daily counts, items, a diagnosis task, or a question that is saved or has
// selected a conversation. Only Agent and ItemCounts are set.
func (s *Store) ListAgents(ctx context.Context) ([]domain.AgentTrend, error) {
	if err := s.RefreshDailyCounts(ctx); err != nil {
		return nil, err
	}
	scanAgent := func(row pgx.CollectableRow) (trend domain.AgentTrend, err error) {
		err = row.Scan(&trend.Agent, &trend.ItemCounts)
		return trend, err
	}
	agents, err := s.queryRows(ctx, scanAgent, `
		SELECT a.agent, (
			SELECT coalesce(json_object_agg(state, count), '{}') FROM (
				SELECT state, count(*) FROM checkup.items
				WHERE agent = a.agent AND scope = $2 AND merged_into IS NULL GROUP BY state) states)
		FROM (
			SELECT agent FROM checkup.daily_counts WHERE series = $1
			UNION SELECT agent FROM checkup.items WHERE scope = $2
			UNION SELECT t.agent COLLATE "C" FROM checkup.tasks t JOIN checkup.judges j ON j.id = t.judge_id
			WHERE t.agent <> '' AND (j.rubric_kind = $3
				OR j.question <> '' AND (NOT isempty(t.conversation_ids) OR t.schedule_id IS NOT NULL))) a
		ORDER BY 1`,
		domain.SeriesDiagnosed, domain.ScopeFinding, domain.KindDiagnosis)
	return agents, wrapError("list agents", err)
}

// ListMetadataSamples returns the current verdicts of the agent of item, among sampledConversationCount consecutive
// conversations that end near the latest occurrence of item. It omits conversations without metadata.
func (s *Store) ListMetadataSamples(ctx context.Context, item domain.Item) ([]domain.MetadataSample, error) {
	const operation = "list metadata samples"
	conversationIDs, err := s.queryRow(ctx, pgx.RowTo[idRanges], `
		SELECT int8multirange(int8range(end_id - $2, end_id)) FROM (
			SELECT least(
				(coalesce(max(block), -1) + 1) * `+blockSizeSQL+`,
				(SELECT max(id) + 1 FROM checkup.conversations)) end_id
			FROM checkup.block_counts WHERE agent = $3 AND series = $1
				AND day = (SELECT max(day) FROM checkup.daily_counts WHERE series = $1 AND agent = $3)) latest`,
		item.ID, sampledConversationCount, item.Agent)
	if err != nil {
		return nil, wrapError(operation, err)
	}
	samples, err := s.queryPlannedRows(ctx, hashPlanSettingsSQL, pgx.RowToStructByPos[domain.MetadataSample], `
		SELECT v.outcome = 'FAILURE' AND @item_id IN (`+verdictItemsSQL+`), v.weight, v.metadata
		FROM (`+currentVerdictsSQL+`) v
		WHERE v.agent = @agent AND v.has_items AND v.outcome IS NOT NULL
			AND octet_length(v.metadata::text) <= @max_bytes`,
		pgx.NamedArgs{
			"ids":       conversationIDs,
			"item_id":   item.ID,
			"agent":     item.Agent,
			"max_bytes": maxSampledMetadataBytes,
		})
	return samples, wrapError(operation, err)
}
