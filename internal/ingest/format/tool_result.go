package format

import (
	"cmp"
	"slices"
	"strings"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/ingest/assemble"
	"github.com/checkup/checkup/internal/ingest/record"
)

// readFlatResult appends the tool result that is a direct member of node, if there is one.
func (r *messageReader) readFlatResult(node *record.Node) {
	if result := node.ConsumeListedMember(flatResultKeys); result != nil {
		r.appendText(domain.RoleTool, result.GetText())
	}
}

func parseToolResult(node *record.Node) domain.Message {
	if hasStringValue(node.GetMember("type"), "mcp_approval_response") {
		return parseApprovalResponse(node)
	}
	message := domain.Message{
		Role:       domain.RoleTool,
		Name:       node.GetMember("name", "toolname").GetScalar(),
		ToolCallID: node.GetListedMember(callIDKeys).GetScalar(),
		Content:    formatToolResult(node.GetListedMember(resultKeys)),
	}
	applyErrorFlag(&message, node)
	return message
}

// parseEmbeddedResult returns the result that call itself contains, as for a tool that the provider runs. It
// returns one message or nil.
func parseEmbeddedResult(call *record.Node) []domain.Message {
	if hasStringValue(call.GetMember("state"), "output-denied") {
		result := parseToolResult(call)
		result.Content = formatVercelDenial(call.GetMember("approval"))
		return []domain.Message{result}
	}
	output := call.GetMember("output", "results", "outputs", "result")
	failure := formatErrorValue(call.GetMember("error", "errortext"))
	if output == nil && failure == "" && !hasFailureStatus(call) {
		return nil
	}
	result := parseToolResult(call)
	result.Content = formatToolResult(output)
	if failure != "" || hasFailureStatus(call) {
		result.Content = formatFailure(failure, cmp.Or(result.Content, failure, "the call failed"))
	}
	return []domain.Message{result}
}

// formatErrorValue returns the text of the error in failure if it is a string or an object, and "" for any other value.
func formatErrorValue(failure *record.Node) string {
	if len(failure.GetChildren()) > 0 {
		return formatToolResult(cmp.Or(failure.GetMember("message", "content"), failure))
	}
	if !failure.IsString() || slices.Contains(noErrorValues, record.NormalizeKey(failure.GetText())) {
		return ""
	}
	return failure.GetText()
}

// hasFailureStatus reports whether the status of node, a call or a result, or its Gemini code execution outcome is a
// failure.
func hasFailureStatus(node *record.Node) bool {
	return hasStringValue(node.GetMember("status", "outcome"), "failed", "OUTCOME_FAILED", "OUTCOME_DEADLINE_EXCEEDED")
}

// formatToolResult returns the text of a tool's output, without any content parts that wrap it.
func formatToolResult(output *record.Node) string {
	if failure := formatVercelError(output); failure != "" {
		return failure
	}
	parts := output
	mcpContent := output.GetMember("content")
	switch {
	case isPartList(mcpContent):
		parts = mcpContent
	case isVercelJSONOutput(output):
		return output.GetMember("value").GetText()
	case output.IsObject():
		parts = record.NewArray(*output)
	}
	if !isPartList(parts) {
		return output.GetText()
	}
	var texts []string
	for part := range parts.YieldChildren {
		kind, body := classifyPart(part)
		// Anthropic's code_execution_result has the type name of a Gemini part, but its output is in other members.
		isWrapper := !body.HasMember("stdout", "stderr")
		switch {
		case kind == partToolResult && isWrapper:
			texts = append(texts, formatToolResult(body.GetListedMember(resultKeys)))
		case kind == partToolResult, kind == partToolCall, kind == partOmitted:
			texts = append(texts, part.GetText())
		default:
			texts = append(texts, formatPart(kind, body))
		}
	}
	return strings.Join(texts, "\n")
}

// applyErrorFlag adds the error prefix to the content of result if node flags the result as an error.
func applyErrorFlag(result *domain.Message, node *record.Node) {
	flag := node.GetMember("iserror", "error", "status").GetText()
	if flag == "true" || flag == "error" || hasFailureStatus(node) || hasFailedCommand(node) {
		result.Content = assemble.AddErrorPrefix(result.Content)
	}
}
