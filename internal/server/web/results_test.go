package web

import (
	"net/url"
	"strings"
	"testing"

	"github.com/checkup/checkup/internal/testutil"
)

func TestResultsPage_LinksPartialCountToFullCount(t *testing.T) {
	templates, err := parseTemplates()
	testutil.RequireNoError(t, err)
	list := resultListPage{Query: url.Values{"where": {"plan=pro"}}, Cursor: 7}
	page := resultsPage{resultListPage: list, MatchCount: 20_000, IsCountPartial: true}
	var markup strings.Builder
	err = templates["results"].ExecuteTemplate(&markup, "layout", view{Template: "results", Page: page})
	testutil.RequireNoError(t, err)
	testutil.AssertContains(t, "count", markup.String(), "20,000+ matches")
	testutil.AssertContains(t, "link", markup.String(), `href="?cursor=7&amp;where=plan%3Dpro&amp;count=all"`)
}
