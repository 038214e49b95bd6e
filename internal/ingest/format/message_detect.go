package format

import (
	"slices"

	"github.com/checkup/checkup/internal/ingest/record"
)

// isMessage reports whether node is a message, or a tool call or result that can be an item of a message list.
func (m *Mapping) isMessage(node *record.Node) bool {
	inner := unwrapMessage(node)
	if m.findSpeaker(inner) != nil || inner != node && m.findSpeaker(node) != nil || isLangChainObject(node) {
		return unwrapMessage(inner).HasListedMember(m.keys.content) ||
			inner.HasMember("toolcalls", "functioncall", "functioncallname") ||
			inner.HasMember("tools") && classifyPartType(inner.GetMember("type")) == partNote
	}
	kind := classifyPartType(node.GetMember("type"))
	return kind == partToolResult || kind == partToolCall && isToolCall(node) ||
		kind == partImage && hasStringValue(node.GetMember("type"), imageGenerationType)
}

// findSpeaker returns the member that names the role or the speaker of node, or nil.
func (m *Mapping) findSpeaker(node *record.Node) *record.Node {
	speaker := node.GetListedMember(m.keys.role)
	if speaker.IsObject() {
		return speaker.GetMember("role", "type")
	}
	if speaker != nil && (m.roleByName[speaker.GetKeyword()] != "" || m.isMapped(m.keys.role)) {
		return speaker
	}
	// One member may contain a person's name, and another member the role.
	for member := range node.YieldChildren {
		isType := member.Key == "type" || member.Key == "messagetype"
		if !isType && (speaker == nil || !m.keys.role.ContainsKey(member.Key)) {
			continue
		}
		keyword := member.GetKeyword()
		if m.roleByName[keyword] != "" && knownNames.partKindByType[keyword] == partUnknown {
			return member
		}
	}
	return speaker
}

// getKeyRole returns the role of a message whose only member is named after the role, such as {"user": "Hello"}.
// It returns "" for any other node.
func (m *Mapping) getKeyRole(node *record.Node) string {
	if !node.IsObject() || len(node.Children) != 1 {
		return ""
	}
	member := &node.Children[0]
	if !member.IsString() || slices.Contains(ambiguousRoleNames, member.Key) {
		return ""
	}
	return m.roleByName[member.Key]
}

// unwrapMessage returns the message in the envelope node, or node itself if it is not an envelope.
func unwrapMessage(node *record.Node) *record.Node {
	if content := node.GetMember("content"); isGeminiContent(content) {
		return content
	}
	inner := node.GetMember("kwargs", "message", "data", "history")
	if inner == nil || node.HasMember("content") {
		return node
	}
	// A chat history table stores each message as JSON text in a row that has no other message fields.
	if inner.IsString() && !hasMessageFields(node) {
		inner = inner.DecodeEmbeddedJSON()
	}
	if inner.HasMember("content", "contents", "parts", "role", "toolcalls") || isLangChainMessageDict(inner) {
		return inner
	}
	return node
}

func hasMessageFields(node *record.Node) bool {
	return node.HasListedMember(defaultKeys.role) || node.HasMember("type") || node.HasListedMember(defaultKeys.output)
}
