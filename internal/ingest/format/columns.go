package format

import (
	"bytes"
	"slices"
	"strconv"

	"github.com/checkup/checkup/internal/ingest/record"
)

// This file reads a JSON object that stores a table by columns, as pandas' to_json and a dictionary of lists do.

// isColumnTable reports whether the members of node are the columns of a table, and not the fields of one record.
func (m *Mapping) isColumnTable(node *record.Node) bool {
	if !node.IsObject() || len(node.Children) < 2 || len(node.Children[0].Children) == 0 {
		return false
	}
	first := &node.Children[0]
	hasSameName := func(a, b record.Node) bool { return bytes.Equal(a.Name, b.Name) }
	for column := range node.YieldChildren {
		if column.Kind != first.Kind || !slices.EqualFunc(column.Children, first.Children, hasSameName) {
			return false
		}
	}
	switch {
	case m.hasSingleMessageCells(node):
		return false
	case node.HasListedMember(m.keys.session), node.HasListedMember(m.keys.id), node.HasListedMember(m.keys.role):
		return true // these fields are scalars in one record
	case first.IsObject():
		label := first.Children[0].Name
		return len(label) > 0 && label[0] >= '0' && label[0] <= '9'
	}
	// Without an id, a list may also contain the messages, the structured data or the lines of one turn.
	input := node.GetListedMember(m.keys.input)
	output := node.GetListedMember(m.keys.output)
	return input.GetItem(1).IsString() && output != nil && !isTextListKey(input.Key) && !isTextListKey(output.Key)
}

// hasSingleMessageCells reports whether the children of the messages member of node are single messages or turns, as
// opposed to whole conversations. Each member of node must have a child.
func (m *Mapping) hasSingleMessageCells(node *record.Node) bool {
	column := node.GetListedMember(m.keys.messages)
	if column == nil {
		return false
	}
	cell := column.Children[0].DecodeEmbeddedJSON()
	if cell.IsObject() {
		return !cell.HasListedMember(m.keys.messages)
	}
	first := cell.GetItem(0)
	return first != nil && !first.IsObject() && !first.IsArray() // a pair, as in ["user", "Hello"]
}

// parseColumnTable parses each row of the column table in input as a record.
func (h jsonHandler) parseColumnTable(input inputRecord) error {
	columns := input.node.Children
	input.inherited.ID = ""
	h.lastRowKey = ""
	h.columnTableCount++
	h.columnTableKey = " table " + strconv.Itoa(h.columnTableCount)
	defer func() { h.columnTableKey = "" }()
	for rowIndex := range columns[0].Children {
		cells := make([]record.Node, len(columns))
		for i, column := range columns {
			cells[i] = column.Children[rowIndex]
			cells[i].Name = column.Name
			cells[i].Key = column.Key
		}
		row := record.NewObject(cells...)
		input.location.Item = rowIndex + 1
		isRecord, err := h.ParseRecord(row, input.location, input.inherited)
		if err != nil {
			return err
		}
		if !isRecord {
			h.RejectUnknownValue(row, input.location)
		}
	}
	return nil
}
