package store

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/checkup/checkup/internal/domain"
)

// GetConversation returns the unmasked conversation with id, or a CodeNotFound error. A pruned conversation has no
// messages.
func (s *Store) GetConversation(ctx context.Context, id int64) (*domain.Conversation, error) {
	const operation = "get conversation"
	type storedConversation struct {
		ExternalID     string
		StartedAt      *time.Time
		EndedAt        *time.Time
		Metadata       []byte
		AgentContextID int64
		Body           []byte
	}
	stored, err := s.queryRow(ctx, pgx.RowToStructByName[storedConversation], `
		SELECT external_id, started_at, ended_at, metadata, agent_context_id, body
		FROM checkup.conversations WHERE id = $1`,
		id)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, domain.Errorf(domain.CodeNotFound, "there is no stored conversation %d", id)
	}
	if err != nil {
		return nil, wrapError(operation, err)
	}
	agentContexts, err := s.loadAgentContexts(ctx, stored.AgentContextID)
	if err != nil {
		return nil, wrapError(operation, err)
	}
	conversation := &domain.Conversation{
		ID:        stored.ExternalID,
		StartedAt: decodeNullableTime(stored.StartedAt),
		EndedAt:   decodeNullableTime(stored.EndedAt),
		Metadata:  stored.Metadata,
	}
	if err := decodeMessages(conversation, agentContexts[stored.AgentContextID], stored.Body); err != nil {
		return nil, wrapError(operation, err)
	}
	return conversation, nil
}

// HasAgentConversations reports whether any conversation of agent is stored.
func (s *Store) HasAgentConversations(ctx context.Context, agent string) (bool, error) {
	exists, err := s.queryRow(ctx, pgx.RowTo[bool],
		`SELECT EXISTS (SELECT FROM checkup.conversations WHERE agent = $1)`, agent)
	return exists, wrapError("find a conversation of an agent", err)
}
