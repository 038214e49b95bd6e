package redact

import (
	"encoding/json/jsontext"
	"testing"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/testutil"
)

func TestStoredTextMasker(t *testing.T) {
	const content = "Pay DE89 3704 0044 0532 0130 00 with 4222222222222 or " + visaNumber + " today"
	const masked = "Pay [IBAN_1] with [CARD_1] or [CARD_2] today"
	masker := NewStoredTextMasker(&domain.Conversation{Messages: []domain.Message{{Content: content}}}, true)
	for storedQuote, expected := range map[string]string{
		"Pay DE89 3704 0044": "Pay [IBAN_1]",
		"or [CARD_1] today":  "or [CARD_2] today",
	} {
		stored := domain.Citation{Quote: storedQuote, Found: true, Message: 1, Start: 50, End: 60}
		citation := masker.MaskCitation(stored)
		testutil.AssertEqual(t, "quote", expected, citation.Quote)
		testutil.AssertEqual(t, "cited text", expected, masked[citation.Start:citation.End])
	}
	actual := masker.MaskJSON(jsontext.Value(`{"evidence": ["Pay DE89 3704 0044"], "card": 4222222222222}`))
	testutil.AssertEqual(t, "diagnosis", `{"evidence": ["Pay [IBAN_1]"], "card": "[CARD_1]"}`, string(actual))
}
