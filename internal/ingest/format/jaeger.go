package format

import (
	"cmp"
	"strconv"

	"github.com/checkup/checkup/internal/ingest/record"
)

// convertJaegerSpan converts the name, parent, end time, status and events of a Jaeger JSON span to OpenTelemetry's
// member names. It returns any other node unchanged.
func convertJaegerSpan(node *record.Node) *record.Node {
	if !node.HasMember("operationname") || !node.HasMember("references", "duration") {
		return node
	}
	members := append([]record.Node{}, node.Children...)
	members = append(members,
		record.NewText("name", node.GetMember("operationname").GetScalar()),
		record.NewText("parent_span_id", findJaegerParentID(node)))

	startMicroseconds, startErr := strconv.ParseInt(node.GetMember("starttime").GetScalar(), 10, 64)
	durationMicroseconds, durationErr := strconv.ParseInt(node.GetMember("duration").GetScalar(), 10, 64)
	if startErr == nil && durationErr == nil {
		endTime := strconv.FormatInt(startMicroseconds+durationMicroseconds, 10)
		members = append(members, record.NewText("end_time", endTime))
	}

	var tags attributeList
	tags.addAttributes(node.GetMember("tags"))
	if tags.getAttributeByKey("error").GetText() == "true" ||
		tags.getAttributeByKey("otelstatuscode").GetKeyword() == "error" {
		members = append(members,
			record.NewText("status_code", "error"),
			record.NewText("status_message", tags.getAttributeByKey("otelstatusdescription").GetText()))
	}

	events := record.NewArray()
	events.SetName("events")
	for log := range node.GetMember("logs").YieldChildren {
		var fields attributeList
		fields.addAttributes(log.GetMember("fields"))
		attributes := record.NewObject(fields...)
		attributes.SetName("attributes")
		name := record.NewText("name", fields.getAttributeByKey("event").GetScalar())
		events.Children = append(events.Children, *record.NewObject(name, *attributes))
	}
	if len(events.Children) > 0 {
		members = append(members, *events)
	}
	return record.NewObject(members...)
}

// findJaegerParentID returns the span of the same trace that span refers to, or "". CHILD_OF has priority.
func findJaegerParentID(span *record.Node) string {
	parentID := ""
	for reference := range span.GetMember("references").YieldChildren {
		traceID := reference.GetMember("traceid").GetScalar()
		if traceID != "" && traceID != span.GetMember("traceid").GetScalar() {
			continue
		}
		if reference.GetMember("reftype").GetKeyword() == "childof" {
			return reference.GetMember("spanid").GetScalar()
		}
		parentID = cmp.Or(parentID, reference.GetMember("spanid").GetScalar())
	}
	return parentID
}
