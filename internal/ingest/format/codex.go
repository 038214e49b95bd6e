package format

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/ingest/assemble"
	"github.com/checkup/checkup/internal/ingest/record"
)

// codexFormat is a line of a Codex rollout: {"timestamp", "type", "payload"}. Early versions write a header and then
// the items of the Responses API without an envelope.
var codexFormat = productFormat{
	markerKeys:   []string{"payload", "timestamp", "recordtype"},
	isMatch:      isCodexLine,
	isLaterEntry: func(node *record.Node) bool { return node.HasMember("type") && !node.HasMember("messages") },
	parse:        parseCodexLine,
}

const uuidLength = 36

// earlyCodexHeaderKeys are the members of the header of an early rollout. Only the first two are required.
var earlyCodexHeaderKeys = []string{"id", "timestamp", "instructions", "git", "cwd"}

// codexBookkeepingTypes are the types of lines and items that contain no part of the conversation.
var codexBookkeepingTypes = strings.Fields(`world_state inter_agent_communication_metadata token_usage_record
	security_risk_score retained_context session_state ghost_snapshot compaction compaction_summary
	context_compaction compaction_trigger`)

// codexInjectionPrefixes are the prefixes of the context messages that Codex sends with the user role.
var codexInjectionPrefixes = []string{
	"<environment_context>", "<user_instructions>", "# AGENTS.md instructions", "<skill>", "<user_shell_command>",
	"<turn_aborted>", "<subagent_notification>", "<hook_prompt", "<user_action>", "<recommended_plugins>",
	"<goal_context>", "<codex_internal_context",
}

// codexExitCodePattern matches the header that precedes the output of a shell command.
var codexExitCodePattern = regexp.MustCompile(
	`^(?:(?:Command|Chunk ID|Wall time): .*\n)*(?:Exit code:|Process exited with code) (-?\d+)`)

type codexState struct {
	itemCount int
	// forkedFromID is the session whose lines, including its header, this rollout repeats.
	forkedFromID   string
	hasTurnContext bool
}

func isCodexLine(node *record.Node) bool {
	if node.GetMember("payload").IsObject() {
		return hasStringValue(node.GetMember("type"),
			"session_meta", "response_item", "event_msg", "turn_context", "compacted", "world_state")
	}
	return isLegacyCodexHeader(node) || len(node.Children) <= 2 && hasStringValue(node.GetMember("recordtype"), "state")
}

func isLegacyCodexHeader(node *record.Node) bool {
	isOtherMember := func(member record.Node) bool { return !slices.Contains(earlyCodexHeaderKeys, member.Key) }
	return !slices.ContainsFunc(node.GetChildren(), isOtherMember) && hasAllMembers(node, "id", "timestamp") &&
		(node.HasMember("instructions") || len(node.GetMember("id").GetScalar()) == uuidLength)
}

func parseCodexLine(parser *Parser, input inputRecord) error {
	node := input.node
	typeMember := node.GetMember("type")
	payload := node.GetMember("payload")
	switch {
	case hasStringValue(typeMember, "session_meta"), isLegacyCodexHeader(node):
		return parser.addCodexHeader(input, cmp.Or(payload, node))
	case typeMember == nil, hasStringValue(typeMember, codexBookkeepingTypes...):
		return nil
	}
	state := &parser.log.codex
	entry := parser.newLogEntry(input.location, node.GetMember("timestamp"))
	switch typeName := typeMember.GetScalar(); {
	case payload == nil, typeName == "response_item":
		state.itemCount++
		entry.readCodexItem(cmp.Or(payload, node))
	case typeName == "event_msg":
		entry.readCodexEvent(payload)
	case typeName == "compacted":
		entry.appendNote(compactionNote, payload.GetMember("message").GetText())
	case typeName == "inter_agent_communication":
		entry.readCodexAgentMessage(payload)
	case typeName != "turn_context":
		entry.appendPlaceholder(typeName)
	case !state.hasTurnContext:
		state.hasTurnContext = true
		entry.fragment.Metadata = record.MarshalSortedObject(selectMembers(payload, "model", "approvalpolicy"))
	}
	if len(entry.messages) > 0 {
		// Lines have no id, so the ID is a digest of position and the messages, which are equal in each copy of the
		// rollout.
		position := fmt.Append(nil, state.itemCount, " ", entry.fragment.StartTime.UnixNano)
		entry.fragment.ID = assemble.ComputeDigest(entry.messages, position)
	}
	return entry.addNonEmptyEntry()
}

// addCodexHeader starts the session that header, a part of input, describes, unless header is a copy in the rollout of
// a fork.
func (p *Parser) addCodexHeader(input inputRecord, header *record.Node) error {
	session := header.GetMember("id").GetScalar()
	state := &p.log.codex
	if state.forkedFromID != "" && (session == state.forkedFromID || state.itemCount == 0) {
		return nil
	}
	p.selectSession(session)
	state.forkedFromID = header.GetMember("forkedfromid").GetScalar()
	entry := p.newLogEntry(input.location, cmp.Or(header.GetMember("timestamp"), input.node.GetMember("timestamp")))
	entry.fragment.ID = "header"
	entry.fragment.Metadata = record.MarshalSortedObject(selectMembers(header,
		"cwd", "originator", "cliversion", "source", "modelprovider", "git", "forkedfromid", "parentthreadid"))
	entry.tools = header.GetMember("dynamictools")
	prompt := header.GetMember("baseinstructions", "instructions")
	entry.readNonEmptyContent(domain.Message{Role: domain.RoleSystem}, cmp.Or(prompt.GetMember("text"), prompt))
	return entry.addEntry()
}

func (r *messageReader) readCodexItem(item *record.Node) {
	typeMember := item.GetMember("type")
	switch {
	case hasStringValue(typeMember, codexBookkeepingTypes...):
	case hasStringValue(typeMember, "agent_message"):
		r.readCodexAgentMessage(item)
	case hasStringValue(typeMember, "function_call_output", "custom_tool_call_output"):
		r.readCodexOutput(item)
	case hasStringValue(item.GetMember("role"), domain.RoleUser):
		r.readUserContent(item.GetMember("content"), func(text string) bool {
			return hasAnyPrefix(text, codexInjectionPrefixes...)
		})
	case hasStringValue(item.GetMember("role"), domain.RoleAssistant):
		r.readNonEmptyContent(domain.Message{Role: domain.RoleAssistant}, item.GetMember("content"))
	case item.HasMember("role"), classifyPartType(typeMember) != partUnknown, !item.HasListedMember(r.keys.content):
		r.readListItem(item, domain.RoleAssistant)
	default:
		r.appendPlaceholder(typeMember.GetScalar())
	}
}

// readCodexAgentMessage reads item, a message between the agents of one team.
func (r *messageReader) readCodexAgentMessage(item *record.Node) {
	message := domain.Message{Role: domain.RoleSystem, Name: item.GetMember("author").GetScalar()}
	r.readNonEmptyContent(message, item.GetMember("content"))
}

// readCodexOutput reads the tool result in item, whose exit code is in a text header or in a JSON envelope.
func (r *messageReader) readCodexOutput(item *record.Node) {
	output := item.GetMember("output")
	decoded := output.DecodeEmbeddedJSON()
	exitCode := decoded.GetMember("metadata").GetMember("exitcode").GetScalar()
	isError := output.GetMember("success").GetText() == "false"
	if exitCode != "" && decoded.HasMember("output") {
		output = decoded.GetMember("output")
	} else if output.HasMember("success") {
		output = output.GetMember("content")
	}
	text := formatToolResult(output)
	if match := codexExitCodePattern.FindStringSubmatch(text); match != nil {
		exitCode = match[1]
	}
	r.appendToolResult(item.GetMember("callid").GetScalar(), text, isError || isFailureExitCode(exitCode))
}

// readCodexEvent reads event if its content is not also logged as an item. All other events only update the user
// interface.
func (r *messageReader) readCodexEvent(event *record.Node) {
	switch event.GetMember("type").GetScalar() {
	case "error":
		r.appendFailureNote(event.GetMember("message").GetText())
	case "task_complete", "turn_complete":
		if failure := event.GetMember("error"); failure != nil {
			r.appendFailureNote(cmp.Or(failure.GetMember("message"), failure).GetText())
		}
	case "turn_aborted":
		r.appendNote(interruptionNote, "")
	case "thread_rolled_back":
		r.appendNote(rewindNote, "")
	}
}
