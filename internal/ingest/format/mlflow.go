package format

import (
	"github.com/checkup/checkup/internal/ingest/assemble"
	"github.com/checkup/checkup/internal/ingest/record"
)

// mlflowProduct describes the attributes of MLflow's spans, each of which is JSON in a string.
var mlflowProduct = product{
	attributes: attributeNames{
		attributeInputValue:  {"mlflowspaninputs"},
		attributeOutputValue: {"mlflowspanoutputs"},
		attributeTools:       {"mlflowchattools"},
		attributeSpanKind:    {"mlflowspantype"},
	},
}

// mlflowTraceFormat is the result of Trace.to_json. Its `info` has the id, the session and the assessments.
var mlflowTraceFormat = productFormat{
	markerKeys: []string{"info"},
	isMatch: func(node *record.Node) bool {
		return node.GetMember("info").HasMember("traceid", "requestid") &&
			node.GetMember("data").GetMember("spans").GetItem(0) != nil
	},
	parse: parseMLflowTrace,
}

func parseMLflowTrace(parser *Parser, input inputRecord) error {
	info := input.node.GetMember("info")
	traceMetadata := info.GetMember("tracemetadata", "requestmetadata")
	trace := parser.newFragment(input.location)
	trace.Kind = assemble.KindOtherSpan
	trace.TraceID = info.GetMember("traceid", "requestid").GetScalar()
	trace.Session = traceMetadata.GetMember("mlflowtracesession").GetID()
	for span := range input.node.GetMember("data").GetMember("spans").YieldChildren {
		decodeMLflowStrings(span.GetMember("attributes"))
		// A span contains the trace id in base64, which differs from the id that the user interface shows.
		members := append([]record.Node{record.NewText("trace_id", trace.TraceID)}, span.Children...)
		spanRecord := inputRecord{node: record.NewObject(members...), location: input.location}
		if err := parser.addSpanTree(spanRecord, trace); err != nil {
			return err
		}
		if trace.StartTime.IsZero() {
			trace.StartTime = parser.parseSpanTime(span.GetMember("starttimeunixnano", "starttime"))
		}
	}
	members := selectMembers(info, "state", "status", "assessments")
	members = append(members, selectMembers(traceMetadata, "mlflowtraceuser")...)
	trace.Metadata = record.MarshalSortedObject(append(members, info.GetMember("tags").GetChildren()...))
	trace.ID = trace.TraceID
	return parser.assembler.AddSpan(trace)
}

// decodeMLflowStrings removes the second level of quotes from each string in attributes.
func decodeMLflowStrings(attributes *record.Node) {
	for attribute := range attributes.YieldChildren {
		if len(attribute.Raw) > 2 && attribute.Raw[1] == '\\' {
			if decoded := attribute.DecodeEmbeddedJSON(); decoded.IsString() {
				attribute.Raw = decoded.Raw
			}
		}
	}
}
