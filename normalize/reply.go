package normalize

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// A Reply contains the unparsed rows of one model reply.
type Reply struct {
	// Rows contains the text of each row. Any row may be invalid JSON, and the last may be truncated.
	Rows []string
	// Complete is true if the list of rows has its closing bracket.
	Complete bool
	// Changes lists the kinds of change that were applied to the whole reply.
	Changes []string
}

// Errors of ExtractRows. Their messages are stored and sent to the model in repair requests, and must not change.
var (
	ErrEmpty               = errors.New("the reply is empty")
	ErrUnfinishedReasoning = errors.New("the reply ends inside its reasoning")
	ErrNoAnswer            = errors.New(`the reply holds no JSON of the form {"rows":[...]}`)
	ErrAmbiguous           = errors.New("the reply holds several JSON answers that differ")
)

// ExtractRows returns the rows of the single JSON answer in text. truncated is true if the provider ended the reply
// before the model had finished.
func ExtractRows(text string, truncated bool) (Reply, error) {
	// ValidString is several times faster than ToValidUTF8 for valid text.
	if !utf8.ValidString(text) {
		text = strings.ToValidUTF8(text, "\uFFFD")
	}
	text = strings.TrimSpace(strings.TrimPrefix(text, "\uFEFF"))
	if text == "" {
		return Reply{}, ErrEmpty
	}
	if strings.HasPrefix(text, ThinkOpenTag) {
		afterReasoning, found := CutThinkBlock(text)
		if !found {
			return Reply{}, ErrUnfinishedReasoning
		}
		return findAnswer(afterReasoning, kindSet{ThinkBlock}, truncated)
	}

	reply, err := findAnswer(text, nil, truncated)
	if reply.Complete {
		return reply, err
	}
	// If a draft in the reasoning has an unterminated string, the scanner reads ThinkCloseTag as part of that string.
	if _, afterReasoning, found := strings.CutLast(text, ThinkCloseTag); found {
		finalReply, finalErr := findAnswer(afterReasoning, kindSet{ThinkBlock}, truncated)
		// A bare row after the tag is the remainder of an answer that quotes the tag.
		if finalErr == nil && !slices.Contains(finalReply.Changes, BareRow) {
			return finalReply, nil
		}
	}
	return reply, err
}

// An answerSearch is the state of findAnswer. It is reset at each ThinkCloseTag.
type answerSearch struct {
	// firstSpan is the first span that is an answer or contains a row ID.
	firstSpan string
	// envelope contains the rows of firstSpan if hasEnvelope is true.
	envelope    envelope
	hasEnvelope bool
	// isAmbiguous is true if a later span differs from firstSpan.
	isAmbiguous bool
	// hasProseBefore and hasProseAfter are relative to firstSpan.
	hasProseBefore bool
	hasProseAfter  bool
	changes        kindSet
}

// findAnswer returns the answer after the last think block in text. changes lists the changes already applied to text.
// If truncated is true, it rejects JSON with prose on both sides as unfinished reasoning.
func findAnswer(text string, changes kindSet, truncated bool) (Reply, error) {
	search := answerSearch{changes: changes}
	remainingCloseTags := strings.Count(text, ThinkCloseTag)
	for rest := text; rest != ""; {
		length := 1
		switch {
		case strings.HasPrefix(rest, ThinkCloseTag):
			search = answerSearch{changes: kindSet{ThinkBlock}}
			length = len(ThinkCloseTag)
			remainingCloseTags--
		case strings.HasPrefix(rest, ThinkOpenTag) && search.firstSpan == "" && remainingCloseTags == 0:
			return Reply{}, ErrUnfinishedReasoning
		case strings.HasPrefix(rest, codeFence):
			search.changes.addKinds(Fence)
			length = len(rest) - len(strings.TrimLeft(rest, "`jsonJSON5c"))
		case startsJSONContainer(rest):
			length = search.consumeSpan(rest)
		case !strings.ContainsRune(jsonWhitespace, rune(rest[0])):
			search.recordProse()
		}
		rest = rest[length:]
	}
	switch {
	case search.isAmbiguous:
		return Reply{}, ErrAmbiguous
	case !search.hasEnvelope:
		return Reply{}, ErrNoAnswer
	case truncated && search.hasProseBefore && search.hasProseAfter:
		// The JSON is a draft inside a think block whose opening tag was part of the prompt.
		return Reply{}, ErrUnfinishedReasoning
	}
	return Reply{Rows: search.envelope.rows, Complete: search.envelope.closed, Changes: search.changes}, nil
}

// startsJSONContainer reports whether text starts with a bracket that can open an answer, unlike "[1]" or "{name}".
func startsJSONContainer(text string) bool {
	switch text[0] {
	case '{':
		return peekTokenByte(text[1:]) == '"'
	case '[':
		return strings.IndexByte("{[]", peekTokenByte(text[1:])) >= 0
	}
	return false
}

func (s *answerSearch) recordProse() {
	s.changes.addKinds(Prose)
	if s.firstSpan == "" {
		s.hasProseBefore = true
	} else {
		s.hasProseAfter = true
	}
}

// consumeSpan classifies the span at the start of text as prose, the answer, a duplicate or a conflicting answer. It
// returns the span's length in text.
func (s *answerSearch) consumeSpan(text string) int {
	const maxWrappers = 1
	span, length, syntaxChanges := scanSpan(text)
	parsed, isAnswer := parseEnvelope(span, maxWrappers)
	isOnlyContent := !s.hasProseBefore && s.firstSpan == "" && strings.Trim(text[length:], jsonWhitespace+"`") == ""
	isAnswer = isAnswer && (parsed.hasRowsKey || isOnlyContent || strings.Contains(span, `"`+IDKey+`"`))
	switch {
	case !isAnswer && len(FindRowIDs(span)) == 0:
		s.recordProse()
	case s.firstSpan == "":
		s.firstSpan = span
		s.envelope = parsed
		s.hasEnvelope = isAnswer
		s.changes.addKinds(syntaxChanges...)
		s.changes.addKinds(parsed.changes...)
	case s.isAmbiguous:
	case strings.HasPrefix(s.firstSpan, strings.Trim(span, jsonWhitespace)),
		isAnswer && slices.EqualFunc(parsed.rows, s.envelope.rows, isEqualJSON):
		s.changes.addKinds(RepeatedAnswer)
	default:
		s.isAmbiguous = true
	}
	return length
}

func isEqualJSON(left, right string) bool {
	leftValue, leftErr := ParseJSON(left)
	rightValue, rightErr := ParseJSON(right)
	return leftErr == nil && rightErr == nil && leftValue.Equal(&rightValue)
}

var rowIDPattern = regexp.MustCompile(`"` + IDKey + `"\s*:\s*"([^"\\]*)"`)

// FindRowIDs returns the values of IDKey in text, which may be invalid JSON. Use the result only to reject rows.
func FindRowIDs(text string) []string {
	var rowIDs []string
	for _, match := range rowIDPattern.FindAllStringSubmatch(text, -1) {
		rowIDs = append(rowIDs, match[1])
	}
	return rowIDs
}
