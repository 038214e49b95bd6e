package format

import (
	"github.com/checkup/checkup/internal/ingest/record"
)

// liteLLMProduct describes LiteLLM's standard logging payload and its spend logs. Their records are logged calls in
// OpenAI's format, which call.go reads.
var liteLLMProduct = product{
	formatAliases: map[string]family{"litellm": familyChat},
}

// isLiteLLMCall reports whether node is a logged call, even if it has no response.
func isLiteLLMCall(node *record.Node) bool {
	return node.HasMember("calltype")
}

// getLiteLLMTraceID returns the id in node that the retries and fallbacks of one call share, or "". An application may
// also set it for a whole conversation.
func getLiteLLMTraceID(node *record.Node) string {
	return node.GetMember("traceid").GetID()
}

// getLiteLLMRequesterMetadata returns the part of a call's metadata that the client sent, or nil.
func getLiteLLMRequesterMetadata(metadata *record.Node) *record.Node {
	return metadata.GetMember("requestermetadata")
}
