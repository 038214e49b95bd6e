package render

import (
	"cmp"
	"slices"
	"unicode/utf8"

	"github.com/checkup/checkup/internal/domain"
)

// A TextSegment is a substring that is either entirely quoted by evidence or not quoted at all.
type TextSegment struct {
	Text  string
	Cited bool
}

// SplitByCitations splits content at the boundaries of the citations of one message or tool call. messageNumber and
// callNumber are 1-based, and callNumber is 0 for the message's own content. Overlapping citations are merged, and
// invalid ones are ignored. The segments concatenate to content.
func SplitByCitations(content string, citations []domain.Citation, messageNumber, callNumber int) []TextSegment {
	var matches []domain.Citation
	for _, citation := range citations {
		isInContent := citation.Found && citation.Message == messageNumber && citation.Call == callNumber
		if isInContent && hasValidRange(citation, content) {
			matches = append(matches, citation)
		}
	}
	slices.SortFunc(matches, func(a, b domain.Citation) int { return cmp.Compare(a.Start, b.Start) })

	var segments []TextSegment
	offset := 0
	for len(matches) > 0 {
		start, end := matches[0].Start, matches[0].End
		for len(matches) > 0 && matches[0].Start <= end {
			end = max(end, matches[0].End)
			matches = matches[1:]
		}
		if start > offset {
			segments = append(segments, TextSegment{Text: content[offset:start]})
		}
		segments = append(segments, TextSegment{Text: content[start:end], Cited: true})
		offset = end
	}
	if offset < len(content) {
		segments = append(segments, TextSegment{Text: content[offset:]})
	}
	return segments
}

func hasValidRange(citation domain.Citation, content string) bool {
	return citation.Start < citation.End &&
		isRuneBoundary(content, citation.Start) && isRuneBoundary(content, citation.End)
}

func isRuneBoundary(content string, offset int) bool {
	if offset < 0 || offset > len(content) {
		return false
	}
	return offset == len(content) || utf8.RuneStart(content[offset])
}
