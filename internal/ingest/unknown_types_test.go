package ingest

import (
	"testing"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/testutil"
)

func TestUnknownTypesBecomePlaceholders(t *testing.T) {
	const question = `{"role":"user","content":"Hi"}`
	formatReply := func(content string) string {
		return `{"messages":[` + question + `,{"role":"assistant","content":` + content + `}]}`
	}
	runReadCases(t, []readCase{
		{
			name:     "part",
			input:    formatReply(`[{"type":"hologram","data":{"size":3}},{"type":"aside","text":"Look"}]`),
			expected: []string{"u:Hi | a:[unknown type: hologram]\n[unknown type: aside] Look"},
		},
		{
			name:     "single part",
			input:    formatReply(`{"type":"hologram","data":{"size":3}}`),
			expected: []string{"u:Hi | a:[unknown type: hologram]"},
		},
		{
			name:     "single part with text",
			input:    formatReply(`{"type":"aside","text":"Look"}`),
			expected: []string{"u:Hi | a:[unknown type: aside] Look"},
		},
		{
			name:     "tool result with a type",
			input:    `{"messages":[` + question + `,{"role":"tool","content":{"type":"parcel","size":3}}]}`,
			expected: []string{`u:Hi | t:{"type":"parcel","size":3}`},
		},
		{
			name:     "JSON text with a type",
			input:    formatReply(`"{\"type\":\"refund\"}"`),
			expected: []string{`u:Hi | a:{"type":"refund"}`},
		},
		{
			name:     "part named by its member",
			input:    formatReply(`[{"text":"Look"},{"hologramData":{"size":3}}]`),
			expected: []string{"u:Hi | a:Look\n[unknown type: hologramData]"},
		},
		{
			name:     "type that is free text",
			input:    formatReply(`[{"type":"my card is 1234"}]`),
			expected: []string{"u:Hi | a:[unknown type: other]"},
		},
		{
			name:     "empty Gemini part",
			input:    formatReply(`[{"text":"Look"},{"text":"","thoughtSignature":"x"}]`),
			expected: []string{"u:Hi | a:Look"},
		},
		{
			name:     "data without a type",
			input:    formatReply(`[{"city":"Oslo"}]`),
			expected: []string{`u:Hi | a:{"city":"Oslo"}`},
		},
		{
			name:     "item of a request",
			input:    `{"input":[` + question + `,{"type":"hologram","size":3}],"output":"Hello"}`,
			expected: []string{"u:Hi | s:[unknown type: hologram] | a:Hello"},
		},
		{
			name:     "item with a role",
			input:    `{"messages":[` + question + `,{"role":"assistant","type":"hologram","size":3}]}`,
			expected: []string{"u:Hi | a:[unknown type: hologram]"},
		},
		{
			name:     "part of a response",
			input:    `{"input":[` + question + `],"output":[{"type":"text","text":"Look"},{"type":"hologram"}]}`,
			expected: []string{"u:Hi | a:Look\n[unknown type: hologram]"},
		},
	})
}

func TestUnknownTypesAreCountedOnceInRepeatedHistory(t *testing.T) {
	question := `{"role":"user","content":[{"type":"text","text":"Hi"},{"type":"hologram"}]}`
	input := formatGeneration("t", 0, answerMessage, question) +
		formatGeneration("t", 2, answerMessage, question, answerMessage, formatMessage("user", "Sure?"))
	var actual domain.UnknownTypeCounts
	for _, conversation := range readString(t, input, Options{}).conversations {
		actual.AddPlaceholders(conversation.Messages)
	}
	testutil.AssertEqual(t, "counts", domain.UnknownTypeCounts{"hologram": 1}, actual)
}
