package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/checkup/checkup/internal/domain"
)

// ListConversationTexts returns the tools and messages of the conversations with ids, in the order of ids. A pruned or
// missing conversation is empty.
func (s *Store) ListConversationTexts(ctx context.Context, ids []int64) ([]*domain.Conversation, error) {
	const operation = "list conversation texts"
	type storedText struct {
		AgentContextID int64
		Body           []byte
	}
	rows, err := s.queryRows(ctx, pgx.RowToStructByPos[storedText], `
		SELECT coalesce(c.agent_context_id, 0), c.body
		FROM unnest($1::bigint[]) WITH ORDINALITY u (id, ordinal) LEFT JOIN LATERAL (
			SELECT agent_context_id, body FROM checkup.conversations WHERE id = u.id`+optimizationFence+`) c ON true
		ORDER BY u.ordinal`,
		ids)
	if err != nil {
		return nil, wrapError(operation, err)
	}
	agentContextIDs := extractColumn(rows, func(row storedText) int64 { return row.AgentContextID })
	agentContexts, err := s.loadAgentContexts(ctx, agentContextIDs...)
	if err != nil {
		return nil, wrapError(operation, err)
	}
	conversations := make([]*domain.Conversation, len(rows))
	for index, row := range rows {
		conversations[index] = &domain.Conversation{}
		if err := decodeMessages(conversations[index], agentContexts[row.AgentContextID], row.Body); err != nil {
			return nil, wrapError(operation, err)
		}
	}
	return conversations, nil
}
