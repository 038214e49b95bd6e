package ingest

import (
	"errors"
	"testing"

	tracev1 "go.opentelemetry.io/proto/otlp/trace/v1"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/testutil"
	"github.com/checkup/checkup/internal/testutil/otlptest"
)

func acceptAgent(string) error { return nil }

func parseSpans(t *testing.T, isJSON bool, spans ...*tracev1.Span) []domain.StagedTrace {
	t.Helper()
	body := otlptest.EncodeRequest(otlptest.NewRequest("shop", spans...), isJSON)
	traces, result, err := ParseOTLPRequest(domain.OTLPRequest{Body: body, IsJSON: isJSON}, acceptAgent)
	testutil.RequireNoError(t, err)
	testutil.RequireEqual(t, "partial success", domain.OTLPResult{}, result)
	return traces
}

func TestParseOTLPRequest_EncodingsAreEquivalent(t *testing.T) {
	spans := otlptest.NewTurnSpans(0, 0)
	spans[2].Status = &tracev1.Status{Code: tracev1.Status_STATUS_CODE_ERROR, Message: "timeout"}
	choice := &tracev1.Span_Event{Name: "gen_ai.choice", Attributes: otlptest.NewAttributes("content", "Hi")}
	spans[3].Events = []*tracev1.Span_Event{choice}
	spans[3].Attributes = spans[3].Attributes[:3]
	expected := parseSpans(t, true, spans...)
	testutil.RequireEqual(t, "span count", otlptest.SpansPerTurn-1, expected[0].SpanCount)
	testutil.AssertContains(t, "fragments", string(expected[0].Fragments), "timeout", "Hi")
	testutil.AssertEqual(t, "traces of protobuf", expected, parseSpans(t, false, spans...))
}

func TestParseOTLPRequest_DropsUnrelatedSpans(t *testing.T) {
	span := otlptest.NewTurnSpans(0, 0)[4]
	for _, attributes := range [][]string{
		{"http.route", "/orders"},
		{"url.full", "https://api.openai.com/v1/chat/completions"},
		{"db.query.text", "SELECT * FROM sessions", "thread.id", "42"},
	} {
		span.Attributes = otlptest.NewAttributes(attributes...)
		testutil.AssertEqual(t, "traces for "+attributes[0], 0, len(parseSpans(t, false, span)))
	}
}

func TestParseOTLPRequest_ProcessThreadIsNoSession(t *testing.T) {
	span := otlptest.NewTurnSpans(0, 0)[1]
	attributes := span.Attributes
	for name, expected := range map[string]string{"thread.id": "", "thread_id": "42"} {
		span.Attributes = append(otlptest.NewAttributes(name, "42"), attributes...)
		testutil.AssertEqual(t, "session for "+name, expected, parseSpans(t, false, span)[0].SessionID)
	}
}

func FuzzParseOTLPRequest(f *testing.F) {
	for _, isJSON := range []bool{false, true} {
		request := otlptest.NewRequest("shop", otlptest.NewTurnSpans(0, 0)...)
		f.Add(otlptest.EncodeRequest(request, isJSON), isJSON, false)
	}
	f.Add([]byte(`{"resourceLogs":[{"scopeLogs":[{"logRecords":[{"eventName":"gen_ai.user.message",`+
		`"body":{"stringValue":"{\"content\":\"Hi\"}"}}]}]}]}`), true, true)
	f.Fuzz(func(t *testing.T, body []byte, isJSON, isLogs bool) {
		traces, _, err := ParseOTLPRequest(domain.OTLPRequest{Body: body, IsJSON: isJSON, IsLogs: isLogs}, acceptAgent)
		if !domain.HasCode(err, domain.CodeInvalid) && !errors.Is(err, domain.ErrTooManySpans) {
			testutil.RequireNoError(t, err)
		}
		testutil.RequireNoError(t, ReadStagedTraces(t.Context(), traces, discardingSink{}))
	})
}

type discardingSink struct{}

func (discardingSink) AddConversation(*domain.Conversation) error { return nil }

func (discardingSink) AddRejection(domain.Rejection) {}
