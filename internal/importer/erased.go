package importer

import (
	"context"
	"slices"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/store"
)

// excludeIndexes returns the conversations of chunk whose index is not in sortedIndexes. It does not modify chunk.
func excludeIndexes(chunk []*encodedConversation, sortedIndexes []int) []*encodedConversation {
	if len(sortedIndexes) == 0 {
		return chunk
	}
	var remaining []*encodedConversation
	for index, conversation := range chunk {
		if _, isExcluded := slices.BinarySearch(sortedIndexes, index); !isExcluded {
			remaining = append(remaining, conversation)
		}
	}
	return remaining
}

// FindStoredIDs returns the ids of the stored conversations that an import of read has created or continued. An empty
// agent matches all agents. It stores nothing. onRejection may be nil.
func FindStoredIDs(
	ctx context.Context, db *store.Store, agent string, read ReadFunc, onRejection func(domain.Rejection),
) (domain.IDSet, error) {
	storedIDs := domain.IDSet{}
	sink := &chunkSink{onRejection: onRejection}
	sink.handleChunk = func(chunk []*encodedConversation) error {
		ids, err := db.FindStoredIDs(ctx, agent, listRows(chunk))
		for _, id := range ids {
			storedIDs.AddID(id)
		}
		return err
	}
	if err := read(ctx, supplementSink{sink}); err != nil {
		return nil, err
	}
	return storedIDs, sink.flushChunk()
}

func listRows(chunk []*encodedConversation) []*store.ConversationRow {
	rows := make([]*store.ConversationRow, len(chunk))
	for index, conversation := range chunk {
		rows[index] = &conversation.ConversationRow
	}
	return rows
}
