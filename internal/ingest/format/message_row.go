package format

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/checkup/checkup/internal/ingest/assemble"
	"github.com/checkup/checkup/internal/ingest/record"
)

// This file reads the generic record that is one message, such as a row with a role and a content column.

var errEmptyConversationID = errors.New(
	"the message's conversation id is empty: unmerge the cells and repeat the id on every row")

func (m *Mapping) isMessageRow(node *record.Node) bool {
	return m.isMessage(node) || node.HasListedMember(m.keys.role) && node.HasListedMember(m.keys.content)
}

func parseMessageRow(parser *Parser, input inputRecord) error {
	builder := parser.newBuilder(input)
	fragment := &builder.fragment
	builder.reader.readListItem(input.node, "")
	if builder.reader.err != nil {
		builder.reader.err = fmt.Errorf("the message %w", builder.reader.err)
	}
	builder.setMessages(notACall, "")
	builder.readRowOrder()
	builder.groupMessageRow()
	builder.readCommonFields()

	hasEmptyID := fragment.Session == "" &&
		(input.node.HasListedMember(parser.keys.session) || input.node.HasListedMember(parser.keys.id))
	if !hasEmptyID {
		parser.lastRowKey = fragment.GroupKey
		return builder.addFragment()
	}
	idKeys := parser.keys.id
	if input.node.HasListedMember(parser.keys.session) {
		idKeys = parser.keys.session
	}
	if marker := input.node.GetListedMember(idKeys).GetScalar(); marker != "" {
		// A cell with a null marker is not a merged cell, so the row is rejected alone.
		parser.lastRowKey = ""
		markFragmentInvalid(fragment, fmt.Errorf(
			"the message's conversation id is the null marker %s: set the id on every row", marker))
	}
	// A row with a blank id probably continues the previous row, as with a merged cell, so the previous row's
	// conversation is also rejected.
	markFragmentInvalid(fragment, errEmptyConversationID)
	fragment.GroupKey = parser.lastRowKey
	if fragment.GroupKey == "" {
		fragment.Kind = assemble.KindConversation
	}
	return builder.addFragment()
}

// groupMessageRow groups a message by its session, or else by its id, or else by its file and table.
func (b *fragmentBuilder) groupMessageRow() {
	fragment := &b.fragment
	fragment.Session = cmp.Or(fragment.Session, b.inherited.Session)
	if fragment.Session == "" {
		fragment.Session = b.findSession(b.node).GetScalar()
	}
	if fragment.ID != "" && (b.isGroupedByID() || fragment.Session == "") {
		fragment.Session = fragment.ID
		fragment.ID = ""
		fragment.IsSessionInferred = !b.isGroupedByID()
	}
	b.readMessageID()
	fragment.Kind = assemble.KindRow
	if fragment.Session != "" {
		fragment.GroupKey = assemble.FormatSessionKey(fragment.Session)
	} else {
		fragment.GroupKey = assemble.FormatSourceKey(fragment.SourceIndex, fragment.Location.Sheet+b.columnTableKey)
	}
}

// readRowOrder consumes the turn number of a row, if it has a valid one.
func (b *fragmentBuilder) readRowOrder() {
	member := b.node.GetListedMember(b.keys.order)
	b.fragment.Order = parseOrder(member.GetScalar())
	if b.fragment.Order != 0 {
		member.MarkNodeConsumed()
	}
}

// readMessageID consumes the message id of a row, which identifies the row's duplicates.
func (b *fragmentBuilder) readMessageID() {
	b.fragment.ID = cmp.Or(b.node.ConsumeMember("messageid").GetScalar(), b.fragment.ID)
}
