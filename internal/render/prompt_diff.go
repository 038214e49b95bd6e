package render

import (
	"fmt"
	"html/template"
	"regexp"
	"slices"
	"strings"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/text"
)

// wordPattern matches a word, or the whitespace between two words.
var wordPattern = regexp.MustCompile(`\S+|\s+`)

var descriptionByFixLocation = map[string]string{
	"prompt": "the system prompt",
	"tool":   "a tool",
	"model":  "the choice of model",
}

// DescribeFixLocation returns a phrase for fixLocation, such as "the system prompt", or "" if fixLocation is unknown.
func DescribeFixLocation(fixLocation string) string { return descriptionByFixLocation[fixLocation] }

// FormatPromptEditTitle returns the heading of the diff of edit.
func FormatPromptEditTitle(edit domain.PromptEdit) string {
	if edit.Find == "" {
		return "Append to the system prompt"
	}
	return "Edit the system prompt"
}

// ListPromptDiffLines returns the lines that edit removes, prefixed with "- ", and the lines that it adds, prefixed
// with "+ ".
func ListPromptDiffLines(edit domain.PromptEdit) []string {
	return slices.Concat(addLinePrefix("- ", edit.Find), addLinePrefix("+ ", edit.Replace))
}

func addLinePrefix(prefix, block string) []string {
	var lines []string
	for line := range strings.Lines(text.SanitizeBlock(block)) {
		lines = append(lines, prefix+strings.TrimSuffix(line, "\n"))
	}
	return lines
}

// BuildPromptDiffHTML returns the removed and the added text of edit as a figure that Stylesheet styles. It highlights
// the words between their common prefix and their common suffix.
func BuildPromptDiffHTML(edit domain.PromptEdit) template.HTML {
	removed := wordPattern.FindAllString(edit.Find, -1)
	added := wordPattern.FindAllString(edit.Replace, -1)
	commonLimit := min(len(removed), len(added))
	var prefixLength, suffixLength int
	for prefixLength < commonLimit && removed[prefixLength] == added[prefixLength] {
		prefixLength++
	}
	for prefixLength+suffixLength < commonLimit &&
		removed[len(removed)-1-suffixLength] == added[len(added)-1-suffixLength] {
		suffixLength++
	}
	formatElement := func(tagName string, words []string) string {
		if len(words) == 0 {
			return ""
		}
		suffixIndex := len(words) - suffixLength
		changed := escapeWords(words[prefixLength:suffixIndex])
		if changed != "" && prefixLength+suffixLength > 0 {
			changed = "<mark>" + changed + "</mark>"
		}
		content := escapeWords(words[:prefixLength]) + changed + escapeWords(words[suffixIndex:])
		return fmt.Sprintf("<%[1]s>%[2]s</%[1]s>", tagName, content)
	}
	return template.HTML(`<figure class="diff"><figcaption>` + FormatPromptEditTitle(edit) + "</figcaption>" +
		formatElement("del", removed) + formatElement("ins", added) + "</figure>")
}

func escapeWords(words []string) string { return template.HTMLEscapeString(strings.Join(words, "")) }
