package format

import (
	"cmp"
	"strings"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/ingest/record"
)

// A partKind is the category of a content part. The value of an attachment's kind appears in its placeholder.
type partKind string

const (
	partUnknown    partKind = ""
	partText       partKind = "text"
	partToolCall   partKind = "call"
	partToolResult partKind = "result"
	// partOmitted is reasoning or a control marker, which is not part of the conversation.
	partOmitted partKind = "thought"
	// partNote is a change of the model's context, which becomes a system message.
	partNote partKind = "note"

	partImage partKind = "image"
	partAudio partKind = "audio"
	partVideo partKind = "video"
	partFile  partKind = "file"
	// partSource is a page or a document that a reply cites.
	partSource partKind = "source"
)

const maxAttachmentNameBytes = 200

// attachmentDataKeys are member names. An attachment has at least one of these members.
var attachmentDataKeys = strings.Fields(`data base64 source modality image imageurl inputaudio file filedata fileid
	fileuri`)

// classifyPartType returns the kind for typeMember, the `type` member of a part. Providers add a pair of types for each
// built-in tool, such as shell_call and shell_call_output, so these types are recognized by their suffix.
func classifyPartType(typeMember *record.Node) partKind {
	keyword := typeMember.GetKeyword()
	if kind := knownNames.partKindByType[keyword]; kind != partUnknown {
		return kind
	}
	switch {
	case strings.HasSuffix(keyword, "calloutput"), strings.HasSuffix(keyword, "toolresult"):
		return partToolResult
	case strings.HasSuffix(keyword, "tooluse"),
		strings.HasSuffix(keyword, "call") && strings.HasSuffix(typeMember.GetScalar(), "_call"):
		return partToolCall
	}
	return partUnknown
}

// classifyPart returns the kind of part and the node that contains its fields.
func classifyPart(part *record.Node) (kind partKind, body *record.Node) {
	part = unwrapOpenInferencePart(part)
	if part.IsString() {
		return partText, part
	}
	if typeMember := part.GetMember("type", "partkind"); typeMember != nil {
		kind = classifyPartType(typeMember)
		if kind == partUnknown && isVercelToolPart(part) {
			kind = partToolCall
		}
		if kind == partToolCall {
			return kind, cmp.Or(part.GetMember("toolinvocation"), part)
		}
		return kind, part
	}
	if isGeminiThought(part) {
		return partOmitted, part
	}
	// In Gemini and Bedrock, the name of a part's only member is its type.
	for member := range part.YieldChildren {
		kind = knownNames.partKindByType[member.Key]
		if kind != partUnknown && !member.IsBlank() && (member.IsObject() || kind == partText) {
			return kind, member
		}
	}
	return partUnknown, part
}

// isPartList reports whether node is a non-empty array of content parts, as opposed to data that a tool returned.
func isPartList(node *record.Node) bool {
	if !node.IsArray() || len(node.Children) == 0 {
		return false
	}
	for item := range node.YieldChildren {
		if !isPart(item) {
			return false
		}
	}
	return true
}

// isPart reports whether node is an object that has both the type and the members of a content part.
func isPart(node *record.Node) bool {
	if !node.IsObject() {
		return false
	}
	kind, body := classifyPart(node)
	isNested := body != node
	if isNested && !hasGeminiThoughtMembers(node) && countNonBlankChildren(node) > 1 {
		return false
	}
	switch kind {
	case partUnknown:
		return false
	case partText:
		return !body.IsObject() || body.HasMember("text", "content", "value", "refusal")
	case partToolCall:
		return isNested || isToolCall(node)
	case partNote:
		return node.HasMember("encryptedcontent", "content", "tools")
	case partToolResult, partOmitted:
		return true
	default:
		return body.HasMember(attachmentDataKeys...)
	}
}

func countNonBlankChildren(node *record.Node) int {
	count := 0
	for child := range node.YieldChildren {
		if !child.IsBlank() {
			count++
		}
	}
	return count
}

// formatPart returns the text of a text part, or a placeholder for an attachment or an unknown part.
// kind and body are the results of classifyPart.
func formatPart(kind partKind, body *record.Node) string {
	switch {
	case kind == partText && body.IsObject():
		text := cmp.Or(findBedrockText(body), body.GetMember("text", "content", "refusal", "value"))
		return cmp.Or(text.GetMember("value"), text).GetText()
	case kind == partText:
		return body.GetText()
	case kind == partNote:
		return formatNote(body)
	case kind == partUnknown && !isUnknownAttachment(body):
		return formatUnknownPart(body)
	}
	label := cmp.Or(body.GetMember("modality").GetKeyword(), string(kind), "attachment")
	name := cmp.Or(body.GetMember("file"), body).GetMember("filename", "title", "name").GetScalar()
	if kind == partSource {
		name = cmp.Or(body.GetMember("source"), body).GetMember("title", "url", "filename").GetScalar()
	}
	if name != "" && len(name) < maxAttachmentNameBytes {
		return "[" + label + ": " + name + "]"
	}
	return "[" + label + "]"
}

// readContent appends message with content, which may be nil, text, a part, a list of parts or a tool's data. It
// appends at least one message.
func (r *messageReader) readContent(message domain.Message, content *record.Node) {
	if r.hasEmbeddedJSON {
		if decoded := content.DecodeEmbeddedJSON(); isContentPartList(message.Role, decoded) {
			content = decoded
		}
	}
	if parts := content.GetMember("parts"); parts.IsArray() {
		content = parts
	} else if isPart(content) || message.Role != domain.RoleTool && hasUnknownType(content) {
		content = record.NewArray(*content)
	}
	if !content.IsArray() || message.Role == domain.RoleTool && !isPartList(content) {
		if message.Role == domain.RoleSystem && r.systemPrompts != nil {
			message.Content = r.systemPrompts.GetText(content)
		} else {
			message.Content = content.GetText()
		}
		r.appendMessages(message)
		return
	}
	r.readParts(message, content)
}

// isContentPartList reports whether node contains the parts of a message of role. The output of a tool is data unless
// all its items are known parts.
func isContentPartList(role string, node *record.Node) bool {
	if role == domain.RoleTool {
		return isPartList(node)
	}
	return isMessagePartList(node)
}

// readParts appends message with the texts and tool calls in parts. Each tool result becomes a separate message.
func (r *messageReader) readParts(message domain.Message, parts *record.Node) {
	initialCount := len(r.messages)
	// LangChain repeats each entry of tool_calls as a part.
	hasListedCalls := len(message.ToolCalls) > 0
	var texts []string
	flushMessage := func() {
		message.Content = strings.Join(texts, "\n")
		r.appendMessages(message)
		message.ToolCalls = nil
		texts = nil
	}
	for part := range parts.YieldChildren {
		kind, body := classifyPart(part)
		switch kind {
		case partOmitted:
		case partNote:
			if len(texts) > 0 || len(message.ToolCalls) > 0 {
				flushMessage()
			}
			r.appendText(domain.RoleSystem, formatNote(body))
		case partToolCall:
			if !hasListedCalls {
				message.ToolCalls = append(message.ToolCalls, parseToolCall(body))
			}
			if result := parseEmbeddedResult(body); result != nil {
				flushMessage()
				r.appendMessages(result...)
			}
		case partToolResult:
			if len(message.ToolCalls) > 0 {
				flushMessage()
			}
			r.appendMessages(parseToolResult(body))
		default:
			if text := formatPart(kind, body); text != "" {
				texts = append(texts, text)
			}
		}
	}
	if len(texts) > 0 || len(message.ToolCalls) > 0 || len(r.messages) == initialCount {
		flushMessage()
	}
}
