package rubric

import (
	"iter"
	"slices"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/normalize"
	"github.com/checkup/checkup/validate"
)

// iterateQuoteLists yields the index and the list of quotes of each finding of row, which need not be valid.
func (r *Rubric) iterateQuoteLists(row *normalize.Value) iter.Seq2[int, *normalize.Value] {
	return func(yield func(int, *normalize.Value) bool) {
		if r.quotesField == "" {
			return
		}
		for index, finding := range r.listFindings(row) {
			list := finding.GetMember(r.quotesField)
			if list != nil && list.Type == normalize.List && !yield(index, list) {
				return
			}
		}
	}
}

func listItemTexts(list *normalize.Value) []string {
	texts := make([]string, len(list.Items))
	for i := range list.Items {
		texts[i] = list.Items[i].Text
	}
	return texts
}

// validateQuotes checks the quotes of each finding of row against conversation, which is one of batch.
func (r *Rubric) validateQuotes(
	row *normalize.Value, conversation *domain.Conversation, batch []*domain.Conversation,
) (citations []domain.Citation, problems []domain.ValidationMessage) {
	for index, list := range r.iterateQuoteLists(row) {
		field := formatFindingPath(index, r.quotesField)
		listCitations, listProblems := validate.CheckQuotes(field, listItemTexts(list), conversation, batch...)
		for i := range listCitations {
			listCitations[i].Finding = index
		}
		citations = append(citations, listCitations...)
		problems = append(problems, listProblems...)
	}
	return citations, problems
}

// dropMissingQuotes removes from row each quote that citations marks as not found. It returns one change for each list
// that it shortens.
func (r *Rubric) dropMissingQuotes(row *normalize.Value, citations []domain.Citation) []normalize.Change {
	var changes []normalize.Change
	for index, list := range r.iterateQuoteLists(row) {
		quoteCount := len(list.Items)
		list.Items = slices.DeleteFunc(list.Items, func(quote normalize.Value) bool {
			return slices.Contains(citations, domain.Citation{Quote: quote.Text, Finding: index})
		})
		if len(list.Items) < quoteCount {
			field := formatFindingPath(index, r.quotesField)
			changes = append(changes, normalize.Change{Field: field, Kind: normalize.DroppedQuote})
		}
	}
	return changes
}

// validateExampleQuotes checks the quotes of an example's row against its input. The rubric's author wrote the quotes,
// so only one quote of each list must occur.
func (r *Rubric) validateExampleQuotes(row *normalize.Value, input *domain.Conversation) []domain.ValidationMessage {
	isFound := func(citation domain.Citation) bool { return citation.Found }
	for index, list := range r.iterateQuoteLists(row) {
		quotes := listItemTexts(list)
		if !slices.ContainsFunc(validate.LocateQuotes(quotes, input), isFound) {
			_, problems := validate.CheckQuotes(formatFindingPath(index, r.quotesField), quotes, input)
			return problems
		}
	}
	return nil
}
