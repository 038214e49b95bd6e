package web

import (
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/server/problem"
)

const resultPageSize = 50

// A resultListPage is one page of a task's results.
type resultListPage struct {
	taskLayout
	domain.ResultPage
	// Query contains the non-empty filter parameters, without the cursor.
	Query url.Values
	// Cursor is 0 on the first page.
	Cursor int64
}

// A resultsPage is a resultListPage with a filter form.
type resultsPage struct {
	resultListPage
	Form filterForm
	// MatchCount is the number of results on all pages, or a lower bound if IsCountPartial is true.
	MatchCount     int64
	IsCountPartial bool
	// Item is the item of the filter, or nil.
	Item *domain.Item
	// Problem is the error of an invalid filter or cursor, or nil.
	Problem *problem.Details
}

func (h *Handler) serveResultsPage(w http.ResponseWriter, r *http.Request, task domain.Task) error {
	ctx := r.Context()
	query := cleanFilterQuery(r.URL.Query())
	list, err := h.loadResultList(r, taskLayout{Task: task, ActiveTab: tabResults}, query, resultPageSize)
	page := resultsPage{resultListPage: list}
	statusCode := http.StatusOK
	if err == nil {
		page.MatchCount, page.IsCountPartial, err = h.countMatches(r, list)
	}
	if err != nil {
		page.Problem = h.convertError(r, err)
		statusCode = page.Problem.Status
	}
	if statusCode >= http.StatusInternalServerError {
		return page.Problem
	}
	page.Form, err = h.buildFilterForm(ctx, task, query)
	if err != nil {
		return err
	}
	if query.Has("item") && page.Problem == nil {
		page.Item, err = h.app.FindTaskItem(ctx, task, strings.ToLower(query.Get("item")))
		if err != nil {
			return err
		}
	}
	return h.writePage(w, r, statusCode, view{Template: "results", Title: page.formatTitle("Results"), Page: page})
}

// countMatches returns the number of results on all pages of list. In a large task it returns a lower bound and
// isPartial is true, unless the parameter "count" of r is "all".
func (h *Handler) countMatches(r *http.Request, list resultListPage) (matchCount int64, isPartial bool, err error) {
	filter := buildFilter(list.Query)
	switch {
	case list.Cursor == 0 && list.NextCursor == 0:
		return int64(len(list.Results)), false, nil
	case len(list.Query) == 0:
		return list.Task.Candidates, false, nil
	case r.URL.Query().Get("count") == "all":
		matchCount, err = h.app.CountMatchingResults(r.Context(), list.Task, filter)
		return matchCount, false, err
	}
	matchCount, isExact, err := h.app.CountFirstMatches(r.Context(), list.Task, filter)
	return max(matchCount, int64(len(list.Results))), !isExact, err
}

// loadResultList returns at most pageSize results of layout.Task that match query. The results follow the instance in
// the parameter "cursor" of r, or precede the instance in the parameter "before". After an error, the returned page has
// no results but can still be rendered.
func (h *Handler) loadResultList(
	r *http.Request, layout taskLayout, query url.Values, pageSize int,
) (resultListPage, error) {
	page := resultListPage{taskLayout: layout, Query: query}
	filter := buildFilter(query)
	cursor, err := parseFormInt(r, "cursor")
	if err != nil {
		return page, err
	}
	beforeID, err := parseFormInt(r, "before")
	if err != nil {
		return page, err
	}
	if beforeID != 0 {
		precedingIDs, err := h.app.ListPrecedingInstances(r.Context(), layout.Task, filter, beforeID, pageSize+1)
		if err != nil {
			return page, err
		}
		cursor = 0
		if len(precedingIDs) > pageSize {
			cursor = precedingIDs[pageSize]
		}
	}
	page.Cursor = cursor
	page.ResultPage, err = h.app.ListResults(r.Context(), layout.Task, filter, cursor, pageSize)
	return page, err
}

// BuildQueryString returns "?" and the current filters, with the parameter name set to value.
func (p resultListPage) BuildQueryString(name, value string) string {
	query := url.Values{}
	maps.Copy(query, p.Query)
	query.Set(name, value)
	return "?" + query.Encode()
}

// GetConversationURL returns the URL of the page of instanceID, with the filters and the cursor for its navigation.
func (p resultListPage) GetConversationURL(instanceID int64) string {
	return p.GetResultURL(instanceID) + formatListQuery(p.Query, p.Cursor)
}

// GetFullCountURL returns the URL of the current page with the exact number of matches.
func (p resultListPage) GetFullCountURL() string {
	return formatListQuery(p.Query, p.Cursor) + "&count=all"
}

func (p resultListPage) GetFirstPageURL() string { return "?" + p.Query.Encode() }

func (p resultListPage) GetPreviousPageURL() string {
	return p.BuildQueryString("before", strconv.FormatInt(p.Cursor+1, 10))
}

func (p resultListPage) GetNextPageURL() string { return formatListQuery(p.Query, p.NextCursor) }

// formatListQuery returns "?" with the parameters of filterQuery and cursor, or "" if both are empty.
func formatListQuery(filterQuery url.Values, cursor int64) string {
	query := url.Values{}
	maps.Copy(query, filterQuery)
	if cursor != 0 {
		query.Set("cursor", strconv.FormatInt(cursor, 10))
	}
	if len(query) == 0 {
		return ""
	}
	return "?" + query.Encode()
}
