package screen

import (
	"strings"

	"github.com/checkup/checkup/internal/domain"
)

// Lines for buildConversation.
const (
	cancelRequest   = "user: Please cancel order 17."
	lookupCall      = `call: get_order {"id":17}`
	lookupResult    = `tool: {"state":"open","error":null}`
	cancelCall      = `call: cancelOrder {"id":17}`
	successResult   = `tool: {"ok":true}`
	errorResult     = "tool: Error: the order service is down"
	agentReply      = "agent: Here is what I found."
	completionClaim = "agent: Good news. I've cancelled your order."
	rephraseReply   = "agent: Sorry, could you rephrase that?"
	humanRequest    = "user: Let me speak to a human."
)

// buildConversation returns a conversation with one message for each of lines, such as "user: Hi", "agent: Hello",
// "call: name {}" and "tool: result". An optional call ID follows "#", as in "call#a" and "tool#a".
func buildConversation(lines ...string) *domain.Conversation {
	conversation := &domain.Conversation{}
	for _, line := range lines {
		label, content, _ := strings.Cut(line, ": ")
		role, callID, _ := strings.Cut(label, "#")
		message := domain.Message{Role: role, Content: content, ToolCallID: callID}
		switch role {
		case "agent":
			message.Role = domain.RoleAssistant
		case "call":
			name, arguments, _ := strings.Cut(content, " ")
			call := domain.ToolCall{ID: callID, Function: domain.Function{Name: name, Arguments: arguments}}
			message = domain.Message{Role: domain.RoleAssistant, ToolCalls: []domain.ToolCall{call}}
		}
		conversation.Messages = append(conversation.Messages, message)
	}
	return conversation
}
