package record

import (
	"slices"
	"strings"
)

// maxListedNames is the maximum number of names in the result of AppendNames.
const maxListedNames = 200

// AppendNames appends to names each of candidates that can be a field name or a speaker name, skipping duplicates, up
// to maxListedNames. Any text that satisfies IsLabel is such a name.
func AppendNames(names []string, candidates ...string) []string {
	for _, candidate := range candidates {
		isName := candidate != "" && len(candidate) <= maxColumnNameBytes && !strings.Contains(candidate, "\n")
		if isName && len(names) < maxListedNames && !slices.Contains(names, candidate) {
			names = append(names, strings.Clone(candidate))
		}
	}
	return names
}

// ListFieldNames returns the member names of an object, and those of the first item of each array in it.
func (n *Node) ListFieldNames() []string {
	if !n.IsObject() {
		return nil
	}
	var names []string
	for member := range n.YieldChildren {
		names = AppendNames(names, SanitizeText(string(member.Name)))
		names = AppendNames(names, member.GetItem(0).ListFieldNames()...)
	}
	return names
}
