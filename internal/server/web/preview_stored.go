package web

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"time"

	"github.com/checkup/checkup/internal/app"
	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/server/problem"
	"github.com/checkup/checkup/internal/text"
)

const (
	storedPreviewPath = "/tasks/stored"
	// maxYear is the maximum year of a date, so that the day after any valid date is within the range of RFC 3339.
	maxYear = 9998
)

// dateRangeFields are the form fields for the first and the last day of the selected conversations, in UTC.
var dateRangeFields = []string{"from", "to"}

func formatStoredPreviewURL(values url.Values) string {
	return storedPreviewPath + "?" + selectFields(values, settingFields, dateRangeFields).Encode()
}

func (h *Handler) serveStoredPreviewPage(w http.ResponseWriter, r *http.Request) error {
	values := r.URL.Query()
	if len(values) == 0 {
		values.Set("redact", "on")
	}
	if !values.Has("judge") && h.app.Config.RequireProvider() == nil {
		values.Set("judge", "model")
	}
	return h.writeStoredPreview(w, r, values, nil)
}

// writeStoredPreview responds with the estimate for values. It shows the validation error of values, or else startErr.
func (h *Handler) writeStoredPreview(w http.ResponseWriter, r *http.Request, values url.Values, startErr error) error {
	page := previewPage{ActionURL: storedPreviewPath, Form: h.newTaskForm(values)}
	spec, err := h.buildStoredSpec(r.Context(), values)
	if err != nil {
		return h.writePreview(w, r, page, err)
	}
	page.Preview.Estimate, err = h.app.EstimateTask(r.Context(), spec, nil)
	if err != nil {
		return h.writePreview(w, r, page, err)
	}
	page.applySpec(spec, computeSettingsDigest(spec, domain.InputOptions{}))
	return h.writePreview(w, r, page, startErr)
}

func (h *Handler) submitStoredPreview(w http.ResponseWriter, r *http.Request) error {
	if r.PostFormValue("intent") != intentStart {
		writeRedirect(w, formatStoredPreviewURL(r.PostForm))
		return nil
	}
	spec, err := h.buildStoredSpec(r.Context(), r.PostForm)
	if err != nil || computeSettingsDigest(spec, domain.InputOptions{}) != r.PostFormValue("digest") {
		return h.writeStoredPreview(w, r, r.PostForm, errPreviewOutdated)
	}
	task, _, err := h.app.SubmitTask(r.Context(), app.Submission{TaskSpec: spec})
	if err != nil {
		return h.writeStoredPreview(w, r, r.PostForm, err)
	}
	writeRedirect(w, formatTaskURL(task.ID))
	return nil
}

// buildStoredSpec is like buildTaskSpec, and also applies the date range in values, which includes its last day.
func (h *Handler) buildStoredSpec(ctx context.Context, values url.Values) (app.TaskSpec, error) {
	firstDay, firstErr := parseDay("the first day", values.Get("from"))
	lastDay, lastErr := parseDay("the last day", values.Get("to"))
	spec, specErr := h.buildTaskSpec(ctx, values)
	if err := cmp.Or(firstErr, lastErr, specErr); err != nil {
		return app.TaskSpec{}, err
	}
	spec.Selection.Since = firstDay
	if lastDay.IsZero() {
		return spec, nil
	}
	if lastDay.Before(firstDay) {
		return app.TaskSpec{}, problem.NewValidationError("the first day must not be after the last day, got %s and %s",
			values.Get("from"), values.Get("to"))
	}
	spec.Selection.Until = lastDay.AddDate(0, 0, 1)
	return spec, nil
}

// parseDay returns the start of the date in value, or the zero time for "". Error messages start with label.
func parseDay(label, value string) (time.Time, error) {
	if value == "" {
		return time.Time{}, nil
	}
	day, err := time.Parse(time.DateOnly, value)
	if err != nil || day.Year() > maxYear {
		return time.Time{}, problem.NewValidationError("%s must be a date such as 2027-01-31, got %q",
			label, text.TruncateRunes(value, maxQuotedRunes))
	}
	return day, nil
}
