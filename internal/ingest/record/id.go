package record

import "slices"

// maxNullMarkerBytes is at least the length of Node.Raw for the longest value that isNullMarker accepts, with padding.
const maxNullMarkerBytes = 15

// isNullMarker reports whether n is a string that databases, spreadsheets or languages export for a missing value.
func (n *Node) isNullMarker() bool {
	if !n.IsString() || len(n.Raw) > maxNullMarkerBytes {
		return false
	}
	switch n.GetScalar() {
	case "NULL", "null", "Null", "(null)", "[NULL]", `\N`, "None", "none", "NONE", "nil", "<nil>", "undefined",
		"NaN", "nan", "NA", "<NA>", "N/A", "n/a", "#N/A", "-", "--", "–", "—":
		return true
	}
	return false
}

// GetID is like GetScalar, but returns "" for a null marker such as NULL.
func (n *Node) GetID() string {
	if n.isNullMarker() {
		return ""
	}
	return n.GetScalar()
}

// GetIDMember is like GetListedMember for list, but skips a null marker as it skips a blank member.
func (n *Node) GetIDMember(list *KeyList) *Node {
	member := n.GetListedMember(list)
	if !member.isNullMarker() {
		return member
	}
	for _, key := range list.Keys[slices.Index(list.Keys, member.Key)+1:] {
		if member := n.GetMember(key); member != nil && !member.isNullMarker() {
			return member
		}
	}
	return nil
}
