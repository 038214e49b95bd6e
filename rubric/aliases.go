package rubric

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/checkup/checkup/normalize"
)

func (r *Rubric) loadAliases(document *yaml.Node) error {
	for path, aliases := range iterateMapping(getNode(document, "aliases")) {
		field := findField(r.rowShape, path.Value)
		switch {
		case field == nil:
			return newNodeError(path, "aliases refers to unknown field %q: use a field of the schema", path.Value)
		case len(field.Enum) == 0:
			return newNodeError(path, "%s is not an enum, so it cannot have aliases", path.Value)
		case aliases.Kind != yaml.MappingNode:
			return newNodeError(path, "the aliases of %s must be a mapping of `ALIAS: %s` lines",
				path.Value, field.Enum[0])
		}
		if err := addAliases(field, aliases); err != nil {
			return err
		}
	}
	return nil
}

// findField returns the shape at path, such as "lines.unit" or "lines[].unit", or nil. For a list it returns the
// shape of the items.
func findField(shape *normalize.Shape, path string) *normalize.Shape {
	for key := range strings.SplitSeq(strings.ReplaceAll(path, "[]", ""), ".") {
		field := shape.GetField(key)
		if field == nil {
			return nil
		}
		shape = unwrapLists(field)
	}
	return shape
}

// unwrapLists returns the shape of the innermost items of a list, or shape itself if it is not a list.
func unwrapLists(shape *normalize.Shape) *normalize.Shape {
	for shape.Item != nil {
		shape = shape.Item
	}
	return shape
}

// addAliases validates aliases, a mapping from alias to enum value, and adds it to field.Aliases.
func addAliases(field *normalize.Shape, aliases *yaml.Node) error {
	isAlias := map[string]bool{}
	for alias := range iterateMapping(aliases) {
		isAlias[normalize.FoldEnum(alias.Value)] = true
	}
	enumList := strings.Join(field.Enum, ", ")
	for alias, target := range iterateMapping(aliases) {
		folded := normalize.FoldEnum(alias.Value)
		existingTarget, exists := field.Aliases[folded]
		isEnumValue := slices.Contains(field.Enum, target.Value)
		switch {
		case folded == "":
			return newNodeError(alias, "an empty alias would act as a default for a missing value: remove it")
		case exists && normalize.FoldEnum(existingTarget) == folded:
			return newNodeError(alias, "alias %q shadows the enum value %s of %s: remove it",
				alias.Value, existingTarget, field.Path)
		case !isEnumValue && isAlias[normalize.FoldEnum(target.Value)]:
			return newNodeError(alias, "alias %q maps to another alias, %q: map it directly to one of %s",
				alias.Value, target.Value, enumList)
		case !isEnumValue:
			return newNodeError(alias, "alias %q maps to %q, which is not an enum value of %s: use one of %s",
				alias.Value, target.Value, field.Path, enumList)
		case exists && existingTarget != target.Value:
			return newNodeError(alias, "alias %q already maps to %s (aliases are case-insensitive): remove one of them",
				alias.Value, existingTarget)
		}
		field.Aliases[folded] = target.Value
	}
	return nil
}
