package assemble

import (
	"hash/crc64"
	"strconv"
)

// filterBits is the size of the Bloom filter in bits. With a million records, false positives delay 0.3% of the
// records.
const filterBits = 1 << 25

var filterTable = crc64.MakeTable(crc64.ECMA)

// An occurrenceCounter numbers equal conversations that have neither an id nor a timestamp, so that they are not
// deduplicated. It uses constant memory: a possible repetition is delayed until all other conversations are known.
type occurrenceCounter struct {
	// filter is a Bloom filter of the keys in conversations.
	filter []uint64
	// conversations stores each delayed conversation, and a KindSnapshot marker for each conversation that is not
	// delayed.
	conversations sorter
	addedCount    int64
	hasDelayed    bool
}

// addConversation registers conversation under key, and reports whether drainDelayedConversations will return it.
func (c *occurrenceCounter) addConversation(key string, conversation *Fragment) (isDelayed bool, err error) {
	if c.filter == nil {
		c.filter = make([]uint64, filterBits/64)
	}
	hash := crc64.Checksum([]byte(key), filterTable)
	isDelayed = true
	for _, bit := range [...]uint64{hash % filterBits, (hash >> 32) % filterBits} {
		isDelayed = isDelayed && c.filter[bit/64]&(1<<(bit%64)) != 0
		c.filter[bit/64] |= 1 << (bit % 64)
	}
	entry := Fragment{Kind: KindSnapshot}
	if isDelayed {
		entry = *conversation
		entry.Kind = KindConversation
		c.hasDelayed = true
	}
	entry.GroupKey = key
	c.addedCount++
	return isDelayed, c.conversations.addFragment(&entry, c.addedCount)
}

// drainDelayedConversations passes the delayed conversations to visit. The id of the second occurrence ends with "~2",
// and so on.
func (c *occurrenceCounter) drainDelayedConversations(visit func(*Fragment) error) error {
	if !c.hasDelayed {
		return nil
	}
	key := ""
	occurrence := 0
	return c.conversations.drainFragments(func(conversation *Fragment, _ int) error {
		if conversation.GroupKey != key {
			key = conversation.GroupKey
			occurrence = 0
		}
		occurrence++
		if conversation.Kind == KindSnapshot {
			return nil
		}
		if occurrence > 1 {
			conversation.ID += "~" + strconv.Itoa(occurrence)
		}
		return visit(conversation)
	})
}
