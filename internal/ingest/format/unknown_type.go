package format

import (
	"slices"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/ingest/assemble"
	"github.com/checkup/checkup/internal/ingest/record"
)

// This file converts the parts, items and records that have no reader. Each becomes a placeholder, unless it is known
// to contain no conversation content. The import summary counts the placeholders by type.

// appendPlaceholder appends a system message that represents an item or a record of the unknown type typeName.
func (r *messageReader) appendPlaceholder(typeName string) {
	r.appendText(domain.RoleSystem, domain.FormatPlaceholder(typeName))
}

// skipRecord is the parse function of a bookkeeping record, which is neither read nor rejected.
func skipRecord(*Parser, inputRecord) error { return nil }

// formatUnknownPart returns the placeholder of part, followed by its `text` if it has one. A value without a type name
// is structured data that the speaker sent, and is returned as JSON.
func formatUnknownPart(part *record.Node) string {
	if isEmptyPart(part) {
		return ""
	}
	typeName := getPartTypeName(part)
	if typeName == "" {
		return part.GetText()
	}
	placeholder := domain.FormatPlaceholder(typeName)
	if text := part.GetMember("text", "content"); text.IsString() {
		return placeholder + " " + text.GetText()
	}
	return placeholder
}

// hasUnknownType reports whether node is an object whose `type` is a string that names no known part.
func hasUnknownType(node *record.Node) bool {
	if !node.GetMember("type", "partkind").IsString() {
		return false
	}
	kind, _ := classifyPart(node)
	return kind == partUnknown
}

// isEmptyPart reports whether part has a `text` member or a Gemini thought signature, and all members except the
// signature are blank.
func isEmptyPart(part *record.Node) bool {
	hasContent := func(member record.Node) bool { return !member.IsBlank() && member.Key != "thoughtsignature" }
	return part.HasMember("text", "thoughtsignature") && !slices.ContainsFunc(part.Children, hasContent)
}

// getPartTypeName returns the `type` of part, or else the name of its only member if that member is an object, or "".
func getPartTypeName(part *record.Node) string {
	if typeMember := part.GetMember("type", "partkind"); typeMember.IsString() {
		return typeMember.GetScalar()
	}
	if !part.IsObject() || countNonBlankChildren(part) > 1 && !hasGeminiThoughtMembers(part) {
		return ""
	}
	for member := range part.YieldChildren {
		if member.IsObject() {
			return string(member.Name)
		}
	}
	return ""
}

// isUnknownItem reports whether node has a type that is neither a role nor "message", and no content or tool call.
func (m *Mapping) isUnknownItem(node *record.Node) bool {
	typeMember := node.GetMember("type")
	if !typeMember.IsString() || node.HasListedMember(m.keys.content) || node.HasMember("toolcalls", "functioncall") {
		return false
	}
	keyword := typeMember.GetKeyword()
	return keyword != "message" && m.roleByName[keyword] == "" && classifyPartType(typeMember) == partUnknown
}

// isMessagePartList is isPartList for node, the content of a message, in which some of the parts may have an unknown
// type.
func isMessagePartList(node *record.Node) bool {
	if !node.IsArray() {
		return false
	}
	hasKnownPart := false
	for item := range node.YieldChildren {
		switch {
		case isPart(item):
			hasKnownPart = true
		case !item.GetMember("type").IsString(), item.HasMember("role", "content"):
			return false
		}
	}
	return hasKnownPart
}

// formatFailure returns the result of a failed tool call, which consists of errorMessage and output. output may be
// empty.
func formatFailure(errorMessage, output string) string {
	if errorMessage != "" && output != "" && errorMessage != output {
		errorMessage += "\n" + output
	} else if errorMessage == "" {
		errorMessage = output
	}
	return assemble.AddErrorPrefix(errorMessage)
}

// isUnknownAttachment reports whether part, which has an unknown type, contains encoded data. The `data` of an event
// or of a custom part is structured instead.
func isUnknownAttachment(part *record.Node) bool {
	return part.HasMember("base64", "source", "blob") || part.GetMember("data").IsString()
}
