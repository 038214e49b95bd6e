package format

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/checkup/checkup/internal/ingest/assemble"
	"github.com/checkup/checkup/internal/ingest/record"
)

// This file reads the UI messages of the Vercel AI SDK, and those of Mastra, whose `content` is such a message.

// selectVercelContent returns the parts of message if it has tool invocations that content lacks, and otherwise
// content.
func selectVercelContent(message, content *record.Node) *record.Node {
	owner := message
	if content.IsString() && bytes.Contains(content.Raw[:min(len(content.Raw), 16)], []byte("format")) {
		// Mastra stores the content as JSON text.
		if decoded := content.DecodeEmbeddedJSON(); hasAllMembers(decoded, "format", "parts") {
			content = decoded
		}
	}
	if content.HasMember("parts") {
		owner = content
	}
	parts := owner.GetMember("parts")
	isToolPart := func(part record.Node) bool { return part.HasMember("toolinvocation", "toolcallid") }
	if parts != content && slices.ContainsFunc(parts.GetChildren(), isToolPart) {
		consumeMembers(owner, "parts", "toolinvocations")
		return parts
	}
	invocations := owner.ConsumeMember("toolinvocations").DecodeEmbeddedJSON()
	if invocations.GetItem(0) == nil {
		return content
	}
	// The text is the reply that follows the invocations.
	combined := record.NewArray()
	for invocation := range invocations.YieldChildren {
		members := append([]record.Node{record.NewText("type", "tool-call")}, invocation.Children...)
		combined.Children = append(combined.Children, *record.NewObject(members...))
	}
	if text := formatContent(cmp.Or(parts, content)); text != "" {
		combined.Children = append(combined.Children, record.NewText("", text))
	}
	return combined
}

// formatVercelError returns the text of a tool's output of the type error-text, error-json or execution-denied, or ""
// for any other output.
func formatVercelError(output *record.Node) string {
	switch typeMember := output.GetMember("type"); {
	case hasStringValue(typeMember, "error-text", "error-json"):
		return assemble.AddErrorPrefix(output.GetMember("value").GetText())
	case hasStringValue(typeMember, "execution-denied"):
		return formatVercelDenial(output)
	}
	return ""
}

// formatVercelDenial returns the result of a call that the user did not approve. details may have a reason.
func formatVercelDenial(details *record.Node) string {
	reason := details.GetMember("reason").GetText()
	return assemble.AddErrorPrefix(strings.TrimSpace("the user denied the call. " + reason))
}
