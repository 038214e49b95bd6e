package record

import (
	"bytes"
	"encoding/json/jsontext"
	"slices"
	"strings"
	"sync"

	"github.com/checkup/checkup/internal/text"
)

// The kinds of a Node. All except KindText equal the kinds of package jsontext.
const (
	KindNull   jsontext.Kind = 'n'
	KindNumber jsontext.Kind = '0'
	KindString jsontext.Kind = '"'
	KindObject jsontext.Kind = '{'
	KindArray  jsontext.Kind = '['
	// KindText is a string without quotes or escapes, such as a table cell.
	KindText jsontext.Kind = 'c'
)

const (
	maxKeywordBytes    = 80
	maxDescribedFields = 12
)

// unquoteBufferPool contains the temporary buffers of Node.GetText.
var unquoteBufferPool = sync.Pool{New: func() any { return new([]byte) }}

// A Node is a value in a JSON record or a table row. Its memory belongs to the reader and is valid only until the
// next record; the strings that its methods return are copies.
//
// A nil *Node represents a missing value. All methods except AppendJSON accept it, so that lookups can be chained.
// Every keys parameter takes names that are normalized by NormalizeKey.
type Node struct {
	// Name is the member name as written in the parent object.
	Name []byte
	// Key is Name normalized by NormalizeKey.
	Key string
	// Raw is the value as written in the input. It is empty in a constructed object or array.
	Raw []byte
	// Children are the members of an object or the items of an array.
	Children []Node
	Kind     jsontext.Kind
	// Consumed marks a member that became part of the conversation, which excludes it from the metadata.
	Consumed bool
	// HasNoFormat caches that no record format matches the node. A JSON reader tests a node once for each enclosing
	// wrapper.
	HasNoFormat bool
}

// NewText returns an object member of KindText with name and value.
func NewText(name, value string) Node {
	return Node{Name: []byte(name), Key: NormalizeKey(name), Raw: []byte(value), Kind: KindText}
}

// NewObject returns an object with members.
func NewObject(members ...Node) *Node {
	return &Node{Kind: KindObject, Children: members}
}

// NewArray returns an array with items.
func NewArray(items ...Node) *Node {
	return &Node{Kind: KindArray, Children: items}
}

// SetName sets Name to name, and Key to its normalized form. n must not be nil.
func (n *Node) SetName(name string) { n.SetNameBytes([]byte(name)) }

// SetNameBytes is like SetName, but Name aliases name.
func (n *Node) SetNameBytes(name []byte) {
	n.Name = name
	n.Key = NormalizeName(name)
}

func (n *Node) IsObject() bool { return n != nil && n.Kind == KindObject }

func (n *Node) IsArray() bool { return n != nil && n.Kind == KindArray }

// IsString reports whether n is of KindString or KindText.
func (n *Node) IsString() bool { return n != nil && (n.Kind == KindString || n.Kind == KindText) }

// IsBlank reports whether n is missing, null or an empty string.
func (n *Node) IsBlank() bool {
	return n == nil || n.Kind == KindNull ||
		n.Kind == KindString && len(n.Raw) == len(`""`) ||
		n.Kind == KindText && len(n.Raw) == 0
}

// GetMember returns the non-blank member whose Key has the lowest index in keys, or nil if there is none.
func (n *Node) GetMember(keys ...string) *Node {
	if !n.IsObject() {
		return nil
	}
	members := n.Children
	for _, key := range keys {
		for i := range members {
			if member := &members[i]; isSameKey(member.Key, key) && !member.IsBlank() {
				return member
			}
		}
	}
	return nil
}

// GetListedMember is like GetMember for the keys of list.
func (n *Node) GetListedMember(list *KeyList) *Node {
	if !n.IsObject() {
		return nil
	}
	var best *Node
	keys := list.Keys
	for i := range n.Children {
		member := &n.Children[i]
		if !list.hasHash[hashKey(member.Key)] {
			continue
		}
		if rank := slices.Index(keys, member.Key); rank >= 0 && !member.IsBlank() {
			best = member
			keys = keys[:rank]
		}
	}
	return best
}

// HasMember reports whether n has a member with one of keys, even a blank one.
func (n *Node) HasMember(keys ...string) bool {
	if !n.IsObject() {
		return false
	}
	members := n.Children
	for _, key := range keys {
		for i := range members {
			if isSameKey(members[i].Key, key) {
				return true
			}
		}
	}
	return false
}

// HasListedMember is like HasMember for the keys of list.
func (n *Node) HasListedMember(list *KeyList) bool {
	if !n.IsObject() {
		return false
	}
	for i := range n.Children {
		if list.ContainsKey(n.Children[i].Key) {
			return true
		}
	}
	return false
}

// ConsumeMember returns the result of GetMember for keys and marks it as Consumed.
func (n *Node) ConsumeMember(keys ...string) *Node {
	member := n.GetMember(keys...)
	member.MarkNodeConsumed()
	return member
}

// ConsumeListedMember is like ConsumeMember for the keys of list.
func (n *Node) ConsumeListedMember(list *KeyList) *Node {
	member := n.GetListedMember(list)
	member.MarkNodeConsumed()
	return member
}

// MarkNodeConsumed sets Consumed, unless n is nil.
func (n *Node) MarkNodeConsumed() {
	if n != nil {
		n.Consumed = true
	}
}

// GetChildren returns Children, or nil if n is nil.
func (n *Node) GetChildren() []Node {
	if n == nil {
		return nil
	}
	return n.Children
}

// YieldChildren is an iterator over pointers to the members of an object or the items of an array.
func (n *Node) YieldChildren(yield func(*Node) bool) {
	if n == nil {
		return
	}
	for i := range n.Children {
		if !yield(&n.Children[i]) {
			return
		}
	}
}

// GetItem returns the array item at index, or nil if there is none. A negative index counts from the end.
func (n *Node) GetItem(index int) *Node {
	if !n.IsArray() || index >= len(n.Children) || -index > len(n.Children) {
		return nil
	}
	if index < 0 {
		index += len(n.Children)
	}
	return &n.Children[index]
}

// GetText returns the content of a string, "" for a blank node, and any other value as compact JSON.
func (n *Node) GetText() string {
	switch {
	case n.IsBlank():
		return ""
	case n.Kind == KindText:
		return removeNUL(string(n.Raw))
	case n.Kind != KindString:
		return string(n.AppendJSON(nil))
	case bytes.IndexByte(n.Raw, '\\') < 0:
		return string(n.Raw[1 : len(n.Raw)-1])
	}
	buffer := unquoteBufferPool.Get().(*[]byte)
	defer unquoteBufferPool.Put(buffer)
	*buffer = appendUnquotedString(slices.Grow((*buffer)[:0], len(n.Raw)), n.Raw)
	return removeNUL(string(*buffer))
}

// GetScalar returns a string or a number without surrounding white space, and "" for any other value.
func (n *Node) GetScalar() string {
	if n.IsString() || n != nil && n.Kind == KindNumber {
		return strings.TrimSpace(n.GetText())
	}
	return ""
}

// GetScalarBytes is like GetScalar, but the result may alias Raw.
func (n *Node) GetScalarBytes() []byte {
	if n != nil && n.Kind == KindString && bytes.IndexByte(n.Raw, '\\') < 0 {
		return bytes.TrimSpace(n.Raw[1 : len(n.Raw)-1])
	}
	return []byte(n.GetScalar())
}

// GetKeyword returns a short string, such as a role or a type, normalized by NormalizeKey. It returns "" for any
// other value.
func (n *Node) GetKeyword() string {
	if !n.IsString() || len(n.Raw) > maxKeywordBytes {
		return ""
	}
	if n.Kind == KindText || bytes.IndexByte(n.Raw, '\\') < 0 {
		return NormalizeName(n.Raw) // normalization removes the quotes of a KindString
	}
	return NormalizeKey(n.GetText())
}

// DescribeFields returns a phrase for error messages that states the kind of n or its member names, but no value.
func (n *Node) DescribeFields() string {
	switch {
	case n.IsArray():
		return "found an array"
	case n.IsString():
		return "found text"
	case !n.IsObject():
		return "found a single value"
	}
	var names []string
	for member := range n.YieldChildren {
		name := string(member.Name)
		if IsLabel(name) && len(names) < maxDescribedFields {
			names = append(names, text.SanitizeLine(name))
		}
	}
	if len(names) == 0 {
		return "found no named fields"
	}
	return "found the fields " + strings.Join(names, ", ")
}
