package record

import (
	"hash/maphash"
	"slices"
	"strings"
	"sync/atomic"
)

const (
	keyCacheSize      = 1 << 14
	maxCachedKeyBytes = 100
	keyHashBits       = 9
)

// keyCache is a direct-mapped cache of NormalizeKey, indexed by the hash of the name with keyCacheSeed.
var (
	keyCache     [keyCacheSize]atomic.Pointer[cachedKey]
	keyCacheSeed = maphash.MakeSeed()
)

type cachedKey struct {
	name string
	key  string
}

// NormalizeName returns NormalizeKey of name. It allocates no memory for a name that is in keyCache.
func NormalizeName(name []byte) string {
	if len(name) > maxCachedKeyBytes {
		return NormalizeKey(string(name))
	}
	slot := &keyCache[maphash.Bytes(keyCacheSeed, name)%keyCacheSize]
	entry := slot.Load()
	if entry == nil || entry.name != string(name) {
		entry = &cachedKey{name: string(name)}
		entry.key = NormalizeKey(entry.name)
		slot.Store(entry)
	}
	return entry.key
}

// A KeyList is an immutable list of normalized member names in order of priority. The duration of a lookup is almost
// independent of len(Keys).
type KeyList struct {
	Keys []string
	// hasHash[hashKey(key)] is true for each key in Keys, so most lookups of other keys need no linear search.
	hasHash [1 << keyHashBits]bool
}

// NewKeyList returns a KeyList that aliases keys.
func NewKeyList(keys ...string) *KeyList {
	list := &KeyList{Keys: keys}
	for _, key := range keys {
		list.hasHash[hashKey(key)] = true
	}
	return list
}

// ParseKeyList returns the list of the keys in text, which are separated by white space.
func ParseKeyList(text string) *KeyList { return NewKeyList(strings.Fields(text)...) }

// ContainsKey reports whether key is in l.Keys.
func (l *KeyList) ContainsKey(key string) bool {
	return l.hasHash[hashKey(key)] && slices.Contains(l.Keys, key)
}

// hashKey returns a value of keyHashBits bits that depends on the length and the last byte of key.
func hashKey(key string) uint {
	if key == "" {
		return 0
	}
	return (uint(len(key))<<5 + uint(key[len(key)-1])) % (1 << keyHashBits)
}

// isSameKey reports whether a equals b. Comparing the first bytes avoids most calls of the string comparison.
func isSameKey(a, b string) bool {
	return len(a) == len(b) && (a == "" || a[0] == b[0] && a == b)
}
