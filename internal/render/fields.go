package render

import (
	"encoding/json/jsontext"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/report"
	"github.com/checkup/checkup/internal/text"
)

// Names of the row fields that have their own rendering.
const (
	rowIDField    = "rowId"
	evidenceField = "evidence"
)

// A Field is a labelled value, formatted for display.
type Field struct {
	Label string
	Value string
}

// A fieldList is a list of fields with non-empty values.
type fieldList []Field

// addField appends a field with label and value, unless value is empty.
func (l *fieldList) addField(label, value string) {
	if value != "" {
		*l = append(*l, Field{Label: label, Value: value})
	}
}

// buildFieldTable returns one two-column row for each of fields.
func buildFieldTable(fields []Field) [][]string {
	rows := make([][]string, len(fields))
	for index, field := range fields {
		rows[index] = []string{field.Label, field.Value}
	}
	return rows
}

// ListFields returns the members of the JSON object row in their original order. It omits rowId, and each quote that
// citations marks as not found.
func ListFields(row []byte, citations []domain.Citation) []Field {
	var fields []Field
	var reader rowReader
	for name, value := range iterateChildren(row, '{') {
		if name != rowIDField {
			fields = append(fields, Field{Label: name, Value: reader.formatValue(value, citations)})
		}
	}
	return fields
}

// ListRowFields returns the fields of an extracted row, with the values truncated for a report.
func ListRowFields(row report.Row) []Field {
	const maxValueRunes = 600
	fields := ListFields(row.Value, nil)
	for index := range fields {
		fields[index].Value = text.TruncateRunes(fields[index].Value, maxValueRunes)
	}
	return fields
}

// listSchemaFields returns the names of the row fields in a rubric's reply schema, in order and without rowId.
func listSchemaFields(schema jsontext.Value) []string {
	var reader rowReader
	for _, name := range []string{"properties", "rows", "items", "properties"} {
		schema = reader.findMember(schema, name)
	}
	var names []string
	for name := range iterateChildren(schema, '{') {
		if name != rowIDField {
			names = append(names, name)
		}
	}
	return names
}

// formatSalvagedFields joins result.Salvaged, the unverified values of a FAILED row, into one string, so that none of
// them appears in the column of a validated field.
func formatSalvagedFields(result *domain.Result) string {
	if len(result.Salvaged) == 0 {
		return "" // avoids the iterator's allocations for each exported row
	}
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(result.Salvaged)) {
		pairs = append(pairs, name+": "+result.Salvaged[name])
	}
	return strings.Join(pairs, "; ")
}

// A rowReader reads the members of JSON objects in order. It reuses its buffers, because an export reads millions of
// rows. The zero value is ready to use. Stored rows are valid JSON, so it does not validate them.
type rowReader struct {
	valueBuffer    []byte
	selectedValues []jsontext.Value
}

// iterateChildren yields the name and value of each member or element of container, if the JSON kind of container
// equals kind. The value is a subslice of container.
func iterateChildren(container jsontext.Value, kind jsontext.Kind) iter.Seq2[string, jsontext.Value] {
	return func(yield func(string, jsontext.Value) bool) {
		if container.Kind() != kind {
			return
		}
		gjson.ParseBytes(container).ForEach(func(name, value gjson.Result) bool {
			return yield(name.Str, container[value.Index:value.Index+len(value.Raw)])
		})
	}
}

// findMember returns the value of the member of object whose key is name, or nil.
func (r *rowReader) findMember(object []byte, name string) jsontext.Value {
	for memberName, value := range iterateChildren(object, '{') {
		if memberName == name {
			return value
		}
	}
	return nil
}

// selectMembers returns the values of the members of object whose keys are in names, with nil for a missing member. The
// result is valid until the next call.
func (r *rowReader) selectMembers(object []byte, names []string) []jsontext.Value {
	r.selectedValues = append(r.selectedValues[:0], make([]jsontext.Value, len(names))...)
	for name, value := range iterateChildren(object, '{') {
		if index := slices.Index(names, name); index >= 0 {
			r.selectedValues[index] = value
		}
	}
	return r.selectedValues
}

// formatValue returns a string's content, an array's non-empty elements on separate lines, and any other value as JSON.
// It returns "" for nil, for null and for a quote that citations marks as not found.
func (r *rowReader) formatValue(value jsontext.Value, citations []domain.Citation) string {
	switch value.Kind() {
	case 'n':
		return ""
	case '"':
		r.valueBuffer, _ = jsontext.AppendUnquote(r.valueBuffer[:0], value) // invalid UTF-8 is replaced
		content := string(r.valueBuffer)
		if slices.Contains(citations, domain.Citation{Quote: content}) {
			return ""
		}
		return content
	case '[':
		var lines []string
		for _, element := range iterateChildren(value, '[') {
			if line := r.formatValue(element, citations); line != "" {
				lines = append(lines, line)
			}
		}
		return strings.Join(lines, "\n")
	}
	return string(value)
}
