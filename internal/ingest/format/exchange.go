package format

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/ingest/assemble"
	"github.com/checkup/checkup/internal/ingest/record"
)

// This file reads the generic exchange record, which has one input and its output.

// textListSuffixes are the name suffixes of inputs and outputs in which a list of strings is read as text.
var textListSuffixes = []string{"text", "texts", "messages", "responses"}

var errEmptyExchange = errors.New("its input and output are empty: enable prompt logging where it was recorded")

func (m *Mapping) hasInputAndOutput(node *record.Node) bool {
	return node.HasListedMember(m.keys.input) && node.HasListedMember(m.keys.output)
}

// isExchange reports whether node has an input, and either an output or a request body as that input.
func (m *Mapping) isExchange(node *record.Node) bool {
	return node.HasListedMember(m.keys.input) &&
		(node.HasListedMember(m.keys.output) || m.isRequest(node.GetListedMember(m.keys.input)))
}

// isExchangeWithSender reports whether node is an exchange with a member such as `sender`, which then contains a
// name or an address and not a role.
func (m *Mapping) isExchangeWithSender(node *record.Node) bool {
	return !m.isMapped(m.keys.role) &&
		node.HasListedMember(m.keys.input) &&
		node.HasListedMember(m.keys.role) &&
		node.GetListedMember(responseKeys) != nil
}

func parseExchange(parser *Parser, input inputRecord) error {
	builder := parser.newBuilder(input)
	fragment := &builder.fragment
	requestLength := builder.reader.readExchange(input.node)
	builder.setMessages(requestLength, "")
	builder.readRowOrder()
	fragment.Session = cmp.Or(fragment.Session, input.inherited.Session)
	switch {
	case builder.isSingleTurn():
		builder.groupExchangeRow()
	case !parser.isGroupedByID():
		builder.groupCall()
	}
	builder.readCommonFields()
	if len(fragment.Input) == 0 && len(fragment.Output) == 0 {
		markFragmentInvalid(fragment, errEmptyExchange)
	} else if fragment.Kind == assemble.KindRow {
		parser.lastRowKey = fragment.GroupKey
	}
	builder.readCallFields()
	return builder.addFragment()
}

// isSingleTurn reports whether the input of an exchange is at most one turn, and not a request with its history.
func (b *fragmentBuilder) isSingleTurn() bool {
	messages := b.fragment.Input
	if len(messages) == 0 {
		return true
	}
	return len(messages) <= domain.CountSystemMessages(messages)+1 && !b.isRequest(b.node.GetListedMember(b.keys.input))
}

// groupExchangeRow makes the fragment a row of its session. Without a session, the fragment remains a complete
// conversation.
func (b *fragmentBuilder) groupExchangeRow() {
	fragment := &b.fragment
	fragment.Session = cmp.Or(fragment.Session, b.findSession(b.node).GetScalar())
	if fragment.ID != "" && (b.isGroupedByID() || fragment.Session == "" && fragment.Order != 0) {
		fragment.Session = fragment.ID
		fragment.ID = ""
	}
	b.readMessageID()
	if fragment.Session != "" {
		fragment.Kind = assemble.KindRow
		fragment.GroupKey = assemble.FormatSessionKey(fragment.Session)
	}
}

// readExchange reads the input, the tool steps and the output of node. It returns the number of messages up to the
// end of the input.
func (r *messageReader) readExchange(node *record.Node) (requestLength int) {
	input := node.ConsumeListedMember(r.keys.input)
	isAlpaca := r.readAlpacaInstruction(node, input)
	if !isAlpaca {
		r.readPayloadOrText(joinTextList(input), domain.RoleUser)
	}
	requestLength = len(r.messages)
	r.readDifyFiles(node)
	r.readToolSteps(node)
	r.readPayloadOrText(joinTextList(node.ConsumeListedMember(r.keys.output)), domain.RoleAssistant)
	return requestLength
}

// joinTextList returns the joined lines of a turn that member stores as a list of strings, or else member. A JSON list
// may be a structured answer, so it is joined only if the name of member indicates text.
func joinTextList(member *record.Node) *record.Node {
	lines := member.ParsePythonStrings()
	if lines == nil && member != nil && isTextListKey(member.Key) {
		list := member.DecodeEmbeddedJSON()
		isData := func(item record.Node) bool { return !item.IsString() }
		if !list.IsArray() || slices.ContainsFunc(list.Children, isData) {
			return member
		}
		for item := range list.YieldChildren {
			lines = append(lines, item.GetText())
		}
	}
	if lines == nil {
		return member
	}
	return new(record.NewText("", strings.Join(lines, "\n")))
}

// readToolSteps reads the tool calls and results between the input and the output of the exchange in node.
func (r *messageReader) readToolSteps(node *record.Node) {
	steps := node.ConsumeMember(difyStepsKey, langChainStepsKey).DecodeEmbeddedJSON()
	for step := range steps.YieldChildren {
		action, result := splitDifyStep(step)
		if step.IsArray() {
			action, result = splitLangChainStep(step)
		}
		call := consumeFlatToolCall(action)
		if call.Function.Name == "" {
			continue
		}
		thought := action.GetMember("thought").GetText()
		r.appendMessages(
			domain.Message{Role: domain.RoleAssistant, Content: thought, ToolCalls: []domain.ToolCall{call}},
			domain.Message{Role: domain.RoleTool, Name: call.Function.Name, Content: result.GetText()},
		)
	}

	calls := consumeToolCalls(node)
	if calls == nil {
		return
	}
	r.appendMessages(domain.Message{Role: domain.RoleAssistant, ToolCalls: calls})
	for call := range node.GetMember("toolcalls").DecodeEmbeddedJSON().YieldChildren {
		r.appendMessages(parseEmbeddedResult(call)...)
	}
	r.readFlatResult(node)
}

func isTextListKey(key string) bool {
	return slices.ContainsFunc(textListSuffixes, func(suffix string) bool { return strings.HasSuffix(key, suffix) })
}
