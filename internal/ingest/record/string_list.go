package record

import (
	"bytes"
	"strings"
)

// ParsePythonStrings returns the items of a string that is the repr of a Python list or a NumPy array of strings. It
// returns nil for any other node, including a JSON list.
func (n *Node) ParsePythonStrings() []string {
	if !n.IsString() || !bytes.HasPrefix(bytes.TrimPrefix(n.Raw, []byte{'"'}), []byte{'['}) {
		return nil
	}
	var items []string
	hasSingleQuotes := false
	remaining := strings.TrimPrefix(n.GetScalar(), "[")
	for remaining != "]" {
		if !strings.HasPrefix(remaining, "'") && !strings.HasPrefix(remaining, `"`) || len(items) == maxNodeCount {
			return nil
		}
		hasSingleQuotes = hasSingleQuotes || remaining[0] == '\''
		item, after, isClosed := cutPythonString(remaining)
		if !isClosed {
			return nil
		}
		items = append(items, removeNUL(item))
		remaining = strings.TrimLeft(after, ", \r\n")
	}
	if !hasSingleQuotes {
		return nil
	}
	return items
}
