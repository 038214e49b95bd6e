package validate

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/testutil"
)

func newDocument(content string) *domain.Conversation {
	return &domain.Conversation{Messages: []domain.Message{{Role: domain.RoleUser, Content: content}}}
}

func TestCheckQuotes_EvidenceRules(t *testing.T) {
	otherConversation := newDocument("My lamp is dented. Never refund without a receipt.")
	const longQuote = "It came broken, and I waited... for weeks."
	// Each key lists quotes, separated by "|". The value is the kind of the problem.
	for quotes, expectedKind := range map[string]string{
		"It came broken":         "",
		"came broken":            ShortQuote,
		"User: came broken":      ShortQuote,
		"came broken|weeks|Hi":   ShortQuote,
		"t came broken":          QuoteNotFound,
		"It came brok":           QuoteNotFound,
		"it CAME brok":           QuoteNotFound,
		"It came brok... weeks":  QuoteNotFound,
		`said \"sorry\" 😀 twice`: "",
		"您的退款已":                  ShortQuote,
		"您的退款已经":                 "",
		"get_order":              ShortQuote,
		"list_orders({})":        "",

		"It came broken|Hi|The agent insulted the user":       QuoteNotFound,
		"It came broken|It came broken|You owe me some money": QuoteNotFound,
		longQuote + "|The agent insulted the user":            "",
		longQuote + "|my lamp is dented":                      ForeignQuote,
		longQuote + "|Never refund without a receipt":         "",
	} {
		_, problems := CheckQuotes("evidence", strings.Split(quotes, "|"), refundConversation,
			refundConversation, otherConversation)
		actualKind := ""
		for _, problem := range problems {
			actualKind += problem.Kind
		}
		testutil.AssertEqual(t, quotes, expectedKind, actualKind)
	}
}

func TestCheckQuotes_WholeTurn(t *testing.T) {
	for _, quote := range []string{"Thanks!", "thanks", "<user>Thanks", "User: Thanks!"} {
		_, problems := CheckQuotes("evidence", []string{quote}, newDocument("Thanks!"))
		testutil.AssertEqual(t, quote, nil, problems)
	}
}

func TestCheckQuotes_SkipsOccurrenceInsideWord(t *testing.T) {
	citations, _ := CheckQuotes("evidence", []string{"able to pay"}, newDocument("unable to pay, then able to pay"))
	testutil.RequireEqual(t, "citation count", 1, len(citations))
	testutil.AssertEqual(t, "start", len("unable to pay, then "), citations[0].Start)
}

func TestWidenQuote_GivesValidEvidence(t *testing.T) {
	tokens := []string{"a", "refund", " ", " ", "\n", `\n`, "_", "7", "退", "é", "!", "'", "----------------"}
	rapid.Check(t, func(t *rapid.T) {
		prefix := strings.Join(rapid.SliceOf(rapid.SampledFrom(tokens)).Draw(t, "prefix"), "")
		suffix := strings.Join(rapid.SliceOf(rapid.SampledFrom(tokens)).Draw(t, "suffix"), "")
		turn := prefix + "ok" + suffix
		quote := WidenQuote(turn, len(prefix), len(prefix)+len("ok"))
		if _, problems := CheckQuotes("evidence", []string{quote}, newDocument(turn)); problems != nil {
			t.Fatalf("quote %q of %q: expected no problem, actual %v", quote, turn, problems)
		}
	})
}

func BenchmarkCheckQuotes(b *testing.B) {
	quotes := []string{"It came broken", "您的退款已经办理"}
	for b.Loop() {
		CheckQuotes("evidence", quotes, refundConversation)
	}
}
