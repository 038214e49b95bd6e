package format

import (
	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/ingest/record"
)

// The member name of a part that contains code for the built-in interpreter, and the name of that tool.
const (
	geminiCodeKey      = "executablecode"
	geminiCodeToolName = "code_execution"
)

// geminiProduct describes the Gemini API, in which the name of a part's only member is its type.
var geminiProduct = product{
	roleNames: map[string][]string{domain.RoleAssistant: {"model"}},
	partTypes: map[partKind][]string{
		partToolCall:   {"functioncall", geminiCodeKey},
		partToolResult: {"functionresponse", "codeexecutionresult"},
		partFile:       {"inlinedata", "filedata"},
	},
}

// isGeminiContent reports whether node is a Content object, which is the message in a candidate or an event.
func isGeminiContent(node *record.Node) bool {
	return node.HasMember("role") && node.HasMember("parts")
}

func isGeminiThought(part *record.Node) bool {
	return part.GetMember("thought").GetText() == "true"
}

// hasGeminiThoughtMembers reports whether part has a reasoning member, which may occur in addition to the member that
// determines the part's type.
func hasGeminiThoughtMembers(part *record.Node) bool {
	return part.HasMember("thought", "thoughtsignature")
}
