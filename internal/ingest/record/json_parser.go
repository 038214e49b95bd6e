package record

import (
	"bytes"
	"encoding/json/jsontext"
	"slices"
	"sync"
)

const (
	maxArenaNodes = 1 << 15
	// largeTreeNodes is the node count at which the parser counts the values of a record before it allocates more
	// nodes.
	largeTreeNodes = 1 << 18
)

var lenientOptions = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

var parserPool = sync.Pool{New: func() any { return new(jsonParser) }}

// A jsonParser builds a tree of nodes in one pass. Each call of parseValue reuses the memory of the previous tree.
type jsonParser struct {
	decoder   jsontext.Decoder
	input     []byte
	buffer    bytes.Buffer
	stack     []Node // the root, followed by the children of all unclosed containers
	arena     []Node // the children of closed containers
	nodeCount int
}

// ParseJSON returns the value in data, or nil if data is not exactly one JSON value. The result aliases data and
// remains valid after later calls.
func ParseJSON(data []byte) *Node {
	parser := parserPool.Get().(*jsonParser)
	defer parserPool.Put(parser)
	// Each member has a colon, and most array items are objects.
	estimatedNodeCount := bytes.Count(data, []byte{':'}) + bytes.Count(data, []byte{'{'})
	parser.arena = make([]Node, 0, min(estimatedNodeCount+1, maxArenaNodes))
	node, length, err := parser.parseValue(data)
	if err != nil || len(bytes.TrimSpace(data[length:])) > 0 {
		return nil
	}
	return &parser.copyToArena([]Node{*node})[0]
}

// parseValue returns the value at the start of data and its length in bytes. After an error, the node contains
// the part of the value that precedes the error.
func (p *jsonParser) parseValue(data []byte) (*Node, int, error) {
	p.input = data
	p.buffer = *bytes.NewBuffer(data) // the decoder reads a bytes.Buffer without copying
	p.decoder.Reset(&p.buffer, lenientOptions...)
	p.stack = append(p.stack[:0], Node{Kind: KindNull})
	p.arena = p.arena[:0]
	p.nodeCount = 0
	err := p.parseNode(0, 0)
	return &p.stack[0], int(p.decoder.InputOffset()), err
}

// parseNode parses the next value, whose nesting level is depth, into p.stack[index], which must be the top of the
// stack.
func (p *jsonParser) parseNode(index, depth int) error {
	p.nodeCount++
	if p.nodeCount == largeTreeNodes {
		totalCount, err := countValues(p.input)
		if err != nil {
			return err
		}
		p.stack = slices.Grow(p.stack, totalCount) // repeated growth would need several times the final size
	}
	kind := p.decoder.PeekKind()
	if kind == KindObject || kind == KindArray {
		return p.parseContainer(index, depth, kind)
	}
	raw, err := p.decoder.ReadValue()
	if err != nil {
		return err
	}
	end := int(p.decoder.InputOffset())
	node := &p.stack[index]
	node.Raw = p.input[end-len(raw) : end]
	node.Kind = kind
	return nil
}

// parseContainer parses an object or an array, as kind specifies, into p.stack[index]. It returns errTooDeep if depth
// is maxDepth. After an error, the node contains the children that precede the error.
func (p *jsonParser) parseContainer(index, depth int, kind jsontext.Kind) error {
	p.stack[index].Kind = kind
	if depth == maxDepth {
		return errTooDeep
	}
	_, err := p.decoder.ReadToken()
	start := p.decoder.InputOffset() - 1
	for err == nil {
		next := p.decoder.PeekKind()
		if next == '}' || next == ']' {
			_, err = p.decoder.ReadToken()
			p.stack[index].Raw = p.input[start:p.decoder.InputOffset()]
			break
		}
		childIndex := len(p.stack)
		p.stack = append(p.stack, Node{Kind: KindNull})
		if kind == KindObject {
			err = p.parseMemberName(&p.stack[childIndex])
		}
		if err == nil {
			err = p.parseNode(childIndex, depth+1)
		}
	}
	children := slices.Clip(p.stack[index+1:])
	p.stack = p.stack[:index+1]
	if len(children) < largeTreeNodes {
		children = p.copyToArena(children)
	} else {
		p.stack = slices.Clone(p.stack) // children keeps the storage, which avoids a copy
	}
	p.stack[index].Children = children
	return err
}

// countValues returns the number of values in the container at the start of data. It returns an error if the container
// is incomplete or invalid, or has more than maxNodeCount values.
func countValues(data []byte) (int, error) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data), lenientOptions...)
	count := 0
	for count <= maxNodeCount {
		parentKind, length := decoder.StackIndex(decoder.StackDepth())
		token, err := decoder.ReadToken()
		if err != nil || decoder.StackDepth() == 0 {
			return count, err
		}
		isNameOrObjectEnd := parentKind == KindObject && length%2 == 0
		if !isNameOrObjectEnd && token.Kind() != ']' {
			count++
		}
	}
	return count, errTooLarge
}

func (p *jsonParser) parseMemberName(member *Node) error {
	quoted, err := p.decoder.ReadValue()
	if err != nil {
		return err
	}
	name := quoted[1 : len(quoted)-1]
	if bytes.IndexByte(name, '\\') >= 0 {
		name = appendUnquotedString(nil, quoted)
	}
	member.SetNameBytes(name)
	return nil
}

// copyToArena returns a copy of nodes that has no spare capacity, so appending to it cannot overwrite other nodes.
func (p *jsonParser) copyToArena(nodes []Node) []Node {
	if len(nodes) > cap(p.arena)-len(p.arena) {
		p.arena = make([]Node, 0, max(len(nodes), min(2*cap(p.arena), maxArenaNodes)))
	}
	start := len(p.arena)
	p.arena = append(p.arena, nodes...)
	return p.arena[start:len(p.arena):len(p.arena)]
}
