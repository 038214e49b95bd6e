package format

import (
	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/ingest/record"
)

func (m *Mapping) isDocument(node *record.Node) bool {
	return node.GetListedMember(m.keys.document).IsString()
}

// parseDocument reads the text of the record in input as one user message, which is the input of an extraction rubric.
func parseDocument(parser *Parser, input inputRecord) error {
	builder := parser.newBuilder(input)
	text := input.node.ConsumeListedMember(parser.keys.document).GetText()
	builder.fragment.Input = []domain.Message{{Role: domain.RoleUser, Content: text}}
	builder.fragment.Session = ""
	builder.readCommonFields()
	return builder.addFragment()
}
