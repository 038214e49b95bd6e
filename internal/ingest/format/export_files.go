package format

import (
	"slices"

	"github.com/checkup/checkup/internal/ingest/record"
)

// pageListKeys are the member names of the result list in a paginated API response.
var pageListKeys = []string{"data", "runs", "traces", "observations", "items", "results", "events", "feedback"}

// isExportBookkeeping reports whether node, which contains no record, is an expected part of an export.
func isExportBookkeeping(node *record.Node) bool {
	return isEmptyOTLPGroup(node) || isEmptyPage(node) || isLangfuseManifest(node) || isLangSmithFeedback(node)
}

// isEmptyPage reports whether node has an empty list of results, and no other list.
func isEmptyPage(node *record.Node) bool {
	hasItems := func(member record.Node) bool { return member.GetItem(0) != nil }
	return node.GetMember(pageListKeys...).IsArray() && !slices.ContainsFunc(node.Children, hasItems)
}

func isLangfuseManifest(node *record.Node) bool {
	return hasAllMembers(node, "exportsource", "files")
}

// isLangSmithFeedback reports whether node is one feedback record or a list of them.
func isLangSmithFeedback(node *record.Node) bool {
	if first := node.GetItem(0); first != nil {
		node = first
	}
	return hasAllMembers(node, "runid", "key", "score")
}
