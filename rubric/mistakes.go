package rubric

import (
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/checkup/checkup/validate"
)

// maxKeywordByMinKeyword pairs the schema keywords that bound a range.
var maxKeywordByMinKeyword = map[string]string{
	"minimum": "maximum", "minLength": "maxLength", "minItems": "maxItems",
}

// findMistake returns an *Error if r, which was built from document, is valid but cannot be what its author meant. It
// applies only to files, because a stored rubric must remain readable.
func (r *Rubric) findMistake(document *yaml.Node) error {
	if index, conflict := validate.FindRuleConflict(r.rules); index >= 0 {
		return newNodeError(listItems(getNode(document, "rules"))[index],
			"this rule contradicts an earlier or inherited rule: %s; change one of them", conflict)
	}
	for key, value := range iterateMapping(document) {
		if key.Value == "examples" {
			continue
		}
		if err := findSchemaMistake(value); err != nil {
			return err
		}
	}
	return nil
}

// findSchemaMistake implements findMistake for the schemas in node and in its descendants.
func findSchemaMistake(node *yaml.Node) error {
	for key, value := range iterateMapping(node) {
		maxKeyword, isMinKeyword := maxKeywordByMinKeyword[key.Value]
		minValue, minErr := strconv.ParseFloat(value.Value, 64)
		maxValue, maxErr := strconv.ParseFloat(getText(node, maxKeyword), 64)
		if isMinKeyword && minErr == nil && maxErr == nil && minValue > maxValue {
			return newNodeError(key, "%s is above %s, so no value is valid: swap them", key.Value, maxKeyword)
		}
	}
	if typeName := getText(node, "type"); slices.Contains([]string{"integer", "number", "boolean"}, typeName) {
		for _, item := range listItems(getNode(node, "enum")) {
			if item.Tag == "!!str" {
				return newNodeError(item, "the enum value %q is not of the type %s: use `type: string`",
					item.Value, typeName)
			}
		}
	}
	if err := findSplitDescription(getNode(node, "values")); err != nil {
		return err
	}
	for _, child := range node.Content {
		if err := findSchemaMistake(child); err != nil {
			return err
		}
	}
	return nil
}

// findSplitDescription returns an error if a comma in the inline mapping values has made the rest of a description a
// value of its own: one without a description that, unlike its predecessor, has a space or is not in upper case.
func findSplitDescription(values *yaml.Node) error {
	if values == nil || values.Style&yaml.FlowStyle == 0 {
		return nil
	}
	isUpperCase := func(name string) bool { return name == strings.ToUpper(name) }
	describedName := ""
	for key, description := range iterateMapping(values) {
		if !isNull(description) {
			describedName = key.Value
			continue
		}
		hasNewSpace := strings.Contains(key.Value, " ") && !strings.Contains(describedName, " ")
		if describedName != "" && (hasNewSpace || isUpperCase(describedName) && !isUpperCase(key.Value)) {
			return newNodeError(key, "%q seems to continue the description of %s: quote descriptions that contain a "+
				"comma, or give this value a description", key.Value, describedName)
		}
	}
	return nil
}
