package rubric

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/text"
	"github.com/checkup/checkup/normalize"
)

const maxNameRunes = 100

// topLevelKeys maps each key of a rubric file to the kind of its value.
var topLevelKeys = map[string]yaml.Kind{
	"name":         yaml.ScalarNode,
	"description":  yaml.ScalarNode,
	"kind":         yaml.ScalarNode,
	"extends":      yaml.ScalarNode,
	"instructions": yaml.ScalarNode,
	"quotes":       yaml.ScalarNode,
	findingsKey:    yaml.ScalarNode,
	"grammar":      yaml.ScalarNode,
	"schema":       yaml.MappingNode,
	"fields":       yaml.MappingNode,
	"failureModes": yaml.MappingNode,
	"aliases":      yaml.MappingNode,
	"salvage":      yaml.MappingNode,
	"requires":     yaml.SequenceNode,
	"rules":        yaml.SequenceNode,
	"examples":     yaml.SequenceNode,
}

// requirementFlags maps each value of the key "requires" to its flag.
var requirementFlags = map[string]domain.ContentFlags{
	"user_turn":  domain.ContentUserTurn,
	"agent_turn": domain.ContentAgentTurn,
}

// ParseRubric parses and validates the content of a rubric file. It returns an *Error if source is invalid.
func ParseRubric(source []byte) (*Rubric, error) { return parseSource(source, "custom", false) }

// parseSource implements ParseRubric. defaultName is the rubric's name if source has no key "name". If
// rejectsMistakes is true, it also returns the error of findMistake.
func parseSource(source []byte, defaultName string, rejectsMistakes bool) (*Rubric, error) {
	file, err := decodeYAML(source)
	if err != nil {
		return nil, err
	}
	if err := validateMapping(file, "a rubric", topLevelKeys); err != nil {
		return nil, err
	}
	document, err := resolveExtends(file)
	if err != nil {
		return nil, err
	}
	hasName := getNode(document, "name") != nil
	if !hasName {
		deleteKey(document, "name") // The key may exist with a null value.
		nameNode := newScalarNode(sanitizeName(defaultName))
		document.Content = slices.Insert(document.Content, 0, newScalarNode("name"), nameNode)
	}

	rubric, err := buildRubric(document)
	if err == nil && rejectsMistakes {
		err = rubric.findMistake(document)
	}
	if err != nil {
		return nil, err
	}
	// buildRubric removes invalid inherited examples from document, so Hash and Source are computed after it.
	hash := sha256.Sum256([]byte(formatJSON(convertNode(document))))
	rubric.Hash = hex.EncodeToString(hash[:])
	if document == file && hasName && utf8.Valid(source) {
		rubric.Source = source
		return rubric, nil
	}
	rubric.Source, err = encodeYAML(document)
	if err != nil {
		return nil, err
	}
	return rubric, nil
}

// buildRubric returns the rubric that document defines, without Hash and Source.
func buildRubric(document *yaml.Node) (*Rubric, error) {
	rubric := &Rubric{
		Name:        getText(document, "name"),
		Description: text.SanitizeLine(getText(document, "description")),
		Kind:        cmp.Or(getText(document, "kind"), domain.KindExtraction),
		Grammar:     getText(document, "grammar"),
	}
	// The steps must run in this order, because later steps read the fields that earlier steps set.
	steps := []func(*yaml.Node) error{
		rubric.validateHeader,
		rubric.loadRequirements,
		rubric.loadSchema,
		rubric.loadQuotesField,
		rubric.loadAliases,
		rubric.loadFindings,
		rubric.loadRules,
		rubric.validateDiagnosisContract,
		rubric.loadSalvagePatterns,
		rubric.buildSystemPrompt,
	}
	for _, step := range steps {
		if err := step(document); err != nil {
			return nil, err
		}
	}
	return rubric, nil
}

func sanitizeName(name string) string {
	return text.TruncateRunes(text.SanitizeLine(name), maxNameRunes)
}

// validateHeader checks the rubric's name and kind, and that document has instructions and a schema.
func (r *Rubric) validateHeader(document *yaml.Node) error {
	switch {
	case r.Name == "" || r.Name != sanitizeName(r.Name):
		return newNodeError(getNode(document, "name"), "name must be one line of 1 to %d characters, got %q",
			maxNameRunes, text.TruncateRunes(r.Name, maxNameRunes))
	case r.Kind != domain.KindDiagnosis && r.Kind != domain.KindExtraction:
		return newNodeError(getNode(document, "kind"), "kind must be diagnosis or extraction, got %q", r.Kind)
	case getText(document, "instructions") == "":
		return newNodeError(document, "instructions is missing or empty: add the instructions for the model")
	case getNode(document, "schema") == nil:
		return newNodeError(document, "schema is missing: add a schema that defines the fields of a row")
	}
	return nil
}

func (r *Rubric) loadRequirements(document *yaml.Node) error {
	r.Requires = domain.ContentMessages
	for _, item := range listItems(getNode(document, "requires")) {
		flag, ok := requirementFlags[item.Value]
		if !ok {
			return newNodeError(item, "requires accepts only user_turn and agent_turn, got %q", item.Value)
		}
		r.Requires |= flag
	}
	return nil
}

func (r *Rubric) loadQuotesField(document *yaml.Node) error {
	node := getNode(document, "quotes")
	if node == nil {
		return nil
	}
	field := r.rowShape.GetField(node.Value)
	if field == nil || field.Types != normalize.List || field.Item.Types != normalize.String {
		return newNodeError(node, "quotes must name a required field that is a list of strings, got %q", node.Value)
	}
	r.quotesField = node.Value
	return nil
}

func (r *Rubric) loadSalvagePatterns(document *yaml.Node) error {
	r.salvagePatterns = map[string]*regexp.Regexp{}
	for key, value := range iterateMapping(getNode(document, "salvage")) {
		if r.rowShape.GetField(key.Value) == nil {
			return newNodeError(key, "salvage refers to unknown field %q: use a field of the schema", key.Value)
		}
		pattern, err := regexp.Compile(value.Value)
		if err != nil {
			reason := strings.TrimPrefix(err.Error(), "error parsing ")
			return newNodeError(value, "invalid salvage pattern for %s: %s", key.Value, reason)
		}
		if value.Value == "" || pattern.NumSubexp() > 1 {
			return newNodeError(value, "the salvage pattern for %s must be a non-empty regular expression with at "+
				"most one capture group, got %q: write other groups as (?:...)", key.Value, value.Value)
		}
		r.salvagePatterns[key.Value] = pattern
	}
	return nil
}
