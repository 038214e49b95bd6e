package format

import (
	"cmp"
	"slices"
	"strings"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/ingest/assemble"
	"github.com/checkup/checkup/internal/ingest/record"
)

const (
	previousResponseIDKey  = "previousresponseid"
	imageGenerationType    = "image_generation_call"
	mcpApprovalRequestType = "mcp_approval_request"
)

// openAIResponsesProduct describes the OpenAI Responses API, in which tool calls and results are items in the same list
// as the messages. classifyPartType recognizes the types of its built-in tools by their suffix.
var openAIResponsesProduct = product{
	partTypes: map[partKind][]string{
		partText:       {"inputtext", "outputtext"},
		partOmitted:    {"reasoning", "itemreference", "mcplisttools", "compactiontrigger", "configurationupdate"},
		partNote:       {"compaction", "additionaltools"},
		partToolCall:   {"functioncall", "mcpcall", "mcpapprovalrequest", "program"},
		partToolResult: {"mcpapprovalresponse", "toolsearchoutput", "programoutput"},
		partImage:      {"inputimage", "computerscreenshot", "imagegenerationcall"},
		partAudio:      {"outputaudio"},
		partFile:       {"inputfile"},
	},
}

// readResponsesItem reads item, a content part that is an element of a message list. A tool call is added to the
// preceding assistant message, if there is one. Ordinary content has defaultRole.
func (r *messageReader) readResponsesItem(item *record.Node, defaultRole string) {
	kind, _ := classifyPart(item)
	if hasStringValue(item.GetMember("type"), imageGenerationType) {
		defaultRole = domain.RoleAssistant
		if hasStringValue(item.GetMember("status"), "failed") {
			r.appendFailureNote(imageGenerationType)
			return
		}
	}
	switch kind {
	case partOmitted:
		if failure := item.GetMember("error"); failure != nil { // the tools of an MCP server could not be listed
			r.appendFailureNote(formatErrorValue(failure))
		}
	case partNote:
		r.appendText(domain.RoleSystem, formatNote(item))
	case partToolCall:
		if !r.hasFinalReply() {
			r.appendText(domain.RoleAssistant, "")
		}
		reply := r.getLastMessage()
		reply.ToolCalls = append(reply.ToolCalls, parseToolCall(item))
		r.appendMessages(parseEmbeddedResult(item)...)
	case partToolResult:
		r.appendMessages(parseToolResult(item))
	default:
		if defaultRole == "" && kind == partText {
			r.err = errNoRole
		}
		r.appendText(cmp.Or(defaultRole, domain.RoleAssistant), formatPart(kind, item))
	}
}

// hasResponsesToolItem reports whether list has an item with a call_id or an MCP server_label. Such a list contains
// items, not the parts of one message.
func (m *Mapping) hasResponsesToolItem(list *record.Node) bool {
	for item := range list.YieldChildren {
		if item.HasMember("callid") && m.isMessage(item) || item.HasMember("serverlabel") {
			return true
		}
	}
	return false
}

// readResponseChainIDs sets the ParentID of call to the previous_response_id of node. It sets CallID to the id of
// response if the call belongs to the Responses API, so that a later call can refer to it.
func readResponseChainIDs(call *assemble.Fragment, node, response *record.Node) {
	call.ParentID = cmp.Or(
		node.ConsumeMember(previousResponseIDKey),
		response.GetMember(previousResponseIDKey),
		node.GetListedMember(requestKeys).DecodeEmbeddedJSON().GetMember(previousResponseIDKey),
	).GetScalar()
	output := cmp.Or(response.GetMember("output"), response)
	if call.ParentID != "" || output.GetItem(0).HasMember("type") {
		call.CallID = cmp.Or(response.GetMember("id").GetScalar(), node.GetMember("responseid").GetScalar(), call.ID)
	}
}

// moveResponseInstructions removes the leading system messages from response, whose body repeats the instructions of
// the request. It prepends them to request if request has no system messages.
func moveResponseInstructions(request, response *messageReader) {
	count := domain.CountSystemMessages(response.messages)
	if count > 0 && domain.CountSystemMessages(request.messages) == 0 {
		request.messages = slices.Concat(response.messages[:count], request.messages)
	}
	response.messages = response.messages[count:]
}

// formatNote returns the text of part, whose kind is partNote.
func formatNote(part *record.Node) string {
	if tools := part.GetMember("tools"); tools != nil {
		return "[more tools became available]\n" + tools.GetText()
	}
	return strings.TrimSpace(compactionNote + "\n" + part.GetMember("content").GetText())
}

// parseApprovalRequest returns the request to approve an MCP call. The request has a distinct tool name, because the
// approved call follows as another item.
func parseApprovalRequest(item *record.Node) domain.ToolCall {
	arguments := record.NewObject(selectMembers(item, "serverlabel", "name", "arguments")...)
	return assemble.NewToolCall(item.GetMember("id").GetScalar(), mcpApprovalRequestType, arguments.GetText())
}

// parseApprovalResponse returns the user's decision in item as the result of the request to approve an MCP call.
func parseApprovalResponse(item *record.Node) domain.Message {
	content := formatVercelDenial(item)
	if isTrueLiteral(item.GetMember("approve")) {
		content = strings.TrimSpace("the user approved the call. " + item.GetMember("reason").GetText())
	}
	requestID := item.GetMember("approvalrequestid").GetScalar()
	return domain.Message{Role: domain.RoleTool, ToolCallID: requestID, Content: content}
}

// hasFailedCommand reports whether a command in result, the output of a shell call, timed out or had a non-zero exit
// code.
func hasFailedCommand(result *record.Node) bool {
	for command := range result.GetMember("output").YieldChildren {
		outcome := command.GetMember("outcome")
		isTimeout := hasStringValue(outcome.GetMember("type"), "timeout")
		if isTimeout || isFailureExitCode(outcome.GetMember("exitcode").GetScalar()) {
			return true
		}
	}
	return false
}
