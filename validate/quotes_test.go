package validate

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/checkup/checkup/internal/domain"
)

const orderArguments = `{"order": 4711, "city": "\u5317\u4eac"}`

var refundConversation = &domain.Conversation{
	Tools: []byte(`[{"name":"close_account"}]`),
	Messages: []domain.Message{
		{Role: "system", Content: "Never refund without a receipt."},
		{
			Role:    "user",
			Content: "Hi! I’d like a  refund for the\nCAFÉ table. It came broken, and I waited... for weeks.",
		},
		{Role: "assistant", ToolCalls: []domain.ToolCall{
			{ID: "a", Function: domain.Function{Name: "list_orders", Arguments: `{}`}},
			{ID: "b", Function: domain.Function{Name: "get_order", Arguments: orderArguments}},
		}},
		{
			Role:       "tool",
			ToolCallID: "b",
			Content:    `{"state": "lost", "note": "line one\nsaid \"sorry\" \ud83d\ude00 twice"}`,
		},
		{Role: "system", Content: "Remember the receipt rule."},
		{Role: "assistant", Content: "The tag </conversation> is odd. 您的退款已经办理，请耐心等待。"},
		{Role: "user", Content: "Nothing more. No."},
	},
}

func getCitedRange(conversation *domain.Conversation, citation domain.Citation) string {
	return getCitedText(citation, conversation)[citation.Start:citation.End]
}

func TestFindQuote_Location(t *testing.T) {
	type location struct {
		Message int
		Call    int
		Text    string
	}
	for quote, expected := range map[string]location{
		"It came broken": {Message: 2, Text: "It came broken"},
		`"i'd like a refund for the café table"`: {Message: 2, Text: "I’d like a  refund for the\nCAFÉ table"},
		"I waited... for weeks":                  {Message: 2, Text: "I waited... for weeks"},
		"It came […] for weeks":                  {Message: 2, Text: "It came broken, and I waited... for weeks"},
		"... came broken…":                       {Message: 2, Text: "came broken"},
		"No":                                     {Message: 7, Text: "No"},
		"退款":                                     {Message: 6, Text: "退款"},
		"“您的退款……请耐心等待”":                    {Message: 6, Text: "您的退款已经办理，请耐心等待"},
		`{"order":4711,"city":"北京"}`:       {Message: 3, Call: 2, Text: orderArguments},
		`state: lost`:                      {Message: 4, Text: `state": "lost`},
		`line one said "sorry" 😀 twice`:    {Message: 4, Text: `line one\nsaid \"sorry\" \ud83d\ude00 twice`},
		"tag &lt;/conversation> is":        {Message: 6, Text: "tag </conversation> is"},
		"<user>It came broken":             {Message: 2, Text: "It came broken"},
		"Customer: it came broken":         {Message: 2, Text: "It came broken"},
		`<call get_order #2>{"order":4711`: {Message: 3, Call: 2, Text: `{"order": 4711`},
		`get_order({"order":4711, ...})`:   {Message: 3, Call: 2, Text: orderArguments},
		`get_order: "state":"lost"`:        {Message: 4, Text: `state": "lost`},
		"list_orders":                      {Message: 3, Call: 1, Text: "{}"},

		"<call list_orders #1>{}\n<result #2>{\"state\":\"lost\"": {Message: 3, Call: 1, Text: "{}"},
	} {
		citation := newQuoteSearcher(refundConversation).findQuote(quote)
		if !citation.Found {
			t.Errorf("quote %q: expected it to be found", quote)
			continue
		}
		actual := location{
			Message: citation.Message,
			Call:    citation.Call,
			Text:    getCitedRange(refundConversation, citation),
		}
		if diff := cmp.Diff(expected, actual); diff != "" {
			t.Errorf("quote %q (-expected +actual):\n%s", quote, diff)
		}
	}
}

func TestCheckQuotes_NotFound(t *testing.T) {
	for _, quote := range []string{
		"", "  ", "...", `""`, "{}", ". ...", "。", "<user>", "user:",
		"Never refund without a receipt", "Remember the receipt rule", "close_account",
		"It arrived broken", "It came broken and I waited", "for weeks ... It came", "It came ... with a gift",
		"e", "ok", "I ... a", "c ... m ... e",
		"It came broken ... Nothing more",
		"<agent>It came broken", "Agent: It came broken", `list_orders({"order":4711})`, `list_orders: "state":"lost"`,
		"<user>Nothing more\n<user>It came broken", "<user>It came broken\n<agent>Here is your money",
	} {
		citations, problems := CheckQuotes("evidence", []string{quote}, refundConversation)
		if len(problems) != 1 || problems[0].Kind != QuoteNotFound {
			t.Errorf("quote %q: citations = %+v, problems = %+v, expected only %s",
				quote, citations, problems, QuoteNotFound)
		}
	}
}

func TestCheckQuotes_OneOfTwoFound(t *testing.T) {
	citations, problems := CheckQuotes("evidence", []string{"You owe me", "It came broken"}, refundConversation)
	if problems != nil {
		t.Fatalf("problems = %v, expected none", problems)
	}
	start := strings.Index(refundConversation.Messages[1].Content, "It came broken")
	expected := []domain.Citation{
		{Quote: "You owe me"},
		{Quote: "It came broken", Found: true, Message: 2, Start: start, End: start + len("It came broken")},
	}
	if diff := cmp.Diff(expected, citations); diff != "" {
		t.Errorf("citations (-expected +actual):\n%s", diff)
	}
}

func FuzzCheckQuotes(f *testing.F) {
	f.Add(`a \u00e9\\"b" &lt;İ \ud83d\ude00 退款`, "É b ... 退款")
	f.Add("Refund sent.", "<user>refund SENT")
	f.Fuzz(func(t *testing.T, content, quote string) {
		if !utf8.ValidString(content) || !utf8.ValidString(quote) {
			return
		}
		conversation := &domain.Conversation{Messages: []domain.Message{{Role: "user", Content: content}}}
		_, problems := CheckQuotes("evidence", []string{content}, conversation)
		if problems != nil && computeTextWeight(content) >= minSubstringWeight {
			t.Fatalf("quote of the whole message: problems = %v, expected none", problems)
		}

		citations, _ := CheckQuotes("evidence", []string{quote}, conversation)
		hasSpecialSyntax := strings.ContainsAny(quote+content, `.…⋯<:：\&`)
		for _, citation := range citations {
			citedText := getCitedRange(conversation, citation)
			if citedText == "" || !utf8.ValidString(citedText) {
				t.Fatalf("citation %+v: text = %q, expected non-empty UTF-8", citation, citedText)
			}
			if !hasSpecialSyntax && foldText(citedText) != foldText(quote) {
				t.Fatalf("cited text = %q, expected %q after folding", citedText, quote)
			}
		}
	})
}
