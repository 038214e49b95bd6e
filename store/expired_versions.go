package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

const (
	// minVersionAge is the minimum duration for which a superseded version is retained. Task creation selects its
	// conversations before it acquires submitLock, so minVersionAge must exceed the duration of that selection.
	minVersionAge = 10 * time.Minute
	// maxVersionAge is the version age at which deletion starts. It exceeds minVersionAge so that deletions are
	// batched, because each deletion reads the conversation ids of all tasks.
	maxVersionAge = minVersionAge + time.Minute
	// maxExpiredImports is the maximum number of rows of expiring_versions per transaction.
	maxExpiredImports = 16
)

// deleteExpiredVersionsSQL excludes the highest id, so that no id is reused, and the versions that session_traces or a
// task references.
const deleteExpiredVersionsSQL = `
	WITH dequeued AS (
		DELETE FROM checkup.expiring_versions
		WHERE id = ANY(ARRAY(SELECT id FROM checkup.expiring_versions ORDER BY id LIMIT $2))
			AND superseded_at < now() - $1::interval
		RETURNING conversation_ids
	), expired AS MATERIALIZED (
		SELECT range_agg(int8range(id, id + 1)) ids FROM dequeued, unnest(conversation_ids) id
	), unused AS MATERIALIZED (
		SELECT ids - (
			SELECT coalesce(range_agg(r), '{}') FROM checkup.tasks, unnest(conversation_ids * ids) r
			WHERE conversation_ids && ids
		) ids FROM expired
	), deleted AS (
		DELETE FROM checkup.conversations c
		WHERE id = ANY(ARRAY(SELECT generate_series(lower(r), upper(r) - 1) FROM unused, unnest(ids) r))
			AND superseded AND id < (SELECT max(id) FROM checkup.conversations)
			AND NOT EXISTS (SELECT FROM checkup.session_traces WHERE conversation_id = c.id` + optimizationFence + `)
		RETURNING id
	)
	DELETE FROM checkup.search_entries WHERE task_id = 0 AND conversation_id = ANY(ARRAY(SELECT id FROM deleted))`

// DeleteExpiredVersions deletes a batch of the versions that were superseded with ImportChanges.ExpireSuperseded and
// that no task contains. Otherwise the versions of a conversation that is imported turn by turn would use space
// quadratic in its turn count.
func (s *Store) DeleteExpiredVersions(ctx context.Context) error {
	isDue, err := s.queryRow(ctx, pgx.RowTo[bool], `
		SELECT coalesce((
			SELECT superseded_at < now() - $1::interval FROM checkup.expiring_versions ORDER BY id LIMIT 1), false)`,
		maxVersionAge)
	if err != nil || !isDue {
		return wrapError("find expired versions", err)
	}
	err = s.runTx(ctx, func(tx pgx.Tx) error {
		for _, lockName := range []string{importLock, submitLock, searchIndexLock} {
			if err := s.acquireAdvisoryLock(ctx, tx, lockName); err != nil {
				return err
			}
		}
		_, err := tx.Exec(ctx, deleteExpiredVersionsSQL, minVersionAge, maxExpiredImports)
		return err
	})
	return wrapError("delete expired versions", err)
}
