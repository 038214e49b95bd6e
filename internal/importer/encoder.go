package importer

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json/v2"
	"fmt"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/screen"
	"github.com/checkup/checkup/store"
)

// hashSize is the length in bytes of content hashes and agent context hashes. All hashes in this file are stored and
// compared with the hashes of later imports, so their inputs must not change.
const hashSize = 16

// An encodedConversation is a conversation in its storage format. ID and AgentContextID of its row are not set.
type encodedConversation struct {
	store.ConversationRow
	// agentContext has a nil Body and an all-zero Hash if the conversation has no system message and no tool list.
	agentContext *store.AgentContextRow
	// tools is the tool list with the JSON escaping of the input, which may differ from that in the body of
	// agentContext.
	tools         []byte
	hasExactStart bool
	// isSupplement and rejection are as in ingest.SupplementSink.
	isSupplement bool
	rejection    *domain.Rejection
}

// isTrace reports whether c consists of spans without a session id.
func (c *encodedConversation) isTrace() bool {
	return len(c.TraceIDs) == 1 && c.TraceIDs[0] == c.ExternalID
}

func (c *encodedConversation) getTimeRange() domain.TimeRange {
	return domain.NewTimeRange(c.StartedAt, c.EndedAt)
}

// decodeConversation is the inverse of encoder.encodeConversation.
func (c *encodedConversation) decodeConversation() (*domain.Conversation, error) {
	conversation, err := c.DecodeConversation(c.agentContext.Body)
	if err != nil {
		return nil, err
	}
	conversation.Tools = c.tools
	conversation.Origin.HasExactStart = c.hasExactStart
	return conversation, nil
}

// buildRow returns the conversation's row with id and the id of its saved agent context.
func (c *encodedConversation) buildRow(id int64) store.ConversationRow {
	row := c.ConversationRow
	row.ID = id
	row.AgentContextID = c.agentContext.ID
	return row
}

// An encoder converts conversations to their storage format. Conversations with equal agent contexts share one
// store.AgentContextRow. The zero value is ready to use.
type encoder struct {
	// agentContexts is keyed by the input of the agent context's hash.
	agentContexts map[string]*store.AgentContextRow
	// agentContextBytes estimates the memory that agentContexts uses.
	agentContextBytes int

	hashInput  []byte
	bodyBuffer []byte
}

func (e *encoder) encodeConversation(conversation *domain.Conversation) (*encodedConversation, error) {
	systemMessageCount := conversation.CountSystemMessages()
	messages := conversation.Messages[systemMessageCount:]
	agentContext, err := e.encodeAgentContext(store.AgentContext{
		Messages: conversation.Messages[:systemMessageCount],
		Tools:    conversation.Tools,
	})
	if err != nil {
		return nil, fmt.Errorf("encode agent context: %w", err)
	}
	body, err := e.encodeBody(messages)
	if err != nil {
		return nil, fmt.Errorf("encode messages: %w", err)
	}
	firstMessage, _, _ := bytes.Cut(body, []byte("\n"))
	signals, contentFlags := screen.ScanConversation(conversation)
	row := store.ConversationRow{
		ExternalID:       conversation.ID,
		ContentHash:      computeContentHash(agentContext, body),
		FirstMessageHash: computeShortHash(firstMessage),
		AttributesHash:   e.computeAttributesHash(conversation),
		Tokens:           estimateMessageTokens(messages),
		Signals:          signals,
		ContentFlags:     contentFlags,
		StartedAt:        conversation.StartedAt,
		EndedAt:          conversation.EndedAt,
		Metadata:         conversation.Metadata,
		Body:             body,
		Fragments:        conversation.Origin.Fragments,
		RecordMetadata:   conversation.Origin.RecordMetadata,
		TraceIDs:         conversation.Origin.TraceIDs,
	}
	if row.Fragments != nil {
		row.FragmentsHash = computeShortHash(row.Fragments) | 1
	}
	encoded := &encodedConversation{
		ConversationRow: row,
		agentContext:    agentContext,
		hasExactStart:   conversation.Origin.HasExactStart,
	}
	if row.Fragments != nil {
		encoded.tools = conversation.Tools
	}
	return encoded, nil
}

// encodeBody returns one line of JSON for each of messages. The result is never nil, because a NULL body means pruned.
func (e *encoder) encodeBody(messages []domain.Message) (body []byte, err error) {
	e.bodyBuffer, err = store.AppendMessages(e.bodyBuffer[:0], messages)
	return append([]byte{}, e.bodyBuffer...), err
}

func (e *encoder) encodeAgentContext(agentContext store.AgentContext) (*store.AgentContextRow, error) {
	// NUL is an unambiguous separator, because no string of a conversation contains it.
	e.hashInput = append(e.hashInput[:0], agentContext.Tools...)
	for index := range agentContext.Messages {
		message := &agentContext.Messages[index]
		e.hashInput = append(e.hashInput, 0)
		e.hashInput = append(e.hashInput, message.Name...)
		e.hashInput = append(e.hashInput, 0)
		e.hashInput = append(e.hashInput, message.Content...)
	}
	if row, ok := e.agentContexts[string(e.hashInput)]; ok {
		return row, nil
	}

	row := &store.AgentContextRow{Hash: make([]byte, hashSize)}
	if len(e.hashInput) > 0 {
		body, err := json.Marshal(agentContext)
		if err != nil {
			return nil, err
		}
		digest := sha256.Sum256(e.hashInput)
		copy(row.Hash, digest[:])
		row.Tokens = domain.EstimateTokens(e.hashInput)
		row.Body = body
	}
	if e.agentContexts == nil {
		e.agentContexts = map[string]*store.AgentContextRow{}
	}
	e.agentContexts[string(e.hashInput)] = row
	e.agentContextBytes += 2 * len(e.hashInput) // the map key and the body
	return row, nil
}

// computeAttributesHash returns a hash of the timestamps and metadata of conversation, which can change while the
// content stays the same.
func (e *encoder) computeAttributesHash(conversation *domain.Conversation) int64 {
	e.hashInput = binary.AppendVarint(e.hashInput[:0], conversation.StartedAt.Unix())
	e.hashInput = binary.AppendVarint(e.hashInput, conversation.EndedAt.Unix())
	e.hashInput = append(e.hashInput, conversation.Metadata...)
	e.hashInput = append(e.hashInput, conversation.Origin.RecordMetadata...)
	return computeShortHash(e.hashInput)
}

// computeContentHash returns a hash of agentContext and body, which are all parts of a conversation that are sent to a
// judge.
func computeContentHash(agentContext *store.AgentContextRow, body []byte) []byte {
	hasher := sha256.New()
	hasher.Write(agentContext.Hash)
	hasher.Write(body)
	return hasher.Sum(nil)[:hashSize]
}

// computeShortHash returns the first 63 bits of the SHA-256 of data.
func computeShortHash(data []byte) int64 {
	digest := sha256.Sum256(data)
	return int64(binary.BigEndian.Uint64(digest[:]) >> 1)
}

func estimateMessageTokens(messages []domain.Message) int {
	// labelTokens is the token count of the label that precedes each message and tool call in a prompt.
	const labelTokens = 3
	tokens := 0
	for index := range messages {
		tokens += labelTokens + domain.EstimateTokens(messages[index].Content)
		for _, call := range messages[index].ToolCalls {
			tokens += labelTokens + domain.EstimateTokens(call.Function.Name)
			tokens += domain.EstimateTokens(call.Function.Arguments)
		}
	}
	return tokens
}
