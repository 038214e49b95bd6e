package web

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/render"
	"github.com/checkup/checkup/internal/server/problem"
	"github.com/checkup/checkup/internal/text"
)

// maxExpandedCases is the maximum number of cases that are initially visible. The remaining cases are collapsed.
const maxExpandedCases = 5

// maxMenuItems is the maximum length of itemPage.OtherItems.
const maxMenuItems = 50

// An itemPage shows one item with the forms that change it.
type itemPage struct {
	*domain.ItemDetail
	// OtherItems lists the menu's target items for a merge or a move. If HasUnlistedItems is true, the forms also
	// accept an item id.
	OtherItems       []domain.Item
	HasUnlistedItems bool
	// Confirmation describes the operation that redirected to the page, or is "".
	Confirmation string
	// Warning reports that no conversation has the metadata key of the resolution that was just saved, or is "".
	Warning string
	// Submitted and Problem are the values and the error of a rejected form, or nil.
	Submitted url.Values
	Problem   *problem.Details
}

// A caseView is the data of the template "item-case".
type caseView struct {
	domain.ItemCase
	IsSelected bool
}

func (h *Handler) serveItemPage(w http.ResponseWriter, r *http.Request) error {
	item, err := h.app.GetItemDetail(r.Context(), r.PathValue("id"))
	if err != nil {
		return err
	}
	if item.ID != r.PathValue("id") {
		writeRedirect(w, formatItemURL(item.ID)+"?done=merge")
		return nil
	}
	page := itemPage{ItemDetail: item, Confirmation: itemOperations[r.FormValue("done")].confirmation}
	if r.FormValue("done") == "resolve" && item.Resolution != nil && item.Resolution.Key != "" {
		warning, err := h.app.DescribeMissingItemKey(r.Context(), item.ID, item.Resolution.Key)
		if err != nil {
			return err
		}
		page.Warning = text.CapitalizeFirst(warning)
	}
	return h.writeItemPage(w, r, http.StatusOK, page)
}

// writeItemPage sets page.OtherItems, and responds with statusCode and page.
func (h *Handler) writeItemPage(w http.ResponseWriter, r *http.Request, statusCode int, page itemPage) error {
	var err error
	page.OtherItems, page.HasUnlistedItems, err = h.app.ListSimilarItems(r.Context(), page.Item, maxMenuItems)
	if err != nil {
		return err
	}
	// The title omits the item's title, because browsers store titles in their history.
	title := "Item " + page.ID + " · " + formatAgentName(page.Agent)
	return h.writePage(w, r, statusCode, view{Template: "item", Title: title, Page: page})
}

// GetProblem returns p.Problem if one of operations was rejected, otherwise nil.
func (p itemPage) GetProblem(operations ...string) *problem.Details {
	if !slices.Contains(operations, p.Submitted.Get("operation")) {
		return nil
	}
	return p.Problem
}

// GetFieldValue returns the value of the field called name in the rejected form, or else storedValue.
func (p itemPage) GetFieldValue(name, storedValue string) string {
	if p.Submitted.Has(name) {
		return p.Submitted.Get(name)
	}
	return storedValue
}

func (p itemPage) FormatBrief() string { return render.FormatItemBrief(p.ItemDetail) }

func (p itemPage) ListExpandedCases() []caseView {
	return p.buildCaseViews(p.Cases[:min(len(p.Cases), maxExpandedCases)])
}

func (p itemPage) ListCollapsedCases() []caseView {
	return p.buildCaseViews(p.Cases[min(len(p.Cases), maxExpandedCases):])
}

func (p itemPage) buildCaseViews(cases []domain.ItemCase) []caseView {
	var views []caseView
	for _, itemCase := range cases {
		isSelected := slices.Contains(p.Submitted["finding"], itemCase.FormatReference())
		views = append(views, caseView{ItemCase: itemCase, IsSelected: isSelected})
	}
	return views
}

func (c caseView) GetConversationURL() string { return formatResultURL(c.TaskID, c.InstanceID) }

func formatItemHeadline(item domain.TrackedItem) string { return text.CapitalizeFirst(item.Headline) }

func formatItemURL(itemID string) string { return "/items/" + url.PathEscape(itemID) }

// A rateMetric is one labelled rate above the chart.
type rateMetric struct {
	Label string
	*domain.Rate
}

// ListMetrics returns the rates before and after the fix. If there is no rate after a fix, the last element is the
// recent rate.
func (p itemPage) ListMetrics() []rateMetric {
	resolution := cmp.Or(p.Resolution, &domain.Resolution{})
	latest := rateMetric{Label: "After the fix", Rate: resolution.After}
	switch {
	case resolution.After == nil:
		latest = rateMetric{Label: "Recent rate", Rate: p.Rate}
	case resolution.Interim != nil:
		latest.Label = "Since it regressed"
	}
	metrics := []rateMetric{
		{Label: "Before the fix", Rate: resolution.Before},
		{Label: "After the fix", Rate: resolution.Interim},
		latest,
	}
	return slices.DeleteFunc(metrics, func(metric rateMetric) bool { return metric.Rate == nil })
}
