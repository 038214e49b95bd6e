package store

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/store/pipelined"
)

// saveMatchesSQL stores the matches in $1 to $3 for task $4. A match that already has an item is not overwritten, so
// that two tasks that match one text concurrently assign the same item. Writing in key order prevents deadlocks.
const saveMatchesSQL = `
	INSERT INTO checkup.matches (key, item_id, proposed_definition, failed_task_id)
	SELECT u.key, (SELECT coalesce(merged_into, id) FROM checkup.items WHERE id = u.item_id),
		nullif(u.definition, ''), CASE WHEN u.item_id = '' AND u.definition = '' THEN $4::bigint END
	FROM unnest($1::bytea[], $2::text[], $3::text[]) u (key, item_id, definition)
	ORDER BY u.key
	ON CONFLICT (key) DO UPDATE
	SET item_id = excluded.item_id, proposed_definition = excluded.proposed_definition,
		failed_task_id = excluded.failed_task_id
	WHERE matches.item_id IS NULL`

// A MatchStore reads and writes the items and matches of one agent and scope for one task. It implements
// matching.Store.
type MatchStore struct {
	store  *Store
	taskID int64
	agent  string
	scope  domain.ItemScope
	writer *queryBatcher[[]domain.Match, struct{}]
}

// NewMatchStore returns the MatchStore for agent and scope, which charges usage to the task with taskID. The writes
// of SaveMatches use ctx, including its erasure guard.
func (s *Store) NewMatchStore(ctx context.Context, taskID int64, agent string, scope domain.ItemScope) *MatchStore {
	m := &MatchStore{store: s, taskID: taskID, agent: agent, scope: scope}
	m.writer = newQueryBatcher(ctx, m.writeMatches)
	return m
}

// ListItems returns all items, including merged items, in order of creation.
func (m *MatchStore) ListItems(ctx context.Context) ([]domain.ItemDefinition, error) {
	items, err := m.store.queryRows(ctx, pgx.RowToStructByPos[domain.ItemDefinition], `
		SELECT id, definition, coalesce(merged_into, '') FROM checkup.items
		WHERE agent = $1 AND scope = $2 ORDER BY sequence`,
		m.agent, m.scope)
	return items, wrapError("list item definitions", err)
}

// ListMatches returns the stored matches among keys. It omits matches that failed in another task, so that they are
// requested again.
func (m *MatchStore) ListMatches(ctx context.Context, keys []domain.MatchKey) ([]domain.Match, error) {
	scanMatch := func(row pgx.CollectableRow) (match domain.Match, err error) {
		var key []byte
		err = row.Scan(&key, &match.ItemID, &match.ProposedDefinition)
		copy(match.Key[:], key)
		return match, err
	}
	matches, err := m.store.queryRows(ctx, scanMatch, `
		SELECT key, coalesce(item_id, ''), coalesce(proposed_definition, '') FROM checkup.matches
		WHERE key = ANY($1::bytea[]) AND coalesce(failed_task_id, $2) = $2`,
		extractColumn(keys, func(key domain.MatchKey) []byte { return key[:] }), m.taskID)
	return matches, wrapError("list matches", err)
}

// SaveMatches stores matches, and then adds usage to the task, even if it returns domain.ErrConcurrentErasure.
func (m *MatchStore) SaveMatches(ctx context.Context, matches []domain.Match, usage domain.RequestUsage) error {
	var err error
	if len(matches) > 0 {
		_, err = m.writer.submitCall(ctx, m.taskID, matches)
	}
	if usage == (domain.RequestUsage{}) || err != nil && !errors.Is(err, domain.ErrConcurrentErasure) {
		return wrapError("save matches", err)
	}
	return cmp.Or(m.store.SaveInstances(ctx, m.taskID, nil, usage), err)
}

// writeMatches stores all lists in matchLists in one transaction. It is the query of MatchStore.writer.
func (m *MatchStore) writeMatches(ctx context.Context, _ int64, matchLists [][]domain.Match) ([]struct{}, error) {
	err := m.store.runGuardedTx(ctx, func(tx pgx.Tx) error {
		if err := m.store.lockItemsShared(ctx, tx, m.agent); err != nil {
			return err
		}
		return m.insertMatches(ctx, tx, slices.Concat(matchLists...))
	})
	return make([]struct{}, len(matchLists)), err
}

// CreateItems stores items and matches atomically if exactly itemCount items exist, and reports whether they were
// stored.
func (m *MatchStore) CreateItems(
	ctx context.Context, itemCount int, items []domain.ItemDefinition, matches []domain.Match,
) (isCreated bool, err error) {
	err = m.store.runGuardedTx(ctx, func(tx pgx.Tx) error {
		if err := m.store.lockItems(ctx, tx, m.agent); err != nil {
			return err
		}
		tag, err := tx.Exec(ctx, `
			INSERT INTO checkup.items (id, agent, scope, definition)
			SELECT u.id, $1, $2, u.definition FROM unnest($4::text[], $5::text[]) u (id, definition)
			WHERE $3 = (SELECT count(*) FROM checkup.items WHERE agent = $1 AND scope = $2)`,
			m.agent, m.scope, itemCount,
			extractColumn(items, func(item domain.ItemDefinition) string { return item.ID }),
			extractColumn(items, func(item domain.ItemDefinition) string { return item.Definition }))
		isCreated = tag.RowsAffected() > 0
		if err != nil || !isCreated {
			return err
		}
		return m.insertMatches(ctx, tx, matches)
	})
	return isCreated, wrapError("create items", err)
}

func (m *MatchStore) insertMatches(ctx context.Context, tx pgx.Tx, matches []domain.Match) error {
	return pipelined.DeferStatement(ctx, tx, saveMatchesSQL,
		extractColumn(matches, func(match domain.Match) []byte { return match.Key[:] }),
		extractColumn(matches, func(match domain.Match) string { return match.ItemID }),
		extractColumn(matches, func(match domain.Match) string { return match.ProposedDefinition }),
		m.taskID)
}
