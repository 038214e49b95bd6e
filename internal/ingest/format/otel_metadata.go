package format

import (
	"bytes"
	"slices"
	"strings"

	"github.com/checkup/checkup/internal/ingest/record"
)

// This file selects the attributes that an application sets on a span or a resource, which become metadata.

const (
	maxCustomAttributes     = 32
	maxCustomAttributeBytes = 100
)

var (
	// instrumentationNamespaces are the first segments of the attribute names that SDKs and instrumentations write.
	instrumentationNamespaces = record.ParseKeyList(`gen_ai llm ai openinference traceloop langfuse langsmith mlflow
		gcp openai anthropic logfire openlit tool retrieval reranker embedding graph mcp context status resource scope
		span otel telemetry internal sampler event log exception error code thread process host os container k8s
		http url db rpc messaging net network server client peer user_agent aws operation`)
	// userPropertyMarkers occur in the names under which instrumentations store the application's own properties.
	userPropertyMarkers = []string{".metadata.", ".association.properties.", ".user.id"}
	// excludedNameParts occur in the normalized names of attributes that contain credentials, conversation text or
	// an id that is stored elsewhere.
	excludedNameParts = strings.Fields(`key token secret passw pwd auth bearer jwt cookie credential signature header
		url dsn connection prompt completion message content text body query question answer reply response input
		output instruction argument result sessionid conversationid threadid servicename serviceinstance`)
)

// appendCustomAttributes appends to metadata the short scalars among attributes that the application has set, until
// metadata has maxCustomAttributes elements.
func appendCustomAttributes(metadata []record.Node, attributes attributeList) []record.Node {
	for i := range attributes {
		attribute := &attributes[i]
		isShortScalar := len(attribute.Raw) <= maxCustomAttributeBytes && !attribute.IsObject() && !attribute.IsArray()
		if isShortScalar && len(metadata) < maxCustomAttributes && isCustomAttribute(attribute) {
			metadata = append(metadata, *attribute)
		}
	}
	return metadata
}

// isCustomAttribute reports whether the name of attribute is application-defined and has none of excludedNameParts.
func isCustomAttribute(attribute *record.Node) bool {
	namespace, _, hasDot := bytes.Cut(attribute.Name, []byte{'.'})
	hasMarker := func(marker string) bool { return bytes.Contains(attribute.Name, []byte(marker)) }
	isInstrumentation := hasDot && instrumentationNamespaces.ContainsKey(string(namespace))
	if isInstrumentation && !slices.ContainsFunc(userPropertyMarkers, hasMarker) {
		return false
	}
	hasPart := func(part string) bool { return strings.Contains(attribute.Key, part) }
	return !slices.ContainsFunc(excludedNameParts, hasPart)
}

// copyCustomAttributes returns the custom attributes of a resource. The result does not alias the memory of attributes.
func copyCustomAttributes(attributes attributeList) []record.Node {
	metadata := appendCustomAttributes(nil, attributes)
	for i := range metadata {
		metadata[i].Name = bytes.Clone(metadata[i].Name)
		metadata[i].Raw = []byte(record.SanitizeText(string(metadata[i].Raw)))
	}
	return metadata
}
