package llm

import (
	"testing"

	"github.com/checkup/checkup/internal/testutil"
)

func TestRedactSecrets(t *testing.T) {
	options := Options{
		APIKey:    "sk-proj-9f8e7d6c5b4a",
		BaseURL:   "https://ann:hunter22@example.com/v1?sig=Zm9vYmFy",
		ExtraBody: `{"reasoning_effort":"low","token":"0123456789abcdef0123456789"}`,
	}
	const message = "Key 'sk-pr***' or ***5b4a, hunter22, /v1?sig=Zm9vYmFy,\n" +
		"0123456789abcdef0123456789: unknown reasoning_effort"
	const expected = "Key (hidden) or (hidden) (hidden) (hidden) (hidden) unknown reasoning_effort"
	testutil.AssertEqual(t, "redacted message", expected, redactSecrets(message, options))
}
