package rubric

import (
	"encoding/json/v2"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/checkup/checkup/normalize"
)

// literalTags are the YAML tags of the scalars that convert to a JSON value other than a string.
var literalTags = []string{"!!null", "!!bool", "!!int", "!!float"}

// convertNode returns node as a JSON value.
func convertNode(node *yaml.Node) normalize.Value {
	switch node.Kind {
	case yaml.MappingNode:
		object := newObject()
		for key, value := range iterateMapping(node) {
			object.Items = append(object.Items, newMember(key.Value, convertNode(value)))
		}
		return object
	case yaml.SequenceNode:
		list := newList()
		for _, item := range node.Content {
			list.Items = append(list.Items, convertNode(item))
		}
		return list
	}
	return convertScalar(node)
}

// convertScalar returns node as a JSON value. A scalar that JSON cannot represent, such as .inf, becomes a string.
func convertScalar(node *yaml.Node) normalize.Value {
	if !slices.Contains(literalTags, node.ShortTag()) {
		return newString(node.Value)
	}
	var decoded any
	if err := node.Decode(&decoded); err != nil {
		return newString(node.Value)
	}
	literal, err := json.Marshal(decoded)
	if err != nil {
		return newString(node.Value)
	}
	value, _ := normalize.ParseJSON(string(literal)) // The output of json.Marshal is valid JSON.
	return value
}

func newString(text string) normalize.Value {
	return normalize.Value{Type: normalize.String, Text: text}
}

func newList(items ...normalize.Value) normalize.Value {
	return normalize.Value{Type: normalize.List, Items: items}
}

func newObject(members ...normalize.Value) normalize.Value {
	return normalize.Value{Type: normalize.Object, Items: members}
}

// newMember returns value as the object member named key.
func newMember(key string, value normalize.Value) normalize.Value {
	value.Key = key
	return value
}

func formatJSON(value normalize.Value) string { return string(value.AppendJSON(nil)) }
