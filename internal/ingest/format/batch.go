package format

import (
	"cmp"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/ingest/assemble"
	"github.com/checkup/checkup/internal/ingest/record"
)

// This file reads the input and output files of the batch APIs of OpenAI and Anthropic, which share one layout.

func (m *Mapping) isBatchLine(node *record.Node) bool {
	return node.HasMember("customid") &&
		!node.HasListedMember(m.keys.input) &&
		node.HasMember("body", "params", "response", "result") &&
		!m.hasNamedMessageList(node)
}

// parseBatchLine reads the request or the response in input. The assembler pairs them by custom_id.
func parseBatchLine(parser *Parser, input inputRecord) error {
	node := input.node
	builder := parser.newBuilder(input)
	fragment := &builder.fragment
	builder.setID(node.GetMember("customid"))

	builder.reader.readPayload(node.ConsumeMember("body", "params"), domain.RoleUser)
	requestLength := len(builder.reader.messages)
	response := node.ConsumeMember("response", "result")
	hasReply := builder.reader.readPayload(response, domain.RoleAssistant)
	if !hasReply && node.HasMember("response", "result") {
		fragment.ErrorMessage = consumeBatchError(node, response)
	}
	builder.setMessages(requestLength, "")

	fragment.Kind = assemble.KindBatchLine
	fragment.GroupKey = "batch " + fragment.ID
	builder.readCommonFields()
	return builder.addFragment()
}

// consumeBatchError returns the reason, from node or response, why the output line node has no reply.
func consumeBatchError(node, response *record.Node) string {
	failure := cmp.Or(
		node.ConsumeMember("error"),
		response.GetMember("body").GetMember("error"),
		response.GetMember("error").GetMember("error"),
		response.GetMember("error"),
	)
	return cmp.Or(failure.GetMember("message").GetScalar(), response.GetMember("type").GetScalar(), "no reply")
}
