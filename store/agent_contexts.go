package store

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"slices"
	"sync"

	"github.com/jackc/pgx/v5"

	"github.com/checkup/checkup/internal/domain"
)

const maxAgentContextCacheBytes = 8 << 20

// An AgentContext holds a conversation's leading system messages and tool list. Its JSON is stored once for all
// conversations that share it.
type AgentContext struct {
	Messages []domain.Message `json:"messages"`
	Tools    jsontext.Value   `json:"tools,omitzero"`
}

// An agentContextCache holds decoded agent contexts. Stored agent contexts are immutable, so no entry becomes stale.
type agentContextCache struct {
	mu        sync.Mutex
	entries   map[int64]*AgentContext
	byteCount int
}

// getEntries returns the cached agent contexts among ids, and the ids that are not cached. Id 0 is the empty agent
// context.
func (c *agentContextCache) getEntries(ids []int64) (found map[int64]*AgentContext, missingIDs []int64) {
	found = map[int64]*AgentContext{0: {}}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, id := range ids {
		if entry, ok := c.entries[id]; ok {
			found[id] = entry
		} else if id != 0 {
			missingIDs = append(missingIDs, id)
		}
	}
	return found, missingIDs
}

// addEntry caches entry, whose JSON has byteCount bytes, under id. It evicts all other entries if the cache is full.
func (c *agentContextCache) addEntry(id int64, entry *AgentContext, byteCount int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries == nil || c.byteCount+byteCount > maxAgentContextCacheBytes {
		c.entries = map[int64]*AgentContext{}
		c.byteCount = 0
	}
	c.entries[id] = entry
	c.byteCount += byteCount
}

// loadAgentContexts returns the agent contexts with ids, from the cache where possible. The result has no key for an
// agent context that was pruned.
func (s *Store) loadAgentContexts(ctx context.Context, ids ...int64) (map[int64]*AgentContext, error) {
	agentContexts, missingIDs := s.agentContexts.getEntries(ids)
	if len(missingIDs) == 0 {
		return agentContexts, nil
	}
	rows, err := s.queryRows(ctx, pgx.RowToStructByNameLax[AgentContextRow], `
		SELECT id, body FROM checkup.agent_contexts WHERE id = ANY($1)`, missingIDs)
	if err != nil {
		return nil, err
	}
	for _, row := range rows {
		agentContext := &AgentContext{}
		// The decoder's error is not wrapped, because it may contain conversation text.
		if err := json.Unmarshal(row.Body, agentContext); err != nil {
			return nil, fmt.Errorf("stored agent context %d is corrupt", row.ID)
		}
		agentContexts[row.ID] = agentContext
		s.agentContexts.addEntry(row.ID, agentContext, len(row.Body))
	}
	return agentContexts, nil
}

// getAgentContextTokens returns the token count of each stored agent context among ids. It reorders and overwrites the
// elements of ids.
func (s *Store) getAgentContextTokens(ctx context.Context, ids []int64) (map[int64]int, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	slices.Sort(ids)
	rows, err := s.queryRows(ctx, pgx.RowToStructByNameLax[AgentContextRow], `
		SELECT id, tokens FROM checkup.agent_contexts WHERE id = ANY($1)`, slices.Compact(ids))
	tokensByID := make(map[int64]int, len(rows))
	for _, row := range rows {
		tokensByID[row.ID] = row.Tokens
	}
	return tokensByID, err
}
