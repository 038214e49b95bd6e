package normalize

import "strings"

// IDKey is the key of the row member that identifies the row's conversation.
const IDKey = "rowId"

const rowsKey = "rows"

// An envelope contains the rows of one JSON object or array.
type envelope struct {
	rows []string
	// closed is true if the container of the rows has its closing bracket.
	closed bool
	// hasRowsKey is true if the rows are the value of rowsKey.
	hasRowsKey bool
	changes    kindSet
}

// parseEnvelope returns the rows in the JSON object or array text, inside at most maxWrappers additional containers.
// It returns false if text has none of the accepted structures.
func parseEnvelope(text string, maxWrappers int) (envelope, bool) {
	switch {
	case strings.HasPrefix(text, "["):
		return parseArrayEnvelope(text, maxWrappers), true
	case strings.HasPrefix(text, "{"):
		return parseObjectEnvelope(text, maxWrappers)
	default:
		return envelope{}, false
	}
}

func parseArrayEnvelope(text string, maxWrappers int) envelope {
	items, closed := splitContainer(text)
	if len(items) == 1 {
		inner, ok := parseWrappedEnvelope(items[0], maxWrappers)
		if ok && (inner.hasRowsKey || items[0][0] == '[') {
			return inner
		}
	}
	return envelope{rows: items, closed: closed, changes: kindSet{BareArray}}
}

func parseObjectEnvelope(text string, maxWrappers int) (envelope, bool) {
	members, closed := splitContainer(text)
	var rowsValues []string
	for _, member := range members {
		key, value := splitMember(member)
		switch key {
		case IDKey:
			bareRow := envelope{rows: []string{text}, closed: closed, changes: kindSet{BareRow}}
			return bareRow, strings.HasPrefix(value, `"`)
		case rowsKey:
			rowsValues = append(rowsValues, value)
		}
	}
	switch {
	case len(rowsValues) == 1:
		result, ok := parseRowsValue(rowsValues[0], maxWrappers)
		result.hasRowsKey = true
		if len(members) > 1 {
			result.changes.addKinds(EnvelopeKey)
		}
		return result, ok
	case len(members) == 1:
		_, value := splitMember(members[0])
		return parseWrappedEnvelope(value, maxWrappers)
	}
	return envelope{}, false
}

// parseWrappedEnvelope parses text, the only element of a container, and counts that container against maxWrappers.
func parseWrappedEnvelope(text string, maxWrappers int) (envelope, bool) {
	if maxWrappers == 0 {
		return envelope{}, false
	}
	result, ok := parseEnvelope(text, maxWrappers-1)
	result.changes.addKinds(Wrapper)
	return result, ok
}

// parseRowsValue parses text, the value of rowsKey, which may be encoded as a JSON string. maxWrappers limits the
// nesting depth of wrappers.
func parseRowsValue(text string, maxWrappers int) (envelope, bool) {
	isEncoded := strings.HasPrefix(text, `"`)
	if isEncoded {
		decoded, err := ParseJSON(text)
		if err != nil {
			return envelope{}, false
		}
		text = strings.Trim(decoded.Text, jsonWhitespace)
		if _, err := ParseJSON(text); err != nil {
			return envelope{}, false
		}
	}
	if !strings.HasPrefix(text, "[") {
		return parseWrappedEnvelope(text, maxWrappers)
	}
	result := parseArrayEnvelope(text, maxWrappers)
	// An array is the expected value of rowsKey, so it is not recorded as BareArray.
	if result.changes[0] == BareArray {
		result.changes = result.changes[1:]
	}
	if isEncoded {
		result.changes.addKinds(RowsAsString)
	}
	return result, true
}

// splitMember splits member, of the form `"key": value`, into the decoded key and the raw value. For other text both
// results are empty.
func splitMember(member string) (key, value string) {
	if member[0] != '"' {
		return "", ""
	}
	keyEnd := min(FindStringEnd(member, 0)+1, len(member))
	value, ok := strings.CutPrefix(strings.TrimLeft(member[keyEnd:], jsonWhitespace), ":")
	if !ok {
		return "", ""
	}
	return unquoteString(member[:keyEnd]), strings.TrimLeft(value, jsonWhitespace)
}

// splitContainer splits the object or array at the start of text at its top-level commas. If closed is false, the
// closing bracket is missing and the last element may be truncated.
func splitContainer(text string) (elements []string, closed bool) {
	depth := 0
	start := 1
	appendElement := func(end int) {
		if element := strings.Trim(text[start:end], jsonWhitespace); element != "" {
			elements = append(elements, element)
		}
		start = end + 1
	}
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			i = FindStringEnd(text, i)
		case '{', '[':
			depth++
		case '}', ']':
			depth--
			if depth == 0 {
				appendElement(i)
				return elements, true
			}
		case ',':
			if depth == 1 {
				appendElement(i)
			}
		}
	}
	appendElement(len(text))
	return elements, false
}
