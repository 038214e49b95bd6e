package ingest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/ingest/record"
	"github.com/checkup/checkup/internal/testutil"
	"github.com/checkup/checkup/internal/testutil/otlptest"
)

func TestReadConversations_CustomSpanAttributes(t *testing.T) {
	call := []string{"gen_ai.prompt.0.role", "user", "gen_ai.prompt.0.content", "Q", "gen_ai.completion.0.content", "A"}
	input := formatOTLP(append(call,
		"customer", "42", "traceloop.association.properties.plan", "pro",
		"http.request.header.x-team", "a", "app.api_key", "b", "question", "c", "note", strings.Repeat("d", 101),
	), []string{"region", "eu", "input.value", "ignored"})
	input = strings.Replace(input, `"spanId":"1"`, `"spanId":"1","parentSpanId":"9"`, 1)
	input = strings.Replace(input, `"resource":{}`,
		`"resource":{"attributes":[{"key":"deployment.environment","value":{"stringValue":"prod"}}]}`, 1)
	actual := readString(t, input, Options{})
	testutil.RequireEqual(t, "conversations", []string{"u:Q | a:A"}, actual.listSummaries())
	testutil.AssertEqual(t, "metadata",
		`{"customer":"42","deployment.environment":"prod","region":"eu","traceloop.association.properties.plan":"pro"}`,
		string(actual.conversations[0].Metadata))

	for i := range 100 {
		call = append(call, fmt.Sprint("flag", i), "on")
	}
	metadata := readString(t, formatOTLP(call), Options{}).conversations[0].Metadata
	testutil.AssertEqual(t, "attribute count", 32, len(record.ParseJSON(metadata).Children))
}

func TestParseOTLPRequest_CustomAttributes(t *testing.T) {
	span := otlptest.NewTurnSpans(0, 0)[1]
	span.Attributes = append(span.Attributes, otlptest.NewAttributes("customer", "42")...)
	request := otlptest.NewRequest("shop", span)
	resource := request.ResourceSpans[0].Resource
	resource.Attributes = append(resource.Attributes, otlptest.NewAttributes("service.version", "1.2")...)
	traces, _, err := ParseOTLPRequest(domain.OTLPRequest{Body: otlptest.EncodeRequest(request, false)}, acceptAgent)
	testutil.RequireNoError(t, err)
	sink := new(recordingSink)
	testutil.RequireNoError(t, ReadStagedTraces(t.Context(), traces, sink))
	testutil.AssertContains(t, "metadata", string(sink.conversations[0].Metadata),
		`"customer":"42"`, `"service.version":"1.2"`)
}
