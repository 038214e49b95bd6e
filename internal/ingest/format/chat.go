package format

import (
	"slices"
	"strings"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/ingest/assemble"
	"github.com/checkup/checkup/internal/ingest/record"
)

// This file reads the generic chat record, which is a list of messages or an object that contains one.

// isMessageArray reports whether node is an array of the messages of one conversation. If the messages have a
// conversation id, the array is a wrapper of rows instead.
func (m *Mapping) isMessageArray(node *record.Node) bool {
	if !node.IsArray() || !m.isFamilyAllowed(familyChat) || !m.isMessageList(node) {
		return false
	}
	first := node.GetItem(0)
	return m.findSession(first) == nil && !first.HasListedMember(m.keys.session) && !m.hasSharedID(node)
}

// isMessageList reports whether node is an array of messages that do not have different session ids.
func (m *Mapping) isMessageList(node *record.Node) bool {
	first := node.GetItem(0)
	if first == nil {
		return false
	}
	if session := first.GetIDMember(m.keys.session).GetScalar(); session != "" {
		for item := range node.YieldChildren {
			if item.GetIDMember(m.keys.session).GetScalar() != session {
				return false
			}
		}
	}
	if m.isMessage(first) {
		return !isSpan(first)
	}
	// The first item may be a reasoning item or a message without content.
	second := node.GetItem(1)
	if first.HasMember("role", "type") && m.findSpeaker(second) != nil && m.isMessage(second) && !isSpan(first) {
		return true
	}
	return m.getKeyRole(first) != "" && m.getKeyRole(second) != ""
}

// isRequest reports whether node is a message list or a request body that contains one.
func (m *Mapping) isRequest(node *record.Node) bool {
	node = node.DecodeEmbeddedJSON()
	return m.isMessageList(node) || m.isMessageList(node.GetMember("messages", "contents", "input"))
}

// hasSharedID reports whether the id of the first message in list identifies the conversation, which is the case if
// the second message repeats it or if the id field is mapped.
func (m *Mapping) hasSharedID(list *record.Node) bool {
	id := list.GetItem(0).GetIDMember(m.keys.id).GetScalar()
	return id != "" && (m.isMapped(m.keys.id) || id == list.GetItem(1).GetIDMember(m.keys.id).GetScalar())
}

func (m *Mapping) hasNamedMessageList(node *record.Node) bool {
	return m.findNamedMessageList(node) != nil
}

// findNamedMessageList returns the member of node that has a name in keys.messages and contains messages. If there
// is none, it returns an empty list that represents an empty conversation, or nil.
func (m *Mapping) findNamedMessageList(node *record.Node) *record.Node {
	if !node.HasListedMember(m.keys.messages) {
		return nil
	}
	var emptyList *record.Node
	for rank, key := range m.keys.messages.Keys {
		member := node.GetMember(key)
		list := member.DecodeEmbeddedJSON()
		switch {
		case list.IsObject() && m.isRequest(list):
			return member
		case !list.IsArray():
		case len(list.Children) == 0:
			// If the record also has an input, an empty list is usually the history of an exchange.
			if !node.HasListedMember(m.keys.input) || rank == 0 && !m.isRequest(node.GetListedMember(m.keys.input)) {
				emptyList = member
			}
		case m.isMessageList(list), isNestedList(list), m.isExchangeList(node, key, list):
			return member
		}
	}
	return emptyList
}

// isNestedList reports whether list consists of pairs of strings, or of a single inner list.
func isNestedList(list *record.Node) bool {
	first := list.GetItem(0)
	return first.IsArray() && (first.GetItem(0).IsString() || len(list.Children) == 1)
}

// isExchangeList reports whether list, the member key of parent, contains the exchanges of one conversation.
func (m *Mapping) isExchangeList(parent *record.Node, key string, list *record.Node) bool {
	first := list.GetItem(0)
	if !m.hasInputAndOutput(first) || first.HasListedMember(m.keys.session) || isSpan(first) {
		return false
	}
	// "conversations" is also the name of a list of separate conversations, each with its own id.
	return key != "conversations" || parent.HasListedMember(m.keys.id) && !first.HasListedMember(m.keys.id)
}

func (m *Mapping) hasSingleMessageList(node *record.Node) bool {
	return m.findSingleMessageList(node) != nil
}

// findSingleMessageList returns the only member of node that contains messages, under any name, or nil.
func (m *Mapping) findSingleMessageList(node *record.Node) *record.Node {
	var found *record.Node
	for member := range node.YieldChildren {
		if !m.isRequest(member) {
			continue
		}
		if found != nil {
			return nil
		}
		found = member
	}
	// If node has no conversation id, it may be only a wrapper of records.
	list := found.DecodeEmbeddedJSON()
	if node.HasListedMember(m.keys.id) && !m.hasSharedID(list) || m.isMessageArray(list) {
		return found
	}
	return nil
}

func parseChat(parser *Parser, input inputRecord) error {
	builder := parser.newBuilder(input)
	requestLength := builder.reader.readChat(input.node)
	builder.setMessages(requestLength, input.inherited.SystemPrompt)
	isCall := requestLength != notACall
	switch {
	case parser.isGroupedByID():
	case isCall:
		builder.groupCall()
	default:
		builder.groupSnapshot()
	}
	builder.readCommonFields()
	if input.node.IsArray() {
		markFragmentInvalid(&builder.fragment, parser.checkMessageArray(input.node, builder.fragment.Input))
	}
	if isCall {
		builder.readCallFields()
	}
	return builder.addFragment()
}

// groupSnapshot groups a chat record with the other records that may log the same conversation at another step.
func (b *fragmentBuilder) groupSnapshot() {
	fragment := &b.fragment
	messages := fragment.Input
	orderMember := b.node.GetListedMember(b.keys.order)
	order := parseOrder(orderMember.GetScalar())
	switch {
	case fragment.Session != "" && order != 0 && orderMember.Key != "step":
		// There is one record for each turn, which may or may not repeat the history.
		responseStart := len(messages)
		for responseStart > 0 && messages[responseStart-1].Role != domain.RoleUser {
			responseStart--
		}
		fragment.Kind = assemble.KindModelCall
		fragment.GroupKey = assemble.FormatSessionKey(fragment.Session)
		fragment.Order = order
		fragment.Input = slices.Clip(messages[:responseStart])
		fragment.Output = messages[responseStart:]
	case fragment.Session != "":
		fragment.Kind = assemble.KindSnapshot
		fragment.GroupKey = "snapshots " + fragment.Session
	case fragment.ID == "" && b.node.HasMember("step"):
		// The records of one run have the same messages up to the first user message.
		firstUserIndex := slices.IndexFunc(messages, func(m domain.Message) bool { return m.Role == domain.RoleUser })
		fragment.Kind = assemble.KindSnapshot
		fragment.GroupKey = "steps " + assemble.ComputeDigest(messages[:firstUserIndex+1], nil)
	}
}

// readChat reads a chat record. It returns the number of request messages if node logs a response separately from
// its message list, and otherwise notACall.
func (r *messageReader) readChat(node *record.Node) (requestLength int) {
	if node.IsArray() {
		r.readList(node, "")
		return notACall
	}
	member := r.findNamedMessageList(node)
	if member == nil {
		member = r.findSingleMessageList(node)
	}
	member.MarkNodeConsumed()
	if list := member.DecodeEmbeddedJSON(); list.IsArray() {
		r.readList(list, "")
	} else {
		r.readPayload(list, domain.RoleUser)
	}
	if strings.HasSuffix(member.Key, "history") && r.hasExchangeAfterHistory(node) {
		return r.readExchange(node)
	}
	return r.readChatResponse(node)
}

// hasExchangeAfterHistory reports whether node has an input and an output that are not among the messages already read.
func (r *messageReader) hasExchangeAfterHistory(node *record.Node) bool {
	output := node.GetListedMember(r.keys.output)
	query := node.GetListedMember(r.keys.input).GetScalar()
	if output == nil || query == "" {
		return false
	}
	if !slices.ContainsFunc(r.messages, func(m domain.Message) bool { return strings.Contains(m.Content, query) }) {
		return true
	}
	// The user repeated the last query if the output differs from the last reply and is not a reference answer.
	return r.hasFinalReply() &&
		assemble.GetLastContent(r.messages, domain.RoleUser) == query &&
		output.IsString() && output.Key != "answer" &&
		!strings.Contains(r.getLastMessage().Content, output.GetScalar())
}

// readChatResponse reads the response that node stores separately from its message list. Its return value has the same
// meaning as that of readChat.
func (r *messageReader) readChatResponse(node *record.Node) (requestLength int) {
	requestLength = len(r.messages)
	isOutputMapped := r.isMapped(r.keys.output)
	response := node.GetListedMember(responseKeys)
	if isOutputMapped {
		response = node.GetListedMember(r.keys.output)
	}
	// If the conversation already ends with a reply, a response that is plain text is a reference answer, which must
	// not be sent to the judge.
	isComplete := r.hasFinalReply()
	if response == nil || isComplete && !response.DecodeEmbeddedJSON().HasMember("choices", "role") {
		isFailedCall := isLiteLLMCall(node) || !isComplete && node.HasMember("response")
		if isFailedCall {
			return requestLength
		}
		return notACall
	}
	response.Consumed = r.readPayload(response, domain.RoleAssistant)
	if !response.Consumed && r.err == nil && (response.IsString() || isOutputMapped) {
		// The reply is JSON in the agent's own schema.
		r.readPayloadOrText(node.ConsumeMember(response.Key), domain.RoleAssistant)
	}
	return requestLength
}
