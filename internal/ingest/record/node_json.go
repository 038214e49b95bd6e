package record

import (
	"bytes"
	"encoding/json/jsontext"
	"slices"
	"strings"
)

// DecodeEmbeddedJSON returns the JSON value or Python literal that a string contains, after any number of levels of
// string encoding. It returns n itself if n is not such a string.
func (n *Node) DecodeEmbeddedJSON() *Node {
	for n.IsString() && n.hasJSONPrefix() {
		source := n.Raw
		if n.Kind == KindString {
			source = appendUnquotedString(make([]byte, 0, len(n.Raw)), n.Raw)
		}
		embedded := ParseJSON(source)
		if embedded == nil {
			embedded = ParseJSON(convertPythonLiteral(source))
		}
		if embedded == nil {
			break
		}
		n = embedded
	}
	return n
}

// hasJSONPrefix reports whether the string n starts with a bracket, a quote or an escape sequence.
func (n *Node) hasJSONPrefix() bool {
	content := n.Raw
	if n.Kind == KindString {
		content = content[1:]
	}
	content = bytes.TrimLeft(content, " \r\n")
	return len(content) > 0 && strings.IndexByte(`[{"\`, content[0]) >= 0
}

// AppendJSON appends n to dst as compact, strictly valid JSON. Numbers are not rounded. If several members have the
// same name, only the first is written.
func (n *Node) AppendJSON(dst []byte) []byte {
	switch {
	case n.Kind == KindArray:
		return n.appendArray(dst)
	case n.Kind == KindObject:
		return n.appendObject(dst)
	case n.Kind == KindText && bytes.IndexByte(n.Raw, 0) < 0:
		return appendQuotedString(dst, n.Raw)
	case n.Kind == KindText, bytes.IndexByte(n.Raw, '\\') >= 0:
		return appendQuotedString(dst, n.GetText())
	}
	return append(dst, n.Raw...)
}

func (n *Node) appendArray(dst []byte) []byte {
	dst = append(dst, '[')
	for i := range n.Children {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = n.Children[i].AppendJSON(dst)
	}
	return append(dst, ']')
}

func (n *Node) appendObject(dst []byte) []byte {
	dst = append(dst, '{')
	seenNames := map[string]bool{}
	for i := range n.Children {
		name := removeNUL(string(n.Children[i].Name))
		if seenNames[name] {
			continue
		}
		if i+1 < len(n.Children) {
			seenNames[name] = true
		}
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = appendQuotedString(dst, name)
		dst = append(dst, ':')
		dst = n.Children[i].AppendJSON(dst)
	}
	return append(dst, '}')
}

// MarshalSortedObject returns a JSON object of members sorted by name, so that the result does not depend on the
// order of columns. It returns nil if members is empty.
func MarshalSortedObject(members []Node) []byte {
	if len(members) == 0 {
		return nil
	}
	compareNames := func(a, b Node) int { return bytes.Compare(a.Name, b.Name) }
	if !slices.IsSortedFunc(members, compareNames) {
		members = slices.Clone(members)
		slices.SortStableFunc(members, compareNames)
	}
	size := len("{}")
	for i := range members {
		size += len(`"":"",`) + len(members[i].Name) + len(members[i].Raw)
	}
	return NewObject(members...).AppendJSON(make([]byte, 0, size))
}

// appendUnquotedString appends the content of the JSON string quoted to dst. It ignores the error, which only reports
// that an invalid surrogate was replaced with U+FFFD.
func appendUnquotedString(dst, quoted []byte) []byte {
	dst, _ = jsontext.AppendUnquote(dst, quoted)
	return dst
}

// appendQuotedString appends text to dst as a JSON string. It ignores the error, which only reports that invalid UTF-8
// was replaced with U+FFFD.
func appendQuotedString[T string | []byte](dst []byte, text T) []byte {
	dst, _ = jsontext.AppendQuote(dst, text)
	return dst
}
