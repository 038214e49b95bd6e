package render

import (
	"html"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/testutil"
	"github.com/checkup/checkup/internal/testutil/reporttest"
)

func TestReportWriters_RootCauseFields(t *testing.T) {
	r := reporttest.BuildReport(reporttest.NewFailures("other", 2, 0))
	itemID := r.Items[0].ID
	r.ApplyStoredItems(map[string]domain.Item{itemID: {
		ID:          itemID,
		Title:       "False confirmation",
		State:       domain.ItemRegressed,
		PolicyQuote: "Never guess",
		FixLocation: "prompt",
		PromptEdit:  &domain.PromptEdit{Find: "Be brief.", Replace: "Be exact.\n```\r\x1b[2J<b>"},
	}})
	expectedByWriter := map[string]string{
		"text":     "      - Be brief.\n      + Be exact.\n      + ```",
		"markdown": "```diff\n- Be brief.\n+ Be exact.\n+ ```",
		"html":     "<del>Be <mark>brief.</mark></del>",
	}
	for name, expectedDiff := range expectedByWriter {
		output := renderReport(t, name, r)
		requireSubstringsInOrder(t, output, "False confirmation", "egressed", "Never guess", "in the system prompt")
		testutil.AssertContains(t, name, output, expectedDiff)
		if name != "html" {
			testutil.AssertNotContains(t, name, output, "\x1b", "\r")
		}
	}
	body, err := BuildHTMLBody(r, Links{ItemPageURL: func(id string) string { return "/items/" + id }})
	testutil.RequireNoError(t, err)
	testutil.AssertContains(t, "body", string(body), `<a href="/items/`+itemID+`">False confirmation</a>`, "&lt;b&gt;")
}

func TestBuildPromptDiffHTML_PreservesText(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	generateText := func() string {
		var generated strings.Builder
		for range random.IntN(8) {
			generated.WriteString([]string{"a", " ", " a", "\n", "耳", "<mark>", "&"}[random.IntN(7)])
		}
		return generated.String()
	}
	pattern := regexp.MustCompile(`(?s)</figcaption>(?:<del>(.*)</del>)?(?:<ins>(.*)</ins>)?</figure>$`)
	markRemover := strings.NewReplacer("<mark>", "", "</mark>", "")
	for range 2000 {
		expected := domain.PromptEdit{Find: generateText(), Replace: generateText()}
		match := pattern.FindStringSubmatch(markRemover.Replace(string(BuildPromptDiffHTML(expected))))
		actual := domain.PromptEdit{Find: html.UnescapeString(match[1]), Replace: html.UnescapeString(match[2])}
		testutil.RequireEqual(t, "text of the diff", expected, actual)
	}
}
