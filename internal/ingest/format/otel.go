package format

import (
	"cmp"
	"strings"

	"github.com/checkup/checkup/internal/ingest/assemble"
	"github.com/checkup/checkup/internal/ingest/record"
)

// This file reads OpenTelemetry spans and log records. The attribute names come from the products.

// otelErrorStatusCode is the numeric value of STATUS_CODE_ERROR in OTLP.
const otelErrorStatusCode = "2"

// isOTelSpan reports whether the object node is an OpenTelemetry span or log record, in OTLP, as an SDK prints it,
// or as a table row.
func isOTelSpan(node *record.Node) bool {
	for member := range node.YieldChildren {
		isMatch := false
		switch member.Key {
		case "contextspanid", "genaiinputmessages", "genaioperationname", "genaiprompt0role",
			"openinferencespankind", "llminputmessages0messagerole":
			isMatch = true
		case "spanid":
			isMatch = node.HasMember("attributes", "tags", "starttimeunixnano", "parentspanid", "eventname") &&
				!node.HasMember("messages")
		case "context", "spancontext":
			isMatch = member.HasMember("spanid")
		case "traceid":
			isMatch = node.HasMember("attributes") && !node.HasMember("messages", "role")
		}
		if isMatch {
			return true
		}
	}
	return false
}

func getOTelSpanContext(node *record.Node) *record.Node {
	return node.GetMember("context", "spancontext")
}

// readOTelSpan implements readSpanContent for a span with attributes, or for a log record.
func readOTelSpan(span *assemble.Fragment, node *record.Node, attributes attributeList) spanContent {
	eventList := cmp.Or(node.GetMember("events", "spanevents"),
		attributes.getAttributeByKey("events")).DecodeEmbeddedJSON()
	isLogRecord := node.HasMember("body", "eventname")
	if isLogRecord {
		eventList = record.NewArray(*node) // a log record is one event of its span
	}
	events := parseGenAIEvents(eventList)
	attributes = append(attributes, events.otherAttributes...)

	content := readModelAttributes(attributes, events)
	span.Kind, content.isAgentRun = readDeclaredSpanKind(node, attributes)
	switch {
	case isLogRecord && (events.input != nil || events.output != nil):
		span.Kind = assemble.KindMessageEvent
	case span.Kind != assemble.KindConversation:
	case attributes.getField(attributeToolMarker) != nil:
		span.Kind = assemble.KindToolRun
	case content.input != nil:
		span.Kind = assemble.KindModelCall
	default:
		span.Kind = assemble.KindOtherSpan
	}

	if span.Kind == assemble.KindToolRun {
		name := cmp.Or(attributes.getField(attributeToolName), attributes.getField(attributeEntityName))
		span.Name = cmp.Or(name.GetScalar(), span.Name)
		span.CallID = attributes.getField(attributeToolCallID).GetScalar()
		content.input = cmp.Or(attributes.getField(attributeToolArguments), getFirstContent(events.input))
		content.output = cmp.Or(attributes.getField(attributeToolResult), getFirstContent(events.output))
	}
	content.input = cmp.Or(content.input, attributes.getField(attributeInputValue))
	content.output = cmp.Or(content.output, attributes.getField(attributeOutputValue))
	if span.Kind == assemble.KindModelCall {
		content.output = addVercelToolCalls(selectFirstChoice(content.output, attributes), attributes)
	}

	resource := collectResourceAttributes(node)
	content.customMetadata = appendCustomAttributes(appendCustomAttributes(nil, attributes), resource)
	span.Session = cmp.Or(
		attributes.findSession(),
		attributes.getAttributeByKey("metadata").DecodeEmbeddedJSON().GetIDMember(defaultKeys.session).GetScalar(),
		resource.findSession(),
	)
	span.ErrorMessage = findOTelErrorMessage(node, attributes)
	return content
}

// readModelAttributes returns the content in attributes and events under the assumption that their span is a model
// call.
func readModelAttributes(attributes attributeList, events genAIEvents) spanContent {
	content := spanContent{
		input: cmp.Or(
			attributes.getField(attributeInputMessages),
			attributes.buildListField(attributeInputPrefix),
			events.input,
			attributes.getField(attributeRequest),
			attributes.getField(attributePrompts),
		),
		output: cmp.Or(
			attributes.getField(attributeOutputMessages),
			attributes.buildListField(attributeOutputPrefix),
			events.output,
			attributes.getField(attributeResponse),
		),
		systemPrompt: attributes.getField(attributeSystemPrompt),
		tools: cmp.Or(
			attributes.getField(attributeTools),
			attributes.buildListField(attributeToolsPrefix),
			buildOpenInferenceTools(attributes),
		),
	}
	for _, key := range knownNames.attributes[attributeMetadata].Keys {
		if attribute := attributes.getAttributeByKey(key); attribute != nil {
			content.metadata = append(content.metadata, *attribute)
		}
	}
	return content
}

// readDeclaredSpanKind returns the kind that the span node or its attributes declare, or the zero Kind if that is
// missing or unknown.
func readDeclaredSpanKind(node *record.Node, attributes attributeList) (kind assemble.Kind, isAgentRun bool) {
	candidates := []*record.Node{
		attributes.getField(attributeSpanKind),
		node.GetMember("spankind"),
		cmp.Or(attributes.getField(attributeOperation), attributes.getField(attributeEntityKind)),
	}
	for _, candidate := range candidates {
		keyword := candidate.GetKeyword()
		kind = cmp.Or(kind, spanKindByType[keyword])
		isAgentRun = isAgentRun || strings.HasSuffix(keyword, "agent")
	}
	return kind, isAgentRun
}

func getFirstContent(messages *record.Node) *record.Node {
	return messages.GetItem(0).GetMember("content")
}

// findOTelErrorMessage returns the error message in node or attributes if the status of the span node is an error, and
// otherwise "".
func findOTelErrorMessage(node *record.Node, attributes attributeList) string {
	status := node.GetMember("status")
	code := cmp.Or(status.GetMember("code", "statuscode"), node.GetMember("statuscode")).GetScalar()
	if code != otelErrorStatusCode && !strings.HasSuffix(record.NormalizeKey(code), "error") {
		return ""
	}
	return cmp.Or(
		status.GetMember("message", "description").GetScalar(),
		node.GetMember("statusmessage").GetScalar(),
		attributes.getAttributeByKey("exceptionmessage").GetScalar(),
		"error",
	)
}
