package format

import (
	"cmp"
	"errors"
	"regexp"
	"slices"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/ingest/assemble"
	"github.com/checkup/checkup/internal/ingest/record"
)

// truncatedListPattern matches the start of a JSON message list. A string that matches it and is not valid JSON
// has been truncated.
var truncatedListPattern = regexp.MustCompile(`^"?\[\s*\{\s*\\?"(role|parts|content)\\?"`)

var errTruncatedSpan = errors.New(
	"its messages are truncated: raise the attribute length limit where they were recorded")

// spanContent contains the unparsed content of a span, independent of its product. Each node may be nil, and may
// be JSON that is encoded as a string.
type spanContent struct {
	input        *record.Node
	output       *record.Node
	systemPrompt *record.Node
	tools        *record.Node
	metadata     []record.Node
	// customMetadata contains the application's own attributes, which do not affect how content is read.
	customMetadata []record.Node
	// isAgentRun means that the span covers the whole run of an agent.
	isAgentRun bool
}

// parseSpanContent stores the parts of content that the kind of span needs. Its error means that span is invalid.
func (m *Mapping) parseSpanContent(span *assemble.Fragment, content spanContent) error {
	span.Metadata = marshalMetadata(record.NewObject(append(content.customMetadata, content.metadata...)...))
	if span.Kind == assemble.KindOtherSpan && span.ParentID != "" && len(content.metadata) == 0 && !content.isAgentRun {
		return nil // the model calls in an intermediate span repeat its content
	}
	content.input = content.input.DecodeEmbeddedJSON()
	content.output = content.output.DecodeEmbeddedJSON()
	// The kind of an update is not known yet, so it is read both as a tool run and as a model call.
	if span.Kind == assemble.KindToolRun || span.Kind == assemble.KindSpanUpdate {
		content.input = unwrapLangChainToolValue(content.input, "input").DecodeEmbeddedJSON()
		span.InputText = content.input.GetText()
		span.OutputText = formatToolResult(readLangChainToolOutput(span, content.output))
	}
	if span.Kind == assemble.KindToolRun {
		return nil
	}
	return m.parseSpanMessages(span, content)
}

// parseSpanMessages reads the decoded input and output in content into span as messages, or else as text.
func (m *Mapping) parseSpanMessages(span *assemble.Fragment, content spanContent) error {
	isModelCall := span.Kind == assemble.KindModelCall
	request := messageReader{Mapping: m, hasEmbeddedJSON: true}
	hasRequest := request.readPayload(content.input, domain.RoleUser)
	if !hasRequest {
		span.InputText = formatSpanInput(span, content.input)
	}

	response := messageReader{Mapping: m, hasEmbeddedJSON: true}
	hasResponse := false
	if !isModelCall || !isStructuredOutput(content.output) {
		hasResponse = response.readPayload(content.output, domain.RoleAssistant)
	}
	if !hasResponse && span.Kind != assemble.KindSpanUpdate {
		span.OutputText = formatRawPayload(content.output)
	}

	var truncationErr error
	if isModelCall && isTruncatedList(content.input) {
		truncationErr = errTruncatedSpan
		request.messages = newUnreadableMessages(domain.RoleUser)
		span.InputText = ""
	}
	if isModelCall && isTruncatedList(content.output) {
		truncationErr = errTruncatedSpan
		response.messages = newUnreadableMessages(domain.RoleAssistant)
		span.OutputText = ""
	}

	moveResponseInstructions(&request, &response)
	request.prependSystemPrompt(content.systemPrompt)
	setSpanMessages(span, request.messages, response.messages)
	if tools := cmp.Or(content.tools.DecodeEmbeddedJSON(), request.tools, response.tools); tools.IsArray() {
		span.Tools = marshalTools(tools)
	}
	if !isModelCall {
		return nil
	}
	return cmp.Or(truncationErr, request.err, response.err)
}

// isTruncatedList reports whether the decoded payload is an incomplete JSON message list.
func isTruncatedList(payload *record.Node) bool {
	return payload.IsString() && truncatedListPattern.Match(payload.Raw)
}

func newUnreadableMessages(role string) []domain.Message {
	return []domain.Message{{Role: role, Content: domain.UnreadablePlaceholder}}
}

// formatSpanInput returns the text of input, which contains no messages. If span traces a function with a single string
// argument, it returns that argument.
func formatSpanInput(span *assemble.Fragment, input *record.Node) string {
	arguments := cmp.Or(input.GetMember("kwargs"), input)
	hasSingleString := arguments.IsObject() && len(arguments.Children) == 1 && arguments.Children[0].IsString()
	if span.Kind == assemble.KindOtherSpan && hasSingleString && input.GetMember("args").GetItem(0) == nil {
		return arguments.Children[0].GetText()
	}
	return formatRawPayload(input)
}

// isStructuredOutput reports whether output is a model's answer in an application-defined schema. Such an answer is not
// unwrapped, even if one of its members has a name from payloadKeys.
func isStructuredOutput(output *record.Node) bool {
	return countNonBlankChildren(output) > 1 &&
		output.GetMember("answer", "response", "result", "reply", "message").IsString() &&
		!output.HasMember("role", "model", "type")
}

// setSpanMessages stores input and output in span, and removes a leading copy of input from output. If that copy is
// longer than input, it is an agent's state that includes earlier turns, and it replaces the turns of input.
func setSpanMessages(span *assemble.Fragment, input, output []domain.Message) {
	span.Input = input
	span.Output = assemble.TrimEchoedInput(input, output)
	echoed := output[:len(output)-len(span.Output)]
	if len(echoed) > len(input) {
		span.Input = slices.Concat(input[:domain.CountSystemMessages(input)], echoed)
	}
}
