package importer

import (
	"context"

	"golang.org/x/sync/semaphore"
)

// Maximum count and total body size, in bytes, of the chunks that wait for the database or are being written.
const (
	maxUnwrittenChunks = 2
	maxUnwrittenBytes  = maxUnwrittenChunks * maxChunkBytes
)

// A chunkQueue passes chunks from the goroutine that encodes them to the goroutine that writes them.
type chunkQueue struct {
	chunks         chan []*encodedConversation
	unwrittenBytes *semaphore.Weighted
}

func newChunkQueue() chunkQueue {
	return chunkQueue{
		chunks:         make(chan []*encodedConversation, maxUnwrittenChunks),
		unwrittenBytes: semaphore.NewWeighted(maxUnwrittenBytes),
	}
}

// addChunk blocks until q has capacity for chunk, and enqueues chunk. It returns an error if ctx is canceled first.
func (q chunkQueue) addChunk(ctx context.Context, chunk []*encodedConversation) error {
	if err := q.unwrittenBytes.Acquire(ctx, computeChunkWeight(chunk)); err != nil {
		return err
	}
	q.chunks <- chunk
	return nil
}

// consumeChunks calls writeChunk for each chunk, in order, until q is closed or writeChunk returns an error.
func (q chunkQueue) consumeChunks(writeChunk func([]*encodedConversation) error) error {
	for chunk := range q.chunks {
		weight := computeChunkWeight(chunk)
		if err := writeChunk(chunk); err != nil {
			return err
		}
		q.unwrittenBytes.Release(weight)
	}
	return nil
}

// Close makes consumeChunks return after the last chunk.
func (q chunkQueue) Close() { close(q.chunks) }

// computeChunkWeight returns the size of the bodies in chunk, clamped between maxChunkBytes and maxUnwrittenBytes.
func computeChunkWeight(chunk []*encodedConversation) int64 {
	byteCount := 0
	for _, conversation := range chunk {
		byteCount += len(conversation.Body)
	}
	return int64(min(max(byteCount, maxChunkBytes), maxUnwrittenBytes))
}
