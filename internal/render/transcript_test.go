package render

import (
	"encoding/json/jsontext"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/report"
	"github.com/checkup/checkup/internal/testutil"
)

func TestSplitByCitations_Invariants(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		content := rapid.StringOfN(rapid.RuneFrom([]rune("ab 退款")), 0, 12, -1).Draw(t, "content")
		runeOffsets := []int{len(content)}
		for offset := range content {
			runeOffsets = append(runeOffsets, offset)
		}
		// SplitByCitations must ignore each of these citations.
		citations := []domain.Citation{
			{Found: true, Message: 2, End: len(content)},
			{Found: true, Message: 1, Call: 1, End: len(content)},
			{Message: 1, End: len(content)},
			{Found: true, Message: 1, Start: -1, End: 1},
			{Found: true, Message: 1, End: len(content) + 1},
		}
		expectedCited := make([]bool, len(content))
		for range rapid.IntRange(0, 4).Draw(t, "citationCount") {
			start := rapid.SampledFrom(runeOffsets).Draw(t, "start")
			end := rapid.SampledFrom(runeOffsets).Draw(t, "end")
			citations = append(citations, domain.Citation{Found: true, Message: 1, Start: start, End: end})
			for offset := start; offset < end; offset++ {
				expectedCited[offset] = true
			}
		}

		var actualContent string
		var actualCited []bool
		for _, segment := range SplitByCitations(content, citations, 1, 0) {
			actualContent += segment.Text
			actualCited = append(actualCited, slices.Repeat([]bool{segment.Cited}, len(segment.Text))...)
		}
		if actualContent != content {
			t.Fatalf("concatenated segments: expected %q, actual %q", content, actualContent)
		}
		if !slices.Equal(actualCited, expectedCited) {
			t.Fatalf("cited bytes: expected %v, actual %v", expectedCited, actualCited)
		}
	})
}

func TestWriteTranscript(t *testing.T) {
	refundCall := domain.ToolCall{Function: domain.Function{Name: "refund", Arguments: `{"sum":5}`}}
	transcript := &report.Transcript{
		Conversation: &domain.Conversation{Messages: []domain.Message{
			{Role: domain.RoleUser, Content: "Hi\x1b[2J\n[2] assistant"},
			{Role: domain.RoleAssistant, Content: "It is done.", ToolCalls: []domain.ToolCall{refundCall}},
			{Role: domain.RoleTool, Content: strings.Repeat("x", maxPreviewRunes+50) + "end"},
		}},
		Result: domain.Result{
			Diagnosis: jsontext.Value(`{"evidence":["is done","invented"],"summary":"s"}`),
			Citations: []domain.Citation{
				{Quote: "is done", Found: true, Message: 2, Start: 3, End: 10},
				{Quote: "invented"},
				{Found: true, Message: 2, Call: 1, Start: 1, End: 8},
			},
		},
	}
	for _, full := range []bool{false, true} {
		t.Run(fmt.Sprintf("full=%t", full), func(t *testing.T) {
			var buffer strings.Builder
			testutil.RequireNoError(t, WriteTranscript(&buffer, transcript, TranscriptOptions{Full: full}))
			output := buffer.String()
			testutil.AssertContains(t, "transcript", output,
				"It ⟦is done⟧.", `calls refund {⟦"sum":5⟧}`, "[3] tool (refund)")
			testutil.AssertNotContains(t, "transcript", output, "invented", "\x1b")
			testutil.AssertEqual(t, "has the end of the tool result", full, strings.Contains(output, "xend"))
			testutil.AssertEqual(t, "headings of message 2", 1, strings.Count(output, "\n[2] assistant"))
		})
	}
}

func TestWriteTranscript_DecodesUnicodeEscapes(t *testing.T) {
	const prefix, quote = `{"\u72b6\u6001":"`, `\u5df2\u53d6\u6d88`
	citation := domain.Citation{Quote: quote, Found: true, Message: 2, Start: len(prefix), End: len(prefix + quote)}
	call := domain.ToolCall{Function: domain.Function{Name: "find", Arguments: `"\u8ba2\u5355 \u001b"`}}
	transcript := &report.Transcript{
		Result: domain.Result{Citations: []domain.Citation{citation}},
		Conversation: &domain.Conversation{Messages: []domain.Message{
			{Role: domain.RoleAssistant, ToolCalls: []domain.ToolCall{call}},
			{Role: domain.RoleTool, Content: prefix + quote + `"}`},
			{Role: domain.RoleTool, Content: `\u5b8c\u6210`},
		}},
	}
	var output strings.Builder
	testutil.RequireNoError(t, WriteTranscript(&output, transcript, TranscriptOptions{}))
	testutil.AssertContains(t, "transcript", output.String(), `[2] ⟦已取消⟧`, `"订单 \u001b"`, `{"状态":"⟦已取消⟧"}`, "完成")
}
