package format

import (
	"cmp"
	"errors"
	"slices"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/ingest/record"
)

// A family is a set of record formats that one value of --format selects.
type family string

const (
	familyChat        family = "chat"        // a record contains a list of messages
	familyTraces      family = "traces"      // a record is a span
	familyMessages    family = "messages"    // a record is one message
	familyExchanges   family = "exchanges"   // a record is one request and its response
	familyTranscripts family = "transcripts" // a record contains text in which each turn starts with a speaker
)

// A recordFormat is one layout of a record.
type recordFormat struct {
	// families are the values of --format that allow the format.
	families []family
	// isMatch reports whether the object node has this format. It must not modify node, which may be incomplete or
	// be the header of a table with empty values.
	isMatch func(mapping *Mapping, node *record.Node) bool
	// parse adds the fragments of input to the assembler, and returns only the assembler's errors. It reports an
	// invalid record through Fragment.InvalidReason.
	parse func(parser *Parser, input inputRecord) error
}

// messageArrayFormat is the only format of a record that is a JSON array. Any other array is a wrapper.
var messageArrayFormat = recordFormat{parse: parseChat}

// selectFormats returns the formats of JSON objects that m.options allow. If the transcript, input or output field is
// mapped, that field determines the format.
func (m *Mapping) selectFormats() []recordFormat {
	var formats []recordFormat
	if m.options.Documents {
		formats = append(formats, recordFormat{isMatch: (*Mapping).isDocument, parse: parseDocument})
	}
	mappedExchange := recordFormat{isMatch: (*Mapping).hasInputAndOutput, parse: parseExchange}
	switch {
	case m.isMapped(m.keys.transcript):
		return append(formats, recordFormat{isMatch: (*Mapping).hasTranscriptMember, parse: parseTranscript})
	case m.isMapped(m.keys.input):
		return append(formats, mappedExchange)
	case m.isMapped(m.keys.output):
		chat := recordFormat{isMatch: (*Mapping).hasNamedMessageList, parse: parseChat}
		return append(formats, chat, mappedExchange)
	}
	for _, format := range recordFormats {
		if slices.ContainsFunc(format.families, m.isFamilyAllowed) {
			formats = append(formats, format)
		}
	}
	return formats
}

func (m *Mapping) isFamilyAllowed(candidate family) bool {
	return m.forcedFamily == "" || m.forcedFamily == candidate
}

// detectFormat returns the format of node, or nil if node is not a record.
func (m *Mapping) detectFormat(node *record.Node) *recordFormat {
	if node != nil && node.HasNoFormat {
		return nil
	}
	if m.isMessageArray(node) {
		return &messageArrayFormat
	}
	if !node.IsObject() {
		return nil
	}
	for i := range m.formats {
		if m.formats[i].isMatch(m, node) {
			return &m.formats[i]
		}
	}
	return nil
}

// newUnknownFormatError returns the reason for rejecting node, which detectFormat does not recognize.
func (m *Mapping) newUnknownFormatError(node *record.Node) error {
	for node.GetItem(0) != nil {
		node = node.GetItem(0)
	}
	if err := m.checkMappedKeys(node); err != nil {
		return err
	}
	messages := node.GetListedMember(m.keys.messages)
	switch {
	case node.IsArray():
		return errors.New("the array is empty: export it again")
	case m.options.Documents:
		return newFieldsError(domain.RejectionNoDocument, node, "%s; expected a document in `text`")
	case m.forcedFamily != "":
		return domain.NewRejectionError(domain.RejectionFormatMismatch, nil,
			"%s, which does not match the format %s", node.DescribeFields(), m.options.Format)
	case messages != nil:
		return newFieldsError(domain.RejectionInvalidMessageList, cmp.Or(messages.GetItem(0), messages),
			"the message list is invalid: %s; expected objects with a role and content")
	}
	return newFieldsError(domain.RejectionUnknownFields, node, "%s; expected a list in `messages`, "+
		"a role and content, an input and output, a transcript, or a span of a trace")
}

// newFieldsError returns a rejection error of kind that lists the field names of node. The formatting verb in format is
// replaced with a description of those fields.
func newFieldsError(kind domain.RejectionKind, node *record.Node, format string) error {
	return domain.NewRejectionError(kind, node.ListFieldNames(), format, node.DescribeFields())
}
