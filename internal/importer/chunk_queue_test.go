package importer

import (
	"context"
	"errors"
	"strconv"
	"testing"

	"github.com/checkup/checkup/internal/ingest"
	"github.com/checkup/checkup/internal/testutil"
	"github.com/checkup/checkup/store"
)

// addNumberedConversations passes count distinct conversations to sink.
func addNumberedConversations(sink ingest.Sink, count int) error {
	for index := range count {
		conversation := snapshot{ExternalID: strconv.Itoa(index), MessageCount: 1}.buildConversation()
		if err := sink.AddConversation(conversation); err != nil {
			return err
		}
	}
	return nil
}

func TestOpenStoreAndImport_ReadsBeforeStoreIsOpen(t *testing.T) {
	f := newFixture(t)
	const conversationCount = 2 * maxChunkRows
	readDone := make(chan struct{})
	read := func(_ context.Context, sink ingest.Sink) error {
		defer close(readDone)
		return addNumberedConversations(sink, conversationCount)
	}
	openStore := func() (*store.Store, error) {
		<-readDone
		return f.db, nil
	}
	result, err := OpenStoreAndImport(t.Context(), openStore, Options{}, read)
	testutil.RequireNoError(t, err)
	testutil.AssertEqual(t, "imported conversations", conversationCount, result.Imported)
}

func TestOpenStoreAndImport_ReturnsOpenErrorWithFullQueue(t *testing.T) {
	expected := errors.New("no database")
	read := func(_ context.Context, sink ingest.Sink) error {
		return addNumberedConversations(sink, 2*maxUnwrittenChunks*maxChunkRows)
	}
	openStore := func() (*store.Store, error) { return nil, expected }
	_, err := OpenStoreAndImport(t.Context(), openStore, Options{}, read)
	testutil.AssertEqual(t, "error is the error of openStore", true, errors.Is(err, expected))
}
