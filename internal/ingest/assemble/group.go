package assemble

import (
	"errors"
	"slices"
	"strings"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/ingest/record"
)

const (
	// maxGroupBytes is the maximum total size in bytes of the fragments of one group, which are in memory at the same
	// time.
	maxGroupBytes = 512 << 20
	// maxGroupFragments limits the number of fragments in one group, because assembling small fragments needs many
	// times their encoded size in memory.
	maxGroupFragments = 200_000
	// The approximate memory overhead in bytes of a decoded fragment and of each message, in addition to the encoded
	// size.
	fragmentOverheadBytes = 400
	messageOverheadBytes  = 100
	// A group of self-contained fragments is assembled in parts if it exceeds both maxPartBytes and maxPartFragments.
	maxPartBytes     = maxGroupBytes / 8
	maxPartFragments = 10_000
	// reusedFragmentCount is the number of fragments whose memory a groupBuffer reuses.
	reusedFragmentCount = 64
	// maxMetadataMembers is the member count at which mergeMetadata stops merging the metadata of fragments.
	maxMetadataMembers = 10_000
)

var (
	errUniqueID = domain.NewRejectionError(domain.RejectionNoConversationID, nil,
		"no other message has the same id")
	errGroupTooLarge = domain.NewRejectionError(domain.RejectionNoConversationID, nil,
		"its conversation has over %d records or %d MB in total, and may be several conversations",
		maxGroupFragments, maxGroupBytes>>20)
	errTruncatedSource = errors.New(
		"the rest of the file could not be read and may contain more messages: repair the file")
)

// A groupBuffer contains copies of the fragments of one group, and reuses their memory for the next group.
type groupBuffer struct {
	fragments []*Fragment
	// storage contains the first fragments of the group, so that only a large group needs allocations.
	storage    [reusedFragmentCount]Fragment
	totalBytes int
	isTooLarge bool
}

// addFragment appends a copy of fragment, whose encoded size is encodedBytes. If the group exceeds maxGroupBytes or
// maxGroupFragments, only its first fragment remains, marked with errGroupTooLarge.
func (b *groupBuffer) addFragment(fragment *Fragment, encodedBytes int) {
	messageCount := len(fragment.Input) + len(fragment.Output)
	b.totalBytes += encodedBytes + fragmentOverheadBytes + messageCount*messageOverheadBytes
	b.isTooLarge = b.isTooLarge || b.totalBytes > maxGroupBytes || len(b.fragments) == maxGroupFragments
	if index := len(b.fragments); index < len(b.storage) {
		b.storage[index] = *fragment
		b.fragments = append(b.fragments, &b.storage[index])
	} else {
		b.fragments = append(b.fragments, new(*fragment))
	}
	if b.isTooLarge {
		b.truncateFragments(1)
		b.fragments[0].MarkFragmentInvalid(errGroupTooLarge)
	}
}

// truncateFragments keeps the first count fragments, and zeroes the other elements for the garbage collector.
func (b *groupBuffer) truncateFragments(count int) {
	clear(b.storage[count:min(len(b.fragments), len(b.storage))])
	clear(b.fragments[count:])
	b.fragments = b.fragments[:count]
}

// drainGroups passes the fragments of each group key in source to assemble, which may modify but not retain them.
func (a *Assembler) drainGroups(source *sorter, assemble func(group []*Fragment) error) error {
	var group groupBuffer
	flushGroup := func() error {
		if len(group.fragments) == 0 {
			return nil
		}
		if err := a.ctx.Err(); err != nil {
			return err
		}
		err := assemble(slices.Clip(group.fragments))
		group.truncateFragments(0)
		group.totalBytes = 0
		group.isTooLarge = false
		return err
	}
	err := source.drainFragments(func(fragment *Fragment, encodedBytes int) error {
		if isGroupBoundary(group.fragments, group.totalBytes, fragment) {
			if err := flushGroup(); err != nil {
				return err
			}
		}
		group.addFragment(fragment, encodedBytes)
		return nil
	})
	if err != nil {
		return err
	}
	return flushGroup()
}

// isGroupBoundary reports whether group, whose size is groupBytes, must be assembled before next is added. Snapshots
// and unkeyed calls are valid conversations by themselves, so a large group of them is split instead of rejected.
func isGroupBoundary(group []*Fragment, groupBytes int, next *Fragment) bool {
	if len(group) == 0 {
		return false
	}
	if next.GroupKey != group[0].GroupKey {
		return true
	}
	isLarge := groupBytes > maxPartBytes && len(group) > maxPartFragments
	switch next.Kind {
	case KindSnapshot:
		return isLarge
	case KindUnkeyedCall:
		return isLarge || groupBytes > maxGroupBytes/2
	default:
		return false
	}
}

// assembleGroup converts the fragments of one group key to conversations, or rejects them.
func (a *Assembler) assembleGroup(group []*Fragment) error {
	isValid := a.validateFragments(group) && a.validateGroup(group)
	if !isValid {
		return nil
	}
	first := group[0]
	switch {
	case first.Kind == KindSnapshot:
		return a.queueConversations(first.sequence, removePrefixSnapshots(group)...)
	case first.Kind == KindBatchLine:
		return a.queueConversations(first.sequence, a.pairBatchLines(group)...)
	case first.Kind == KindLogEntry:
		return a.assembleLog(group)
	case first.Kind == KindChainedCall:
		return a.assembleChain(group)
	case first.IsSessionTraceID:
		return a.addUnkeyedCall(mergeFragments(group), first.sequence)
	}
	batches := splitIntoBatches(group)
	assignPositions(batches)
	var conversations []*Fragment
	for _, part := range partitionBatches(batches) {
		conversation := buildConversation(first.Session, part)
		conversation.SourceIndex = first.SourceIndex
		conversation.Location = first.Location
		conversations = append(conversations, conversation)
	}
	return a.queueConversations(first.sequence, removePrefixSnapshots(conversations)...)
}

// validateFragments resolves the dates in group, rejects each invalid fragment, and reports whether all are valid.
// One invalid fragment invalidates the group, because a conversation that lacks a message would be misjudged.
func (a *Assembler) validateFragments(group []*Fragment) bool {
	isValid := true
	for _, fragment := range group {
		cause := fragment.getInvalidError()
		err := a.resolveDates(fragment)
		if cause == nil && isValid {
			cause = err
		}
		if cause == nil {
			continue
		}
		isValid = false
		a.rejectGroupMember(fragment, cause, len(group))
	}
	return isValid
}

// validateGroup rejects group if it may be incomplete or wrongly grouped, and reports whether it is valid.
func (a *Assembler) validateGroup(group []*Fragment) bool {
	first := group[0]
	truncatedIndex := slices.IndexFunc(group, func(f *Fragment) bool { return a.sources[f.SourceIndex].IsTruncated })
	if truncatedIndex >= 0 && first.Kind != KindBatchLine {
		a.rejectGroupMember(group[truncatedIndex], errTruncatedSource, len(group))
		return false
	}
	if first.IsSessionInferred && len(group) == 1 {
		a.rejectWithError(first, errUniqueID)
		return false
	}
	if a.options.CheckUnkeyedRows != nil && strings.HasPrefix(first.GroupKey, sourceKeyPrefix) {
		if err := a.options.CheckUnkeyedRows(group); err != nil {
			a.rejectWithError(first, err)
			return false
		}
	}
	return true
}

// mergeFragments returns the conversation that consists of the calls in group. It modifies group.
func mergeFragments(group []*Fragment) *Fragment {
	first := group[0]
	if !first.isSpan() && first.Kind != KindUnkeyedCall {
		sortRows(group)
	}
	recordMetadata := encodeRecordMetadata(group)
	conversation := mergeSortedFragments(removeDuplicates(group))
	conversation.RecordMetadata = recordMetadata
	conversation.SourceIndex = first.SourceIndex
	conversation.Location = first.Location
	conversation.ID = first.Session
	conversation.User = first.User
	return conversation
}

// mergeSortedFragments returns the conversation that consists of the distinct rows, calls or spans in group. It
// modifies group and its fragments.
func mergeSortedFragments(group []*Fragment) *Fragment {
	group = resolveSpans(group)
	conversation := new(Fragment)
	conversation.StartTime, conversation.EndTime = computeTimeRange(group)
	if hasOnlyRows(group) {
		conversation.Input = concatenateRows(group)
	} else {
		session := newSession(group)
		group = session.fragments
		conversation.Input = session.buildMessages()
	}
	conversation.Tools = findFirstTools(group)
	conversation.Metadata = mergeMetadata(group)
	return conversation
}

func findFirstTools(fragments []*Fragment) []byte {
	for _, fragment := range fragments {
		if fragment.Tools != nil {
			return fragment.Tools
		}
	}
	return nil
}

// mergeMetadata returns the union of the metadata of fragments. The first value of each name has priority.
func mergeMetadata(fragments []*Fragment) []byte {
	var members []record.Node
	var previous []byte
	for _, fragment := range fragments {
		if len(members) >= maxMetadataMembers {
			break
		}
		if len(fragment.Metadata) == 0 || slices.Equal(fragment.Metadata, previous) {
			continue
		}
		members = append(members, record.ParseJSON(fragment.Metadata).GetChildren()...)
		previous = fragment.Metadata
	}
	return record.MarshalSortedObject(members)
}
