package assemble

import (
	"maps"
	"slices"

	"github.com/checkup/checkup/internal/domain"
)

func hasOnlyRows(group []*Fragment) bool {
	return !slices.ContainsFunc(group, func(f *Fragment) bool { return f.Kind != KindRow })
}

// hasConsistentTurns reports whether all rows have turn numbers, and no two parts have different messages for the
// same turn and role.
func hasConsistentTurns(parts []batch) bool {
	type turnKey struct {
		order int64
		role  string
	}
	earlierDigests := map[turnKey][]string{}
	for _, part := range parts {
		partDigests := map[turnKey][]string{}
		for _, row := range part {
			if row.Order == 0 {
				return false
			}
			messages := row.listMessages()
			if len(messages) == 0 {
				continue
			}
			key := turnKey{order: row.Order, role: messages[len(messages)-1].Role}
			digest := ComputeDigest(messages, nil)
			if earlierDigests[key] != nil && !slices.Contains(earlierDigests[key], digest) {
				return false
			}
			partDigests[key] = append(partDigests[key], digest)
		}
		maps.Copy(earlierDigests, partDigests)
	}
	return true
}

// sortRows sorts rows by start time and then by Order. It uses each key only if all rows have it.
func sortRows(rows []*Fragment) {
	if !slices.ContainsFunc(rows, func(row *Fragment) bool { return row.Order == 0 }) {
		sortRowsBy(rows, compareOrders)
	}
	if !slices.ContainsFunc(rows, func(row *Fragment) bool { return !row.hasStartTime() }) {
		sortRowsBy(rows, compareStartTimes)
	}
}

// sortRowsBy sorts rows by compare. The sort is stable, except that it reverses rows with equal keys in a newest-first
// export.
func sortRowsBy(rows []*Fragment, compare func(a, b *Fragment) int) {
	isDescending := compare(rows[0], rows[len(rows)-1]) > 0 &&
		slices.IsSortedFunc(rows, func(a, b *Fragment) int { return compare(b, a) })
	if isDescending && !hasChronologicalTies(rows, compare) {
		slices.Reverse(rows)
	}
	slices.SortStableFunc(rows, compare)
}

// hasChronologicalTies reports whether the user's row is more often first than second among the pairs of adjacent rows
// for which compare returns 0.
func hasChronologicalTies(rows []*Fragment, compare func(a, b *Fragment) int) bool {
	balance := 0
	for i := 1; i < len(rows); i++ {
		if compare(rows[i-1], rows[i]) != 0 {
			continue
		}
		if isLastMessageRole(rows[i-1].Input, domain.RoleUser) {
			balance++
		}
		if isLastMessageRole(rows[i].Input, domain.RoleUser) {
			balance--
		}
	}
	return balance > 0
}

// concatenateRows returns the messages of sorted rows.
func concatenateRows(rows []*Fragment) []domain.Message {
	messages := make([]domain.Message, 0, len(rows))
	for _, row := range rows {
		input := trimRepeatedSystemPrompt(row, messages)
		// A logger that writes one row for each content part produces an empty message for a reasoning part.
		isReply := len(input) > 0 && input[0].Role == domain.RoleAssistant
		if isReply && isLastMessageRole(messages, domain.RoleAssistant) && isEmptyMessage(messages[len(messages)-1]) {
			messages = messages[:len(messages)-1]
		}
		messages = append(messages, input...)
		messages = append(messages, TrimEchoedInput(row.Input, row.Output)...)
		messages = append(messages, row.listErrorMessages()...)
	}
	return messages
}

// trimRepeatedSystemPrompt returns row.Input without its system messages, if those equal the first messages of earlier
// and row also has other messages. A table may have the system prompt in a column of every row.
func trimRepeatedSystemPrompt(row *Fragment, earlier []domain.Message) []domain.Message {
	systemCount := domain.CountSystemMessages(row.Input)
	hasOtherMessages := systemCount < len(row.Input)+len(row.Output)
	if systemCount > 0 && hasOtherMessages && len(earlier) > 0 && earlier[0].Content == row.Input[0].Content {
		return row.Input[systemCount:]
	}
	return row.Input
}
