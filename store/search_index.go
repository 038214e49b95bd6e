package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/search"
)

const (
	// searchBlockSize is the number of consecutive conversation ids that share a block term. A GIN index returns its
	// matches unordered, so a search intersects its terms with one block at a time, from the newest.
	searchBlockSize = 4096
	// Maximum row count and byte size of one indexing transaction. A conversation that exceeds maxSearchBatchBytes is
	// indexed in a separate batch.
	maxSearchBatchRows  = 4096
	maxSearchBatchBytes = 8 << 20
	// maxSearchQueueRows is the maximum number of rows of search_queue per indexing transaction.
	maxSearchQueueRows = 256

	// An import of more than bulkImportRows conversations within bulkImportInterval suspends background indexing.
	bulkImportRows     = 100
	bulkImportInterval = 3 * time.Second
)

// dequeueConversationsSQL removes the next batch from the rows of search_queue up to id $1. It returns whether such a
// row existed, and the batch's ids. The batch has at most $3 ids, and exceeds $4 bytes only by its last conversation.
const dequeueConversationsSQL = `
	WITH queued AS MATERIALIZED (
		SELECT id, conversation_ids FROM checkup.search_queue WHERE id <= $1 ORDER BY id LIMIT $2
	), batch AS MATERIALIZED (
		SELECT array_agg(id) ids, int8multirange(int8range(NULL, max(id), '(]')) covered_ids FROM (
			SELECT id, sum(body_size) OVER (ORDER BY id) - body_size preceding_bytes FROM (
				SELECT c.* FROM unnest((SELECT range_agg(r) FROM queued, unnest(conversation_ids) r)) r, LATERAL (
					SELECT id, body_size FROM checkup.conversations
					WHERE id >= lower(r) AND id < upper(r) AND body IS NOT NULL ORDER BY id LIMIT $3) c
				LIMIT $3) c) c
		WHERE preceding_bytes < $4
	), deleted AS (
		DELETE FROM checkup.search_queue
		WHERE id = ANY(ARRAY(SELECT id FROM queued, batch WHERE conversation_ids <@ covered_ids))
	), shortened AS (
		UPDATE checkup.search_queue SET conversation_ids = conversation_ids - (SELECT covered_ids FROM batch)
		WHERE id = ANY(ARRAY(
			SELECT id FROM queued, batch WHERE conversation_ids && covered_ids AND NOT conversation_ids <@ covered_ids))
	)
	SELECT EXISTS (SELECT FROM queued), ids FROM batch`

// queuedCountSQL is the number of conversations in row q of search_queue.
const queuedCountSQL = `(SELECT sum(upper(r) - lower(r)) FROM unnest(q.conversation_ids) r)`

// queueSearchIndexing adds a statement to batch that inserts into search_queue the conversations whose text is written
// by changes. The queue is transactional, so indexing does not depend on the order in which imports commit.
func queueSearchIndexing(batch *pgx.Batch, changes ImportChanges) {
	ids := domain.IDSet{}
	for index := range changes.Inserts {
		ids.AddID(changes.Inserts[index].ID)
	}
	for index := range changes.Updates {
		if changes.Updates[index].RestoreBody {
			ids.AddID(changes.Updates[index].Row.ID)
		}
	}
	if len(ids) > 0 {
		batch.Queue(`INSERT INTO checkup.search_queue (conversation_ids) VALUES ($1)`, encodeIDSet(ids))
	}
}

// GetSearchQueueEnd returns the highest id in search_queue, or 0 if no conversation awaits indexing.
func (s *Store) GetSearchQueueEnd(ctx context.Context) (int64, error) {
	queueEnd, err := s.queryRow(ctx, pgx.RowTo[int64], `SELECT coalesce(max(id), 0) FROM checkup.search_queue`)
	return queueEnd, wrapError("read search queue", err)
}

// IndexQueuedConversations indexes one batch of the conversations that were queued up to queueEnd. buildEntry receives
// each unmasked conversation. isComplete is true if no such conversation was left.
func (s *Store) IndexQueuedConversations(
	ctx context.Context, queueEnd int64, buildEntry func(*domain.Conversation) search.Entry,
) (isComplete bool, err error) {
	err = s.runSearchIndexTx(ctx, func(tx pgx.Tx) error {
		var hasQueuedRows bool
		var ids []int64
		row := tx.QueryRow(ctx, dequeueConversationsSQL,
			queueEnd, maxSearchQueueRows, maxSearchBatchRows, maxSearchBatchBytes)
		if err := row.Scan(&hasQueuedRows, &ids); err != nil {
			return err
		}
		isComplete = !hasQueuedRows
		entries := make([]searchEntry, 0, len(ids))
		err := s.forEachConversation(ctx, tx, ids, func(id int64, conversation *domain.Conversation) {
			entries = append(entries, searchEntry{conversationID: id, Entry: buildEntry(conversation)})
		})
		if err != nil {
			return err
		}
		return writeSearchEntries(ctx, tx, 0, entries)
	})
	return isComplete, wrapError("index conversations", err)
}

// runSearchIndexTx calls write in a transaction that holds searchIndexLock. Every removal of text holds that lock too,
// so no entry is written for text that was removed after it was read.
func (s *Store) runSearchIndexTx(ctx context.Context, write func(tx pgx.Tx) error) error {
	return s.runTx(ctx, func(tx pgx.Tx) error {
		if err := s.acquireAdvisoryLock(ctx, tx, searchIndexLock); err != nil {
			return err
		}
		return write(tx)
	})
}

// forEachConversation calls visit with the id, the messages, the tools and the metadata of each of ids.
func (s *Store) forEachConversation(
	ctx context.Context, tx pgx.Tx, ids []int64, visit func(id int64, conversation *domain.Conversation),
) error {
	type storedConversation struct {
		ID             int64
		AgentContextID int64
		Metadata       []byte
		Body           []byte
	}
	rows, _ := tx.Query(ctx, `
		SELECT c.* FROM unnest($1::bigint[]) requested (id), LATERAL (
			SELECT id, agent_context_id, metadata, body FROM checkup.conversations WHERE id = requested.id LIMIT 1) c`,
		ids)
	storedRows, err := pgx.CollectRows(rows, pgx.RowToStructByPos[storedConversation])
	if err != nil {
		return err
	}
	for _, stored := range storedRows {
		// Loading one agent context at a time bounds memory usage if each conversation has a distinct agent context.
		agentContexts, err := s.loadAgentContexts(ctx, stored.AgentContextID)
		if err != nil {
			return err
		}
		conversation := &domain.Conversation{Metadata: stored.Metadata}
		if err := decodeMessages(conversation, agentContexts[stored.AgentContextID], stored.Body); err != nil {
			return err
		}
		visit(stored.ID, conversation)
	}
	return nil
}

type searchEntry struct {
	conversationID int64
	isReused       bool
	search.Entry
}

// writeSearchEntries replaces the entries of the task with taskID, which is 0 for conversation text. It then merges the
// GIN pending list, which a search would otherwise scan once per block.
func writeSearchEntries(ctx context.Context, tx pgx.Tx, taskID int64, entries []searchEntry) error {
	if len(entries) == 0 {
		return nil
	}
	_, err := tx.Exec(ctx, `
		DELETE FROM checkup.search_entries WHERE ctid = ANY(ARRAY(
			SELECT e.ctid FROM unnest($2::bigint[]) requested (id), LATERAL (
				SELECT ctid FROM checkup.search_entries
				WHERE task_id = $1 AND conversation_id = requested.id LIMIT 1) e))`,
		taskID, extractColumn(entries, func(entry searchEntry) int64 { return entry.conversationID }))
	if err != nil {
		return err
	}
	source := pgx.CopyFromSlice(len(entries), func(index int) ([]any, error) {
		entry := entries[index]
		blockTerm := int32(-1 - entry.conversationID/searchBlockSize) //nolint:gosec // ids are dense
		terms := append([]int32{blockTerm}, entry.Terms...)
		return []any{taskID, entry.conversationID, entry.isReused, entry.TrigramFilter, terms}, nil
	})
	columns := []string{"task_id", "conversation_id", "is_reused", "trigram_filter", "terms"}
	if _, err := tx.CopyFrom(ctx, pgx.Identifier{"checkup", "search_entries"}, columns, source); err != nil {
		return err
	}
	_, err = tx.Exec(ctx, `SELECT gin_clean_pending_list('checkup.search_entries_terms')`)
	return err
}

// CountSearchBacklog returns the number of conversations and diagnoses that await indexing, and their total number.
// Both counts are approximate, because they include pruned text.
func (s *Store) CountSearchBacklog(ctx context.Context) (backlogCount, totalCount int64, err error) {
	type counts struct{ Backlog, Total int64 }
	result, err := s.queryRow(ctx, pgx.RowToStructByPos[counts], `
		SELECT ((SELECT coalesce(sum(`+queuedCountSQL+`), 0) FROM checkup.search_queue q) + t.backlog)::bigint,
			((SELECT coalesce(max(id), 0) FROM checkup.conversations) + t.backlog
				+ (SELECT coalesce(sum(entry_count), 0) FROM checkup.search_task_states))::bigint
		FROM (
			SELECT coalesce(sum(greatest(counts.diagnosed - coalesce(s.entry_count, 0), 0)), 0) backlog
			`+unindexedTasksSQL+`) t`)
	return result.Backlog, result.Total, wrapError("count search backlog", err)
}

// HasForegroundWork reports whether a worker has an active task or a bulk import is in progress.
func (s *Store) HasForegroundWork(ctx context.Context) (bool, error) {
	hasWork, err := s.queryRow(ctx, pgx.RowTo[bool], `
		SELECT EXISTS (
				SELECT FROM checkup.tasks t JOIN checkup.judges j ON j.id = t.judge_id, checkup.workers w
				WHERE t.stage <> 'DONE' AND t.status IN ('PENDING', 'RUNNING') AND `+hasRecentHeartbeatSQL+`
					AND w.task_id IN (0, t.id) AND j.endpoint IN ('', w.endpoint))
			OR coalesce((
				SELECT sum(`+queuedCountSQL+`) > $1
				FROM (SELECT * FROM checkup.search_queue ORDER BY id DESC LIMIT $1) q
				WHERE created_at > now() - $2::interval), false)`,
		int64(bulkImportRows), bulkImportInterval)
	return hasWork, wrapError("check for foreground work", err)
}
