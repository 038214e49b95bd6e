package format

import (
	"cmp"
	"slices"
	"strings"

	"github.com/checkup/checkup/internal/ingest/assemble"
	"github.com/checkup/checkup/internal/ingest/record"
)

// langfuseProduct describes Langfuse's exports, its ingestion events and its OpenTelemetry attributes.
var langfuseProduct = product{
	formatAliases: map[string]family{"langfuse": familyTraces},
	attributes: attributeNames{
		attributeInputValue:  {"langfuseobservationinput"},
		attributeOutputValue: {"langfuseobservationoutput"},
		attributeOperation:   {"langfuseobservationtype"},
		attributeSession:     {"langfusesessionid"},
	},
}

// langfuseTraceColumns are the columns that the export of the traces table always has.
var langfuseTraceColumns = []string{"id", "timestamp", "name", "userid", "input", "output"}

// isLangfuseRecord reports whether the object node is a trace, an observation, a score or an ingestion event.
func isLangfuseRecord(node *record.Node) bool {
	for member := range node.YieldChildren {
		isMatch := false
		switch member.Key {
		case "parentobservationid", "htmlpath":
			isMatch = true
		case "observations", "bookmarked":
			isMatch = hasLangfuseTraceMembers(node)
		case "projectid":
			isMatch = hasLangfuseTraceMembers(node) && node.HasMember("input")
		case "sessionid":
			isMatch = isLangfuseTraceRow(node)
		case "body":
			isMatch = getLangfuseEventTarget(node) != ""
		case "traceid":
			_, hasSpanType := spanKindByType[node.GetMember("type").GetKeyword()]
			isMatch = hasSpanType && node.HasMember("starttime") || isLangfuseScore(node)
		}
		if isMatch {
			return true
		}
	}
	return false
}

func hasLangfuseTraceMembers(node *record.Node) bool {
	return node.HasMember("id") && node.HasMember("timestamp") && !node.HasMember("messages", "traceid", "role")
}

// isLangfuseTraceRow reports whether node is a row of the traces table, which has no column unique to Langfuse.
func isLangfuseTraceRow(node *record.Node) bool {
	return node.HasMember("metadata", "tags", "release") &&
		!node.HasMember("messages", "role") &&
		!slices.ContainsFunc(langfuseTraceColumns, func(key string) bool { return !node.HasMember(key) })
}

// isLangfuseSession reports whether wrapper is the download of a session, whose id applies to all its traces.
func isLangfuseSession(wrapper *record.Node) bool {
	return wrapper.HasMember("traces")
}

func isLangfuseScore(node *record.Node) bool {
	return node.HasMember("datatype") && node.HasMember("name") && node.HasMember("value")
}

// isLangfuseToolDefinition reports whether the content of a tool message is the definition of a tool. Langfuse logs
// the tool list as such messages.
func isLangfuseToolDefinition(content *record.Node) bool {
	return content.GetMember("function").HasMember("parameters")
}

// getLangfuseEventTarget returns the type of the object that an ingestion event creates or updates, such as "span"
// for "span-create". It returns "" for any other node.
func getLangfuseEventTarget(node *record.Node) string {
	target, action, _ := strings.Cut(node.GetMember("type").GetScalar(), "-")
	if action != "create" && action != "update" {
		return ""
	}
	return target
}

// unwrapLangfuseEvent returns the body of an ingestion event with the target as its type, or else node.
func unwrapLangfuseEvent(node *record.Node) *record.Node {
	target := getLangfuseEventTarget(node)
	body := node.GetMember("body")
	if target == "" || !body.IsObject() {
		return node
	}
	return record.NewObject(append(slices.Clip(body.Children), record.NewText("type", target))...)
}

// readLangfuseScore implements readSpanContent for a score, which becomes metadata of its trace.
func readLangfuseScore(span *assemble.Fragment, node *record.Node) spanContent {
	span.Kind = assemble.KindScore
	span.StartTime = assemble.Timestamp{} // a score may be added long after the conversation
	value := node.GetMember("stringvalue", "value")
	if value == nil {
		return spanContent{}
	}
	score := *value
	score.Name = []byte(span.Name)
	return spanContent{metadata: []record.Node{score}}
}

// readLangfuseRecord implements readSpanContent for a trace or an observation.
func (m *Mapping) readLangfuseRecord(span *assemble.Fragment, node *record.Node) spanContent {
	content := m.readFlatSpan(span, node)
	span.Session = cmp.Or(node.GetMember("sessionid").GetID(), span.Session)
	if node.GetMember("level").GetKeyword() == "error" {
		span.ErrorMessage = cmp.Or(node.GetMember("statusmessage").GetScalar(), "error")
	}
	// A record without a trace id is the trace itself. The prefix prevents a collision with an observation's id.
	if !node.HasMember("traceid") {
		span.ID = "trace " + span.ID
	}
	return content
}
