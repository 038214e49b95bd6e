package report

import (
	"cmp"
	"slices"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/text"
)

// MaxDetailedItems is the number of top-ranked items that have evidence.
const MaxDetailedItems = 10

const (
	maxExamplesPerItem  = 5
	maxQuotesPerExample = 3
	maxExampleRunes     = 600
	maxQuoteRunes       = 400
)

// Evidence is one failed conversation with the quotes that were found in it.
type Evidence struct {
	Instance       int64    `json:"instance"`
	ConversationID string   `json:"conversationId"`
	Summary        string   `json:"summary,omitzero"`
	Suggestion     string   `json:"suggestion,omitzero"`
	Quotes         []string `json:"quotes"`
}

// ListExampleQueries returns the queries that select up to maxExamplesPerItem failures of each item, in descending
// order of severity. The caller passes their results to AddExample in the same order.
func (r *Report) ListExampleQueries() []domain.ExampleQuery {
	var queries []domain.ExampleQuery
	for index, item := range r.Items {
		remainingCount := int64(maxExamplesPerItem)
		for _, severity := range item.ListSeverities() {
			limit := min(remainingCount, item.Severities[severity])
			if limit <= 0 {
				continue
			}
			query := domain.ExampleQuery{
				ItemIndex:   index,
				FailureMode: item.FailureMode,
				Tool:        item.Tool,
				Severity:    severity,
				Limit:       limit,
			}
			if r.HasRootCauses {
				query.ItemID = item.ID
			}
			queries = append(queries, query)
			remainingCount -= limit
		}
	}
	return queries
}

// AddExample masks example and adds it to its item, omitting the quotes that were not found in the conversation. The
// first non-empty suggestion becomes the Fix of an item that has none.
func (r *Report) AddExample(example domain.FailureExample) {
	item := &r.Items[example.ItemIndex]
	// One conversation may have several findings of an item.
	if slices.Contains(item.Examples, example.ConversationID) {
		return
	}
	evidence := Evidence{
		Instance:       example.Instance,
		ConversationID: example.ConversationID,
		Summary:        text.TruncateRunes(r.maskText(example.Summary), maxExampleRunes),
		Suggestion:     text.TruncateRunes(r.maskText(example.Suggestion), maxExampleRunes),
	}
	for _, citation := range example.Citations {
		if citation.Found && len(evidence.Quotes) < maxQuotesPerExample {
			evidence.Quotes = append(evidence.Quotes, text.TruncateRunes(r.maskText(citation.Quote), maxQuoteRunes))
		}
	}
	item.Examples = append(item.Examples, example.ConversationID)
	item.Fix = cmp.Or(item.Fix, evidence.Suggestion)
	// A pruned failure has neither a summary nor quotes.
	hasText := evidence.Summary != "" || len(evidence.Quotes) > 0
	if hasText && example.ItemIndex < MaxDetailedItems {
		item.Evidence = append(item.Evidence, evidence)
	}
}
