package store

import (
	"context"
	"encoding/json/v2"
	"errors"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/store/pipelined"
)

// isSuffixedSQL is the condition that external_id is requested_id followed by "~" and eight hexadecimal digits.
const isSuffixedSQL = `external_id > requested_id || '~' AND external_id < requested_id || '~g'
	AND length(external_id) = length(requested_id) + 9`

// An AgentContextRow is a row of the table agent_contexts.
type AgentContextRow struct {
	ID     int64
	Hash   []byte
	Tokens int
	// Body is the JSON of an AgentContext.
	Body []byte
}

// A ConversationRow holds the columns that an import writes to the table conversations.
type ConversationRow struct {
	ID               int64
	ExternalID       string
	AgentContextID   int64
	ContentHash      []byte
	FirstMessageHash int64
	AttributesHash   int64
	Tokens           int
	Signals          domain.Signals
	ContentFlags     domain.ContentFlags
	// StartedAt and EndedAt are zero if they are unknown.
	StartedAt time.Time
	EndedAt   time.Time
	Metadata  []byte
	// Body has one line of JSON for each message after the agent context. It must not be nil, which means pruned.
	Body []byte
	// Fragments is domain.Origin.Fragments. FragmentsHash is 0 if it is nil.
	Fragments     []byte
	FragmentsHash int64
	// RecordMetadata is domain.Origin.RecordMetadata.
	RecordMetadata []byte
	// TraceIDs is domain.Origin.TraceIDs.
	TraceIDs []string
}

// A ConversationVersion holds the columns by which an import compares a stored conversation with a new one.
type ConversationVersion struct {
	ID               int64
	ExternalID       string
	AgentContextID   int64
	ContentHash      []byte
	FirstMessageHash int64
	AttributesHash   int64
	BodySize         int
	Superseded       bool
	Pruned           bool
	Signals          domain.Signals
	Period           domain.TimeRange
	// FragmentsHash is 0 if the conversation cannot be continued, and nil if release 0.1 stored it.
	FragmentsHash *int64
}

// A ConversationUpdate replaces the timestamps, metadata and fragments of the conversation with Row.ID with the values
// in Row. The low-rating signal is updated together with the metadata.
type ConversationUpdate struct {
	Row ConversationRow
	// RestoreBody also stores Row.Body and Row.AgentContextID, for a pruned conversation.
	RestoreBody bool
}

// ImportChanges holds the writes of one import transaction. They are applied in the order of the fields.
type ImportChanges struct {
	Inserts               []ConversationRow
	Updates               []ConversationUpdate
	UnusedAgentContextIDs []int64
	SupersededIDs         []int64
	// ExpireSuperseded makes SupersededIDs eligible for DeleteExpiredVersions.
	ExpireSuperseded bool
	// ReinstatedIDs lists superseded conversations that become current again.
	ReinstatedIDs []int64
}

// An ImportTx is a transaction that holds the import lock, for the conversations of one agent.
type ImportTx struct {
	tx    pgx.Tx
	agent string
}

// RunImportTx calls fn in an import transaction for agent that excludes all other imports. It calls fn again after a
// transient error.
func (s *Store) RunImportTx(ctx context.Context, agent string, fn func(*ImportTx) error) error {
	err := s.runTx(ctx, func(tx pgx.Tx) error {
		if err := s.acquireAdvisoryLock(ctx, tx, importLock); err != nil {
			return err
		}
		return fn(&ImportTx{tx: tx, agent: agent})
	})
	return wrapError("import conversations", err)
}

// SaveAgentContexts inserts the elements of agentContexts that are not stored yet, and returns their ids. It sets the
// ID of every element. The elements' hashes must be distinct.
func (t *ImportTx) SaveAgentContexts(
	ctx context.Context, agentContexts []*AgentContextRow,
) (insertedIDs []int64, err error) {
	if len(agentContexts) == 0 {
		return nil, nil
	}
	rowsByHash := make(map[string]*AgentContextRow, len(agentContexts))
	for _, row := range agentContexts {
		rowsByHash[string(row.Hash)] = row
	}
	rows, _ := t.tx.Query(ctx, `
		WITH inserted AS (
			INSERT INTO checkup.agent_contexts (hash, tokens, body)
			SELECT * FROM unnest($1::bytea[], $2::int[], $3::bytea[])
			ON CONFLICT DO NOTHING RETURNING id, hash
		)
		SELECT id, hash, true FROM inserted
		UNION ALL
		SELECT id, hash, false FROM checkup.agent_contexts WHERE hash = ANY($1)`,
		extractColumn(agentContexts, func(row *AgentContextRow) []byte { return row.Hash }),
		extractColumn(agentContexts, func(row *AgentContextRow) int { return row.Tokens }),
		extractColumn(agentContexts, func(row *AgentContextRow) []byte { return row.Body }))
	var id int64
	var hash []byte
	var isInserted bool
	_, err = pgx.ForEachRow(rows, []any{&id, &hash, &isInserted}, func() error {
		rowsByHash[string(hash)].ID = id
		if isInserted {
			insertedIDs = append(insertedIDs, id)
		}
		return nil
	})
	return insertedIDs, wrapError("save agent contexts", err)
}

// GetMaxConversationID returns the highest conversation id of any agent, or 0 if no conversation is stored.
func (t *ImportTx) GetMaxConversationID(ctx context.Context) (id int64, err error) {
	err = t.tx.QueryRow(ctx, `SELECT coalesce(max(id), 0) FROM checkup.conversations`).Scan(&id)
	return id, wrapError("get maximum conversation id", err)
}

// A VersionVisitor receives a stored version and the requested external id that it matched.
type VersionVisitor func(requestedID string, version ConversationVersion)

// ForEachVersion calls visit for each stored conversation that has one of externalIDs, or the external id of the
// session that contains one of traceIDs. It reorders and overwrites the elements of externalIDs.
func (t *ImportTx) ForEachVersion(ctx context.Context, externalIDs, traceIDs []string, visit VersionVisitor) error {
	return t.queryVersions(ctx, externalIDs, traceIDs, visit, `external_id = lookup_id`+optimizationFence)
}

// ForEachSuffixedVersion is like ForEachVersion, but matches an external id followed by "~" and eight hexadecimal
// digits. It calls visit for at most limit conversations per element of externalIDs.
func (t *ImportTx) ForEachSuffixedVersion(
	ctx context.Context, externalIDs []string, limit int, visit VersionVisitor,
) error {
	return t.queryVersions(ctx, externalIDs, nil, visit, isSuffixedSQL+` LIMIT `+strconv.Itoa(limit))
}

// ForEachContinuableSuffixedVersion is like ForEachSuffixedVersion for externalIDs, but calls visit for all
// conversations that have fragments.
func (t *ImportTx) ForEachContinuableSuffixedVersion(
	ctx context.Context, externalIDs []string, visit VersionVisitor,
) error {
	return t.queryVersions(ctx, externalIDs, nil, visit, isSuffixedSQL+` AND fragments IS NOT NULL`+optimizationFence)
}

func (t *ImportTx) queryVersions(
	ctx context.Context, externalIDs, traceIDs []string, visit VersionVisitor, condition string,
) error {
	if len(externalIDs) == 0 {
		return nil
	}
	slices.Sort(externalIDs)
	rows, _ := t.tx.Query(ctx, `
		SELECT requested_id, c.* FROM (
			SELECT id, id FROM unnest($1::text[]) id
			UNION ALL
			SELECT id, session.external_id FROM unnest($3::text[]) id, LATERAL (
				SELECT (SELECT external_id FROM checkup.conversations c WHERE c.id = conversation_id)
				FROM checkup.session_traces WHERE agent = $2 AND trace_id = id LIMIT 1) session
		) request (requested_id, lookup_id), LATERAL (
			SELECT id, external_id, agent_context_id, content_hash, first_message_hash, attributes_hash, body_size,
				superseded, body IS NULL, signals, started_at, ended_at, fragments_hash
			FROM checkup.conversations WHERE agent = $2 AND `+condition+`) c`,
		slices.Compact(externalIDs), t.agent, traceIDs)
	var requestedID string
	var version ConversationVersion
	var startedAt, endedAt *time.Time
	targets := []any{
		&requestedID, &version.ID, &version.ExternalID, &version.AgentContextID, &version.ContentHash,
		&version.FirstMessageHash, &version.AttributesHash, &version.BodySize, &version.Superseded, &version.Pruned,
		&version.Signals, &startedAt, &endedAt, &version.FragmentsHash,
	}
	_, err := pgx.ForEachRow(rows, targets, func() error {
		version.Period = domain.NewTimeRange(decodeNullableTime(startedAt), decodeNullableTime(endedAt))
		visit(requestedID, version)
		return nil
	})
	return wrapError("list conversation versions", err)
}

// GetBody returns the stored ConversationRow.Body of the conversation with id.
func (t *ImportTx) GetBody(ctx context.Context, id int64) (body []byte, err error) {
	err = t.tx.QueryRow(ctx, `SELECT body FROM checkup.conversations WHERE id = $1`, id).Scan(&body)
	return body, wrapError("get conversation body", err)
}

// GetConversations returns the conversations with ids, with their Origin.Fragments. They must not be pruned.
func (t *ImportTx) GetConversations(ctx context.Context, ids []int64) (map[int64]*domain.Conversation, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	rows, _ := t.tx.Query(ctx, `
		SELECT c.* FROM unnest($1::bigint[]) requested_id, LATERAL (
			SELECT id, external_id, started_at, ended_at, metadata, body, fragments, record_metadata,
				(SELECT body FROM checkup.agent_contexts WHERE id = agent_context_id)
			FROM checkup.conversations WHERE id = requested_id`+optimizationFence+`) c`,
		ids)
	var row ConversationRow
	var startedAt, endedAt *time.Time
	var agentContextBody []byte
	targets := []any{
		&row.ID, &row.ExternalID, &startedAt, &endedAt, &row.Metadata, &row.Body, &row.Fragments, &row.RecordMetadata,
		&agentContextBody,
	}
	conversations := make(map[int64]*domain.Conversation, len(ids))
	_, err := pgx.ForEachRow(rows, targets, func() (err error) {
		row.StartedAt = decodeNullableTime(startedAt)
		row.EndedAt = decodeNullableTime(endedAt)
		conversations[row.ID], err = row.DecodeConversation(agentContextBody)
		return err
	})
	return conversations, wrapError("get conversations with fragments", err)
}

// DecodeConversation returns the conversation that r stores. agentContextBody is nil if it has no agent context.
func (r *ConversationRow) DecodeConversation(agentContextBody []byte) (*domain.Conversation, error) {
	var agentContext AgentContext
	// The decoder's error is not wrapped, because it may contain conversation text.
	if agentContextBody != nil && json.Unmarshal(agentContextBody, &agentContext) != nil {
		return nil, errors.New("the agent context of a stored conversation is corrupt")
	}
	conversation := &domain.Conversation{
		ID:        r.ExternalID,
		StartedAt: r.StartedAt,
		EndedAt:   r.EndedAt,
		Metadata:  r.Metadata,
		Origin:    domain.Origin{Fragments: r.Fragments, RecordMetadata: r.RecordMetadata},
	}
	return conversation, decodeMessages(conversation, &agentContext, r.Body)
}

// ApplyChanges writes changes. It sorts changes.SupersededIDs.
func (t *ImportTx) ApplyChanges(ctx context.Context, changes ImportChanges) error {
	if err := t.insertConversations(ctx, changes.Inserts); err != nil {
		return wrapError("insert conversations", err)
	}
	var batch pgx.Batch
	for index := range changes.Updates {
		queueConversationUpdate(&batch, &changes.Updates[index])
	}
	t.queueSessionTraces(&batch, changes)
	queueSearchIndexing(&batch, changes)
	if len(changes.UnusedAgentContextIDs) > 0 {
		batch.Queue(`DELETE FROM checkup.agent_contexts WHERE id = ANY($1)`, changes.UnusedAgentContextIDs)
	}
	if len(changes.SupersededIDs) > 0 {
		slices.Sort(changes.SupersededIDs)
		batch.Queue(`UPDATE checkup.conversations SET superseded = true, fragments = NULL WHERE id = ANY($1)`,
			changes.SupersededIDs)
		if changes.ExpireSuperseded {
			batch.Queue(`INSERT INTO checkup.expiring_versions (conversation_ids) VALUES ($1)`, changes.SupersededIDs)
		}
	}
	if len(changes.ReinstatedIDs) > 0 {
		batch.Queue(`UPDATE checkup.conversations SET superseded = false WHERE id = ANY($1)`, changes.ReinstatedIDs)
	}
	if batch.Len() == 0 {
		return nil
	}
	return wrapError("update conversations", pipelined.DeferBatch(ctx, t.tx, &batch))
}

func (t *ImportTx) insertConversations(ctx context.Context, rows []ConversationRow) error {
	if len(rows) == 0 {
		return nil
	}
	columns := []string{
		"id", "agent_context_id", "first_message_hash", "attributes_hash",
		"started_at", "ended_at", "body_size", "tokens",
		"signals", "content_flags", "content_hash", "agent", "external_id", "metadata", "body",
		"fragments", "fragments_hash", "record_metadata",
	}
	source := pgx.CopyFromSlice(len(rows), func(index int) ([]any, error) {
		row := &rows[index]
		return []any{
			row.ID, row.AgentContextID, row.FirstMessageHash, row.AttributesHash,
			encodeNullableValue(row.StartedAt), encodeNullableValue(row.EndedAt), len(row.Body), row.Tokens,
			int32(row.Signals), int16(row.ContentFlags), row.ContentHash, t.agent, row.ExternalID, row.Metadata,
			row.Body, row.Fragments, row.FragmentsHash, row.RecordMetadata,
		}, nil
	})
	_, err := t.tx.CopyFrom(ctx, pgx.Identifier{"checkup", "conversations"}, columns, source)
	return err
}

// queueSessionTraces adds a statement to batch that records the conversation id for each trace in changes, unless the
// trace id equals the conversation's external id.
func (t *ImportTx) queueSessionTraces(batch *pgx.Batch, changes ImportChanges) {
	conversationIDByTrace := map[string]int64{}
	addTraces := func(row *ConversationRow) {
		for _, traceID := range row.TraceIDs {
			if traceID != row.ExternalID {
				conversationIDByTrace[traceID] = row.ID
			}
		}
	}
	for index := range changes.Inserts {
		addTraces(&changes.Inserts[index])
	}
	for index := range changes.Updates {
		addTraces(&changes.Updates[index].Row)
	}
	if len(conversationIDByTrace) == 0 {
		return
	}
	traceIDs := slices.Sorted(maps.Keys(conversationIDByTrace))
	batch.Queue(`
		INSERT INTO checkup.session_traces (agent, trace_id, conversation_id)
		SELECT $1, * FROM unnest($2::text[], $3::bigint[])
		ON CONFLICT (trace_id, agent) DO UPDATE SET conversation_id = excluded.conversation_id`,
		t.agent, traceIDs,
		extractColumn(traceIDs, func(traceID string) int64 { return conversationIDByTrace[traceID] }))
}

func queueConversationUpdate(batch *pgx.Batch, update *ConversationUpdate) {
	row := &update.Row
	if update.RestoreBody {
		batch.Queue(`UPDATE checkup.conversations SET agent_context_id = $2, body = $3 WHERE id = $1`,
			row.ID, row.AgentContextID, row.Body)
	}
	batch.Queue(`
		UPDATE checkup.conversations SET attributes_hash = $2, started_at = coalesce($3, started_at),
			ended_at = coalesce($4, ended_at), metadata = coalesce($5, metadata),
			signals = CASE WHEN $5::json IS NULL THEN signals ELSE signals & ~$6::int | $7::int END,
			fragments = CASE WHEN NOT superseded THEN coalesce($8, fragments) END,
			fragments_hash = CASE WHEN $8::bytea IS NULL THEN fragments_hash ELSE $9 END,
			record_metadata = CASE WHEN $5::json IS NULL THEN record_metadata ELSE $10 END
		WHERE id = $1`,
		row.ID, row.AttributesHash, encodeNullableValue(row.StartedAt), encodeNullableValue(row.EndedAt), row.Metadata,
		int32(domain.SignalLowRating), int32(row.Signals&domain.SignalLowRating), row.Fragments, row.FragmentsHash,
		row.RecordMetadata)
}
