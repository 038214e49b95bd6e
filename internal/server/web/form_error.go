package web

import (
	"context"
	"net/http"
	"net/url"
	"path"

	"github.com/checkup/checkup/internal/server/auth"
	"github.com/checkup/checkup/internal/server/problem"
)

// A formError is a rejected form submission, which writePage renders above the page that contains the form.
type formError struct {
	// Problem is nil if the submission succeeded and only prefills the form.
	Problem *problem.Details
	// PageURL is the URL of the page that contains the form. The browser's address bar shows the form's action URL
	// instead.
	PageURL string
	values  url.Values
}

type formErrorKey struct{}

// getFormError returns the formError in the context of r, or nil.
func getFormError(r *http.Request) *formError {
	rejected, _ := r.Context().Value(formErrorKey{}).(*formError)
	return rejected
}

// getSubmittedValue returns the field called name of the formError in the context of r, or "".
func getSubmittedValue(r *http.Request, name string) string {
	if rejected := getFormError(r); rejected != nil {
		return rejected.values.Get(name)
	}
	return ""
}

// writePageError responds with err. If a form's content caused err, the response is the page that contains the form.
func (h *Handler) writePageError(w http.ResponseWriter, r *http.Request, err error) {
	details := h.convertError(r, err)
	isFormError := r.Method == http.MethodPost && details.Status < http.StatusInternalServerError
	if !isFormError || !auth.IsAuthenticated(r) {
		h.WriteError(w, r, details)
		return
	}
	h.servePrefilledPage(w, r, h.findFormPage(r), r.PostForm, details)
}

// servePrefilledPage responds to r with the page at pageURL, whose form contains values. details may be nil.
func (h *Handler) servePrefilledPage(
	w http.ResponseWriter, r *http.Request, pageURL *url.URL, values url.Values, details *problem.Details,
) {
	submission := &formError{Problem: details, PageURL: pageURL.RequestURI(), values: values}
	ctx := context.WithValue(r.Context(), formErrorKey{}, submission)
	pageRequest := newPageRequest(pageURL).WithContext(ctx)
	pageRequest.Header["Cookie"] = r.Header["Cookie"]
	h.mux.ServeHTTP(w, pageRequest)
}

// findFormPage returns the page that r was submitted from: the referrer, or else the page at the nearest ancestor of
// r's path.
func (h *Handler) findFormPage(r *http.Request) *url.URL {
	referrer, err := url.Parse(r.Referer())
	if err == nil && referrer.Path != signInPath && referrer.Path == path.Clean(referrer.Path) {
		pageURL := &url.URL{Path: referrer.Path, RawQuery: referrer.RawQuery}
		if h.isPage(pageURL) {
			return pageURL
		}
	}
	pageURL := &url.URL{Path: r.URL.Path}
	for pageURL.Path != "/" && !h.isPage(pageURL) {
		pageURL.Path = path.Dir(pageURL.Path)
	}
	return pageURL
}

func (h *Handler) isPage(pageURL *url.URL) bool {
	_, pattern := h.mux.Handler(newPageRequest(pageURL))
	return h.isPagePattern[pattern]
}

func newPageRequest(pageURL *url.URL) *http.Request {
	return &http.Request{Method: http.MethodGet, URL: pageURL, Header: http.Header{}, Body: http.NoBody}
}
