// Package importer stores the conversations that package ingest reads. It encodes, hashes and screens each
// conversation, compares it with the stored versions, and writes the result in chunks.
package importer

import (
	"cmp"
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/ingest"
	"github.com/checkup/checkup/store"
)

// Options configure an import.
type Options struct {
	// Agent is stored with every conversation. Versions are compared only within one agent.
	Agent string
	// KeepPruned prevents the text of a pruned conversation from being restored when it is read again.
	KeepPruned bool
	// ExpireSuperseded lets workers delete the versions that the import supersedes, unless a task contains them.
	ExpireSuperseded bool
	// OnRejection, if not nil, is called for every record that cannot be read.
	OnRejection func(domain.Rejection)
}

// A ReadFunc passes the conversations and rejections of some input to a sink.
type ReadFunc = func(context.Context, ingest.Sink) error

// ImportConversations stores the conversations that read produces for options.Agent. It is idempotent: a conversation
// that is already stored counts as a duplicate. The result is never nil; after an error, it counts the conversations
// that were already stored.
func ImportConversations(ctx context.Context, db *store.Store, options Options, read ReadFunc) (*domain.ImportResult,
	error) {
	return OpenStoreAndImport(ctx, func() (*store.Store, error) { return db, nil }, options, read)
}

// OpenStoreAndImport is like ImportConversations for options and read, but calls openStore once, concurrently with
// read, to obtain the database. Creating a private database takes about as long as reading the first chunks.
func OpenStoreAndImport(
	ctx context.Context, openStore func() (*store.Store, error), options Options, read ReadFunc,
) (*domain.ImportResult, error) {
	result := &domain.ImportResult{IDs: domain.IDSet{}}
	sink := &chunkSink{onRejection: options.OnRejection}
	state := &importState{options: options, sink: sink, result: result, revisedIDs: domain.IDSet{}}

	// One goroutine writes a chunk while read fills the next chunks.
	writer, ctx := errgroup.WithContext(ctx)
	queue := newChunkQueue()
	writer.Go(func() error {
		db, err := openStore()
		if err != nil {
			return err
		}
		return queue.consumeChunks(func(chunk []*encodedConversation) error { return state.writeChunk(ctx, db, chunk) })
	})
	sink.handleChunk = func(chunk []*encodedConversation) error { return queue.addChunk(ctx, chunk) }

	readErr := readInputAsync(ctx, read, supplementSink{sink})
	flushErr := sink.flushChunk()
	queue.Close()
	writeErr := writer.Wait()
	result.Rejected = sink.rejectedCount
	result.Rejections = sink.rejections
	result.UnknownTypes = sink.unknownTypes
	// A write error cancels ctx, so it is the cause of the other errors.
	return result, cmp.Or(writeErr, readErr, flushErr)
}

// An importState is the state of an import after its committed chunks.
type importState struct {
	options Options
	sink    *chunkSink
	result  *domain.ImportResult
	// revisedIDs holds the ids of the conversations that this import has superseded with different content.
	revisedIDs domain.IDSet
}

// writeChunk stores chunk in one transaction, and then adds its counts and ids to s.result.
func (s *importState) writeChunk(ctx context.Context, db *store.Store, chunk []*encodedConversation) error {
	var resolver *versionResolver
	var erasedCount int
	err := db.RunImportTx(ctx, s.options.Agent, func(tx *store.ImportTx) error {
		erasedIndexes, err := tx.FindErasedRows(ctx, listRows(chunk))
		if err != nil {
			return err
		}
		erasedCount = len(erasedIndexes)
		remaining := excludeIndexes(chunk, erasedIndexes)
		resolver = newVersionResolver(tx, s, len(remaining))
		if err := resolver.resolveChunk(ctx, remaining); err != nil {
			return err
		}
		resolver.changes.ExpireSuperseded = s.options.ExpireSuperseded
		return tx.ApplyChanges(ctx, resolver.changes)
	})
	if err != nil {
		return err
	}

	for _, rejection := range resolver.rejections {
		s.sink.AddRejection(rejection)
	}
	result := s.result
	for id, isMember := range resolver.membershipChanges {
		if isMember {
			result.IDs.AddID(id)
		} else {
			result.IDs.RemoveID(id)
		}
	}
	for id := range resolver.revisedIDs {
		s.revisedIDs.AddID(id)
	}
	result.Imported += resolver.importedCount
	result.Duplicates += resolver.duplicateCount
	result.Restored += resolver.restoredCount
	result.Erased += int64(erasedCount)
	result.AddCollisions(resolver.collisionIDs)
	return nil
}

// listAgentContexts returns the distinct non-empty agent contexts of chunk.
func listAgentContexts(chunk []*encodedConversation) []*store.AgentContextRow {
	var agentContexts []*store.AgentContextRow
	isListed := map[*store.AgentContextRow]bool{}
	for _, conversation := range chunk {
		agentContext := conversation.agentContext
		if agentContext.Body != nil && !isListed[agentContext] {
			isListed[agentContext] = true
			agentContexts = append(agentContexts, agentContext)
		}
	}
	return agentContexts
}

// findUnusedAgentContexts returns the elements of agentContextIDs that no row of changes references.
func findUnusedAgentContexts(agentContextIDs []int64, changes *store.ImportChanges) []int64 {
	usedIDs := domain.IDSet{}
	for index := range changes.Inserts {
		usedIDs.AddID(changes.Inserts[index].AgentContextID)
	}
	for index := range changes.Updates {
		usedIDs.AddID(changes.Updates[index].Row.AgentContextID)
	}
	var unusedIDs []int64
	for _, id := range agentContextIDs {
		if !usedIDs.ContainsID(id) {
			unusedIDs = append(unusedIDs, id)
		}
	}
	return unusedIDs
}
