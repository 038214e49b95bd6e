package validate

import (
	"slices"
	"strings"
	"unicode"

	"github.com/checkup/checkup/internal/compactjson"
	"github.com/checkup/checkup/internal/domain"
)

// minSubstringWeight is the minimum result of computeTextWeight for a fragment that may match as a substring.
const minSubstringWeight = 4

// A passage is a searchable text: the content of a message or the arguments of a tool call.
type passage struct {
	// messageNumber and callNumber are 1-based, as in domain.Citation. callNumber is 0 for message content.
	messageNumber int
	callNumber    int
	text          string
	// foldedText caches foldText(text). It is computed on first use.
	foldedText string
	// encoding is set if text is a compact encoding of the message content. It maps offsets in text to the content.
	encoding *compactjson.Encoding
}

// appendPassages appends the passages of conversation to passages. It skips system messages.
func appendPassages(passages []passage, conversation *domain.Conversation) []passage {
	messages := conversation.Messages
	passages = slices.Grow(passages, len(messages)+len(messages)/2)
	for i := range messages {
		message := &messages[i]
		if message.Role == domain.RoleSystem {
			continue
		}
		if message.Content != "" {
			passages = append(passages, passage{messageNumber: i + 1, text: message.Content})
		}
		for j := range message.ToolCalls {
			arguments := message.ToolCalls[j].Function.Arguments
			passages = append(passages, passage{messageNumber: i + 1, callNumber: j + 1, text: arguments})
		}
	}
	return passages
}

// newCitation cites p.text[start:end] in the stored message. The citation is not found if that range has only the
// markup of a compact encoding.
func (p *passage) newCitation(start, end int) domain.Citation {
	if p.encoding != nil {
		var hasSource bool
		if start, end, hasSource = p.encoding.MapRange(start, end); !hasSource {
			return domain.Citation{}
		}
	}
	return domain.Citation{Found: true, Message: p.messageNumber, Call: p.callNumber, Start: start, End: end}
}

// indexVerbatim returns the byte offset of the first occurrence of quote in p.text, or -1. Unless allowsPartialWords is
// true, the occurrence must consist of whole words.
func (p *passage) indexVerbatim(quote string, allowsPartialWords bool) int {
	for searchOffset := 0; ; {
		index := strings.Index(p.text[searchOffset:], quote)
		if index < 0 {
			return -1
		}
		start := searchOffset + index
		searchOffset = start + len(quote)
		if allowsPartialWords || p.hasWholeWords(start, searchOffset) {
			return start
		}
	}
}

func (p *passage) hasWholeWords(start, end int) bool {
	return !isInsideWord(p.text, start) && !isInsideWord(p.text, end)
}

// matchFragments searches for foldedFragments in order, and returns the byte range in p.text from the first to the
// last. If allowsPartialWords is true, a match may start or end inside a word.
func (p *passage) matchFragments(foldedFragments []string, allowsPartialWords bool) (start, end int, ok bool) {
	if p.foldedText == "" {
		p.foldedText = foldText(p.text)
	}
	mapper := offsetMapper{source: p.text}
	searchOffset := 0
	for i, fragment := range foldedFragments {
		mustMatchWholeWords := !allowsPartialWords || computeTextWeight(fragment) < minSubstringWeight
		var fragmentStart int
		for {
			index := strings.Index(p.foldedText[searchOffset:], fragment)
			if index < 0 {
				return 0, 0, false
			}
			fragmentStart = mapper.mapStartOffset(searchOffset + index)
			searchOffset += index + len(fragment)
			end = mapper.mapEndOffset(searchOffset)
			if !mustMatchWholeWords || p.hasWholeWords(fragmentStart, end) {
				break
			}
		}
		if i == 0 {
			start = fragmentStart
		}
	}
	return start, end, true
}

// computeTextWeight counts the letters and digits in text, and stops at minSubstringWeight. A letter of a script
// without word separators, such as Han, counts twice.
func computeTextWeight(text string) int {
	weight := 0
	for _, char := range text {
		if isWordCharacter(char) {
			weight++
		} else if unicode.IsLetter(char) {
			weight += 2
		}
		if weight >= minSubstringWeight {
			break
		}
	}
	return weight
}
