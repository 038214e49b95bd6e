package assemble

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/checkup/checkup/internal/domain"
)

// This file determines which rows, calls and spans with one id form one conversation. docs/input.md specifies the rule.

// orderStep is the difference between the Fragment.Order values of consecutive turn numbers.
const orderStep = 2000

// partitionBatches groups batches by conversation. The positions of their fragments must already be assigned.
func partitionBatches(batches []batch) [][]batch {
	if len(batches) > 1 && slices.ContainsFunc(batches, batch.hasNoTimestamps) && canJoinUntimedBatches(batches) {
		return [][]batch{batches}
	}
	var conversations [][]batch
	var timed []batch
	for _, fragments := range batches {
		if fragments.hasAllTimestamps() {
			timed = append(timed, fragments)
		} else {
			conversations = append(conversations, []batch{fragments})
		}
	}
	var timedConversations [][]batch
	for _, compatible := range separateRevisions(timed) {
		timedConversations = append(timedConversations, splitAtGaps(compatible)...)
	}
	return append(timedConversations, conversations...)
}

// canJoinUntimedBatches reports whether batches belong to one conversation although some have no timestamps. Rows
// require consistent turn numbers, because many tables number their conversations from 1. For calls and spans, an equal
// session id is sufficient.
func canJoinUntimedBatches(batches []batch) bool {
	if slices.ContainsFunc(batches, func(b batch) bool { return !b.hasTurnNumbers() }) {
		return slices.ContainsFunc(batches, func(b batch) bool { return !hasOnlyRows(b) })
	}
	return hasConsistentTurns(batches)
}

// separateRevisions groups batches so that no batch revises another in its group. Within one import, it is unknown
// which of two conflicting batches is correct.
func separateRevisions(batches []batch) [][]batch {
	var groups [][]batch
	for _, fragments := range batches {
		isRevised := func(other batch) bool { return len(findRevisedRows(other, fragments)) > 0 }
		index := slices.IndexFunc(groups, func(group []batch) bool { return !slices.ContainsFunc(group, isRevised) })
		if index < 0 {
			index = len(groups)
			groups = append(groups, nil)
		}
		groups[index] = append(groups[index], fragments)
	}
	return groups
}

// splitAtGaps splits timed batches at each gap that findGaps returns.
func splitAtGaps(batches []batch) [][]batch {
	gaps := findGaps(batches)
	if len(gaps) == 0 {
		return [][]batch{batches}
	}
	conversations := make([][]batch, len(gaps)+1)
	for _, fragments := range batches {
		parts := map[int]batch{}
		for _, fragment := range fragments {
			index, _ := slices.BinarySearch(gaps, fragment.position+1)
			parts[index] = append(parts[index], fragment)
		}
		for index, part := range parts {
			conversations[index] = append(conversations[index], part)
		}
	}
	return conversations
}

// findGaps returns, in ascending order, the positions in batches that follow a gap of more than
// domain.ContinuationWindow and that do not continue the turns before the gap.
func findGaps(batches []batch) []int64 {
	first, last := int64(math.MaxInt64), int64(math.MinInt64)
	for _, fragments := range batches {
		for _, fragment := range fragments {
			first = min(first, fragment.position)
			last = max(last, fragment.position)
		}
	}
	if !exceedsWindow(first, last) {
		return nil
	}
	remaining := slices.Concat(batches...)
	slices.SortStableFunc(remaining, func(a, b *Fragment) int { return cmp.Compare(a.position, b.position) })
	var gaps []int64
	var previous []*Fragment
	end := first
	for len(remaining) > 0 {
		position := remaining[0].position
		count := 1
		for count < len(remaining) && remaining[count].position == position {
			count++
		}
		current := remaining[:count]
		if exceedsWindow(end, position) && !hasNextTurn(previous, current) && !repeatsReply(previous, current) {
			gaps = append(gaps, position)
		}
		for _, fragment := range current {
			end = max(end, position, fragment.getEndUnixNano())
		}
		previous = current
		remaining = remaining[count:]
	}
	return gaps
}

func exceedsWindow(earlier, later int64) bool {
	return later-int64(domain.ContinuationWindow) > earlier
}

// hasNextTurn reports whether the lowest turn number in later succeeds the highest turn number in earlier. A reply may
// have the same turn number as the user's message.
func hasNextTurn(earlier, later []*Fragment) bool {
	last := slices.MaxFunc(earlier, compareOrders)
	next := slices.MinFunc(later, compareOrders)
	if last.Order == 0 || next.Order == 0 {
		return false
	}
	isUnanswered := !slices.ContainsFunc(earlier, func(f *Fragment) bool {
		return f.Order == last.Order && !isLastMessageRole(f.listMessages(), domain.RoleUser)
	})
	isReply := !slices.ContainsFunc(later, func(f *Fragment) bool {
		return f.Order == next.Order && f.getUserText() != ""
	})
	return next.Order == last.Order+orderStep || next.Order == last.Order && isUnanswered && isReply
}

// repeatsReply reports whether the history of a request in later contains a reply from earlier.
func repeatsReply(earlier, later []*Fragment) bool {
	isReply := map[string]bool{}
	for _, fragment := range earlier {
		isReply[GetLastContent(fragment.Output, domain.RoleAssistant)] = true
	}
	delete(isReply, "")
	return slices.ContainsFunc(later, func(call *Fragment) bool {
		return call.Kind != KindRow && slices.ContainsFunc(call.Input, func(message domain.Message) bool {
			return message.Role == domain.RoleAssistant && isReply[strings.TrimSpace(message.Content)]
		})
	})
}

// buildConversation builds the conversation with id from batches. It stores batches in the result if later records can
// continue the conversation, which requires an id and either timestamps or turn numbers.
func buildConversation(id string, batches []batch) *Fragment {
	batches = normalizeBatches(batches)
	union := unionBatches(batches)
	fragments := union
	if !hasOnlyRows(union) || hasSpans(union) {
		// Merging modifies calls and spans, but their stored encoding must be that of the unmodified fragments.
		fragments = copyFragments(union)
	}
	if len(batches) > 1 && !hasSpans(fragments) {
		sortRows(fragments)
	}
	conversation := mergeSortedFragments(fragments)
	conversation.ID = id
	conversation.Session = id
	isUnordered := func(b batch) bool { return b.hasNoTimestamps() && !b.hasTurnNumbers() }
	if id != "" && !slices.ContainsFunc(batches, isUnordered) {
		conversation.EncodedBatches = encodeBatches(batches, conversation)
		conversation.TraceIDs = listTraceIDs(union)
	} else {
		conversation.RecordMetadata = encodeRecordMetadata(union)
	}
	return conversation
}

// copyFragments returns shallow copies of fragments, in which KindConversation is replaced with KindRow.
func copyFragments(fragments []*Fragment) []*Fragment {
	copies := make([]Fragment, len(fragments))
	pointers := make([]*Fragment, len(fragments))
	for i, fragment := range fragments {
		copies[i] = *fragment
		copies[i].Input = slices.Clip(fragment.Input)
		if fragment.Kind == KindConversation {
			copies[i].Kind = KindRow
		}
		pointers[i] = &copies[i]
	}
	return pointers
}

// listTraceIDs returns the distinct trace ids of fragments.
func listTraceIDs(fragments []*Fragment) []string {
	var traceIDs []string
	for _, fragment := range fragments {
		id := fragment.TraceID
		if id != "" && !strings.HasPrefix(id, generatedTracePrefix) {
			traceIDs = append(traceIDs, id)
		}
	}
	slices.Sort(traceIDs)
	return slices.Compact(traceIDs)
}
