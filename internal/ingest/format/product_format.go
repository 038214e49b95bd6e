package format

import (
	"cmp"
	"slices"
	"strings"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/ingest/assemble"
	"github.com/checkup/checkup/internal/ingest/record"
)

// listMarkerKey is the marker key of a record that is a JSON array.
const listMarkerKey = "[]"

// The texts of the system messages for events that are common to several products.
const (
	compactionNote   = "[the earlier turns were compacted]"
	interruptionNote = "[the user interrupted the agent]"
	rewindNote       = "[the user rewound the conversation to an earlier turn]"
)

// A productFormat is a JSON record layout that only one product writes.
type productFormat struct {
	// markerKeys are member names, at least one of which occurs in each record. isMatch is called only for such a
	// record, so the detection time does not depend on the number of products.
	markerKeys []string
	// isMatch and parse have the same meaning as in recordFormat.
	isMatch func(node *record.Node) bool
	parse   func(parser *Parser, input inputRecord) error
	// isLaterEntry reports whether node, which follows a record of this format in its file, belongs to the same
	// session log although it matches no product. It may be nil.
	isLaterEntry func(node *record.Node) bool
}

var productFormatsByMarker = indexProductFormats(productFormats)

func indexProductFormats(formats []*productFormat) map[string][]*productFormat {
	formatsByMarker := map[string][]*productFormat{}
	for _, format := range formats {
		for _, key := range format.markerKeys {
			formatsByMarker[key] = append(formatsByMarker[key], format)
		}
	}
	return formatsByMarker
}

// allowsProductFormats reports whether m.options allow the detection of productFormats.
func (m *Mapping) allowsProductFormats() bool {
	layoutKeys := []*record.KeyList{
		m.keys.messages, m.keys.role, m.keys.content, m.keys.transcript, m.keys.input, m.keys.output,
	}
	return !m.options.Documents && !slices.ContainsFunc(layoutKeys, m.isMapped) &&
		m.forcedFamily != familyExchanges && m.forcedFamily != familyTranscripts
}

// detectProductFormat returns the product format of node, or nil.
func (m *Mapping) detectProductFormat(node *record.Node) *productFormat {
	if !m.hasProductFormats || node != nil && node.HasNoFormat {
		return nil
	}
	if node.IsArray() {
		return findMarkedFormat(listMarkerKey, node)
	}
	for member := range node.YieldChildren {
		if format := findMarkedFormat(member.Key, node); format != nil {
			return format
		}
	}
	return nil
}

func findMarkedFormat(markerKey string, node *record.Node) *productFormat {
	for _, format := range productFormatsByMarker[markerKey] {
		if format.isMatch(node) {
			return format
		}
	}
	return nil
}

// selectParseFunction returns the function that parses the JSON value node, or nil if node is not a record.
func (p *Parser) selectParseFunction(node *record.Node) func(*Parser, inputRecord) error {
	if format := p.detectProductFormat(node); format != nil {
		if format != p.log.format {
			p.log = sessionLog{format: format}
		}
		return format.parse
	}
	if format := p.log.format; format != nil && format.isLaterEntry != nil && format.isLaterEntry(node) {
		return format.parse
	}
	if format := p.detectFormat(node); format != nil {
		return format.parse
	}
	return nil
}

// addConversation adds the messages of the reader as a complete conversation. If the record has no timestamps, they are
// read from the items of events.
func (b *fragmentBuilder) addConversation(events *record.Node) error {
	fragment := &b.fragment
	fragment.Input = assemble.AppendLogMessages(nil, b.reader.messages)
	b.readCommonFields()
	hasEndTime := b.node.HasListedMember(endTimeKeys)
	for event := range events.YieldChildren {
		timestamp := b.parseStartTime(cmp.Or(event.GetItem(0), event))
		if fragment.StartTime.IsZero() {
			fragment.StartTime = timestamp
		}
		if !hasEndTime && !timestamp.IsZero() {
			fragment.EndTime = timestamp
		}
	}
	return b.addFragment()
}

// appendNote appends a system message that consists of note, followed by details if details is not empty.
func (r *messageReader) appendNote(note, details string) {
	r.appendText(domain.RoleSystem, strings.TrimSpace(note+"\n"+details))
}

// appendFailureNote appends the system message for a model call or run that failed with errorMessage.
func (r *messageReader) appendFailureNote(errorMessage string) {
	r.appendText(domain.RoleSystem, "[the call failed: "+cmp.Or(errorMessage, "error")+"]")
}

// appendToolCall appends an assistant message with text and one tool call.
func (r *messageReader) appendToolCall(text string, call domain.ToolCall) {
	r.appendMessages(domain.Message{Role: domain.RoleAssistant, Content: text, ToolCalls: []domain.ToolCall{call}})
}

// appendToolResult appends content as the result of the call with callID, with an error prefix if isError is true.
func (r *messageReader) appendToolResult(callID, content string, isError bool) {
	if isError {
		content = assemble.AddErrorPrefix(content)
	}
	r.appendMessages(domain.Message{Role: domain.RoleTool, ToolCallID: callID, Content: content})
}

// readNonEmptyContent is like readContent, but omits message if content gives it no text or calls, such as content with
// only reasoning.
func (r *messageReader) readNonEmptyContent(message domain.Message, content *record.Node) {
	r.readContent(message, content)
	last := r.getLastMessage()
	if last.Role != domain.RoleTool && len(last.ToolCalls) == 0 && strings.TrimSpace(last.Content) == "" {
		r.messages = r.messages[:len(r.messages)-1]
	}
}

// readUserContent reads content that has the user role. A text part for which isInjected is true was written by the
// agent's harness, and becomes a system message.
func (r *messageReader) readUserContent(content *record.Node, isInjected func(text string) bool) {
	parts := content.GetChildren()
	if content != nil && !content.IsArray() {
		parts = []record.Node{*content}
	}
	var pending []record.Node
	for i := range parts {
		kind, body := classifyPart(&parts[i])
		if kind == partText {
			if text := strings.TrimSpace(formatPart(kind, body)); isInjected(text) {
				r.readNonEmptyContent(domain.Message{Role: domain.RoleUser}, record.NewArray(pending...))
				r.appendText(domain.RoleSystem, text)
				pending = nil
				continue
			}
		}
		pending = append(pending, parts[i])
	}
	r.readNonEmptyContent(domain.Message{Role: domain.RoleUser}, record.NewArray(pending...))
}

// formatContent returns the text of content, which is a string or a list of parts.
func formatContent(content *record.Node) string {
	if !content.IsArray() {
		return content.GetText()
	}
	var texts []string
	for part := range content.YieldChildren {
		if kind, body := classifyPart(part); kind != partOmitted {
			texts = append(texts, formatPart(kind, body))
		}
	}
	return strings.Join(texts, "\n")
}

// markSubAgent attributes messages to the sub-agent name. Its prompts become system messages, because the main agent
// wrote them.
func markSubAgent(messages []domain.Message, name string) {
	for i := range messages {
		message := &messages[i]
		if message.Role == domain.RoleUser {
			message.Role = domain.RoleSystem
		}
		if message.Role != domain.RoleTool {
			message.Name = cmp.Or(message.Name, name)
		}
	}
}

// hasStringValue reports whether node is a JSON string that equals one of values. It allocates no memory.
func hasStringValue(node *record.Node, values ...string) bool {
	return node != nil && node.Kind == record.KindString && slices.Contains(values, string(node.Raw[1:len(node.Raw)-1]))
}

// hasAllMembers reports whether node has a member, even a blank one, for each of keys.
func hasAllMembers(node *record.Node, keys ...string) bool {
	return !slices.ContainsFunc(keys, func(key string) bool { return !node.HasMember(key) })
}

func hasAnyPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

func isTrueLiteral(node *record.Node) bool { return node != nil && string(node.Raw) == "true" }

// isFailureExitCode reports whether code is a positive number. A negative code means that the process is still running.
func isFailureExitCode(code string) bool { return code != "" && code[0] >= '1' && code[0] <= '9' }

// consumeMembers excludes the members of node that match keys from the metadata.
func consumeMembers(node *record.Node, keys ...string) {
	for _, key := range keys {
		node.ConsumeMember(key)
	}
}

// selectMembers returns the non-blank members of node that match keys.
func selectMembers(node *record.Node, keys ...string) []record.Node {
	var members []record.Node
	for _, key := range keys {
		if member := node.GetMember(key); member != nil {
			members = append(members, *member)
		}
	}
	return members
}
