package record

import (
	"strconv"
	"strings"
	"testing"
)

func TestTextCache_MatchesGetTextInBoundedMemory(t *testing.T) {
	const paddingBytes = 10_000
	var cache TextCache
	for index := range 3 * maxTextCacheBytes / paddingBytes {
		escape := []string{"", `\n`, `\u0000`, "\xff"}[index%4]
		node := ParseJSON([]byte(`"` + strings.Repeat("a", paddingBytes) + escape + strconv.Itoa(index) + `"`))
		for range 2 {
			if expected, actual := node.GetText(), cache.GetText(node); expected != actual {
				t.Fatalf("expected suffix %q, actual %q", expected[paddingBytes:], actual[paddingBytes:])
			}
		}
		if maxCount := maxTextCacheBytes/paddingBytes + 1; len(cache.textByLiteral) > maxCount {
			t.Fatalf("expected at most %d strings, actual %d", maxCount, len(cache.textByLiteral))
		}
	}
}
