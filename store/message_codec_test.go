package store

import (
	"encoding/json/v2"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/testutil"
)

// rapid.Make fills every field of domain.Message, so this test fails if the codec omits a field.
func TestMessageCodec_EqualsJSONMarshalAndRoundTrips(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		expected := rapid.Make[[]domain.Message]().Draw(t, "messages")
		body := []byte{}
		for _, message := range expected {
			line, err := json.Marshal(message)
			if err != nil {
				t.Fatalf("encode message: %v", err)
			}
			body = append(body, line...)
			body = append(body, '\n')
		}
		encoded, err := AppendMessages(nil, expected)
		if err != nil || string(encoded) != string(body) {
			t.Fatalf("AppendMessages: expected %q, actual %q with the error %v", body, encoded, err)
		}
		var actual domain.Conversation
		if err := decodeMessages(&actual, &AgentContext{}, body); err != nil {
			t.Fatalf("decode messages: %v", err)
		}
		if diff := cmp.Diff(expected, actual.Messages, cmpopts.EquateEmpty()); diff != "" {
			t.Fatalf("messages (-expected +actual):\n%s", diff)
		}
	})
}

func TestAppendMessages_InvalidUTF8(t *testing.T) {
	_, err := AppendMessages(nil, []domain.Message{{Content: "\xff"}, {Content: "valid"}})
	testutil.RequireErrorContains(t, err, "invalid UTF-8")
}

func FuzzDecodeMessages(f *testing.F) {
	f.Add([]byte(`{"role":"assistant","content":"a\n","tool_calls":[{"id":"1","type":"function",` +
		`"function":{"name":"f","arguments":"{}"}}]}` + "\n"))
	f.Fuzz(func(t *testing.T, body []byte) {
		var expected, actual domain.Conversation
		if decodeMessages(&expected, &AgentContext{}, body) != nil {
			return
		}
		encoded, err := AppendMessages([]byte{}, expected.Messages)
		if err != nil {
			return
		}
		testutil.RequireNoError(t, decodeMessages(&actual, &AgentContext{}, encoded))
		if diff := cmp.Diff(expected.Messages, actual.Messages, cmpopts.EquateEmpty()); diff != "" {
			t.Fatalf("messages (-expected +actual):\n%s", diff)
		}
	})
}

func TestDecodeMessages_CorruptLine(t *testing.T) {
	for _, line := range []string{`{"role":"user","content":"a`, `{"role":"user"} x`, `["user"]`, `{"role":user}`, ""} {
		body := []byte(`{"role":"user","content":"a"}` + "\n" + line + "\n")
		err := decodeMessages(&domain.Conversation{}, &AgentContext{}, body)
		testutil.RequireErrorContains(t, err, "message 2 of a stored conversation is corrupt")
	}
}
