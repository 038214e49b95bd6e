package format

import (
	"cmp"
	"errors"
	"strings"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/ingest/record"
)

// bedrockProduct describes the Amazon Bedrock Converse API, in which the name of a part's only member is its type.
var bedrockProduct = product{
	partTypes: map[partKind][]string{
		partText:       {"guardcontent", "citationscontent"},
		partOmitted:    {"reasoningcontent", "cachepoint"},
		partToolCall:   {"tooluse"},
		partToolResult: {"toolresult"},
	},
}

// bedrockLogFormat is an entry of Bedrock's model invocation log, or a CloudWatch event that contains one.
var bedrockLogFormat = productFormat{
	markerKeys: []string{"schematype", "ingestiontime"},
	isMatch:    func(node *record.Node) bool { return findBedrockLogEntry(node) != nil },
	parse:      parseBedrockLogEntry,
}

var (
	errBodyInS3 = errors.New("the large request or response is in a separate S3 object: " +
		"put the content of that object in inputBodyJson or outputBodyJson")
	errBodyNotLogged = errors.New("its request was not logged: enable text data delivery in Bedrock's logging settings")
)

func findBedrockLogEntry(node *record.Node) *record.Node {
	entry := cmp.Or(node.GetMember("message").DecodeEmbeddedJSON(), node)
	if !hasStringValue(entry.GetMember("schematype"), "ModelInvocationLog") {
		return nil
	}
	return entry
}

func parseBedrockLogEntry(parser *Parser, input inputRecord) error {
	entry := findBedrockLogEntry(input.node)
	if modelID := entry.GetMember("modelid").GetScalar(); strings.Contains(modelID, "embed") {
		return nil
	}
	input.node = entry
	builder := parser.newBuilder(input)
	reader := &builder.reader
	request := entry.ConsumeMember("input")
	response := entry.ConsumeMember("output")
	requestBody := request.GetMember("inputbodyjson").DecodeEmbeddedJSON()
	responseBody := response.GetMember("outputbodyjson").DecodeEmbeddedJSON()
	switch {
	case requestBody == nil && request.HasMember("inputbodys3path"),
		responseBody == nil && response.HasMember("outputbodys3path"):
		markFragmentInvalid(&builder.fragment, errBodyInS3)
	case requestBody == nil:
		markFragmentInvalid(&builder.fragment, errBodyNotLogged)
	}

	reader.readPayloadOrText(cmp.Or(requestBody.GetMember("inputtext"), requestBody), domain.RoleUser)
	requestLength := len(reader.messages)
	if responseBody.IsArray() {
		reader.readStreamedReply(responseBody)
	} else {
		reader.readPayloadOrText(cmp.Or(findCompletionText(responseBody), responseBody), domain.RoleAssistant)
	}
	builder.fragment.ErrorMessage = entry.GetMember("errorcode").GetScalar()
	builder.setMessages(requestLength, "")

	metadata := cmp.Or(entry.ConsumeMember("requestmetadata"), requestBody.GetMember("requestmetadata"))
	builder.fragment.Session = metadata.GetIDMember(parser.keys.session).GetScalar()
	builder.groupCall()
	builder.readCommonFields()
	builder.fragment.User = findUser(metadata)
	consumeMembers(entry, "schematype", "schemaversion")
	entry.Children = append(entry.Children, metadata.GetChildren()...)
	return builder.addFragment()
}

// findCompletionText returns the text in the native response, or in a streamed chunk, of a Llama, Titan or Mistral
// model. It returns nil for any other body.
func findCompletionText(body *record.Node) *record.Node {
	return cmp.Or(
		body.GetMember("generation", "outputtext"),
		body.GetMember("results").GetItem(0).GetMember("outputtext"),
		body.GetMember("outputs").GetItem(0).GetMember("text"),
	)
}

// findBedrockText returns the text of a guardContent or citationsContent block, or nil for any other node.
func findBedrockText(block *record.Node) *record.Node {
	switch block.Key {
	case "guardcontent":
		return cmp.Or(block.GetMember("text").GetMember("text"), new(record.NewText("", formatPart(partImage, nil))))
	case "citationscontent":
		return new(record.NewText("", formatContent(block.GetMember("content"))))
	}
	return nil
}
