// Package web implements the HTML pages. Its templates, stylesheets and script are embedded in the binary.
package web

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/checkup/checkup/internal/app"
	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/server/auth"
	"github.com/checkup/checkup/internal/server/problem"
	"github.com/checkup/checkup/internal/server/upload"
	"github.com/checkup/checkup/internal/text"
)

// maxQuotedRunes is the maximum number of runes of an invalid value that an error message quotes.
const maxQuotedRunes = 40

// spoolCapacity is the number of uploads of the maximum size that can await confirmation.
const spoolCapacity = 2

// repeatableParameters are the query parameters that may occur several times in the URL of a page.
var repeatableParameters = []string{"where", "field", "previous"}

// Options contains the values of the server.Options fields with the same names. No field has a default.
type Options struct {
	RequestTimeout     time.Duration
	LongRequestTimeout time.Duration
	MaxUploadBytes     int64
}

// A Handler serves the pages.
type Handler struct {
	app           *app.App
	authenticator *auth.Authenticator
	options       Options
	spool         *upload.Spool
	// mux and isPagePattern are set by RegisterRoutes. isPagePattern is the set of route patterns that can show a
	// formError.
	mux           *http.ServeMux
	isPagePattern map[string]bool
}

// NewHandler returns a Handler for the app a, configured by options, that uses authenticator for signing in and out.
func NewHandler(a *app.App, authenticator *auth.Authenticator, options Options) *Handler {
	spool := upload.NewSpool(spoolCapacity * options.MaxUploadBytes)
	return &Handler{app: a, authenticator: authenticator, options: options, spool: spool}
}

// Close removes the uploads that await confirmation.
func (h *Handler) Close() { h.spool.Close() }

// A pageFunc handles a request. If it returns an error, it must not have written a response.
type pageFunc func(w http.ResponseWriter, r *http.Request) error

// A taskPageFunc is a pageFunc that also receives the task of the path parameter "id".
type taskPageFunc func(w http.ResponseWriter, r *http.Request, task domain.Task) error

// RegisterRoutes adds the routes of the pages and assets to mux. The caller must authenticate each request whose path
// does not satisfy IsPublicPath.
func (h *Handler) RegisterRoutes(mux *http.ServeMux) {
	for path, asset := range loadAssets() {
		mux.Handle("GET "+path, asset)
	}
	h.mux = mux
	h.isPagePattern = map[string]bool{}
	registerPage := func(pattern string, servePage pageFunc) {
		h.isPagePattern[pattern] = true
		mux.Handle(pattern, h.wrapPage(h.options.RequestTimeout, servePage))
	}
	registerLongPage := func(pattern string, servePage pageFunc) {
		h.isPagePattern[pattern] = true
		mux.Handle(pattern, h.wrapPage(h.options.LongRequestTimeout, servePage))
	}
	registerPage("GET "+signInPath, h.serveSignInPage)
	registerPage("POST "+signInPath, h.submitSignIn)
	registerPage("POST "+signOutPath, h.submitSignOut)
	registerPage("GET /{$}", h.serveTaskListPage)
	registerPage("GET /agent", h.serveAgentPage)
	h.registerGuidelineRoutes(registerPage)
	h.registerQuestionRoutes(mux)
	h.registerSearchRoutes(mux)
	registerPage("GET /items/{id}", h.serveItemPage)
	mux.Handle("POST /items/{id}", h.wrapPage(h.options.LongRequestTimeout, h.submitItemForm))
	registerPage("GET /tasks", h.serveTaskListPage)
	mux.HandleFunc("POST /tasks", h.submitTaskForm)
	mux.Handle("GET /uploads/{id}", h.wrapPage(upload.TransferTimeout, h.injectUpload(h.serveUploadPreviewPage)))
	mux.Handle("POST /uploads/{id}", h.wrapPage(upload.TransferTimeout, h.injectUpload(h.submitUploadPreview)))
	mux.Handle("GET "+storedPreviewPath, h.wrapPage(h.options.LongRequestTimeout, h.serveStoredPreviewPage))
	mux.Handle("POST "+storedPreviewPath, h.wrapPage(h.options.LongRequestTimeout, h.submitStoredPreview))
	registerPage("GET /tasks/{id}", h.injectTask(h.serveTaskPage))
	registerPage("POST /tasks/{id}/pause", h.injectTask(h.pauseTask))
	registerPage("POST /tasks/{id}/resume", h.injectTask(h.resumeTask))
	mux.Handle("POST /tasks/{id}/retry", h.wrapPage(h.options.LongRequestTimeout, h.injectTask(h.retryTask)))
	registerPage("GET /tasks/{id}/delete", h.injectTask(h.serveDeleteConfirmationPage))
	mux.Handle("POST /tasks/{id}/delete", h.wrapPage(h.options.LongRequestTimeout, h.deleteTask))
	registerLongPage("GET /tasks/{id}/results", h.injectTask(h.serveResultsPage))
	registerLongPage("GET /tasks/{id}/results/{instance}", h.injectTask(h.serveConversationPage))
	registerPage("POST /tasks/{id}/results/{instance}/review", h.injectTask(h.saveReview))
	registerPage("POST /tasks/{id}/results/{instance}/review/skip", h.injectTask(h.skipReview))
	registerPage("POST /tasks/{id}/results/{instance}/review/undo", h.injectTask(h.undoReview))
	registerPage("GET /tasks/{id}/reviewer", h.injectTask(h.serveReviewerForm))
	registerPage("POST /tasks/{id}/reviewer", h.injectTask(h.saveReviewer))
	registerPage("GET /tasks/{id}/review", h.injectTask(h.serveReviewQueuePage))
	registerPage("GET /tasks/{id}/review/{instance}", h.injectTask(h.serveReviewRowPage))
	registerPage("GET /tasks/{id}/review/failed", h.injectTask(h.serveFailedRowsPage))
}

// IsPublicPath reports whether path is the sign-in page or an asset. Neither exposes stored data.
func IsPublicPath(path string) bool {
	return path == signInPath || loadAssets()[path] != nil
}

// wrapPage returns a handler that parses a form of at most 1 MB, calls servePage with timeout, and renders its error.
// The handler rejects a repeated query parameter that is not in repeatableParameters.
func (h *Handler) wrapPage(timeout time.Duration, servePage pageFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), timeout)
		defer cancel()
		r.Body = http.MaxBytesReader(w, r.Body, upload.MaxRegularBodyBytes)
		if err := r.ParseForm(); err != nil {
			h.WriteError(w, r, problem.Errorf(http.StatusBadRequest,
				"the form is malformed or larger than 1 MB: go back and submit it again"))
			return
		}
		for name, values := range r.URL.Query() {
			if len(values) > 1 && !slices.Contains(repeatableParameters, name) {
				h.WriteError(w, r, problem.NewRepeatedParameterError(name))
				return
			}
		}
		if err := servePage(w, r.WithContext(ctx)); err != nil {
			h.writePageError(w, r, err)
		}
	}
}

// injectTask returns a pageFunc that loads the task of the path parameter "id" and passes it to servePage.
func (h *Handler) injectTask(servePage taskPageFunc) pageFunc {
	return func(w http.ResponseWriter, r *http.Request) error {
		taskID, err := parsePathID(r, "id")
		if err != nil {
			return err
		}
		task, err := h.app.GetTask(r.Context(), taskID)
		if err != nil {
			return err
		}
		return servePage(w, r, task)
	}
}

// WriteError responds with the error page for err, or with JSON if that page cannot be rendered.
func (h *Handler) WriteError(w http.ResponseWriter, r *http.Request, err error) {
	details := h.convertError(r, err)
	errorView := view{Template: "error", Title: details.Title, Page: details}
	if err := h.writePage(w, r, details.Status, errorView); err != nil {
		problem.WriteDetails(w, details)
	}
}

func (h *Handler) convertError(r *http.Request, err error) *problem.Details {
	return problem.ConvertError(r.Context(), h.app, r.Pattern, err)
}

// NewNotFoundError returns the HTTP 404 error for a URL that matches no page.
func NewNotFoundError() error {
	return problem.Errorf(http.StatusNotFound, "there is no page at this URL")
}

// parsePathID returns the path parameter called name, or HTTP 404 if it is not a positive integer.
func parsePathID(r *http.Request, name string) (int64, error) {
	id, err := strconv.ParseInt(r.PathValue(name), 10, 64)
	if err != nil || id < 1 {
		return 0, NewNotFoundError()
	}
	return id, nil
}

// parseFormInt returns the query or form parameter called name, or 0 if it is empty.
func parseFormInt(r *http.Request, name string) (int64, error) {
	value := r.FormValue(name)
	if value == "" {
		return 0, nil
	}
	number, err := strconv.ParseInt(value, 10, 64)
	if err != nil || number < 0 {
		return 0, problem.NewValidationError("%s must be a non-negative integer, got %q: remove it from the URL",
			name, text.TruncateRunes(value, maxQuotedRunes))
	}
	return number, nil
}

// writeRedirect responds with HTTP 303. Unlike http.Redirect, it does not clean location and writes no body.
func writeRedirect(w http.ResponseWriter, location string) {
	w.Header().Set("Location", location)
	w.WriteHeader(http.StatusSeeOther)
}

func formatTaskURL(taskID int64) string { return fmt.Sprintf("/tasks/%d", taskID) }

func formatResultURL(taskID, instanceID int64) string {
	return fmt.Sprintf("%s/results/%d", formatTaskURL(taskID), instanceID)
}
