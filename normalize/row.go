package normalize

import (
	"slices"
	"strings"

	"github.com/checkup/checkup/normalize/latex"
)

// maxRowChanges is the maximum number of changes that are recorded for one row.
const maxRowChanges = 64

// unconstrainedShape is the shape of a value that the rubric does not define.
var unconstrainedShape = new(Shape)

// NormalizeRow converts the values of row in place to the representation that shape specifies, and returns the
// changes. A value that cannot be converted is left unchanged, so that validation rejects it.
func NormalizeRow(row *Value, shape *Shape) []Change {
	var normalizer rowNormalizer
	normalizer.normalizeValue(row, shape)
	return normalizer.changes
}

type rowNormalizer struct {
	changes []Change
}

func (n *rowNormalizer) recordChange(change Change) {
	if len(n.changes) < maxRowChanges && !slices.Contains(n.changes, change) {
		n.changes = append(n.changes, change)
	}
}

func (n *rowNormalizer) normalizeValue(value *Value, shape *Shape) {
	if shape == nil {
		shape = unconstrainedShape
	}
	n.removeNUL(&value.Text, shape)
	if value.Type == String {
		switch {
		case shape.Types&(List|String) == List:
			n.convertStringToList(value, shape)
		case len(shape.Enum) > 0:
			n.normalizeEnum(value, shape)
		case shape.LaTeX:
			n.normalizeLaTeX(value, shape)
		}
	}
	for i := range value.Items {
		item := &value.Items[i]
		if value.Type == List {
			n.normalizeValue(item, shape.Item)
			continue
		}
		n.removeNUL(&item.Key, shape)
		n.normalizeValue(item, shape.GetField(item.Key))
	}
}

func (n *rowNormalizer) removeNUL(text *string, shape *Shape) {
	if strings.IndexByte(*text, 0) >= 0 {
		*text = strings.ReplaceAll(*text, "\x00", "")
		n.recordChange(Change{Field: shape.Path, Kind: NUL})
	}
}

// convertStringToList decodes value if its string contains a JSON array, and converts any other string to a one-item
// list. It records the change for shape.Path.
func (n *rowNormalizer) convertStringToList(value *Value, shape *Shape) {
	kind := StringToList
	items := []Value{{Type: String, Text: value.Text}}
	if rest, ok := strings.CutPrefix(strings.TrimLeft(value.Text, jsonWhitespace), "["); ok {
		decoded, err := ParseJSON(value.Text)
		switch {
		case err == nil:
			kind = ListAsString
			items = decoded.Items
		case strings.HasPrefix(strings.TrimLeft(rest, jsonWhitespace), `"`):
			// A malformed JSON array must not be accepted as a single item.
			return
		}
	}
	*value = Value{Type: List, Key: value.Key, Items: items}
	n.recordChange(Change{Field: shape.Path, Kind: kind})
}

func (n *rowNormalizer) normalizeEnum(value *Value, shape *Shape) {
	if slices.Contains(shape.Enum, value.Text) {
		return
	}
	folded := FoldEnum(value.Text)
	canonical, ok := shape.Aliases[folded]
	if !ok {
		return
	}
	kind := Alias
	if FoldEnum(canonical) == folded {
		kind = EnumSpelling
	}
	n.recordChange(Change{Field: shape.Path, Kind: kind, Value: strings.TrimSpace(value.Text)})
	value.Text = canonical
}

func (n *rowNormalizer) normalizeLaTeX(value *Value, shape *Shape) {
	cleaned, notes := latex.CleanFragment(value.Text)
	value.Text = cleaned
	for _, note := range notes {
		kind := LaTeX
		if note.Warning {
			kind = LaTeXWarning
		}
		n.recordChange(Change{Field: shape.Path, Kind: kind, Message: note.Message})
	}
}
