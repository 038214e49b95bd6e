package store

import (
	"cmp"
	"encoding/json/jsontext"
	"fmt"
	"strings"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/normalize"
)

// AppendMessages appends messages to body in the format of ConversationRow.Body: one line for each message, which
// equals its json.Marshal. Content hashes cover these bytes, so they must not change. It returns an error for invalid
// UTF-8.
func AppendMessages(body []byte, messages []domain.Message) ([]byte, error) {
	var firstErr error
	appendString := func(prefix, value string) {
		var err error
		body, err = jsontext.AppendQuote(append(body, prefix...), value)
		firstErr = cmp.Or(firstErr, err)
	}
	for _, message := range messages {
		appendString(`{"role":`, message.Role)
		appendString(`,"content":`, message.Content)
		if message.Name != "" {
			appendString(`,"name":`, message.Name)
		}
		callPrefix := `,"tool_calls":[{`
		for _, call := range message.ToolCalls {
			body = append(body, callPrefix...)
			if call.ID != "" {
				appendString(`"id":`, call.ID)
				body = append(body, ',')
			}
			appendString(`"type":`, call.Type)
			appendString(`,"function":{"name":`, call.Function.Name)
			appendString(`,"arguments":`, call.Function.Arguments)
			callPrefix = `}},{`
		}
		if len(message.ToolCalls) > 0 {
			body = append(body, `}}]`...)
		}
		if message.ToolCallID != "" {
			appendString(`,"tool_call_id":`, message.ToolCallID)
		}
		body = append(body, "}\n"...)
	}
	return body, firstErr
}

// decodeMessages sets the tools and messages of conversation from agentContext and body, a result of AppendMessages. If
// either is nil, the conversation was pruned and remains empty.
func decodeMessages(conversation *domain.Conversation, agentContext *AgentContext, body []byte) error {
	if agentContext == nil || body == nil {
		return nil
	}
	reader := messageReader{unread: string(body)}
	messages := make([]domain.Message, 0, len(agentContext.Messages)+strings.Count(reader.unread, "\n"))
	messages = append(messages, agentContext.Messages...)
	for reader.unread != "" {
		message, isValid := reader.readMessage()
		if !isValid {
			return fmt.Errorf("message %d of a stored conversation is corrupt", len(messages)+1)
		}
		messages = append(messages, message)
	}
	conversation.Tools = agentContext.Tools
	conversation.Messages = messages
	return nil
}

// A messageReader reads the members of messages in the order in which AppendMessages writes them.
type messageReader struct {
	unread string
	// buffer is reused for unescaping.
	buffer []byte
}

func (r *messageReader) readMessage() (message domain.Message, isValid bool) {
	message.Role = r.readString(`{"role":`)
	message.Content = r.readString(`,"content":`)
	message.Name = r.readString(`,"name":`)
	for callPrefix := `,"tool_calls":[{`; r.skipPrefix(callPrefix); callPrefix = `}},{` {
		call := domain.ToolCall{ID: r.readString(`"id":`)}
		r.skipPrefix(",")
		call.Type = r.readString(`"type":`)
		call.Function.Name = r.readString(`,"function":{"name":`)
		call.Function.Arguments = r.readString(`,"arguments":`)
		message.ToolCalls = append(message.ToolCalls, call)
	}
	r.skipPrefix(`}}]`)
	message.ToolCallID = r.readString(`,"tool_call_id":`)
	return message, r.skipPrefix("}\n")
}

// skipPrefix consumes prefix and returns true if r.unread starts with it.
func (r *messageReader) skipPrefix(prefix string) (found bool) {
	r.unread, found = strings.CutPrefix(r.unread, prefix)
	return found
}

// readString consumes prefix and the JSON string that follows it, and returns its value. If either is absent or
// invalid, it consumes nothing and returns "". A value without an escape sequence aliases r.unread.
func (r *messageReader) readString(prefix string) string {
	rest, found := strings.CutPrefix(r.unread, prefix)
	if !found || !strings.HasPrefix(rest, `"`) {
		return ""
	}
	end := normalize.FindStringEnd(rest, 0)
	if end == len(rest) {
		return ""
	}
	value := rest[1:end]
	if strings.Contains(value, `\`) {
		var err error
		if r.buffer, err = jsontext.AppendUnquote(r.buffer[:0], rest[:end+1]); err != nil {
			return ""
		}
		value = string(r.buffer)
	}
	r.unread = rest[end+1:]
	return value
}
