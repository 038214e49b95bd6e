package format

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/ingest/assemble"
	"github.com/checkup/checkup/internal/ingest/record"
)

// claudeCodeFormat is a line of a Claude Code transcript, or of the output of --output-format stream-json. The lines of
// a sub-agent have the id of the main session, whether they are in the main session's file or in a separate file.
var claudeCodeFormat = productFormat{
	markerKeys:   []string{"type"},
	isMatch:      isClaudeCodeEntry,
	isLaterEntry: isSubsequentClaudeCodeEntry,
	parse:        parseClaudeCodeEntry,
}

// claudeCodeIndexFormat is an auxiliary file in the transcript directory: sessions-index.json, a sub-agent's meta.json,
// the state or the journal of a workflow, or bridge-pointer.json.
var claudeCodeIndexFormat = productFormat{
	markerKeys: []string{"agenttype", "entries", "workflowname", "agentid", "environmentid"},
	isMatch:    isClaudeCodeIndex,
	parse:      skipRecord,
}

// claudeCodeBookkeepingTypes are the types of entries that contain no part of the conversation.
var claudeCodeBookkeepingTypes = strings.Fields(`summary file-history-snapshot file-history-delta queue-operation
	progress custom-title ai-title last-prompt task-summary tag agent-name agent-color agent-setting pr-link mode
	permission-mode worktree-state content-replacement attribution-snapshot speculation-accept marble-origami-commit
	marble-origami-snapshot bridge-session saved_hook_context stream_event rate_limit_event tool_progress
	tool_use_summary auth_status api-request api-request-blob api-request-route api-request-shape atis-latch cost-state
	artifact-autoreact-ledger artifact-comment-monitor data-flow-incomplete data-flow-records denial-counts derived-from
	fork-context-ref frame-link relocated session-owner tools-used keep_alive prompt_suggestion control_request
	control_response control_cancel_request`)

// claudeCodeStatusSubtypes are the subtypes of system entries that only the terminal displays, or that another entry
// repeats. An api_error describes one attempt, and a reply reports the failure of the last attempt.
var claudeCodeStatusSubtypes = strings.Fields(`status informational local_command local_command_output turn_duration
	stop_hook_summary away_summary post_turn_summary api_error api_retry api_metrics microcompact_boundary thinking
	thinking_tokens hook_started hook_progress hook_response task_started task_progress task_updated task_notification
	task_summary background_tasks_changed session_start session_state_changed session_title_changed session_metadata
	files_persisted file_snapshot subagent_file_changes vcs_state_changed memory_saved memory_recall notification
	bridge_status commands_changed plugin_install elicitation_complete permission_retry permission_denied
	scheduled_task_fire model_fallback model_consent_fallback`)

var claudeCodeCommandPattern = regexp.MustCompile(`(?s)<command-(?:name|args)>(.*?)</command-`)

type claudeCodeState struct {
	hasReply bool
	// commandID is the id of the latest entry if that entry is a slash command.
	commandID string
	// isAfterCaveat means that the latest entry is the notice before a command that is not a prompt for the model.
	isAfterCaveat bool
	// promptIDByParent maps a parent id to the id of its prompt. A second prompt with the same parent starts a branch.
	promptIDByParent map[string]string
	subAgents        map[string]claudeCodeSubAgent
}

type claudeCodeSubAgent struct {
	promptTime assemble.Timestamp
	// isInternal means that Claude Code started the sub-agent for cache warm-up, compaction or a prompt suggestion.
	isInternal bool
}

func isClaudeCodeEntry(node *record.Node) bool {
	typeMember := node.GetMember("type")
	switch {
	case !typeMember.IsString() || node.HasMember("role", "messages"):
		return false
	case node.HasMember("parentuuid", "issidechain", "parenttooluseid"):
		return node.HasMember("sessionid") && !node.GetMember("message").IsString()
	case node.HasMember("leafuuid", "issnapshotupdate"):
		return true
	case !node.HasMember("sessionid"):
		return false
	}
	return hasStringValue(typeMember, "queue-operation") || node.GetMember("attachment").HasMember("commandmode") ||
		hasStringValue(typeMember, "system") && node.HasMember("subtype") && node.HasMember("cwd", "hookname") ||
		hasStringValue(typeMember, claudeCodeBookkeepingTypes...) && !hasConversationMembers(node)
}

// hasConversationMembers reports whether node has a member from which a generic format reads messages.
func hasConversationMembers(node *record.Node) bool {
	return node.HasListedMember(defaultKeys.content) || node.HasListedMember(defaultKeys.input) ||
		node.HasListedMember(defaultKeys.transcript) || node.HasListedMember(defaultKeys.messages)
}

func isSubsequentClaudeCodeEntry(node *record.Node) bool {
	return node.GetMember("type").IsString() && !node.HasMember("role", "messages", "input", "output")
}

func isClaudeCodeIndex(node *record.Node) bool {
	if entries := node.GetMember("entries"); entries != nil {
		return hasAllMembers(entries.GetItem(0), "sessionid", "fullpath") || hasAllMembers(node, "originalpath")
	}
	isJournalEntry := hasAllMembers(node, "key", "agentid") && len(node.Children) <= 4 &&
		hasStringValue(node.GetMember("type"), "started", "result")
	isBridgePointer := hasAllMembers(node, "environmentid", "sessionid") &&
		hasStringValue(node.GetMember("source"), "standalone", "repl")
	if isJournalEntry || isBridgePointer || hasAllMembers(node, "workflowname", "runid", "agentcount") {
		return true
	}
	// A meta.json has only scalars that describe the sub-agent.
	for member := range node.YieldChildren {
		if len(member.Children) > 0 {
			return false
		}
	}
	return node.HasMember("agenttype") && !hasConversationMembers(node) &&
		!node.HasListedMember(defaultKeys.id) && !node.HasListedMember(defaultKeys.session)
}

func parseClaudeCodeEntry(parser *Parser, input inputRecord) error {
	node := input.node
	typeMember := node.GetMember("type")
	if hasStringValue(typeMember, claudeCodeBookkeepingTypes...) {
		return nil
	}
	parser.selectSession(node.GetMember("sessionid").GetScalar())
	state := &parser.log.claudeCode
	entry := parser.newLogEntry(input.location, node.GetMember("timestamp"))
	entry.fragment.ID = node.GetMember("uuid").GetScalar()
	switch typeName := typeMember.GetScalar(); typeName {
	case "user":
		if commandID := state.readUserEntry(&entry, node); commandID != "" {
			entry.fragment.ID = commandID
			return entry.addEntry()
		}
	case "assistant":
		entry.readClaudeCodeReply(node)
	case "attachment":
		entry.readClaudeCodeAttachment(node.GetMember("attachment"))
	case "system":
		entry.readClaudeCodeSystemEntry(node)
	case "result":
		if isTrueLiteral(node.GetMember("iserror")) {
			entry.appendFailureNote(node.GetMember("result", "subtype").GetText())
		}
	default:
		entry.appendPlaceholder(typeName)
	}

	if isTrueLiteral(node.GetMember("issidechain")) || node.GetMember("parenttooluseid") != nil {
		state.attributeToSubAgent(&entry, node)
		return entry.addNonEmptyEntry()
	}
	if hasStringValue(typeMember, "user") && state.registerPrompt(&entry, node.GetMember("parentuuid").GetScalar()) {
		entry.messages = slices.Insert(entry.messages, 0, domain.Message{Role: domain.RoleSystem, Content: rewindNote})
	}
	if !state.hasReply {
		state.hasReply = hasStringValue(typeMember, "assistant")
		members := selectMembers(node, "cwd", "gitbranch", "version")
		members = append(members, selectMembers(node.GetMember("message"), "model")...)
		entry.fragment.Metadata = record.MarshalSortedObject(members)
	}
	return entry.addNonEmptyEntry()
}

// registerPrompt records entry if it contains a prompt, and reports whether another prompt has the same parentID.
// That happens when the user rewinds the session or edits a prompt, and the abandoned turns remain in the log.
func (s *claudeCodeState) registerPrompt(entry *logEntry, parentID string) (isBranch bool) {
	if parentID == "" || assemble.GetLastContent(entry.messages, domain.RoleUser) == "" {
		return false
	}
	if s.promptIDByParent == nil {
		s.promptIDByParent = map[string]string{}
	}
	firstID, isKnown := s.promptIDByParent[parentID]
	if !isKnown {
		s.promptIDByParent[parentID] = entry.fragment.ID
	}
	return isKnown && firstID != entry.fragment.ID
}

// readUserEntry reads an entry of the user type, which also contains tool results and text from the harness. If node
// is the output of a local command, such as /exit, it returns the id of the command's entry, which must be removed.
func (s *claudeCodeState) readUserEntry(entry *logEntry, node *record.Node) (localCommandID string) {
	content := node.GetMember("message").GetMember("content")
	text := ""
	if kind, body := classifyPart(cmp.Or(content.GetItem(0), content)); kind == partText {
		text = strings.TrimSpace(formatPart(kind, body))
	}
	previousCommandID := s.commandID
	isAfterCaveat := s.isAfterCaveat
	isMeta := isTrueLiteral(node.GetMember("ismeta", "issynthetic"))
	s.commandID = ""
	s.isAfterCaveat = isMeta && hasAnyPrefix(text, "Caveat: The messages below", "<local-command-caveat>")
	switch {
	case s.isAfterCaveat:
	case hasAnyPrefix(text, "<local-command-stdout>", "<local-command-stderr>"):
		return previousCommandID
	case hasAnyPrefix(text, "<command-name>", "<command-message>"):
		if !isAfterCaveat {
			s.commandID = entry.fragment.ID
			entry.appendText(domain.RoleUser, formatClaudeCodeCommand(text))
		}
	case isMeta, isTrueLiteral(node.GetMember("iscompactsummary")), !hasHumanOrigin(node):
		entry.readNonEmptyContent(domain.Message{Role: domain.RoleSystem}, content)
	default:
		entry.readUserContent(content, isClaudeCodeInjection)
	}
	return ""
}

// formatClaudeCodeCommand returns the slash command in text as the user typed it, or text if it contains no command.
func formatClaudeCodeCommand(text string) string {
	var words []string
	for _, match := range claudeCodeCommandPattern.FindAllStringSubmatch(text, -1) {
		words = append(words, match[1])
	}
	return cmp.Or(strings.TrimSpace(strings.Join(words, " ")), text)
}

// hasHumanOrigin reports whether the prompt in node is from the user, and not from a background task or another
// session.
func hasHumanOrigin(node *record.Node) bool {
	kind := node.GetMember("origin").GetMember("kind")
	return kind == nil || hasStringValue(kind, "human", "channel")
}

func isClaudeCodeInjection(text string) bool {
	// User-written text may follow a reminder or a selection in the same string.
	isWholeElement := strings.HasSuffix(text, ">")
	return isWholeElement && hasAnyPrefix(text, "<system-reminder>", "<ide_", "<bash-", "<user-prompt-submit-hook>") ||
		hasAnyPrefix(text, "<task-notification>", "<teammate-message", "[Request interrupted by user")
}

func (r *messageReader) readClaudeCodeReply(node *record.Node) {
	message := node.GetMember("message")
	content := message.GetMember("content")
	switch {
	case isTrueLiteral(node.GetMember("isapierrormessage")):
		r.appendFailureNote(formatContent(content))
	case hasStringValue(message.GetMember("model"), "<synthetic>") &&
		formatContent(content) == "No response requested.":
	default:
		r.readNonEmptyContent(domain.Message{Role: domain.RoleAssistant}, content)
	}
}

// readClaudeCodeAttachment reads a prompt that was typed during a tool call, or the error of a hook. Every other
// attachment is a reminder or a listing that the harness adds to the context.
func (r *messageReader) readClaudeCodeAttachment(attachment *record.Node) {
	switch attachment.GetMember("type").GetScalar() {
	case "queued_command":
		mode := attachment.GetMember("commandmode")
		isTyped := (mode == nil || hasStringValue(mode, "prompt")) && hasHumanOrigin(attachment)
		r.readUserContent(attachment.GetMember("prompt"), func(text string) bool {
			return !isTyped || isClaudeCodeInjection(text)
		})
	case "hook_blocking_error":
		failure := attachment.GetMember("blockingerror")
		r.appendNote("[a hook blocked the agent]", cmp.Or(failure.GetMember("blockingerror"), failure).GetText())
	}
}

// readClaudeCodeSystemEntry reads node, an entry of the system type. Without a subtype, node is a status line of a
// hook.
func (r *messageReader) readClaudeCodeSystemEntry(node *record.Node) {
	switch subtype := node.GetMember("subtype").GetScalar(); subtype {
	case "compact_boundary":
		r.appendNote(compactionNote, "")
	case "init":
		r.tools = node.GetMember("tools")
	case "agents_killed":
		r.appendNote("[the user stopped the background agents]", "")
	case "api_refusal", "model_refusal_fallback", "model_refusal_no_fallback":
		r.appendNote("[the model refused the request]", node.GetMember("apirefusalexplanation", "content").GetText())
	case "error":
		failure := node.GetMember("error", "content")
		r.appendFailureNote(cmp.Or(failure.GetMember("message"), failure).GetText())
	default:
		if subtype != "" && !slices.Contains(claudeCodeStatusSubtypes, subtype) {
			r.appendPlaceholder("system/" + subtype)
		}
	}
}

// attributeToSubAgent marks the messages of entry as those of the sub-agent that node identifies. entry is sorted by
// the time of the sub-agent's prompt, so that the messages of parallel sub-agents are not interleaved.
func (s *claudeCodeState) attributeToSubAgent(entry *logEntry, node *record.Node) {
	agentID := node.GetMember("agentid", "parenttooluseid").GetScalar()
	if s.subAgents == nil {
		s.subAgents = map[string]claudeCodeSubAgent{}
	}
	agent, isKnown := s.subAgents[agentID]
	if prompt := assemble.GetLastContent(entry.messages, domain.RoleUser); prompt != "" || !isKnown {
		agent.promptTime = entry.fragment.StartTime
		agent.isInternal = prompt == "Warmup" || hasAnyPrefix(agentID, "acompact-", "aprompt_suggestion-")
		s.subAgents[agentID] = agent
	}
	// Some versions omit the cache warm-up prompt, and log only the reply to it.
	isWarmupReply := !isKnown && node.HasMember("parentuuid") && node.GetMember("parentuuid") == nil &&
		assemble.GetLastContent(entry.messages, domain.RoleAssistant) != "" && len(entry.messages[0].ToolCalls) == 0
	if agent.isInternal || isWarmupReply {
		entry.messages = nil
	}
	entry.fragment.EndTime = entry.fragment.StartTime
	entry.fragment.StartTime = agent.promptTime
	markSubAgent(entry.messages, strings.TrimSuffix("subagent-"+agentID, "-"))
}
