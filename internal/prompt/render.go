// Package prompt renders conversations as the user message of a model request. It does no I/O.
//
// The output format is described to the model by the system prompt of package rubric, and is parsed by the quote
// search of package validate. A change to the format must update both.
package prompt

import (
	"strings"
	"sync"

	"github.com/checkup/checkup/internal/compactjson"
	"github.com/checkup/checkup/internal/domain"
)

var encoderPool = sync.Pool{New: func() any { return new(compactjson.Encoder) }}

// A Row is one conversation of a batch.
type Row struct {
	// ID is the rowId that identifies the conversation in the request and in the reply.
	ID string
	// Conversation must already be masked.
	Conversation *domain.Conversation
}

// RenderBatch returns the user message for rows: each distinct system prompt and tool list once, followed by the
// conversations. The result is deterministic.
func RenderBatch(rows []Row) string {
	writer := batchWriter{encoder: encoderPool.Get().(*compactjson.Encoder)}
	defer encoderPool.Put(writer.encoder)
	policies := collectPolicies(rows)
	writer.Grow(policies.estimateSize() + estimateTurnsSize(rows))
	writer.writePolicyBlocks(policies.blocks)
	for i, row := range rows {
		writer.writeStrings(`<conversation rowId="`, row.ID, "\">\n")
		writer.writePolicyReferences(policies.blockNumbersByRow[i])
		writer.writeTurns(getTurns(row.Conversation))
		writer.writeStrings("</conversation>\n")
	}
	writer.writeStrings("Expected rows:")
	for _, row := range rows {
		writer.writeStrings(" ", row.ID)
	}
	return writer.String()
}

// getTurns returns the messages of conversation that follow its leading system messages.
func getTurns(conversation *domain.Conversation) []domain.Message {
	return conversation.Messages[conversation.CountSystemMessages():]
}

// estimateTurnsSize returns the approximate size in bytes of the rendered conversations of rows, for preallocation.
func estimateTurnsSize(rows []Row) int {
	const (
		conversationMarkupBytes = 100
		tagBytes                = 16
	)
	size := 0
	for _, row := range rows {
		size += conversationMarkupBytes
		for _, message := range getTurns(row.Conversation) {
			size += tagBytes + len(message.Content)
			for _, call := range message.ToolCalls {
				size += tagBytes + len(call.Function.Name) + len(call.Function.Arguments)
			}
		}
	}
	return size
}

type batchWriter struct {
	strings.Builder
	encoder *compactjson.Encoder
	// callNumberByID and lastCallNumber track the numbered tool calls of the current conversation.
	callNumberByID map[string]int
	lastCallNumber int
}

func (w *batchWriter) writeStrings(parts ...string) {
	for _, part := range parts {
		w.WriteString(part)
	}
}
