package format

import (
	"slices"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/ingest/record"
)

// A payload is the request or the response of a model call: text, messages, or a provider's body that contains them.
// In this file, role is domain.RoleUser for a request and domain.RoleAssistant for a response.

// readPayload reads payload, which may be encoded as a string, and reports whether it appended any message. role is the
// default role: user for a request, and assistant for a response.
func (r *messageReader) readPayload(payload *record.Node, role string) bool {
	initialCount := len(r.messages)
	decoded := payload.DecodeEmbeddedJSON()
	// JSON in a string may be the text of a message, so it is decoded only if it has a known structure.
	isStructured := decoded == payload || r.hasEmbeddedJSON
	isResponse := role == domain.RoleAssistant
	first := decoded.GetItem(0)
	switch {
	case decoded.IsBlank():
	case decoded.IsString() && !r.hasEmbeddedJSON:
		r.readContent(domain.Message{Role: role}, payload) // keeps the quotes of a quoted text
	case isMessagePartList(decoded) && !r.hasResponsesToolItem(decoded):
		r.readContent(domain.Message{Role: role}, decoded)
	case isResponse && first.HasMember("toolname", "function") && !r.isMessage(first):
		r.appendMessages(domain.Message{Role: role, ToolCalls: parseToolCalls(decoded)})
	case decoded.IsArray():
		// A list of strings contains prompts in a request, but data in a response.
		isTextList := first.IsString() && (!isResponse || len(decoded.Children) == 1)
		if r.containsMessage(decoded) || isStructured && (isTextList || first.HasMember("content")) {
			r.readList(decoded, role)
		}
	case !decoded.IsObject():
		r.readContent(domain.Message{Role: role}, decoded)
	case r.isMessage(decoded), isResponse && decoded.HasMember("toolcalls"):
		r.readListItem(decoded, role)
	case isStructured, decoded.HasMember("messages", "choices", "generations", "contents", "candidates", "model"):
		r.readBody(decoded, role)
	}
	return len(r.messages) > initialCount
}

// readPayloadOrText reads payload like readPayload, or appends it as text with role if its structure is unknown.
func (r *messageReader) readPayloadOrText(payload *record.Node, role string) {
	isRead := r.readPayload(payload, role)
	if isRead || r.err != nil {
		return
	}
	if text := formatRawPayload(payload); text != "" {
		r.appendText(role, text)
	}
}

// formatRawPayload returns payload as text, or "" for an empty container, which means that content was not logged.
func formatRawPayload(payload *record.Node) string {
	text := payload.GetText()
	if text == "{}" || text == "[]" {
		return ""
	}
	return text
}

// containsMessage reports whether array or an array nested in it has a message or a pair that starts with a role.
func (m *Mapping) containsMessage(array *record.Node) bool {
	for item := range array.YieldChildren {
		if m.isMessage(item) {
			return true
		}
		if item.IsArray() && (m.roleByName[item.GetItem(0).GetKeyword()] != "" || m.containsMessage(item)) {
			return true
		}
	}
	return false
}

// readBody reads the first member of body that is a payload. role is user for a request body, and assistant for a
// response body.
func (r *messageReader) readBody(body *record.Node, role string) {
	history := body.GetMember("chathistory", "history")
	if role == domain.RoleUser && r.isMessageList(history) && !body.HasMember("messages") {
		r.readList(history, "")
	}
	for _, key := range payloadKeys[role] {
		payload := body.GetMember(key)
		// The user receives only the first of several alternative responses.
		hasAlternatives := key == "choices" || key == "generations" || key == "candidates"
		for hasAlternatives && payload.IsArray() {
			payload = payload.GetItem(0)
		}
		isRead := r.readPayload(payload, role)
		if isRead {
			r.readAgentContext(body)
			return
		}
	}
}

// readAgentContext consumes the system prompt and the tool list in node or in its configuration member.
func (r *messageReader) readAgentContext(node *record.Node) {
	config := node.GetMember("config", "modelparameters")
	for _, parent := range []*record.Node{node, config, node.GetMember("toolconfig")} {
		if r.tools == nil {
			member := parent.GetListedMember(toolListKeys)
			if tools := member.DecodeEmbeddedJSON(); tools.IsArray() {
				r.tools = tools
				member.MarkNodeConsumed()
			}
		}
		prompt := parent.GetListedMember(systemPromptKeys)
		if prompt.IsString() || prompt.IsArray() || prompt.HasMember("parts") {
			prompt.MarkNodeConsumed()
			r.prependSystemPrompt(prompt)
		}
	}
}

// prependSystemPrompt inserts prompt as the first message, unless the first message is already a system message.
func (r *messageReader) prependSystemPrompt(prompt *record.Node) {
	if prompt.IsBlank() || len(r.messages) > 0 && r.messages[0].Role == domain.RoleSystem {
		return
	}
	promptReader := messageReader{Mapping: r.Mapping, hasEmbeddedJSON: r.hasEmbeddedJSON}
	promptReader.readContent(domain.Message{Role: domain.RoleSystem}, prompt)
	r.messages = slices.Insert(r.messages, 0, promptReader.messages...)
}
