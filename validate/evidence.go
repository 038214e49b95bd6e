package validate

import (
	"fmt"
	"slices"
	"sync"

	"github.com/checkup/checkup/internal/domain"
)

// maxQuotes is the maximum number of quotes in one list, which bounds the number of searches.
const maxQuotes = 50

var searcherPool = sync.Pool{New: func() any { return new(quoteSearcher) }}

// CheckQuotes searches the turns of conversation for quotes, the value of the row's field, and returns one citation for
// each. It returns a problem instead unless all of these conditions are true: at least half of the quoted text is
// found, one found quote is distinctive, and no quote occurs only in another conversation of batch. batch may include
// conversation.
func CheckQuotes(
	field string, quotes []string, conversation *domain.Conversation, batch ...*domain.Conversation,
) ([]domain.Citation, []domain.ValidationMessage) {
	if len(quotes) == 0 || len(quotes) > maxQuotes {
		message := fmt.Sprintf("%s must hold at least one quote, and at most %d.", field, maxQuotes)
		return nil, []domain.ValidationMessage{{Field: field, Kind: LimitViolation, Message: message}}
	}
	searcher := searcherPool.Get().(*quoteSearcher)
	defer searcherPool.Put(searcher)
	searcher.setConversation(conversation)
	citations := searcher.citeQuotes(quotes)
	var missingQuotes []string
	for _, citation := range citations {
		if !citation.Found {
			missingQuotes = append(missingQuotes, citation.Quote)
		}
	}

	problem := domain.ValidationMessage{Field: field, Kind: QuoteNotFound}
	switch {
	case len(missingQuotes) == len(quotes):
		problem.Message = "No quote in " + field +
			" occurs in this conversation's own turns: copy the words exactly, and not from the policy."
	case len(missingQuotes) > 0 && hasQuoteFromOtherConversation(missingQuotes, conversation, batch):
		problem.Kind = ForeignQuote
		problem.Message = "A quote in " + field + " is from another conversation: judge and quote only this one."
	case len(missingQuotes) > 0 && !isHalfOfQuotedTextFound(citations):
		problem.Message = "Most of the text in " + field +
			" does not occur in this conversation's own turns: copy the words exactly, and not from the policy."
	case !slices.ContainsFunc(citations, searcher.isDistinctive):
		problem.Kind = ShortQuote
		problem.Message = "The quotes in " + field + " are too short: quote at least three words, or a whole turn."
	default:
		return citations, nil
	}
	return nil, []domain.ValidationMessage{problem}
}

// LocateQuotes returns one citation in conversation for each of quotes. Unlike CheckQuotes it applies no evidence rule,
// and a quote may start or end inside a word.
func LocateQuotes(quotes []string, conversation *domain.Conversation) []domain.Citation {
	searcher := newQuoteSearcher(conversation)
	searcher.allowsPartialWords = true
	return searcher.citeQuotes(quotes)
}

// IsPolicyQuote reports whether quote occurs in a system message of conversation. A single word, such as "none", is
// not a quote of a rule.
func IsPolicyQuote(quote string, conversation *domain.Conversation) bool {
	const minRuleWords = 2
	var searcher quoteSearcher
	for i := range conversation.Messages {
		if message := &conversation.Messages[i]; message.Role == domain.RoleSystem {
			searcher.passages = append(searcher.passages, passage{messageNumber: i + 1, text: message.Content})
		}
	}
	return hasWords(quote, minRuleWords) && searcher.findInPassages(quote, selectAnyPassage).Found
}

// hasQuoteFromOtherConversation reports whether one of quotes, which the turns of conversation lack, occurs in another
// conversation of batch and not in the system prompt of conversation.
func hasQuoteFromOtherConversation(quotes []string, conversation *domain.Conversation,
	batch []*domain.Conversation) bool {
	for _, other := range batch {
		if other == conversation || other == nil {
			continue
		}
		searcher := newQuoteSearcher(other)
		for _, quote := range quotes {
			if searcher.findQuote(quote).Found && !IsPolicyQuote(quote, conversation) {
				return true
			}
		}
	}
	return false
}

// isHalfOfQuotedTextFound reports whether the distinct found quotes in citations have at least as many letters and
// digits as the quotes that were not found.
func isHalfOfQuotedTextFound(citations []domain.Citation) bool {
	balance := 0
	for i, citation := range citations {
		switch {
		case !citation.Found:
			balance -= countAlphanumerics(citation.Quote)
		case slices.Index(citations, citation) == i:
			balance += countAlphanumerics(citation.Quote)
		}
	}
	return balance >= 0
}

// isDistinctive reports whether citation was found, and has a distinctive length without its labels or covers all
// letters and digits of its turn.
func (s *quoteSearcher) isDistinctive(citation domain.Citation) bool {
	if !citation.Found {
		return false
	}
	turn := getCitedText(citation, s.conversation)
	if turn[citation.Start:citation.End] == citation.Quote && hasDistinctiveLength(citation.Quote) {
		return true
	}
	_, quote := cutSpeakerLabel(turnTagPattern.ReplaceAllString(citation.Quote, " $2 "))
	if hasDistinctiveLength(quote) {
		return true
	}
	turnLength := countAlphanumerics(foldText(turn))
	return countAlphanumerics(foldText(quote)) >= turnLength &&
		countAlphanumerics(foldText(turn[citation.Start:citation.End])) == turnLength
}

// getCitedText returns the message content or the call arguments in conversation that the offsets of citation refer to.
// citation.Found must be true.
func getCitedText(citation domain.Citation, conversation *domain.Conversation) string {
	message := &conversation.Messages[citation.Message-1]
	if citation.Call > 0 {
		return message.ToolCalls[citation.Call-1].Function.Arguments
	}
	return message.Content
}

// getCitedTool returns the name of the tool whose call or result in conversation citation refers to, or "".
func getCitedTool(citation domain.Citation, conversation *domain.Conversation) string {
	if !citation.Found {
		return ""
	}
	message := &conversation.Messages[citation.Message-1]
	switch {
	case citation.Call > 0:
		return message.ToolCalls[citation.Call-1].Function.Name
	case message.Role == domain.RoleTool:
		return conversation.GetToolName(citation.Message - 1)
	}
	return ""
}
