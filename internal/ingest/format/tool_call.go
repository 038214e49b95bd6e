package format

import (
	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/ingest/assemble"
	"github.com/checkup/checkup/internal/ingest/record"
)

// isToolCall reports whether part is a tool call, as opposed to data whose type only has the same suffix (phone_call).
func isToolCall(part *record.Node) bool {
	keyword := part.GetMember("type", "partkind").GetKeyword()
	if keyword == "program" {
		return part.HasMember("callid")
	}
	return knownNames.partKindByType[keyword] == partToolCall ||
		part.HasListedMember(argumentKeys) ||
		part.HasMember("callid", "toolcallid")
}

// consumeToolCalls returns the tool calls in the members of node, a message or an exchange, or nil if it has none.
func consumeToolCalls(node *record.Node) []domain.ToolCall {
	member := node.GetMember("toolcalls", "functioncall")
	list := member.DecodeEmbeddedJSON()
	calls := parseToolCalls(list)
	if len(calls) > 0 || list.IsArray() {
		member.MarkNodeConsumed()
	}
	if len(calls) == 0 {
		if additional := parseLangChainAdditionalCalls(node); len(additional) > 0 {
			return additional
		}
		if node.GetMember("toolname", "functioncallname") != nil {
			return []domain.ToolCall{consumeFlatToolCall(node)}
		}
	}
	return append(calls, parseLangChainInvalidCalls(node)...)
}

// consumeFlatToolCall returns the call whose id, name and arguments are direct members of node.
func consumeFlatToolCall(node *record.Node) domain.ToolCall {
	id := node.ConsumeMember("toolcallid")
	name := node.ConsumeMember("toolname", "tool", "functioncallname")
	arguments := node.ConsumeMember("toolinput", "toolargs", "toolarguments", "arguments", "functioncallargumentsjson")
	return assemble.NewToolCall(id.GetScalar(), name.GetScalar(), arguments.GetText())
}

// parseToolCalls parses one call or an array of calls. It returns nil for any other node.
func parseToolCalls(node *record.Node) []domain.ToolCall {
	if node.HasMember("name", "function") {
		return []domain.ToolCall{parseToolCall(node)}
	}
	if !node.IsArray() {
		return nil
	}
	var calls []domain.ToolCall
	for item := range node.YieldChildren {
		if item.IsObject() {
			calls = append(calls, parseToolCall(item))
		}
	}
	return calls
}

func parseToolCall(node *record.Node) domain.ToolCall {
	node = unwrapOpenInferenceToolCall(node)
	if hasStringValue(node.GetMember("type"), mcpApprovalRequestType) {
		return parseApprovalRequest(node)
	}
	if node.Key == geminiCodeKey {
		code := node.GetMember("code").GetText()
		return assemble.NewToolCall(node.GetMember("id").GetScalar(), geminiCodeToolName, code)
	}
	function := node
	if nested := node.GetMember("function", "custom"); nested.IsObject() {
		function = nested
	}
	name := function.GetMember("name", "toolname", "function").GetScalar()
	if name == "" {
		name = getToolNameFromType(function)
	}
	id := node.GetListedMember(callIDKeys).GetScalar()
	return assemble.NewToolCall(id, name, function.GetListedMember(argumentKeys).GetText())
}
