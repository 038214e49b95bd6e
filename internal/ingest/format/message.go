package format

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/ingest/record"
)

// errNoRole has no grammatical subject, because the caller prepends one, as in "message 2 has no role".
var errNoRole = domain.NewRejectionError(domain.RejectionNoRole, nil, "has no role")

// A messageReader converts messages of any supported provider or framework to the canonical format, and accumulates
// them. A defaultRole parameter is the role of messages without an explicit role; if it is "", such a message is an
// error.
type messageReader struct {
	*Mapping
	// hasEmbeddedJSON means that a string may contain content parts as JSON, as the attributes of a span do.
	hasEmbeddedJSON bool
	// systemPrompts interns the content of system messages, unless systemPrompts is nil.
	systemPrompts *record.TextCache

	messages []domain.Message
	tools    *record.Node
	err      error
}

func (r *messageReader) appendMessages(messages ...domain.Message) {
	r.messages = append(r.messages, messages...)
}

func (r *messageReader) appendText(role, text string) {
	r.messages = append(r.messages, domain.Message{Role: role, Content: text})
}

// getLastMessage returns the last message. The reader must contain at least one message.
func (r *messageReader) getLastMessage() *domain.Message { return &r.messages[len(r.messages)-1] }

// hasFinalReply reports whether the last message is from the assistant.
func (r *messageReader) hasFinalReply() bool {
	return len(r.messages) > 0 && r.getLastMessage().Role == domain.RoleAssistant
}

func (r *messageReader) hasRole(role string) bool {
	return slices.ContainsFunc(r.messages, func(message domain.Message) bool { return message.Role == role })
}

// readList reads the array of messages in list, and stops at the first error. defaultRole applies to items without a
// role.
func (r *messageReader) readList(list *record.Node, defaultRole string) {
	r.messages = slices.Grow(r.messages, len(list.Children))
	for i := range list.Children {
		r.readListItem(&list.Children[i], defaultRole)
		if r.err != nil {
			r.err = fmt.Errorf("message %d %w", i+1, r.err)
			return
		}
	}
}

// readListItem reads item, an element of a message list, which may result in any number of messages. defaultRole
// applies if item has no role.
func (r *messageReader) readListItem(item *record.Node, defaultRole string) {
	switch {
	case item.IsBlank():
	case item.IsArray() && len(item.Children) == 2 && item.GetItem(0).IsString():
		r.readPair(item.GetItem(0), item.GetItem(1))
	case item.IsArray():
		for nested := range item.YieldChildren {
			r.readListItem(nested, defaultRole)
		}
	case item.IsObject():
		r.readObject(item, defaultRole)
	case defaultRole == "":
		r.err = errNoRole
	default:
		r.readContent(domain.Message{Role: defaultRole}, item)
	}
}

// readPair reads first and second as a role and its content, such as ["user", "Hello"], or else as a question and its
// answer.
func (r *messageReader) readPair(first, second *record.Node) {
	if role := r.roleByName[first.GetKeyword()]; role != "" {
		r.readContent(domain.Message{Role: role}, second)
		return
	}
	r.readContent(domain.Message{Role: domain.RoleUser}, first)
	r.readContent(domain.Message{Role: domain.RoleAssistant}, second)
}

// readObject reads item, a list element that is a message, a content part or an exchange. defaultRole applies if item
// has no role.
func (r *messageReader) readObject(item *record.Node, defaultRole string) {
	node, speaker := r.unwrapItem(item)
	switch {
	case speaker != nil:
		speaker.MarkNodeConsumed()
		r.readMessage(node, r.newMessage(speaker))
	case classifyPartType(node.GetMember("type")) != partUnknown:
		r.readResponsesItem(node, defaultRole)
	case r.hasInputAndOutput(node):
		r.readExchange(node)
		r.readAgentContext(node)
	case r.getKeyRole(node) != "":
		r.readContent(domain.Message{Role: r.getKeyRole(node)}, &node.Children[0])
	case r.isUnknownItem(node):
		r.appendPlaceholder(node.GetMember("type").GetScalar())
	case defaultRole != "":
		r.readMessage(node, domain.Message{Role: defaultRole})
	default:
		r.err = errNoRole
	}
}

// unwrapItem returns the message in item without its envelopes, and the member that names its speaker or nil.
func (r *messageReader) unwrapItem(item *record.Node) (message, speaker *record.Node) {
	role := item.GetMember("role")
	if role.IsString() && item.HasMember("content") && !r.isMapped(r.keys.role) {
		return item, role
	}
	message = unwrapMessage(item)
	speaker = r.findSpeaker(message)
	if message != item {
		speaker = cmp.Or(speaker, r.findSpeaker(item))
		message = unwrapMessage(message)
		item.ConsumeMember("message", "history")
	}
	if speaker == nil && isLangChainObject(item) {
		speaker = getLangChainClassName(item)
	}
	return message, speaker
}

// newMessage returns an empty message from speaker. An unknown speaker is stored as Name. The role of such a message is
// the wildcard role, or is empty until the assembler has the complete conversation.
func (r *messageReader) newMessage(speaker *record.Node) domain.Message {
	if speaker.Kind == record.KindString { // a name that is already normalized needs no allocation
		if role := r.roleByName[string(speaker.Raw[1:len(speaker.Raw)-1])]; role != "" {
			return domain.Message{Role: role}
		}
	}
	name := speaker.GetScalar()
	if role := r.roleByName[normalizeSpeaker(name)]; role != "" {
		return domain.Message{Role: role}
	}
	return domain.Message{Role: r.roleByName[wildcardSpeaker], Name: name}
}

// readMessage sets the remaining fields of message, whose role is already set, from the members of node, and appends
// it.
func (r *messageReader) readMessage(node *record.Node, message domain.Message) {
	content := node.ConsumeListedMember(r.keys.content)
	if content.IsArray() && len(content.Children) == 0 {
		content = node.ConsumeMember("text")
	}
	name := node.ConsumeMember("name")
	if message.Role == domain.RoleTool {
		name = cmp.Or(node.ConsumeMember("toolname"), name)
	}
	if name.IsString() && message.Role != "" {
		message.Name = name.GetText()
	}
	switch message.Role {
	case domain.RoleTool:
		r.readToolMessage(node, message, content)
	case domain.RoleAssistant, domain.RoleUser:
		r.readTurnMessage(node, message, content)
	default:
		if content == nil && classifyPartType(node.GetMember("type")) == partNote {
			content = node
		}
		r.readContent(message, content)
	}
}

// readToolMessage completes message, which has the tool role, from node and content, and appends it. content may be
// nil.
func (r *messageReader) readToolMessage(node *record.Node, message domain.Message, content *record.Node) {
	if isLangfuseToolDefinition(content) {
		r.tools = record.NewArray(append(r.tools.GetChildren(), *content)...)
		return
	}
	message.ToolCallID = node.ConsumeListedMember(callIDKeys).GetScalar()
	if content == nil {
		content = node.ConsumeListedMember(flatResultKeys)
	}
	r.readContent(message, content)
	applyErrorFlag(r.getLastMessage(), node)
}

// readTurnMessage appends message, a user or assistant message, with content and the tool calls in node. content may be
// nil.
func (r *messageReader) readTurnMessage(node *record.Node, message domain.Message, content *record.Node) {
	hasOtherMembers := len(node.Children) > 1 || content == nil
	canCallTools := message.Role == domain.RoleAssistant || node.HasMember("toolcalls") && !node.HasMember("toolname")
	content = selectVercelContent(node, content)
	if hasOtherMembers && canCallTools {
		message.ToolCalls = consumeToolCalls(node)
	}
	if content == nil {
		content = findOpenAIAlternativeContent(node)
	} else if calls := parseShareGPTToolCalls(node, content); len(calls) > 0 {
		message.ToolCalls = calls
		content = nil
	}
	if content == nil && len(message.ToolCalls) == 0 && r.isUnknownItem(node) {
		content = record.NewArray(*node)
	}
	r.readContent(message, content)
	if len(message.ToolCalls) > 0 {
		r.readFlatResult(node)
	}
}
