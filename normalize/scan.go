package normalize

import (
	"bytes"
	"fmt"
	"strings"
)

const (
	jsonWhitespace = " \t\r\n"
	codeFence      = "```"
	// maxLookaheadBytes is the maximum number of bytes in each search for the end of a comment or of white space, so
	// that scanning is linear.
	maxLookaheadBytes = 1024
)

// scanSpan reads the span at the start of source. A span extends from an opening bracket to the matching closing
// bracket, or else to a code fence, ThinkCloseTag or the end of source. It need not be valid JSON, so a syntax error
// in one row does not affect the other rows.
//
// The result span has no comments, trailing commas or unescaped control characters; valid JSON is never edited.
// length is the number of bytes read from source.
func scanSpan(source string) (span string, length int, changes kindSet) {
	scanner := spanScanner{source: source}
	length = scanner.scanToSpanEnd()
	if scanner.output == nil {
		return source[:length], length, nil
	}
	scanner.output = append(scanner.output, source[scanner.copiedLength:length]...)
	return string(scanner.output), length, scanner.changes
}

type spanScanner struct {
	source string
	// output is source[:copiedLength] with the edits applied. It is nil until the first edit.
	output       []byte
	copiedLength int
	changes      kindSet
}

// scanToSpanEnd applies the edits and returns the length of the span in s.source.
func (s *spanScanner) scanToSpanEnd() int {
	depth := 0
	var previous byte
	for i := 0; i < len(s.source); i++ {
		current := s.source[i]
		switch current {
		case ' ', '\t', '\r', '\n':
			continue
		case '"':
			i = s.escapeControlCharacters(i)
		case '{', '[':
			depth++
		case '}', ']':
			depth--
			if depth == 0 {
				return i + 1
			}
		case ',':
			next := peekTokenByte(s.source[i+1:])
			if (next == '}' || next == ']') && !strings.ContainsRune("{[,:", rune(previous)) {
				s.replaceRange(i, i+1, "", TrailingComma)
			}
		case '/', '#':
			length := findCommentLength(s.source[i:])
			if length == 0 {
				break
			}
			// In "order "#12" is late", the "#" follows an unescaped quotation mark and does not start a comment.
			if previous != '"' || !strings.Contains(s.source[i:i+length], `"`) {
				s.replaceRange(i, i+length, " ", Comment)
				i += length - 1
				continue
			}
		case '`', '<':
			if strings.HasPrefix(s.source[i:], codeFence) || strings.HasPrefix(s.source[i:], ThinkCloseTag) {
				return i
			}
		}
		previous = current
	}
	return len(s.source)
}

// escapeControlCharacters removes NUL from the string that opens at index start and escapes its other control
// characters. It returns the index of the closing quotation mark.
func (s *spanScanner) escapeControlCharacters(start int) int {
	end := FindStringEnd(s.source, start)
	for i := start + 1; i < end; i++ {
		current := s.source[i]
		switch {
		case current == '\\':
			i++
		case current == 0:
			s.replaceRange(i, i+1, "", NUL)
		case current < ' ':
			s.replaceRange(i, i+1, fmt.Sprintf(`\u%04x`, current), RawNewline)
		}
	}
	return end
}

func (s *spanScanner) replaceRange(start, end int, replacement, changeKind string) {
	s.output = append(s.output, s.source[s.copiedLength:start]...)
	s.output = append(s.output, replacement...)
	s.copiedLength = end
	s.changes.addKinds(changeKind)
}

// FindStringEnd returns the index of the quotation mark that closes the JSON string opened at text[start], or
// len(text) if the string is unterminated. text[start] must be a quotation mark. Escapes are not validated.
func FindStringEnd[Text string | []byte](text Text, start int) int {
	for end := start + 1; ; end++ {
		offset := findQuotationMark(text[end:])
		if offset < 0 {
			return len(text)
		}
		end += offset
		backslashCount := 0
		for text[end-1-backslashCount] == '\\' {
			backslashCount++
		}
		if backslashCount%2 == 0 {
			return end
		}
	}
}

func findQuotationMark[Text string | []byte](text Text) int {
	if data, ok := any(text).([]byte); ok {
		return bytes.IndexByte(data, '"')
	}
	return strings.IndexByte(string(text), '"')
}

// findCommentLength returns the length of the terminated comment at the start of text, or 0 if there is none.
func findCommentLength(text string) int {
	var terminator string
	switch {
	case strings.HasPrefix(text, "/*"):
		terminator = "*/"
	case strings.HasPrefix(text, "//"), strings.HasPrefix(text, "#"):
		terminator = "\n"
	default:
		return 0
	}
	offset := strings.Index(text[1:min(len(text), maxLookaheadBytes)], terminator)
	if offset < 0 {
		return 0
	}
	return 1 + offset + len(terminator)
}

// peekTokenByte returns the first byte of text after white space and comments, or 0 if there is none.
func peekTokenByte(text string) byte {
	text = text[:min(len(text), maxLookaheadBytes)]
	for {
		text = strings.TrimLeft(text, jsonWhitespace)
		if text == "" {
			return 0
		}
		commentLength := findCommentLength(text)
		if commentLength == 0 {
			return text[0]
		}
		text = text[commentLength:]
	}
}
