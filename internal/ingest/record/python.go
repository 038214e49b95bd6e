package record

import (
	"bytes"
	"strconv"
	"strings"
)

// pythonSyntaxReplacer converts the Python syntax outside strings to JSON. NumPy wraps a list in array(...) and
// prints no comma between its items.
var pythonSyntaxReplacer = strings.NewReplacer(
	"None", "null",
	"True", "true",
	"False", "false",
	"nan", "null",
	"array(", "",
	"], dtype=object)", "]",
	"(", "[",
	")", "]",
	"}\n {", "},{",
	"}\r\n {", "},{",
	"} {", "},{",
)

// convertPythonLiteral converts the repr of a Python list or dict, which pandas writes to table cells, to JSON.
// For any other source it returns nil or invalid JSON.
func convertPythonLiteral(source []byte) []byte {
	if !bytes.HasPrefix(bytes.TrimLeft(source, "[( \r\n"), []byte("{'")) {
		return nil
	}
	var converted []byte
	remaining := string(source)
	for remaining != "" {
		if remaining[0] == '\'' || remaining[0] == '"' {
			content, after, isClosed := cutPythonString(remaining)
			if !isClosed {
				return nil
			}
			converted = appendQuotedString(converted, content)
			remaining = after
			continue
		}
		end := strings.IndexAny(remaining, `'"`)
		if end < 0 {
			end = len(remaining)
		}
		converted = append(converted, pythonSyntaxReplacer.Replace(remaining[:end])...)
		remaining = remaining[end:]
	}
	return converted
}

// cutPythonString returns the content of the quoted string at the start of source, and the text after it.
// Python's repr uses a subset of Go's escape sequences.
func cutPythonString(source string) (content, after string, isClosed bool) {
	quote := source[0]
	var builder strings.Builder
	remaining := source[1:]
	for remaining != "" {
		if remaining[0] == quote {
			return builder.String(), remaining[1:], true
		}
		r, _, tail, err := strconv.UnquoteChar(remaining, quote)
		if err != nil {
			break
		}
		builder.WriteRune(r)
		remaining = tail
	}
	return "", "", false
}
