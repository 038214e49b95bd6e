package format

import (
	"cmp"
	"strings"

	"github.com/checkup/checkup/internal/ingest/assemble"
	"github.com/checkup/checkup/internal/ingest/record"
)

// This file reads the fields that the spans of all tracing products share.

// maxMetadataValueBytes is the exclusive upper bound on the size in bytes of a custom metadata value that is copied
// from a root span.
const maxMetadataValueBytes = 1000

// spanKindByType maps the normalized span types of all products to fragment kinds.
var spanKindByType = invertNames(map[assemble.Kind][]string{
	assemble.KindModelCall: {
		"llm", "generation", "chat", "chatmodel", "completion", "textcompletion", "generatecontent",
	},
	assemble.KindToolRun: {"tool", "executetool"},
	assemble.KindOtherSpan: {
		"span", "event", "agent", "chain", "retriever", "embedding", "embeddings", "evaluator", "guardrail",
		"reranker", "parser", "prompt", "invokeagent", "createagent", "workflow", "task",
	},
})

// rootMetadataKeys name the members of a root span that become metadata.
var rootMetadataKeys = strings.Fields(`name tracename userid tags environment release version feedbackstats scores
	sourcetraceurl`)

// isSpanRecord is like isSpan, but requires fewer fields in node if --format selects traces.
func (m *Mapping) isSpanRecord(node *record.Node) bool {
	return isSpan(node) ||
		m.forcedFamily == familyTraces && node.HasMember("id", "traceid") && node.HasMember("input", "inputs")
}

func parseSpan(parser *Parser, input inputRecord) error {
	return parser.addSpanTree(input, &assemble.Fragment{Session: input.inherited.Session})
}

// addSpanTree adds the span in input and the spans nested in it. parent supplies the ids that the span lacks.
func (p *Parser) addSpanTree(input inputRecord, parent *assemble.Fragment) error {
	input.node = convertJaegerSpan(unwrapLangfuseEvent(input.node))
	span := p.buildSpan(input, parent)
	if err := p.assembler.AddSpan(span); err != nil {
		return err
	}

	for child := range input.node.GetMember("observations", "childruns").YieldChildren {
		if !child.IsObject() {
			continue
		}
		if err := p.addSpanTree(inputRecord{node: child, location: input.location}, span); err != nil {
			return err
		}
	}
	return nil
}

// buildSpan returns the fragment of the span in input, without the spans nested in it. parent supplies the ids that
// the span lacks.
func (p *Parser) buildSpan(input inputRecord, parent *assemble.Fragment) *assemble.Fragment {
	node := input.node
	span := p.newFragment(input.location)
	span.Name = node.GetMember("name").GetScalar()
	span.ID = findSpanID(node)
	parentID := node.GetMember("parentspanid", "parentid", "parentrunid", "parentobservationid")
	span.ParentID = cmp.Or(parentID.GetID(), parent.ID)
	span.TraceID = cmp.Or(findTraceID(node), parent.TraceID, span.ParentID, span.ID)
	startTime := node.GetMember("starttime", "starttimeunixnano", "timestamp", "timeunixnano", "observedtimeunixnano")
	var timeErr error
	span.StartTime, timeErr = p.timestamps.parseEventTime(startTime)
	markFragmentInvalid(span, timeErr)
	span.EndTime = p.parseSpanTime(node.GetListedMember(endTimeKeys))

	content := p.readSpanContent(span, node)
	// An intermediate span without metadata is discarded, so it does not repeat the attributes of its resource.
	if span.Kind != assemble.KindOtherSpan || span.ParentID == "" {
		content.customMetadata = append(content.customMetadata, input.inherited.ResourceMetadata...)
	}
	span.Session = cmp.Or(span.Session, parent.Session)
	markFragmentInvalid(span, p.parseSpanContent(span, content))
	return span
}

func findSpanID(node *record.Node) string {
	return cmp.Or(
		node.GetMember("spanid", "contextspanid"),
		getOTelSpanContext(node).GetMember("spanid"),
		node.GetMember("runid", "id"),
	).GetScalar()
}

// findTraceID returns the trace id of node, or "".
func findTraceID(node *record.Node) string {
	member := cmp.Or(node.GetMember("traceid", "contexttraceid"), getOTelSpanContext(node).GetMember("traceid"))
	if id := member.GetID(); id != "" {
		return id
	}
	return findLangSmithTraceID(node)
}

// parseSpanTime returns the time in member, or the zero Timestamp if member is not a valid time.
func (p *Parser) parseSpanTime(member *record.Node) assemble.Timestamp {
	return p.timestamps.parseTimestamp(getTimeText(member))
}

// readFlatSpan sets the fields of span from node and returns its content. node has its input and output as direct
// members, as Langfuse and LangSmith spans do.
func (m *Mapping) readFlatSpan(span *assemble.Fragment, node *record.Node) spanContent {
	extra := node.GetMember("extra").DecodeEmbeddedJSON()
	metadata := cmp.Or(extra.GetMember("metadata"), node.GetMember("metadata", "custommetadata")).DecodeEmbeddedJSON()
	span.Kind = cmp.Or(spanKindByType[node.GetMember("runtype", "type").GetKeyword()], assemble.KindOtherSpan)
	span.Session = cmp.Or(metadata.GetIDMember(m.keys.session), node.GetMember("threadid")).GetID()
	span.ErrorMessage = findErrorMessage(node)
	content := spanContent{
		input:      node.GetMember("input", "inputs"),
		output:     node.GetMember("output", "outputs"),
		tools:      extra.GetMember("invocationparams").GetListedMember(toolListKeys),
		isAgentRun: node.GetMember("type").GetKeyword() == "agent",
	}
	if span.ParentID == "" {
		content.metadata = collectRootMetadata(node, metadata)
	}
	return content
}

// collectRootMetadata returns the non-empty members of root in rootMetadataKeys, and the scalars in custom that are
// shorter than maxMetadataValueBytes.
func collectRootMetadata(root, custom *record.Node) []record.Node {
	var members []record.Node
	for _, key := range rootMetadataKeys {
		member := decodeJSONColumn(root.GetMember(key))
		if member != nil && (!member.IsArray() || len(member.Children) > 0) {
			members = append(members, *member)
		}
	}
	if !custom.IsObject() {
		return members
	}
	for member := range custom.YieldChildren {
		if len(member.Children) == 0 && len(member.Raw) < maxMetadataValueBytes {
			members = append(members, *member)
		}
	}
	return members
}

// decodeJSONColumn returns member with its value decoded if that is a list or an object in a JSON string, as in the
// Parquet exports of LangSmith.
func decodeJSONColumn(member *record.Node) *record.Node {
	decoded := member.DecodeEmbeddedJSON()
	if decoded == member || member.Kind != record.KindString || decoded.IsString() {
		return member
	}
	decoded.SetName(string(member.Name))
	return decoded
}
