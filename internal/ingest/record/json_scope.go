package record

import "strings"

// maxWrapperDepth is the maximum number of wrappers around a record. An OTLP request in an array has seven wrappers.
const maxWrapperDepth = 10

// Inherited contains the values that a record inherits from its wrappers. A wrapper is an array or an object that
// contains records and is not a record itself.
type Inherited struct {
	// ID is the member name under which the record is stored, if that name has the format of an id.
	ID           string
	Session      string
	SystemPrompt string
	// ResourceMetadata contains the custom attributes of an OTLP resource. It does not alias the reader's memory.
	ResourceMetadata []Node
}

// A scope is the state of reading the children of one wrapper. The zero value is the top level of a file.
type scope struct {
	inherited Inherited
	depth     int
	isObject  bool
	isKeyed   bool // the wrapper is an object that maps ids to records

	itemNumber int  // the 1-based index of the current child of an array
	isOptional bool // the current child need not be a record, so it is not rejected if it is none
}

// newScope returns the scope for the children of wrapper, nested in parent.
func (r *jsonReader) newScope(wrapper *Node, parent *scope) *scope {
	inner := &scope{inherited: parent.inherited, depth: parent.depth + 1, isObject: wrapper.IsObject()}
	inner.inherited.ID = ""
	if !inner.isObject {
		return inner
	}
	inner.isKeyed = r.hasMultipleRecords(wrapper)
	if !inner.isKeyed {
		r.handler.ReadWrapper(wrapper, &inner.inherited)
	}
	return inner
}

// startChild updates the scope for the next child of the wrapper. name is "" in an array, and isObject is true if the
// child is an object.
func (s *scope) startChild(name string, isObject bool) {
	if !s.isObject {
		s.itemNumber++
		return
	}
	s.isOptional = !s.isKeyed || !isObject
	s.inherited.ID = ""
	if s.isKeyed || strings.ContainsAny(name, "0123456789") {
		s.inherited.ID = SanitizeText(name)
	}
}

// hasMultipleRecords reports whether at least two direct children of wrapper are records.
func (r *jsonReader) hasMultipleRecords(wrapper *Node) bool {
	recordCount := 0
	for child := range wrapper.YieldChildren {
		if r.handler.IsRecord(child) {
			recordCount++
		}
		if recordCount > 1 {
			return true
		}
	}
	return false
}

// containsRecord reports whether there is a record at most depth levels below node.
func (r *jsonReader) containsRecord(node *Node, depth int) bool {
	for child := range node.YieldChildren {
		if len(child.Children) == 0 {
			continue
		}
		if r.handler.IsRecord(child) || depth > 1 && r.containsRecord(child, depth-1) {
			return true
		}
	}
	return false
}
