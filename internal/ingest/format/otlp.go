package format

import (
	"strings"

	"github.com/checkup/checkup/internal/ingest/record"
)

// This file reads the structures of OTLP's JSON encoding.

// otlpGroupKeys name the lists in which OTLP nests spans and log records.
var otlpGroupKeys = []string{"resourcespans", "scopespans", "spans", "scopelogs", "logrecords"}

// isEmptyOTLPGroup reports whether node is an OTLP container without any span or log record.
func isEmptyOTLPGroup(node *record.Node) bool {
	list := node.GetMember(otlpGroupKeys...)
	if !list.IsArray() {
		return list == nil && node.HasMember(otlpGroupKeys...)
	}
	for item := range list.YieldChildren {
		if !isEmptyOTLPGroup(item) {
			return false
		}
	}
	return true
}

// collectResourceAttributes returns the attributes of the resource of node.
func collectResourceAttributes(node *record.Node) attributeList {
	var attributes attributeList
	attributes.addAttributes(node.GetMember("resource").GetMember("attributes"))
	return attributes
}

// unwrapOTLPValue converts an AnyValue, such as {"stringValue": "a"}, to plain JSON. It returns any other value
// unchanged.
func unwrapOTLPValue(value *record.Node) *record.Node {
	if !value.IsObject() || len(value.Children) != 1 || !strings.HasSuffix(value.Children[0].Key, "value") {
		return value
	}
	inner := &value.Children[0]
	if !inner.IsObject() {
		return inner
	}
	container := record.NewArray()
	if inner.Key == "kvlistvalue" {
		container.Kind = record.KindObject
	}
	for entry := range inner.GetMember("values").YieldChildren {
		wrapped := entry
		if container.IsObject() {
			wrapped = entry.GetMember("value")
		}
		if unwrapped := unwrapOTLPValue(wrapped); unwrapped != nil {
			child := *unwrapped
			child.SetName(entry.GetMember("key").GetScalar())
			container.Children = append(container.Children, child)
		}
	}
	return container
}
