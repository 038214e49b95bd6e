package validate

import (
	"regexp"

	"github.com/checkup/checkup/internal/domain"
)

// maxFragments is the maximum number of fragments into which ellipses or turn tags split one quote.
const maxFragments = 16

var ellipsisPattern = regexp.MustCompile(`[\[(]\s*(?:\.{3,}|…+)\s*[\])]|\.(?: ?\.){2,}|[…⋯]+`)

// A quoteSearcher locates quotes in passages.
type quoteSearcher struct {
	conversation *domain.Conversation
	passages     []passage
	// compactPassages is nil until getCompactPassages is called.
	compactPassages []passage
	// allowsPartialWords is true if a quote of at least minSubstringWeight may start or end inside a word.
	allowsPartialWords bool
}

// newQuoteSearcher returns a searcher of the turns of conversation, which exclude system messages and the tool list.
func newQuoteSearcher(conversation *domain.Conversation) *quoteSearcher {
	searcher := &quoteSearcher{}
	searcher.setConversation(conversation)
	return searcher
}

// setConversation makes s a new searcher of conversation that reuses the array of s.passages.
func (s *quoteSearcher) setConversation(conversation *domain.Conversation) {
	*s = quoteSearcher{conversation: conversation, passages: appendPassages(s.passages[:0], conversation)}
}

// citeQuotes returns one citation for each of quotes.
func (s *quoteSearcher) citeQuotes(quotes []string) []domain.Citation {
	citations := make([]domain.Citation, len(quotes))
	for i, quote := range quotes {
		citations[i] = s.findQuote(quote)
		citations[i].Quote = quote
		citations[i].Tool = getCitedTool(citations[i], s.conversation)
	}
	return citations
}

func selectAnyPassage(*passage) bool { return true }

func (s *quoteSearcher) findQuote(quote string) domain.Citation {
	if citation := s.findInPassages(quote, selectAnyPassage); citation.Found {
		return citation
	}
	return s.findLabeledQuote(quote)
}

// findInPassages searches for quote within one passage for which isSelected is true: first verbatim, then folded, then
// split at ellipses. Each folded search covers the stored text first, and then the compact encodings of tool results.
func (s *quoteSearcher) findInPassages(quote string, isSelected func(*passage) bool) domain.Citation {
	if computeTextWeight(quote) >= minSubstringWeight {
		for i := range s.passages {
			candidate := &s.passages[i]
			if !isSelected(candidate) {
				continue
			}
			if start := candidate.indexVerbatim(quote, s.allowsPartialWords); start >= 0 {
				return candidate.newCitation(start, start+len(quote))
			}
		}
	}
	if citation := s.findFragments([]string{quote}, isSelected); citation.Found {
		return citation
	}
	if fragments := ellipsisPattern.Split(quote, maxFragments); len(fragments) > 1 {
		return s.findFragments(fragments, isSelected)
	}
	return domain.Citation{}
}

// findFragments cites the first passage that satisfies isSelected and whose folded text contains all folded fragments
// in order.
func (s *quoteSearcher) findFragments(fragments []string, isSelected func(*passage) bool) domain.Citation {
	var foldedFragments []string
	maxWeight := 0
	for _, fragment := range fragments {
		if folded := foldText(fragment); folded != "" {
			foldedFragments = append(foldedFragments, folded)
			maxWeight = max(maxWeight, computeTextWeight(folded))
		}
	}
	// A sequence of fragments shorter than minSubstringWeight would match almost any text.
	if maxWeight == 0 || len(foldedFragments) > 1 && maxWeight < minSubstringWeight {
		return domain.Citation{}
	}
	if citation := s.matchPassages(s.passages, foldedFragments, isSelected); citation.Found {
		return citation
	}
	return s.matchPassages(s.getCompactPassages(), foldedFragments, isSelected)
}

// matchPassages cites the first element of passages that satisfies isSelected and contains foldedFragments in order.
func (s *quoteSearcher) matchPassages(passages []passage, foldedFragments []string,
	isSelected func(*passage) bool) domain.Citation {
	for i := range passages {
		candidate := &passages[i]
		if !isSelected(candidate) {
			continue
		}
		if start, end, ok := candidate.matchFragments(foldedFragments, s.allowsPartialWords); ok {
			return candidate.newCitation(start, end)
		}
	}
	return domain.Citation{}
}
