package web

import (
	"bytes"
	"embed"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"sync"

	"github.com/checkup/checkup/internal/server/auth"
)

//go:embed templates
var templateFiles embed.FS

// loadTemplates caches the result of parseTemplates.
var loadTemplates = sync.OnceValues(parseTemplates)

// parseTemplates returns one template set for each file in templates/pages, by its name without the extension. Each
// set includes the shared templates of the parent directory.
func parseTemplates() (map[string]*template.Template, error) {
	pagePaths, err := fs.Glob(templateFiles, "templates/pages/*.html")
	if err != nil {
		return nil, fmt.Errorf("list page templates: %w", err)
	}
	templates := map[string]*template.Template{}
	for _, pagePath := range pagePaths {
		parsed, err := template.New("").Funcs(templateFuncs).ParseFS(templateFiles, "templates/*.html", pagePath)
		if err != nil {
			return nil, fmt.Errorf("parse %s: %w", pagePath, err)
		}
		templates[strings.TrimSuffix(path.Base(pagePath), ".html")] = parsed
	}
	return templates, nil
}

// A view is the data of the layout template.
type view struct {
	// Template is the name of a file in templates/pages, without the extension.
	Template string
	Title    string
	// Page is the data of that template.
	Page any
	// PollsForUpdates makes app.js fetch the page every second and update it.
	PollsForUpdates bool
	// ReloadsWithoutScript makes a browser without JavaScript reload the page periodically.
	ReloadsWithoutScript bool
	// IsSignedIn and FormError are set by writePage.
	IsSignedIn bool
	FormError  *formError
}

// writePage responds with statusCode and pageView. It renders into a buffer first, so that it writes nothing if the
// template fails.
func (h *Handler) writePage(w http.ResponseWriter, r *http.Request, statusCode int, pageView view) error {
	templates, err := loadTemplates()
	if err != nil {
		return err
	}
	pageView.IsSignedIn = auth.IsAuthenticated(r)
	if rejected := getFormError(r); rejected != nil && statusCode == http.StatusOK {
		pageView.FormError = rejected
		// A reload would remove the error message, and request the form's action URL instead of the page.
		pageView.ReloadsWithoutScript = false
		if rejected.Problem != nil {
			statusCode = rejected.Problem.Status
		}
	}
	var body bytes.Buffer
	if err := templates[pageView.Template].ExecuteTemplate(&body, "layout", pageView); err != nil {
		return fmt.Errorf("render page %s: %w", pageView.Template, err)
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(statusCode)
	_, _ = body.WriteTo(w) // fails only if the client has disconnected
	return nil
}
