package record

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// NormalizeKey reduces name to its letters and digits in lower case, so that "Conversation ID", "conversation_id"
// and "conversationId" are equal.
func NormalizeKey(name string) string {
	key := make([]byte, 0, 64)
	for i := range len(name) {
		switch character := name[i]; {
		case character >= utf8.RuneSelf:
			return normalizeUnicodeKey(name)
		case 'a' <= character && character <= 'z', '0' <= character && character <= '9':
			key = append(key, character)
		case 'A' <= character && character <= 'Z':
			key = append(key, character+'a'-'A')
		}
	}
	if string(key) == name {
		return name
	}
	return string(key)
}

// normalizeUnicodeKey is NormalizeKey for any name. It is several times slower.
func normalizeUnicodeKey(name string) string {
	return strings.Map(func(r rune) rune {
		if r >= '！' && r <= '～' { // the full-width forms of ASCII
			r -= '！' - '!'
		}
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// IsLabel reports whether text can be a field name or a speaker name: at most 40 bytes and three words, without
// sentence punctuation. An error message may quote a label, but never conversation text.
func IsLabel(text string) bool {
	return text != "" && len(text) <= 40 && strings.Count(text, " ") < 3 && !strings.ContainsAny(text, "\n?!@。，？")
}

// SanitizeText replaces invalid UTF-8 in text with U+FFFD and removes NUL. It is for text that RepairUTF8 has not
// checked, such as file names and column names.
func SanitizeText(text string) string {
	return removeNUL(strings.ToValidUTF8(text, "\uFFFD"))
}

// removeNUL removes NUL characters from text, because Postgres cannot store them.
func removeNUL(text string) string {
	return strings.ReplaceAll(text, "\x00", "")
}

// RepairUTF8 overwrites each encoded surrogate half in data with U+FFFD, and reports whether data is then valid
// UTF-8. Some writers emit surrogate halves in UTF-8 files, so they do not indicate another encoding.
func RepairUTF8(data []byte) bool {
	if utf8.Valid(data) {
		return true
	}
	for i := 0; i+2 < len(data); i++ {
		if data[i] == 0xED && data[i+1]&0xE0 == 0xA0 && data[i+2]&0xC0 == 0x80 {
			copy(data[i:], "\uFFFD")
		}
	}
	return utf8.Valid(data)
}
