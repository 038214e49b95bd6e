package domain

import "crypto/sha256"

// An ItemDefinition holds the fields of an item that matching uses.
type ItemDefinition struct {
	ID         string
	Definition string
	// MergedInto is the id of the item that replaces this one, or "".
	MergedInto string
}

// A MatchKey is the hash of a matched text with its agent and scope.
type MatchKey [16]byte

// ComputeMatchKey returns the key of content for agent and scope. Keys are stored, so the hash must not change.
func ComputeMatchKey(agent string, scope ItemScope, content string) MatchKey {
	digest := sha256.Sum256([]byte(agent + "\x00" + string(scope) + "\x00" + content))
	return MatchKey(digest[:])
}

// A Match is the model's response for one text. If both ItemID and ProposedDefinition are empty, the model returned no
// valid response.
type Match struct {
	Key    MatchKey
	ItemID string
	// ProposedDefinition defines an item that is not created yet.
	ProposedDefinition string
}

// A StoredFinding is a row of the table findings, without its item.
type StoredFinding struct {
	InstanceID int64
	// Index is 0 for the diagnosis's primary finding, and the 1-based index in Diagnosis.OtherFindings otherwise.
	Index       int
	IsFlagged   bool
	FailureMode string
	Severity    Severity
	Tool        string
	Key         MatchKey
}

// FilterCitations returns the elements of citations that belong to the finding at findingIndex and were located in the
// conversation.
func FilterCitations(citations []Citation, findingIndex int) []Citation {
	var filtered []Citation
	for _, citation := range citations {
		if citation.Finding == findingIndex && citation.Found {
			filtered = append(filtered, citation)
		}
	}
	return filtered
}
