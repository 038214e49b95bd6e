package format

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"

	"github.com/checkup/checkup/internal/ingest/record"
)

const (
	maxAttributeDepth     = 8
	maxAttributeNameBytes = 200
)

// An attributeField is the product-independent meaning of an OpenTelemetry attribute. Within each block below, an
// earlier field has priority.
type attributeField int

const (
	attributeInputMessages attributeField = iota // the messages of a request
	attributeInputPrefix                         // the same, flattened to attributes such as PREFIX.0.role
	attributeRequest                             // a request in a framework's own form
	attributePrompts                             // the prompts of a text completion
	attributeInputValue                          // the input of a span of any kind

	attributeOutputMessages
	attributeOutputPrefix
	attributeResponse
	attributeOutputValue

	attributeSystemPrompt

	attributeTools
	attributeToolsPrefix

	attributeSpanKind   // the kind of the span
	attributeOperation  // the name of the operation, which implies a kind
	attributeEntityKind // the kind of the traced function
	attributeToolMarker // present only in the span of a tool

	attributeToolName
	attributeEntityName // the name of the traced function

	attributeToolCallID

	attributeToolArguments

	attributeToolResult

	attributeSession
	attributeMetadataSession // a session id among the custom properties that an application sets

	attributeMetadata // every such attribute is copied to the metadata

	attributeFieldCount
)

// attributeNames contains the attribute names of each attributeField in order of priority. The names of the prefix
// fields are written with their dots, and all others are normalized.
type attributeNames [attributeFieldCount][]string

// An attributeList contains the attributes of a span under their full dotted names. A nested object has one entry for
// itself and one for each member.
type attributeList []record.Node

// collectAttributes returns the attributes of node, which may be an OTLP key-value list, an object, Jaeger's tags or
// table columns with dotted names.
func collectAttributes(node *record.Node) attributeList {
	// The content of LangSmith and Langfuse records is never read from attributes.
	if node.HasMember("runtype", "dottedorder", "parentobservationid") {
		return nil
	}
	var attributes attributeList
	if node.HasMember("spanid") && !node.HasMember("attributes") {
		attributes.addAttributes(node.GetMember("tags"))
	}
	attributes.addAttributes(node.GetMember("attributes", "spanattributes").DecodeEmbeddedJSON())
	for member := range node.YieldChildren {
		if bytes.IndexByte(member.Name, '.') >= 0 {
			attributes.addValue(bytes.TrimPrefix(member.Name, []byte("attributes.")), member, 0)
		}
	}
	return attributes
}

// addAttributes adds the members or entries of container, which is an object or a key-value list.
func (l *attributeList) addAttributes(container *record.Node) { l.addValue(nil, container, 0) }

// addValue adds value under name, and its descendants under longer names. name is empty for the top-level container.
// It skips value if depth exceeds maxAttributeDepth.
func (l *attributeList) addValue(name []byte, value *record.Node, depth int) {
	if value.IsBlank() || depth > maxAttributeDepth || len(name) > maxAttributeNameBytes {
		return
	}
	isFlattened := hasDottedItemNames(value)
	if len(name) > 0 && !isFlattened {
		*l = append(*l, *value)
		(*l)[len(*l)-1].SetNameBytes(name)
	}
	if len(value.Children) == 0 {
		return
	}
	if len(name) == 0 {
		*l = slices.Grow(*l, len(value.Children))
	}
	for i := range value.Children {
		child := &value.Children[i]
		switch {
		case value.IsObject():
			l.addValue(joinAttributeName(name, child.Name), child, depth+1)
		case len(name) == 0:
			l.addValue(child.GetMember("key").GetScalarBytes(), unwrapOTLPValue(child.GetMember("value")), depth+1)
		case isFlattened:
			l.addValue(joinAttributeName(name, []byte(strconv.Itoa(i))), child, depth+1)
		}
	}
}

// joinAttributeName returns the dotted name of the member called name in the attribute called parentName, which may be
// empty.
func joinAttributeName(parentName, name []byte) []byte {
	if len(parentName) == 0 {
		return name
	}
	return slices.Concat(parentName, []byte{'.'}, name)
}

// hasDottedItemNames reports whether value is an array whose first item has a member such as "message.role".
func hasDottedItemNames(value *record.Node) bool {
	for member := range value.GetItem(0).YieldChildren {
		if bytes.IndexByte(member.Name, '.') >= 0 {
			return true
		}
	}
	return false
}

// getAttributeByKey returns the non-blank attribute whose normalized name has the lowest index in keys, or nil.
func (l attributeList) getAttributeByKey(keys ...string) *record.Node {
	return record.NewObject(l...).GetMember(keys...)
}

// getField returns the attribute of field with the highest priority, or nil.
func (l attributeList) getField(field attributeField) *record.Node {
	return record.NewObject(l...).GetListedMember(knownNames.attributes[field])
}

// findSession returns the session id among the attributes, or "".
func (l attributeList) findSession() string {
	generic := l.getAttributeByKey("conversationid", "threadid")
	if generic != nil && string(generic.Name) == "thread.id" {
		generic = nil // in OpenTelemetry's conventions, this is a thread of the process
	}
	return cmp.Or(l.getField(attributeSession).GetID(), l.getField(attributeMetadataSession).GetID(), generic.GetID())
}

// buildListField calls buildList for each prefix of field, and returns the first non-nil result.
func (l attributeList) buildListField(field attributeField) *record.Node {
	for _, prefix := range knownNames.attributes[field].Keys {
		if list := l.buildList(prefix); list != nil {
			return list
		}
	}
	return nil
}

// buildList returns the attribute named prefix, or an array built from attributes such as prefix.0.role, or nil.
func (l attributeList) buildList(prefix string) *record.Node {
	if whole := l.getAttributeByKey(record.NormalizeName([]byte(prefix))); whole != nil && !whole.IsObject() {
		decoded := whole.DecodeEmbeddedJSON()
		if decoded == whole || !decoded.IsArray() {
			return whole
		}
		// The items of a list in a table cell may have dotted names too.
		var flattened attributeList
		flattened.addValue([]byte(prefix), decoded, 0)
		return flattened.buildList(prefix)
	}
	descendants := make([]attributePath, 0, 32) // a constant capacity needs no heap allocation
	namePrefix := []byte(prefix + ".")
	for i := range l {
		if suffix, found := bytes.CutPrefix(l[i].Name, namePrefix); found && !l[i].IsObject() {
			descendants = append(descendants, attributePath{attribute: &l[i], suffix: suffix})
		}
	}
	if len(descendants) == 0 {
		return nil
	}
	tree := buildAttributeTree(descendants)
	if !tree.IsArray() || len(tree.Children) == 0 {
		return nil
	}
	return &tree
}

// An attributePath is an attribute during buildAttributeTree.
type attributePath struct {
	attribute *record.Node
	// segment is the part of the attribute's name at the current level, and suffix is the part after it.
	segment, suffix []byte
	// rank is the index of the first path with the same segment.
	rank int
}

// buildAttributeTree nests paths by the segments of their suffixes. A level whose segments are all numbers is an
// array. It modifies paths.
func buildAttributeTree(paths []attributePath) record.Node {
	tree := record.Node{Kind: record.KindArray}
	for i := range paths {
		path := &paths[i]
		if len(path.suffix) == 0 {
			return *path.attribute
		}
		path.segment, path.suffix, _ = bytes.Cut(path.suffix, []byte{'.'})
		path.rank = i
		if slices.ContainsFunc(path.segment, func(char byte) bool { return char < '0' || char > '9' }) {
			tree.Kind = record.KindObject
		}
	}
	slices.SortStableFunc(paths, compareSegments)
	childCount := 1
	for i := 1; i < len(paths); i++ {
		if bytes.Equal(paths[i].segment, paths[i-1].segment) {
			paths[i].rank = paths[i-1].rank
		} else {
			childCount++
		}
	}
	if tree.IsObject() {
		slices.SortStableFunc(paths, func(a, b attributePath) int { return a.rank - b.rank })
	}
	tree.Children = make([]record.Node, 0, childCount)
	for len(paths) > 0 {
		segment := paths[0].segment
		length := 1
		for length < len(paths) && paths[length].rank == paths[0].rank {
			length++
		}
		child := buildAttributeTree(paths[:length])
		child.SetNameBytes(segment)
		tree.Children = append(tree.Children, child)
		paths = paths[length:]
	}
	return tree
}

// compareSegments orders the paths a and b by their segments, and numeric segments by their values.
func compareSegments(a, b attributePath) int {
	return cmp.Or(cmp.Compare(len(a.segment), len(b.segment)), bytes.Compare(a.segment, b.segment))
}
