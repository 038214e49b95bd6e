package assemble

import (
	"fmt"
	"regexp"

	"github.com/checkup/checkup/internal/ingest/record"
)

// timeKeyPattern matches the normalized name of a metadata member that may contain a time.
var timeKeyPattern = regexp.MustCompile(`time|date|created|(at|on|ts)$|时间`)

// replaceRetimedRows replaces each row of stored that imported contains with a start time from another column, and
// sorts the batches of stored again.
func replaceRetimedRows(stored, imported []batch) {
	revisions := findRetimedRows(unionBatches(stored), unionBatches(imported))
	if len(revisions) == 0 {
		return
	}
	applyRevisions(stored, revisions)
	for _, fragments := range stored {
		if hasOnlyRows(fragments) {
			sortRows(fragments)
		}
	}
}

// findRetimedRows returns the rows that earlier and later both contain, with start times from different columns.
func findRetimedRows(earlier, later batch) []revision {
	isEligible := func(f *Fragment) bool { return f.Kind == KindRow && f.hasStartTime() && len(f.Metadata) > 0 }
	computeKey := func(f *Fragment) string {
		return ComputeDigest(f.listMessages(), fmt.Append(nil, f.Order, " ", f.ID))
	}
	unmatched := map[string][]*Fragment{}
	for _, row := range subtractFragments(earlier, later, isEligible) {
		key := computeKey(row)
		unmatched[key] = append(unmatched[key], row)
	}
	var revisions []revision
	for _, row := range subtractFragments(later, earlier, isEligible) {
		key := computeKey(row)
		rows := unmatched[key]
		if len(rows) > 0 && hasOtherTimeColumn(rows[0], row) && hasOtherTimeColumn(row, rows[0]) {
			revisions = append(revisions, revision{earlier: rows[0], later: row})
			unmatched[key] = rows[1:]
		}
	}
	return revisions
}

// hasOtherTimeColumn reports whether the metadata of row has a time column that the metadata of other lacks. The column
// of the start time is never in the metadata.
func hasOtherTimeColumn(row, other *Fragment) bool {
	otherMetadata := record.ParseJSON(other.Metadata)
	for member := range record.ParseJSON(row.Metadata).YieldChildren {
		if !otherMetadata.HasMember(member.Key) && timeKeyPattern.MatchString(member.Key) {
			return true
		}
	}
	return false
}
