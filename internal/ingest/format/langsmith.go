package format

import (
	"strings"

	"github.com/checkup/checkup/internal/ingest/assemble"
	"github.com/checkup/checkup/internal/ingest/record"
)

// langSmithProduct describes LangSmith's runs and its OpenTelemetry attributes.
var langSmithProduct = product{
	formatAliases: map[string]family{"langsmith": familyTraces},
	attributes:    attributeNames{attributeMetadataSession: {"langsmithmetadatasessionid"}},
}

// isLangSmithRun reports whether node is a run or a patch of one.
func isLangSmithRun(node *record.Node) bool {
	return node.HasMember("runtype", "dottedorder", "parentrunid")
}

// findLangSmithTraceID returns the trace id in the dotted_order of node, or "". That path starts with the time and
// the id of the root run, which are separated by "Z".
func findLangSmithTraceID(node *record.Node) string {
	root, _, _ := strings.Cut(node.GetMember("dottedorder").GetScalar(), ".")
	_, id, _ := strings.Cut(root, "Z")
	return id
}

// readLangSmithRun implements readSpanContent for a run. It ignores session_id, which identifies the project.
func (m *Mapping) readLangSmithRun(span *assemble.Fragment, node *record.Node) spanContent {
	content := m.readFlatSpan(span, node)
	if node.GetMember("runtype") == nil {
		span.Kind = assemble.KindSpanUpdate
	}
	return content
}
