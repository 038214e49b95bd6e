package assemble

import (
	"encoding/hex"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/testutil"
)

func buildStoredSample() (batches []batch, conversation *Fragment) {
	question := domain.Message{Role: domain.RoleUser, Content: "Where is my order?"}
	reply := domain.Message{Role: domain.RoleAssistant, ToolCalls: []domain.ToolCall{NewToolCall("1", "track", "")}}
	tools := []byte(`[{"name":"track"}]`)
	metadata := []byte(`{"channel":"web"}`)
	batches = []batch{
		{{Kind: KindRow, Order: 1, Input: []domain.Message{question}, Metadata: metadata, zoneOffset: 3600}},
		{
			{
				Kind: KindModelCall, ID: "a", TraceID: "t", Output: []domain.Message{reply},
				Tools: tools, Metadata: metadata,
			},
			{Kind: KindToolRun, ParentID: "a", CallID: "1", Name: "track", InputText: "{}", OutputText: "Oslo"},
			{
				Kind: KindOtherSpan, ErrorMessage: "429",
				StartTime: Timestamp{UnixNano: 5}, EndTime: Timestamp{UnixNano: 6},
			},
			{Kind: KindMessageEvent},
			{Kind: KindSpanUpdate},
			{Kind: KindScore},
		},
	}
	return batches, &Fragment{Input: []domain.Message{question, reply}, Tools: tools}
}

// This encoding is persisted in databases. If it changes, stored conversations can no longer be continued.
func TestEncodeBatches_StoredFormat(t *testing.T) {
	const expected = "" +
		"0204020a0000a038020000000000000208757365720300000000000000227b226368616e6e656c223a22776562227d0c" +
		"0c000000000261027400000000000212617373697374616e740000000202311066756e6374696f6e0a747261636b047b" +
		"7d000001090e000000000000026102310a747261636b000000047b7d084f736c6f0000100a0c00000000000000063432" +
		"390000000000001200000000000000000000000000000000140000000000000000000000000000000018000000000000" +
		"00000000000000000000"
	batches, conversation := buildStoredSample()
	encoded := encodeBatches(batches, conversation)
	testutil.AssertEqual(t, "encoding", expected, hex.EncodeToString(encoded))
	decoded, err := decodeBatches(encoded, conversation)
	testutil.RequireNoError(t, err)
	testutil.AssertEqual(t, "decoded batches", batches, decoded, cmp.AllowUnexported(Fragment{}))
}

func FuzzDecodeBatches(f *testing.F) {
	batches, conversation := buildStoredSample()
	encoded := encodeBatches(batches, conversation)
	for length := range len(encoded) + 1 {
		f.Add(encoded[:length])
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		decoded, err := decodeBatches(input, conversation)
		if err != nil {
			return
		}
		_, err = decodeBatches(encodeBatches(decoded, conversation), conversation)
		testutil.RequireNoError(t, err)
	})
}
