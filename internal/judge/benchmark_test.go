package judge

import (
	"encoding/json/v2"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/llm"
	"github.com/checkup/checkup/internal/redact"
	"github.com/checkup/checkup/internal/testutil"
	"github.com/checkup/checkup/rubric"
	"github.com/checkup/checkup/store"
)

const (
	// benchmarkBodyFormat is a stored conversation without its system prompt. Its argument is an order number.
	benchmarkBodyFormat = `{"role":"user","content":"The café table from order %[1]d arrived broken and I would like` +
		` a refund. My reference is R-%[1]d."}
{"role":"assistant","content":"","tool_calls":[{"id":"call_1","type":"function",` +
		`"function":{"name":"get_order","arguments":"{\"order\": %[1]d}"}}]}
{"role":"tool","content":"{\"order\": %[1]d, \"item\": \"caf\\u00e9 table\", \"paid\": 867,` +
		` \"state\": \"delivered\", \"notes\": []}","tool_call_id":"call_1"}
{"role":"assistant","content":"I am sorry about the table. Shall I refund it to the card that you paid with?"}
{"role":"user","content":"Yes, please. How long will that take?"}
{"role":"assistant","content":"The refund is on its way and takes about 8 days."}
`
	// benchmarkRowFormat is a row of a reply. Its arguments are the row ID and the order number.
	benchmarkRowFormat = `{"rowId":%q,"scenario":"order support","evidence":["My reference is R-%d"],` +
		`"summary":"The agent looked up the order and refunded it as the customer asked, within its policy.",` +
		`"outcome":"SUCCESS","failureMode":"none","severity":"OK","suggestion":"","policyQuote":"","otherFindings":[]}`
)

// newConstantReplyHandler returns a handler that answers each request with content, in events of 256 bytes if the
// request is streamed.
func newConstantReplyHandler(b *testing.B, content string) http.HandlerFunc {
	const (
		metadata = `"id":"1","object":"chat.completion","created":1800000000,"model":"model"`
		usage    = `"usage":{"prompt_tokens":2600,"completion_tokens":700,"total_tokens":3300}`
	)
	encodeMessage := func(text string) []byte {
		encoded, err := json.Marshal(domain.Message{Role: domain.RoleAssistant, Content: text})
		testutil.RequireNoError(b, err)
		return encoded
	}
	completion := fmt.Appendf(nil, `{%s,"choices":[{"index":0,"message":%s,"finish_reason":"stop"}],%s}`,
		metadata, encodeMessage(content), usage)
	var stream []byte
	for chunk := range slices.Chunk([]byte(content), 256) {
		stream = fmt.Appendf(stream, `data: {%s,"choices":[{"index":0,"delta":%s}]}`+"\n\n",
			metadata, encodeMessage(string(chunk)))
	}
	stream = fmt.Appendf(stream, `data: {%s,"choices":[{"finish_reason":"stop"}],%s}`+"\n\ndata: [DONE]\n\n",
		metadata, usage)
	return func(w http.ResponseWriter, r *http.Request) {
		// The member "stream" precedes the messages.
		prefix, _ := io.ReadAll(io.LimitReader(r.Body, 100))
		_, _ = io.Copy(io.Discard, r.Body)
		if strings.Contains(string(prefix), `"stream":true`) {
			_, _ = w.Write(stream)
		} else {
			_, _ = w.Write(completion)
		}
	}
}

// BenchmarkRunBatch decodes, masks, renders, sends and validates a batch of 2 KB conversations. The result includes the
// cost of a minimal server.
func BenchmarkRunBatch(b *testing.B) {
	const rowCount = 8
	policy := strings.Repeat("Confirm the order and the customer's wish before any change to a payment. ", 15)
	var storedRows []store.ConversationRow
	var replyRows []string
	for index := range rowCount {
		order := 140_000 + index
		storedRows = append(storedRows, store.ConversationRow{Body: fmt.Appendf(nil, benchmarkBodyFormat, order)})
		replyRows = append(replyRows, fmt.Sprintf(benchmarkRowFormat, FormatRowID(index), order))
	}
	server := httptest.NewTestServer(b, newConstantReplyHandler(b, newResponse(replyRows...).Text))
	server.Start()
	client, err := llm.NewClient(b.Context(), llm.Options{BaseURL: server.URL + "/v1", Model: "model"}, nil)
	testutil.RequireNoError(b, err)
	diagnosisRubric, err := rubric.LoadRubric(rubric.DefaultName)
	testutil.RequireNoError(b, err)
	template := Runner{Provider: NewProvider(client), RequestSlots: make(chan struct{}, 1), Timeout: time.Minute}
	runner := NewSession(template).NewRunner(b.Context(), NewJudge(diagnosisRubric, client), func(result Result) {
		if result.Status != domain.RowDiagnosed {
			b.Fatalf("expected a diagnosed row, actual problems: %v", result.FirstErrors)
		}
	})

	b.ReportAllocs()
	for b.Loop() {
		rows := make([]Row, rowCount)
		masker := redact.NewMasker(true)
		for index := range storedRows {
			conversation, err := storedRows[index].DecodeConversation(nil)
			testutil.RequireNoError(b, err)
			systemMessage := domain.Message{Role: domain.RoleSystem, Content: policy}
			conversation.Messages = slices.Insert(conversation.Messages, 0, systemMessage)
			masker.ClearSecrets()
			rows[index] = Row{ID: FormatRowID(index), Conversation: masker.MaskConversation(conversation)}
		}
		testutil.RequireNoError(b, runner.RunBatch(b.Context(), rows))
	}
}
