package store

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/checkup/checkup/internal/domain"
)

// itemColumnsSQL selects the columns of item m under the names of the fields of domain.Item.
const itemColumnsSQL = `
	m.id, m.agent, m.definition, coalesce(nullif(m.title, ''), m.definition) title, m.cause, m.fix, m.fix_location,
	m.policy_quote, m.prompt_edit, m.summary_example_id, m.summary_source, m.state, m.created_at`

func scanItem(row pgx.CollectableRow) (domain.Item, error) {
	item, err := pgx.RowToStructByName[domain.Item](row)
	item.CreatedAt = item.CreatedAt.UTC()
	return item, err
}

// lockItems makes the later statements of tx wait until no other transaction may create, merge or assign the items of
// agent.
func (s *Store) lockItems(ctx context.Context, tx pgx.Tx, agent string) error {
	return s.acquireAdvisoryLock(ctx, tx, itemsLockPrefix+agent)
}

// lockItemsShared is like lockItems for agent, but tx does not exclude other callers of lockItemsShared.
func (s *Store) lockItemsShared(ctx context.Context, tx pgx.Tx, agent string) error {
	return s.acquireSharedAdvisoryLock(ctx, tx, itemsLockPrefix+agent)
}

// GetItem returns the improvement item with itemID, or the one into which it was merged. It returns a CodeNotFound
// error if there is none.
func (s *Store) GetItem(ctx context.Context, itemID string) (domain.Item, error) {
	item, err := s.queryRow(ctx, scanItem, `
		SELECT `+itemColumnsSQL+` FROM checkup.items m
		WHERE m.id = (SELECT coalesce(merged_into, id) FROM checkup.items WHERE id = $1) AND m.scope = $2`,
		itemID, domain.ScopeFinding)
	if errors.Is(err, pgx.ErrNoRows) {
		return domain.Item{}, domain.Errorf(domain.CodeNotFound, "there is no item %q", itemID)
	}
	return item, wrapError("get item", err)
}

// GetItemsByID returns the items with itemIDs, keyed by id. It omits ids that do not exist.
func (s *Store) GetItemsByID(ctx context.Context, itemIDs []string) (map[string]domain.Item, error) {
	if len(itemIDs) == 0 {
		return map[string]domain.Item{}, nil
	}
	items, err := s.queryRows(ctx, scanItem, `SELECT `+itemColumnsSQL+` FROM checkup.items m WHERE m.id = ANY($1)`,
		itemIDs)
	itemByID := make(map[string]domain.Item, len(items))
	for _, item := range items {
		itemByID[item.ID] = item
	}
	return itemByID, wrapError("get items", err)
}
