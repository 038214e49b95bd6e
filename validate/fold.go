package validate

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

const (
	// ignoredRune is the result of foldRune for a character that quote matching ignores.
	ignoredRune = -1
	// unicodeEscapeLength is the length of a \uXXXX escape without its backslash.
	unicodeEscapeLength = len("u00e9")
)

// foldedASCII maps each byte that folds to one byte regardless of context to that byte, and all other bytes to 0.
var foldedASCII = func() (table [256]byte) {
	for char := byte('!'); char <= '~'; char++ {
		if folded := foldRune(rune(char)); folded != ignoredRune && char != '\\' && char != '&' {
			table[char] = byte(folded)
		}
	}
	return table
}()

// foldText returns text in lower case, without white space and quotation marks. It also decodes JSON escapes and
// "&lt;", because a prompt escapes text differently from the stored conversation.
func foldText(text string) string {
	folded := make([]byte, 0, len(text))
	for i := 0; i < len(text); {
		if char := foldedASCII[text[i]]; char != 0 {
			folded = append(folded, char)
			i++
			continue
		}
		char, size := foldFirstRune(text[i:])
		i += size
		if char != ignoredRune {
			folded = utf8.AppendRune(folded, char)
		}
	}
	return string(folded)
}

// foldFirstRune folds the first character or escape sequence of text. size is its length in text.
func foldFirstRune(text string) (folded rune, size int) {
	char, size := utf8.DecodeRuneInString(text)
	switch {
	case char == '\\':
		char, size = decodeEscape(text)
	case char == '&' && strings.HasPrefix(text, "&lt;"):
		char = '<'
		size = len("&lt;")
	}
	return foldRune(char), size
}

func foldRune(char rune) rune {
	switch {
	case char == ' ', char == '"', char == '\'', char == '`':
		return ignoredRune
	case char >= 0x4E00 && char <= 0x9FFF: // Fast path: CJK ideographs need no Unicode table lookup.
		return char
	case unicode.IsSpace(char), char >= utf8.RuneSelf && unicode.In(char, unicode.Quotation_Mark, unicode.Cf):
		return ignoredRune
	}
	return unicode.ToLower(unicode.ToUpper(char))
}

// decodeEscape decodes the escape sequence at the start of text. It accepts any number of backslashes, because JSON
// nested in a JSON string doubles them. Escaped white space and quotation marks decode to a space.
func decodeEscape(text string) (char rune, size int) {
	rest := strings.TrimLeft(text, `\`)
	backslashCount := len(text) - len(rest)
	if firstUnit, ok := parseCodeUnit(rest); ok {
		if !utf16.IsSurrogate(firstUnit) {
			return firstUnit, backslashCount + unicodeEscapeLength
		}
		secondEscape := strings.TrimLeft(rest[unicodeEscapeLength:], `\`)
		if secondUnit, ok := parseCodeUnit(secondEscape); ok {
			return utf16.DecodeRune(firstUnit, secondUnit), len(text) - len(secondEscape) + unicodeEscapeLength
		}
	}
	if rest != "" {
		switch rest[0] {
		case 'n', 'r', 't', '"', '\'':
			return ' ', backslashCount + 1
		case '/':
			return '/', backslashCount + 1
		}
	}
	return '\\', backslashCount
}

// parseCodeUnit parses the UTF-16 code unit "uXXXX" at the start of text.
func parseCodeUnit(text string) (rune, bool) {
	if len(text) < unicodeEscapeLength || text[0] != 'u' {
		return 0, false
	}
	unit, err := strconv.ParseUint(text[1:unicodeEscapeLength], 16, 16)
	return rune(unit), err == nil
}

// An offsetMapper converts offsets in foldText(source) to offsets in source. The offsets of successive calls must not
// decrease.
type offsetMapper struct {
	source       string
	sourceOffset int
	foldedOffset int
}

// mapEndOffset returns the source offset after the character that ends at foldedOffset.
func (m *offsetMapper) mapEndOffset(foldedOffset int) int {
	for m.foldedOffset < foldedOffset {
		if foldedASCII[m.source[m.sourceOffset]] != 0 {
			m.sourceOffset++
			m.foldedOffset++
			continue
		}
		char, size := foldFirstRune(m.source[m.sourceOffset:])
		m.sourceOffset += size
		if char != ignoredRune {
			m.foldedOffset += utf8.RuneLen(char)
		}
	}
	return m.sourceOffset
}

// mapStartOffset returns the source offset of the character that starts at foldedOffset.
func (m *offsetMapper) mapStartOffset(foldedOffset int) int {
	m.mapEndOffset(foldedOffset)
	for {
		char, size := foldFirstRune(m.source[m.sourceOffset:])
		if char != ignoredRune {
			return m.sourceOffset
		}
		m.sourceOffset += size
	}
}
