package rubric

import (
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/checkup/checkup/validate"
)

var ruleKeys = map[string]yaml.Kind{"when": yaml.MappingNode, "then": yaml.MappingNode, "message": yaml.ScalarNode}

func (r *Rubric) loadRules(document *yaml.Node) error {
	for _, node := range listItems(getNode(document, "rules")) {
		rule, err := r.parseRule(node)
		if err != nil {
			return err
		}
		r.rules = append(r.rules, rule)
	}
	return nil
}

func (r *Rubric) parseRule(node *yaml.Node) (validate.Rule, error) {
	if err := validateMapping(node, "a rule", ruleKeys); err != nil {
		return validate.Rule{}, err
	}
	when, err := r.parseConditions(getNode(node, "when"))
	if err != nil {
		return validate.Rule{}, err
	}
	then, err := r.parseConditions(getNode(node, "then"))
	if err != nil {
		return validate.Rule{}, err
	}
	message := strings.Join(strings.Fields(getText(node, "message")), " ")
	if len(then) == 0 || message == "" {
		return validate.Rule{}, newNodeError(node,
			"a rule requires `then` (the conditions that must be true) and `message` (their description for the model)")
	}
	return validate.Rule{When: when, Then: then, Message: message}, nil
}

// parseConditions parses a mapping from field keys to a validator tag or a list of tags. node may be nil.
func (r *Rubric) parseConditions(node *yaml.Node) ([]validate.Condition, error) {
	var conditions []validate.Condition
	for field, tags := range iterateMapping(node) {
		for _, tag := range listItems(tags) {
			condition, err := validate.NewCondition(r.rowShape, field.Value, tag.Value)
			if err != nil {
				return nil, newNodeError(tag, "%v", err)
			}
			conditions = append(conditions, condition)
		}
	}
	return conditions, nil
}
