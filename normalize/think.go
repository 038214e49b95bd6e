package normalize

import (
	"bytes"
	"strings"
)

// Delimiters of a think block: the reasoning that some models write before their answer.
const (
	ThinkOpenTag  = "<think>"
	ThinkCloseTag = "</think>"
	// ThinkClosePrefix also matches "</thinking>".
	ThinkClosePrefix = "</think"

	thinkOpenPrefix = "<think"
)

// StartsWithThinkTag reports whether content starts with "<think" after white space. It reads at most 256 bytes, so
// it can be called for each chunk of a streamed reply.
func StartsWithThinkTag(content []byte) bool {
	const maxPrefixBytes = 256
	prefix := content[:min(len(content), maxPrefixBytes)]
	return bytes.HasPrefix(bytes.TrimSpace(prefix), []byte(thinkOpenPrefix))
}

// ContainsThinkClose reports whether content contains ThinkClosePrefix.
func ContainsThinkClose(content []byte) bool {
	return bytes.Contains(content, []byte(ThinkClosePrefix))
}

// CutThinkBlock returns the text after the first ThinkCloseTag. It does not require ThinkOpenTag, because some chat
// templates put that tag in the prompt. Without a closing tag it returns text and false.
func CutThinkBlock(text string) (answer string, found bool) {
	if _, answer, found := strings.Cut(text, ThinkCloseTag); found {
		return answer, true
	}
	return text, false
}
