package llm

import (
	"testing"

	"pgregory.net/rapid"
)

func TestEncodeRequestBody_EqualsMarshalRequestBody(t *testing.T) {
	var clients []*Client
	for _, extraBody := range []string{"", `{"seed":1,"temperature":null}`, `{"messages":[]}`} {
		clients = append(clients, newClient(t, "http://provider.test/v1", nil, "CHECKUP_EXTRA_BODY="+extraBody))
	}
	modes := []string{modeJSONSchema, modeJSONObject, modePrompt, modeTool, modePrefill, modeGrammar}
	userTexts := rapid.OneOf(rapid.String(), rapid.Just("invalid \xff UTF-8, \"quotes\" and \\"))
	rapid.Check(t, func(t *rapid.T) {
		client := clients[rapid.IntRange(0, len(clients)-1).Draw(t, "clientIndex")]
		mode := rapid.SampledFrom(modes).Draw(t, "mode")
		features := rapid.Make[capabilities]().Draw(t, "features")
		// These calls often differ in only one field, which templateKey must distinguish.
		for range 16 {
			call := newCall(Request{
				System:       rapid.SampledFrom([]string{"", "Judge \"these\"."}).Draw(t, "system"),
				User:         userTexts.Draw(t, "user"),
				Schema:       []byte(rapid.SampledFrom([]string{testSchema, "{}"}).Draw(t, "schema")),
				Grammar:      rapid.SampledFrom([]string{"", "g"}).Draw(t, "grammar"),
				OutputTokens: rapid.IntRange(1, 2).Draw(t, "outputTokens"),
			})
			outputLimit := rapid.IntRange(700, 701).Draw(t, "outputLimit")
			expected, expectedErr := client.marshalRequestBody(call, features, mode, outputLimit)
			actual, err := client.encodeRequestBody(call, features, mode, outputLimit)
			if expectedErr != nil || err != nil || string(expected) != string(actual) {
				t.Fatalf("expected %s (error %v), actual %s (error %v)", expected, expectedErr, actual, err)
			}
		}
	})
}
