package format

import (
	"cmp"
	"slices"
	"strings"

	"github.com/checkup/checkup/internal/ingest/assemble"
	"github.com/checkup/checkup/internal/ingest/record"
)

// This file reads the fields of a logged model call, which is a chat or exchange record with a request and a response.

// maxInlineSessionBytes is the exclusive upper bound on the length in bytes of a session id in a member that may also
// contain free text.
const maxInlineSessionBytes = 100

// noErrorValues are the normalized values of a table's error column that mean no error.
var noErrorValues = []string{"", "false", "0", "no", "none", "null", "nan", "na"}

// groupCall groups a call by its session, or else by its trace id. A call with neither is an unkeyed call.
func (b *fragmentBuilder) groupCall() {
	fragment := &b.fragment
	fragment.Session = cmp.Or(fragment.Session, b.findSession(b.node).GetScalar())
	if fragment.Session == "" {
		fragment.Session = getLiteLLMTraceID(b.node)
		fragment.IsSessionTraceID = true
	}
	fragment.GroupKey = assemble.FormatSessionKey(fragment.Session)
	fragment.Kind = assemble.KindModelCall
	if fragment.Session == "" {
		fragment.Kind = assemble.KindUnkeyedCall
	}
}

// findSession returns the session id in node, in its request or in the metadata of either, or nil.
func (m *Mapping) findSession(node *record.Node) *record.Node {
	id := node.GetIDMember(m.keys.session)
	if id != nil || len(m.keys.session.Keys) == 0 || m.isMapped(m.keys.session) {
		return id
	}
	if id := m.findSessionMember(node); id != nil {
		return id
	}
	return m.findSessionMember(node.GetMember("request", "requestbody", "kwargs"))
}

func (m *Mapping) findSessionMember(parent *record.Node) *record.Node {
	metadata := parent.GetMember("metadata").DecodeEmbeddedJSON()
	id := cmp.Or(
		parent.GetIDMember(m.keys.session),
		metadata.GetIDMember(m.keys.session),
		getLiteLLMRequesterMetadata(metadata).GetIDMember(m.keys.session),
	)
	if id != nil {
		return id
	}
	// These members may also contain text or the conversation itself.
	member := parent.GetMember("conversation", "session", "thread")
	id = cmp.Or(member.GetMember("id"), member)
	if id == nil || len(id.Raw) >= maxInlineSessionBytes {
		return nil
	}
	if text := id.GetID(); text == "" || strings.Contains(text, " ") {
		return nil
	}
	return id
}

// readCallFields reads the user id and the response ids of a call. A missing id or timestamp is read from the response.
func (b *fragmentBuilder) readCallFields() {
	fragment := &b.fragment
	response := b.node.GetListedMember(responseKeys)
	if fragment.Kind != assemble.KindRow {
		response = response.DecodeEmbeddedJSON()
	}
	// Only a provider's response body is used, because an id in application-defined JSON may be an order id, for
	// example.
	if response.HasMember("choices", "candidates", "output", "model", "role") {
		if fragment.ID == "" && len(b.keys.id.Keys) > 0 {
			fragment.ID = response.GetMember("id", "responseid").GetScalar()
		}
		if fragment.StartTime.IsZero() {
			fragment.StartTime = b.parseStartTime(response)
		}
	}
	isUnkeyed := fragment.Kind == assemble.KindUnkeyedCall || fragment.IsSessionTraceID
	if isUnkeyed {
		fragment.User = findUser(b.node)
	}
	if isUnkeyed || fragment.Kind == assemble.KindConversation {
		readResponseChainIDs(fragment, b.node, response)
	}
}

// findUser returns the id of the end user in node, in its request or in the metadata of either, or "".
func findUser(node *record.Node) string {
	request := node.GetListedMember(requestKeys)
	for _, parent := range []*record.Node{node, request, node.GetMember("metadata"), request.GetMember("metadata")} {
		user := parent.GetListedMember(userKeys)
		if id := cmp.Or(user.GetMember("id"), user).GetID(); id != "" {
			return id
		}
	}
	return ""
}

// findErrorMessage returns the error that node logs, or "".
func findErrorMessage(node *record.Node) string {
	member := node.GetMember("errorstr", "error")
	message := cmp.Or(member.GetMember("message"), member).GetScalar()
	if slices.Contains(noErrorValues, record.NormalizeKey(message)) {
		return ""
	}
	return message
}
