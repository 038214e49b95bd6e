package format

import (
	"bytes"
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/ingest/assemble"
	"github.com/checkup/checkup/internal/ingest/record"
)

// defaultServiceName is the service.name that the OpenTelemetry specification assigns to a resource without that
// attribute.
const defaultServiceName = "unknown_service"

// modelMarkers contains a substring of each attribute name and event name that relates a span to a conversation.
var modelMarkers = bytes.Fields([]byte("ai. llm. openinference. traceloop. langfuse. langsmith. mlflow. gcp.vertex. " +
	"put.value session conversation thread_id threadId user.id user_id"))

var (
	traceIDPattern = regexp.MustCompile(`^[0-9a-f]{32}$`)
	spanIDPattern  = regexp.MustCompile(`^[0-9a-f]{16}$`)

	errInvalidSpanIDs = errors.New(
		"traceId must have 16 bytes and spanId 8, which are not all zero; JSON has them in hexadecimal")
)

// A SpanFunc receives a span or a log record with its service.name. If span has an InvalidReason, its unreadable
// messages are domain.UnreadablePlaceholder.
type SpanFunc = func(serviceName string, span *assemble.Fragment) error

// ParseOTLPRequest parses the spans or log records of request with mapping and passes them to handle, except those that
// are unrelated to a model. It returns a record.FileError if request is malformed, and the first error of handle.
func ParseOTLPRequest(mapping *Mapping, request domain.OTLPRequest, handle SpanFunc) error {
	parser := NewParser(mapping, nil, &assemble.Source{})
	return record.ReadOTLPRequest(request, &otlpHandler{parser: parser, isLogs: request.IsLogs, handle: handle})
}

// otlpHandler implements record.OTLPHandler.
type otlpHandler struct {
	parser *Parser
	isLogs bool
	handle SpanFunc

	serviceName string
	inherited   record.Inherited // the values of the current resource
}

func (h *otlpHandler) StartResource(resource *record.Node) {
	var attributes attributeList
	attributes.addAttributes(resource.GetMember("attributes"))
	h.serviceName = cmp.Or(attributes.getAttributeByKey("servicename").GetScalar(), defaultServiceName)
	h.inherited.Session = record.SanitizeText(attributes.findSession())
	h.inherited.ResourceMetadata = copyCustomAttributes(attributes)
}

func (h *otlpHandler) IsRelevant(encoded []byte) bool { return hasModelMarker(encoded) }

func (h *otlpHandler) ParseItem(item *record.Node) error {
	span := h.parser.buildSpan(inputRecord{node: item, inherited: h.inherited}, &assemble.Fragment{})
	if h.isUnrelated(span, item) {
		return nil
	}
	span.Session = cmp.Or(span.Session, h.inherited.Session)
	span.TraceID = normalizeOTLPID(item.GetMember("traceid").GetScalar())
	span.ID = normalizeOTLPID(span.ID)
	span.ParentID = normalizeOTLPID(span.ParentID)
	isOutsideSpan := h.isLogs && span.TraceID == "" && span.ID == ""
	if !isOutsideSpan && (!traceIDPattern.MatchString(span.TraceID) || !spanIDPattern.MatchString(span.ID)) {
		span.TraceID = ""
		span.ID = ""
		span.InvalidReason = errInvalidSpanIDs.Error()
	}
	if span.InvalidReason != "" && span.InvalidReason != errTruncatedSpan.Error() {
		replaceSpanContent(span)
	}
	return h.handle(h.serviceName, span)
}

// replaceSpanContent converts span to a model call or a message event that contains only domain.UnreadablePlaceholder.
func replaceSpanContent(span *assemble.Fragment) {
	if span.Kind != assemble.KindMessageEvent {
		span.Kind = assemble.KindModelCall
	}
	span.Input = newUnreadableMessages(domain.RoleUser)
	span.Output = nil
	span.InputText = ""
	span.OutputText = ""
}

// isUnrelated reports whether span has no content, and item contains one of modelMarkers only in a value. Other spans
// without content are not discarded, because they link child spans to their ancestors.
func (h *otlpHandler) isUnrelated(span *assemble.Fragment, item *record.Node) bool {
	if span.Kind != assemble.KindOtherSpan {
		return false
	}
	hasMarkedName := func(attribute record.Node) bool { return hasModelMarker(attribute.Name) }
	return h.isLogs || !slices.ContainsFunc(collectAttributes(item), hasMarkedName)
}

func hasModelMarker(text []byte) bool {
	return slices.ContainsFunc(modelMarkers, func(marker []byte) bool { return bytes.Contains(text, marker) })
}

// normalizeOTLPID returns id in lower case, or "" if all its digits are zero, which denotes a missing id.
func normalizeOTLPID(id string) string {
	if strings.Trim(id, "0") == "" {
		return ""
	}
	return strings.ToLower(id)
}
