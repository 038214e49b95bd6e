package validate

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/go-playground/validator/v10"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/normalize"
)

// A Rule is a cross-field constraint: if every condition in When is true, every condition in Then must be true.
type Rule struct {
	When []Condition
	Then []Condition
	// Message is the problem's message if the rule is violated.
	Message string
}

// A Condition applies one validator tag, such as "eq=OK" or "ltefield=total", to one field.
type Condition struct {
	field string
	tag   string
	// otherField is the second operand of a tag in crossFieldTags, or "".
	otherField string
	// enumValues lists the allowed values of field, if any. enumResults[i] is the result of tag for enumValues[i].
	enumValues  []string
	enumResults []bool
}

// Allow lists of validator tags. Some other tags of the library read files or resolve host names.
var (
	presenceTags   = []string{"required", "empty"}
	valueTags      = []string{"eq", "ne", "oneof", "gt", "gte", "lt", "lte", "min", "max", "len"}
	crossFieldTags = []string{"eqfield", "nefield", "gtfield", "gtefield", "ltfield", "ltefield"}
)

var getValidator = sync.OnceValue(func() *validator.Validate { return validator.New() })

// CheckRules returns the violations of rules by row, which must have passed CheckStructure. A condition on a null
// value is false in When and is skipped in Then.
func CheckRules(row *normalize.Value, rules []Rule) []domain.ValidationMessage {
	var problems problemList
	isUnsatisfied := func(condition Condition) bool {
		satisfied, _ := condition.evaluateRow(row)
		return !satisfied
	}
	for _, rule := range rules {
		if slices.ContainsFunc(rule.When, isUnsatisfied) {
			continue
		}
		for _, condition := range rule.Then {
			if satisfied, applicable := condition.evaluateRow(row); applicable && !satisfied {
				problems.addProblem(condition.field, RuleViolation, "", rule.Message)
			}
		}
	}
	return problems
}

// NewCondition returns the condition that applies tag to field. It returns an error if rowShape has no such field, or
// if tag is not allowed or does not match the field's type or enum.
func NewCondition(rowShape *normalize.Shape, field, tag string) (Condition, error) {
	shape := rowShape.GetField(field)
	if shape == nil {
		return Condition{}, fmt.Errorf("rule refers to field %q, which is not in the schema", field)
	}
	condition := Condition{field: field, tag: tag}
	tagName, parameter, _ := strings.Cut(tag, "=")
	switch {
	case slices.Contains(presenceTags, tag):
		return condition, nil
	case slices.Contains(crossFieldTags, tagName):
		condition.tag = tagName
		condition.otherField = parameter
		otherShape := rowShape.GetField(parameter)
		if otherShape == nil || getOperandType(otherShape) != getOperandType(shape) {
			return Condition{}, fmt.Errorf("%s must name a field of the same type as %s, got %q",
				tagName, field, parameter)
		}
	case !slices.Contains(valueTags, tagName) || parameter == "" || strings.ContainsAny(parameter, ",|"):
		return Condition{}, fmt.Errorf("invalid condition %q: use one of %s, or NAME=VALUE where NAME is one of %s",
			tag, strings.Join(presenceTags, ", "), strings.Join(slices.Concat(valueTags, crossFieldTags), ", "))
	}
	for _, value := range listComparedValues(tagName, parameter) {
		if len(shape.Enum) > 0 && !slices.Contains(shape.Enum, value) {
			return Condition{}, fmt.Errorf("%q is not an enum value of %s: use one of %s",
				value, field, strings.Join(shape.Enum, ", "))
		}
	}
	if !condition.supportsType(getOperandType(shape)) {
		return Condition{}, fmt.Errorf("condition %q cannot be applied to %s, which is %s",
			tag, field, DescribeTypes(shape.Types))
	}
	if condition.otherField == "" && getOperandType(shape) == normalize.String {
		condition.enumValues = shape.Enum
		for _, value := range shape.Enum {
			condition.enumResults = append(condition.enumResults, getValidator().Var(value, tag) == nil)
		}
	}
	return condition, nil
}

// listComparedValues returns the literals in parameter if tagName is eq, ne or oneof.
func listComparedValues(tagName, parameter string) []string {
	switch {
	case tagName == "eq", tagName == "ne":
		return []string{parameter}
	case tagName == "oneof" && !strings.Contains(parameter, "'"):
		return strings.Fields(parameter)
	}
	return nil
}

// getOperandType returns the types of shape's non-null values, with Integer replaced by Number.
func getOperandType(shape *normalize.Shape) normalize.Type {
	types := shape.Types &^ normalize.Null
	if types&normalize.Integer != 0 {
		types = types&^normalize.Integer | normalize.Number
	}
	return types
}

// supportsType evaluates the tag on a zero value of operandType, because the library panics if a tag or its parameter
// does not match the operand's type.
func (c Condition) supportsType(operandType normalize.Type) (supported bool) {
	defer func() {
		if recover() != nil {
			supported = false
		}
	}()
	operand := convertToOperand(&normalize.Value{Type: operandType})
	if operand == nil {
		return false
	}
	_ = getValidator().VarWithValue(operand, operand, c.tag)
	return true
}

// convertToOperand converts value for the validator library. A list becomes its length, and an object or null is nil.
func convertToOperand(value *normalize.Value) any {
	switch value.Type {
	case normalize.String:
		return value.Text
	case normalize.Number:
		number, _ := parseNumber(value)
		return number
	case normalize.Boolean:
		return value.Text == "true"
	case normalize.List:
		return len(value.Items)
	default:
		return nil
	}
}

// evaluateRow applies c to row. applicable is false if an operand is null or absent, except for presenceTags.
func (c Condition) evaluateRow(row *normalize.Value) (satisfied, applicable bool) {
	value := row.GetMember(c.field)
	if c.tag == "required" || c.tag == "empty" {
		isEmpty := isNullOrAbsent(value) || len(value.Items) == 0 && strings.TrimSpace(value.Text) == ""
		return isEmpty == (c.tag == "empty"), true
	}
	otherValue := value
	if c.otherField != "" {
		otherValue = row.GetMember(c.otherField)
	}
	if isNullOrAbsent(value) || isNullOrAbsent(otherValue) {
		return false, false
	}
	if index := slices.Index(c.enumValues, value.Text); index >= 0 && value.Type == normalize.String {
		return c.enumResults[index], true
	}
	if c.otherField != "" && value.Type == normalize.String {
		// The library orders strings by length, but dates need lexicographic order.
		return getValidator().VarWithValue(strings.Compare(value.Text, otherValue.Text), 0, c.tag) == nil, true
	}
	return getValidator().VarWithValue(convertToOperand(value), convertToOperand(otherValue), c.tag) == nil, true
}

func isNullOrAbsent(value *normalize.Value) bool {
	return value == nil || value.Type == normalize.Null
}
