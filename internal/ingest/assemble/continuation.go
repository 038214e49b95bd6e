package assemble

import (
	"slices"
	"strings"

	"github.com/checkup/checkup/internal/domain"
)

// A StoredConversation is a current conversation that an imported conversation may continue. If Origin.Fragments is
// empty, the conversation predates fragment storage and is merged as a single unit.
type StoredConversation struct {
	*domain.Conversation
	// IsFromSameImport prevents the imported conversation from revising this stored conversation.
	IsFromSameImport bool
}

// A Continuation is the result of ContinueConversation.
type Continuation struct {
	// MergedIndexes lists the stored conversations that Conversations replace.
	MergedIndexes []int
	// Conversations contain the records of the imported and the merged conversations. One of them may equal a merged
	// conversation.
	Conversations []*domain.Conversation
}

// ContinueConversation assembles the records of imported and stored as if one import had read them all. isOutdated
// means that imported is a superseded version, whose records must not revise stored records. The result is empty if
// imported continues no conversation in stored.
func ContinueConversation(
	imported *domain.Conversation, stored []StoredConversation, isOutdated bool,
) (Continuation, error) {
	importedBatches, err := decodeConversation(imported, nil)
	if err != nil {
		return Continuation{}, err
	}
	for _, fragment := range slices.Concat(importedBatches...) {
		fragment.isImported = true
	}
	storedBatches := make([][]batch, len(stored))
	for i := range stored {
		storedBatches[i], err = decodeConversation(stored[i].Conversation, imported.Tools)
		if err != nil {
			return Continuation{}, err
		}
	}

	indexes := selectContinuableIndexes(importedBatches, storedBatches)
	if index := findOverlappingIndex(imported, stored, indexes); index >= 0 {
		switch {
		case isOutdated:
			applyRevisions(importedBatches, findAllRevisions(importedBatches, storedBatches[index]))
		case !stored[index].IsFromSameImport:
			applyRevisions(storedBatches[index], findAllRevisions(storedBatches[index], importedBatches))
		}
	}
	var batches []batch
	for _, index := range indexes {
		if !stored[index].IsFromSameImport {
			replaceRetimedRows(storedBatches[index], importedBatches)
		}
		if !isReadInOtherZone(imported, importedBatches, stored[index].Conversation, storedBatches[index]) {
			batches = append(batches, storedBatches[index]...)
		}
	}
	batches = mergeWholeConversations(append(batches, importedBatches...), imported)
	assignPositions(batches)
	return buildContinuation(imported.ID, partitionBatches(batches), indexes, storedBatches), nil
}

// buildContinuation returns the conversations of parts, built with id, except for stored conversations that are
// unrelated to the import. indexes selects the elements of storedBatches that parts includes.
func buildContinuation(id string, parts [][]batch, indexes []int, storedBatches [][]batch) Continuation {
	var conversations []*Fragment
	for _, part := range parts {
		fragments := slices.Concat(part...)
		unchanged := slices.IndexFunc(indexes, func(index int) bool {
			return slices.Equal(fragments, slices.Concat(storedBatches[index]...))
		})
		if unchanged >= 0 && !slices.ContainsFunc(fragments, func(f *Fragment) bool { return f.isImported }) {
			indexes = slices.Delete(indexes, unchanged, unchanged+1)
			continue
		}
		conversations = append(conversations, buildConversation(id, part))
	}
	if len(indexes) == 0 {
		return Continuation{}
	}
	continuation := Continuation{MergedIndexes: indexes}
	for _, fragment := range conversations {
		if err := finalizeMessages(fragment); err != nil {
			return Continuation{} // the speakers are ambiguous only in the whole, so the parts remain separate
		}
		continuation.Conversations = append(continuation.Conversations, newConversation(fragment))
	}
	return continuation
}

// selectContinuableIndexes returns the indexes of the stored conversations that imported may be merged with. Without
// timestamps, exactly one candidate must have consistent turn numbers, or exactly one such candidate must share rows
// with imported.
func selectContinuableIndexes(imported []batch, stored [][]batch) []int {
	importedCounts := slices.Concat(imported...).countDigests()
	isImported := func(f *Fragment) bool { return importedCounts[f.getDigest()] > 0 }
	var timed, consistent, overlapping []int
	for index, batches := range stored {
		both := slices.Concat(batches, imported)
		assignPositions(both) // a score has the time of its trace
		switch {
		case !slices.ContainsFunc(both, batch.hasNoTimestamps):
			timed = append(timed, index)
		case hasConsistentTurns(both):
			consistent = append(consistent, index)
			if slices.ContainsFunc(slices.Concat(batches...), isImported) {
				overlapping = append(overlapping, index)
			}
		}
	}
	switch {
	case len(timed) > 0:
		return timed
	case len(consistent) == 1:
		return consistent
	case len(overlapping) == 1:
		return overlapping
	default:
		return nil
	}
}

// findOverlappingIndex returns the element of indexes whose stored conversation overlaps the time range of imported, or
// -1 unless there is exactly one.
func findOverlappingIndex(imported *domain.Conversation, stored []StoredConversation, indexes []int) int {
	period := imported.GetTimeRange()
	found := -1
	for _, index := range indexes {
		other := stored[index].GetTimeRange()
		if other.End.Before(period.Start) || period.End.Before(other.Start) {
			continue
		}
		if found >= 0 {
			return -1
		}
		found = index
	}
	return found
}

func findAllRevisions(earlier, later []batch) []revision {
	earlierFragments := unionBatches(earlier)
	laterFragments := unionBatches(later)
	revisedRows := findRevisedRows(earlierFragments, laterFragments)
	return append(revisedRows, findRevisedSpans(earlierFragments, laterFragments)...)
}

// isReadInOtherZone reports whether imported and stored are the same conversation, parsed with different time zones
// according to importedBatches and storedBatches.
func isReadInOtherZone(
	imported *domain.Conversation, importedBatches []batch, stored *domain.Conversation, storedBatches []batch,
) bool {
	return importedBatches[0][0].zoneOffset != storedBatches[0][0].zoneOffset &&
		!imported.GetTimeRange().IsDistantFrom(stored.GetTimeRange()) &&
		ComputeDigest(imported.Messages, nil) == ComputeDigest(stored.Messages, nil)
}

// mergeWholeConversations returns batches without the overlap between imported and each conversation that was stored
// without fragments. If imported covers such a conversation, imported replaces it; otherwise the shared records are
// removed from imported.
func mergeWholeConversations(batches []batch, imported *domain.Conversation) []batch {
	var wholes []*Fragment
	for _, fragments := range batches {
		if fragments[0].Kind == KindConversation {
			wholes = append(wholes, fragments[0])
		}
	}
	period := imported.GetTimeRange()
	for _, whole := range wholes {
		wholePeriod := whole.getTimeRange()
		wholeTexts := collectTexts(whole.Input)
		isRevised := imported.Origin.HasExactStart && period.Start.Equal(wholePeriod.Start)
		isCovered := period.ContainsRange(wholePeriod) &&
			(isRevised || containsCounts(collectTexts(imported.Messages), wholeTexts))
		isRedundant := func(f *Fragment) bool {
			if isCovered || f.Kind == KindConversation {
				return isCovered && f == whole
			}
			isShared := f.isImported && wholePeriod.ContainsRange(f.getTimeRange()) &&
				containsCounts(wholeTexts, collectTexts(f.listMessages()))
			whole.isImported = whole.isImported || isShared
			return isShared
		}
		for i, fragments := range batches {
			batches[i] = slices.DeleteFunc(slices.Clone(fragments), isRedundant)
		}
	}
	return slices.DeleteFunc(batches, func(fragments batch) bool { return len(fragments) == 0 })
}

// collectTexts returns a map from each distinct non-empty Content of messages to 1. It ignores system messages.
func collectTexts(messages []domain.Message) map[string]int {
	texts := map[string]int{}
	for _, message := range messages {
		if text := strings.TrimSpace(message.Content); text != "" && message.Role != domain.RoleSystem {
			texts[text] = 1
		}
	}
	return texts
}

// decodeConversation returns the batches of conversation, with their positions. Storing a tool list may change its
// escape sequences, so a list that is equivalent to preferredTools is replaced with preferredTools.
func decodeConversation(conversation *domain.Conversation, preferredTools []byte) ([]batch, error) {
	whole := &Fragment{Input: conversation.Messages, Tools: conversation.Tools, Metadata: conversation.Metadata}
	if len(preferredTools) > 0 && canonicalizeJSON(string(whole.Tools)) == canonicalizeJSON(string(preferredTools)) {
		whole.Tools = preferredTools
	}
	batches := []batch{{whole}}
	if conversation.Origin.Fragments == nil {
		if period := conversation.GetTimeRange(); period.IsKnown() {
			whole.StartTime.UnixNano = period.Start.UnixNano()
			whole.EndTime.UnixNano = period.End.UnixNano()
		}
	} else {
		var err error
		if batches, err = decodeBatches(conversation.Origin.Fragments, whole); err != nil {
			return nil, err
		}
	}
	assignPositions(batches)
	return batches, nil
}
