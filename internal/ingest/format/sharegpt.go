package format

import (
	"bytes"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/ingest/record"
)

// shareGPTProduct describes ShareGPT data sets, whose messages are {"from": ..., "value": ...}.
var shareGPTProduct = product{
	formatAliases: map[string]family{"sharegpt": familyChat},
	roleNames: map[string][]string{
		domain.RoleAssistant: {"gpt", "functioncall", "toolcall"},
		domain.RoleTool:      {"observation"},
	},
}

// parseShareGPTToolCalls returns the calls in content if the speaker of message is function_call or a synonym, and
// otherwise nil.
func parseShareGPTToolCalls(message, content *record.Node) []domain.ToolCall {
	speaker := message.GetMember("from", "role")
	// A substring search for "all", as in "call" or "Call", avoids the allocation in GetKeyword for the common roles.
	if speaker == nil || !bytes.Contains(speaker.Raw, []byte("all")) {
		return nil
	}
	if knownNames.partKindByType[speaker.GetKeyword()] != partToolCall {
		return nil
	}
	calls := content.DecodeEmbeddedJSON()
	if isPartList(calls) {
		return nil
	}
	return parseToolCalls(calls)
}
