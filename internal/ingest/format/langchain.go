package format

import (
	"cmp"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/ingest/assemble"
	"github.com/checkup/checkup/internal/ingest/record"
)

// langChainStepsKey names the tool steps in the result of an AgentExecutor.
const langChainStepsKey = "intermediatesteps"

// langChainProduct describes the serialized messages of LangChain and LangGraph. The roles are class names.
var langChainProduct = product{
	formatAliases: map[string]family{"langchain": familyChat},
	roleNames: map[string][]string{
		domain.RoleSystem:    {"systemmessage"},
		domain.RoleUser:      {"humanmessage"},
		domain.RoleAssistant: {"aimessage", "aimessagechunk"},
		domain.RoleTool:      {"toolmessage", "functionmessage"},
	},
}

// isLangChainObject reports whether node has the structure {"lc": 1, "id": [..., CLASS], "kwargs": ...}.
func isLangChainObject(node *record.Node) bool {
	return node.HasMember("lc")
}

func getLangChainClassName(node *record.Node) *record.Node {
	return node.GetMember("id").GetItem(-1)
}

// isLangChainMessageDict reports whether node has the structure {"type": ROLE, "data": {"content": ...}}.
func isLangChainMessageDict(node *record.Node) bool {
	return node.HasMember("type") && node.GetMember("data").HasMember("content")
}

// parseLangChainAdditionalCalls returns the calls that message contains in the provider's native format.
func parseLangChainAdditionalCalls(message *record.Node) []domain.ToolCall {
	return parseToolCalls(message.GetMember("additionalkwargs").GetMember("toolcalls", "functioncall"))
}

// parseLangChainInvalidCalls returns the calls of message whose arguments LangChain could not parse.
func parseLangChainInvalidCalls(message *record.Node) []domain.ToolCall {
	return parseToolCalls(message.GetMember("invalidtoolcalls"))
}

// splitLangChainStep returns the two items of an intermediate step.
func splitLangChainStep(step *record.Node) (action, result *record.Node) {
	action = step.GetItem(0)
	return cmp.Or(action.GetMember("kwargs"), action), step.GetItem(1)
}

// unwrapLangChainToolValue returns the member named key if it is the only member of value, the input or output of a
// tool run. Otherwise it returns value.
func unwrapLangChainToolValue(value *record.Node, key string) *record.Node {
	if len(value.GetChildren()) != 1 {
		return value
	}
	return cmp.Or(value.GetMember(key), value)
}

// readLangChainToolOutput returns the result in the output of a tool run. If the output is a ToolMessage, it also
// copies the call id and the error status to span.
func readLangChainToolOutput(span *assemble.Fragment, output *record.Node) *record.Node {
	result := unwrapLangChainToolValue(output, "output")
	message := unwrapMessage(result)
	if !message.HasMember("toolcallid") || !message.HasMember("content") {
		return result
	}
	span.CallID = cmp.Or(span.CallID, message.GetMember("toolcallid").GetScalar())
	if message.GetMember("status").GetKeyword() == "error" {
		span.ErrorMessage = cmp.Or(span.ErrorMessage, "error")
	}
	return message.GetMember("content")
}
