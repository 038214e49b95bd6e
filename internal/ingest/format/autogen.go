package format

import (
	"cmp"
	"slices"
	"strings"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/ingest/record"
)

// autoGenFormat is a list of AutoGen's AgentChat or model messages, a TaskResult, the saved state of a team or an
// agent, or a single message.
var autoGenFormat = productFormat{
	markerKeys: []string{
		listMarkerKey, "messages", "agentstates", "llmcontext", "llmmessages", "messagethread", "modelsusage",
	},
	isMatch: func(node *record.Node) bool { return isAutoGenMessage(node) || findAutoGenMessages(node) != nil },
	parse:   parseAutoGenRecord,
}

func isAutoGenMessage(node *record.Node) bool {
	return hasAllMembers(node, "source", "type") && !node.HasMember("role") && (node.HasMember("modelsusage") ||
		hasStringValue(node.GetMember("type"), "TextMessage", "MultiModalMessage", "UserMessage", "AssistantMessage"))
}

// isAutoGenList reports whether list contains AutoGen messages. If the first item is a SystemMessage, which has no
// source, it tests the second item.
func isAutoGenList(list *record.Node) bool {
	first := list.GetItem(0)
	return isAutoGenMessage(first) ||
		hasStringValue(first.GetMember("type"), "SystemMessage") && isAutoGenMessage(list.GetItem(1))
}

// findAutoGenMessages returns the message list in node, or nil. For the state of a team, it returns the manager's
// thread, because each agent's context is only a subset of that thread.
func findAutoGenMessages(node *record.Node) *record.Node {
	list := node
	if node.IsObject() {
		list = cmp.Or(node.GetMember("llmcontext"), node).GetMember("messagethread", "messages", "llmmessages")
	}
	if isAutoGenList(list) {
		return list
	}
	var context *record.Node
	for state := range node.GetMember("agentstates").YieldChildren {
		if thread := state.GetMember("messagethread"); isAutoGenList(thread) {
			return thread
		}
		candidate := findAutoGenMessages(state.GetMember("agentstate"))
		if len(candidate.GetChildren()) > len(context.GetChildren()) {
			context = candidate
		}
	}
	return context
}

func parseAutoGenRecord(parser *Parser, input inputRecord) error {
	node := input.node
	messages := findAutoGenMessages(node)
	if messages == nil {
		parser.selectSession(node.GetIDMember(parser.keys.session).GetScalar())
		entry := parser.newLogEntry(input.location, node.GetMember("createdat"))
		entry.readAutoGenMessage(node, nil)
		return entry.addNonEmptyEntry()
	}
	builder := parser.newBuilder(input)
	builder.setID(cmp.Or(builder.idMember, builder.sessionMember, node.GetMember("teamid")))
	// An agent that requests input is a user proxy.
	var userSources []string
	for message := range messages.YieldChildren {
		source := message.GetMember("source").GetScalar()
		isInputRequest := hasStringValue(message.GetMember("type"), "UserInputRequestedEvent")
		if isInputRequest && !slices.Contains(userSources, source) {
			userSources = append(userSources, source)
		}
		builder.reader.readAutoGenMessage(message, userSources)
	}
	consumeMembers(node, "messages", "messagethread", "llmmessages", "llmcontext", "agentstates")
	return builder.addConversation(messages)
}

// readAutoGenMessage reads the message in node. userSources are the names of agents that are known to be user proxies.
func (r *messageReader) readAutoGenMessage(node *record.Node, userSources []string) {
	source := node.GetMember("source").GetScalar()
	content := node.GetMember("content")
	typeName, _, _ := strings.Cut(node.GetMember("type").GetScalar(), "[")
	speaker := normalizeSpeaker(source)
	message := domain.Message{Role: domain.RoleAssistant, Name: source}
	isUser := r.roleByName[speaker] == domain.RoleUser || strings.Contains(speaker, "userproxy") ||
		slices.Contains(userSources, source) || typeName == "UserMessage" && !r.hasRole(domain.RoleUser)
	if isUser {
		message = domain.Message{Role: domain.RoleUser}
	}
	switch typeName {
	case "ThoughtEvent", "ModelClientStreamingChunkEvent", "SelectSpeakerEvent", "SelectorEvent",
		"UserInputRequestedEvent":
	case "SystemMessage", "StopMessage":
		r.appendText(domain.RoleSystem, content.GetText())
	case "MemoryQueryEvent":
		for memory := range content.YieldChildren {
			r.appendNote("[retrieved from memory]", memory.GetMember("content").GetText())
		}
	case "ToolCallRequestEvent", "AssistantMessage":
		message.Role = domain.RoleAssistant
		if content.IsArray() {
			message.ToolCalls = parseToolCalls(content)
			content = nil
		}
		r.readNonEmptyContent(message, content)
	case "ToolCallExecutionEvent", "FunctionExecutionResultMessage":
		for result := range content.YieldChildren {
			r.appendMessages(parseToolResult(result))
		}
	case "CodeExecutionEvent":
		result := node.GetMember("result")
		r.appendToolResult("", result.GetMember("output").GetText(), result.GetMember("exitcode").GetScalar() != "0")
	case "TextMessage", "MultiModalMessage", "UserMessage", "HandoffMessage", "ToolCallSummaryMessage",
		"CodeGenerationEvent", "StructuredMessage":
		message.Content = formatAutoGenContent(content)
		r.appendMessages(message)
	default:
		message.Content = strings.TrimSpace(domain.FormatPlaceholder(typeName) + " " + content.GetScalar())
		r.appendMessages(message)
	}
}

// formatAutoGenContent returns the text of content. In a list, each item that is not a string is an image.
func formatAutoGenContent(content *record.Node) string {
	if !content.IsArray() {
		return content.GetText()
	}
	var texts []string
	for item := range content.YieldChildren {
		if item.IsString() {
			texts = append(texts, item.GetText())
		} else {
			texts = append(texts, "[image]")
		}
	}
	return strings.Join(texts, "\n")
}
