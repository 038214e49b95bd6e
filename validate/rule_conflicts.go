package validate

import (
	"fmt"
	"slices"
)

// FindRuleConflict returns the index of an element of rules that, with the earlier ones, allows no value of an
// enum field, and a description of the conflict. index is -1 if there is none. It detects only conflicts among rules
// that depend on at most one enum field.
func FindRuleConflict(rules []Rule) (index int, description string) {
	if index, field := findExhaustedField(rules, "", 0); index >= 0 {
		return index, "no value of " + field + " satisfies all rules"
	}
	isChecked := map[string]bool{}
	for _, rule := range rules {
		for _, trigger := range rule.When {
			if isChecked[trigger.field] || len(trigger.enumValues) == 0 {
				continue
			}
			isChecked[trigger.field] = true
			for valueIndex, value := range trigger.enumValues {
				if index, field := findExhaustedField(rules, trigger.field, valueIndex); index >= 0 {
					return index, fmt.Sprintf("if %s is %s, no value of %s satisfies all rules",
						trigger.field, value, field)
				}
			}
		}
	}
	return -1, ""
}

// findExhaustedField returns an enum field for which rules allow no value if triggerField has its enum value at
// valueIndex, and the index of the rule that excludes the last value, or -1. If triggerField is "", only the rules
// without a condition apply.
func findExhaustedField(rules []Rule, triggerField string, valueIndex int) (ruleIndex int, field string) {
	mayBeFalse := func(condition Condition) bool {
		return condition.field != triggerField || len(condition.enumResults) == 0 || !condition.enumResults[valueIndex]
	}
	allowedByField := map[string][]bool{}
	for ruleIndex, rule := range rules {
		if slices.ContainsFunc(rule.When, mayBeFalse) {
			continue
		}
		for _, condition := range rule.Then {
			if len(condition.enumResults) == 0 {
				continue
			}
			isAllowed := slices.Clone(condition.enumResults)
			for index, wasAllowed := range allowedByField[condition.field] {
				isAllowed[index] = isAllowed[index] && wasAllowed
			}
			if !slices.Contains(isAllowed, true) {
				return ruleIndex, condition.field
			}
			allowedByField[condition.field] = isAllowed
		}
	}
	return -1, ""
}
