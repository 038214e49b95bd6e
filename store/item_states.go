package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/checkup/checkup/internal/domain"
)

// selectTrackedItemsSQL selects the columns of a trackedItemRow for the unmerged improvement items m.
const selectTrackedItemsSQL = `
	SELECT ` + itemColumnsSQL + `, m.resolved_at, m.resolved_key, m.resolved_value, m.ticket_url,
		coalesce(trend_count, (
			SELECT count(DISTINCT conversation_id) FROM checkup.findings f
			WHERE item_id = m.id AND ` + isCurrentFindingSQL + `)) count,
		coalesce(trend_count > diagnosed_count, false) is_count_estimated
	FROM checkup.items m, LATERAL (
		SELECT sum(weight)::numeric::bigint trend_count, sum(count) diagnosed_count
		FROM checkup.daily_counts WHERE series = m.id AND agent = m.agent) trend
	WHERE m.scope = '` + string(domain.ScopeFinding) + `' AND m.merged_into IS NULL `

type trackedItemRow struct {
	domain.Item
	ResolvedAt                            *time.Time
	ResolvedKey, ResolvedValue, TicketURL string
	Count                                 int64
	IsCountEstimated                      bool
}

func scanTrackedItem(row pgx.CollectableRow) (domain.TrackedItem, error) {
	stored, err := pgx.RowToStructByName[trackedItemRow](row)
	item := domain.TrackedItem{Item: stored.Item, Count: stored.Count, TicketURL: stored.TicketURL}
	item.IsCountEstimated = stored.IsCountEstimated
	item.CreatedAt = item.CreatedAt.UTC()
	if stored.ResolvedAt != nil || stored.ResolvedKey != "" {
		item.Resolution = &domain.Resolution{
			At:    decodeNullableTime(stored.ResolvedAt),
			Key:   stored.ResolvedKey,
			Value: stored.ResolvedValue,
		}
	}
	return item, err
}

func (s *Store) queryTrackedItems(ctx context.Context, condition string, args ...any) ([]domain.TrackedItem, error) {
	if err := s.RefreshDailyCounts(ctx); err != nil {
		return nil, err
	}
	items, err := s.queryRows(ctx, scanTrackedItem,
		selectTrackedItemsSQL+`AND `+condition+` ORDER BY m.sequence`, args...)
	return items, wrapError("list tracked items", err)
}

// ListTrackedItems returns the items of agent, without their rates. If itemID is not empty, it returns only that item.
func (s *Store) ListTrackedItems(ctx context.Context, agent, itemID string) ([]domain.TrackedItem, error) {
	return s.queryTrackedItems(ctx, `m.agent = $1 AND $2 IN ('', m.id)`, agent, itemID)
}

// ListMonitoredItems returns the RESOLVED and VERIFIED items of the agents whose daily counts the task with taskID may
// have changed.
func (s *Store) ListMonitoredItems(ctx context.Context, taskID int64) ([]domain.TrackedItem, error) {
	return s.queryTrackedItems(ctx, `
		m.state IN ('RESOLVED', 'VERIFIED') AND EXISTS (
			SELECT FROM checkup.tasks t JOIN checkup.judges j ON j.id = t.judge_id
			WHERE t.id = $1 AND `+countsForTrendsSQL+` AND (t.agent = m.agent OR t.agent = '' AND EXISTS (
				SELECT FROM checkup.block_counts WHERE agent = m.agent AND `+blockRangeSQL+` && t.conversation_ids)))`,
		taskID)
}

// ListRegressionsOfDeletedTasks returns the REGRESSED items whose state was set by a task that has been deleted.
func (s *Store) ListRegressionsOfDeletedTasks(ctx context.Context) ([]domain.TrackedItem, error) {
	return s.queryTrackedItems(ctx, `
		m.state = 'REGRESSED' AND m.state_task_id <> 0
		AND NOT EXISTS (SELECT FROM checkup.tasks WHERE id = m.state_task_id)`)
}

// SaveEvaluatedState sets the state of item. taskID is the task that caused the change, or 0 for a user. It does
// nothing if the item's state or resolution has changed since it was read.
func (s *Store) SaveEvaluatedState(
	ctx context.Context, item domain.TrackedItem, state domain.ItemState, taskID int64,
) error {
	_, err := s.execStatement(ctx, `
		UPDATE checkup.items SET state = $2, state_task_id = $3
		WHERE id = $1 AND state = $4 AND resolved_at IS NOT DISTINCT FROM $5 AND resolved_key = $6
			AND resolved_value = $7`,
		item.ID, state, taskID, item.State, encodeNullableValue(item.Resolution.At), item.Resolution.Key,
		item.Resolution.Value)
	return wrapError("save item state", err)
}

// CountRegressedItems returns the number of items that the task with taskID has changed to REGRESSED.
func (s *Store) CountRegressedItems(ctx context.Context, taskID int64) (int, error) {
	itemCount, err := s.queryRow(ctx, pgx.RowTo[int], `
		SELECT count(*) FROM checkup.items WHERE state = 'REGRESSED' AND state_task_id = $1 AND merged_into IS NULL`,
		taskID)
	return itemCount, wrapError("count regressed items", err)
}

// SetItemState stores the state that a user has chosen for item. resolution must be zero unless state is RESOLVED.
func (s *Store) SetItemState(
	ctx context.Context, item domain.Item, state domain.ItemState, resolution domain.Resolution,
) error {
	err := s.runTx(ctx, func(tx pgx.Tx) error {
		// Without countsLock, a concurrent refresh could add block counts that are not split at the new resolution.
		if err := s.acquireAdvisoryLock(ctx, tx, countsLock); err != nil {
			return err
		}
		_, err := tx.Exec(ctx, `
			WITH updated AS (
				UPDATE checkup.items SET state = $3, state_task_id = 0, resolved_at = $4, resolved_key = $5,
					resolved_value = $6
				WHERE id = $1)
			INSERT INTO checkup.stale_counts
			SELECT range_agg(`+blockRangeSQL+`) FROM checkup.block_counts
			WHERE agent = $2 AND (day < $4 AND day > $4::timestamptz - interval '24 hours'
				OR $5 <> '' AND NOT EXISTS (SELECT FROM checkup.items WHERE agent = $2 AND resolved_key = $5))
			HAVING count(*) > 0`,
			item.ID, item.Agent, state, encodeNullableValue(resolution.At), resolution.Key, resolution.Value)
		return err
	})
	return wrapError("set item state", err)
}

// EditItem applies edit to the item with itemID.
func (s *Store) EditItem(ctx context.Context, itemID string, edit domain.ItemEdit) error {
	_, err := s.execStatement(ctx, `
		UPDATE checkup.items SET title = coalesce($2, title), cause = coalesce($3, cause), fix = coalesce($4, fix),
			ticket_url = coalesce($5, ticket_url), is_edited = is_edited OR num_nonnulls($2, $3, $4) > 0
		WHERE id = $1`,
		itemID, edit.Title, edit.Cause, edit.Fix, edit.TicketURL)
	return wrapError("edit item", err)
}
