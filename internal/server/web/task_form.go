package web

import (
	"context"
	"io"
	"mime/multipart"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/checkup/checkup/internal/app"
	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/server/problem"
	"github.com/checkup/checkup/internal/server/upload"
	"github.com/checkup/checkup/internal/text"
)

// The maximum number of fields that precede the files in the task form, and the maximum size of each field in bytes.
const (
	maxFormFields     = 32
	maxFormFieldBytes = 4 << 10
)

// settingFields are the fields of the template "task-settings", which parseTaskInput reads.
var settingFields = []string{
	"agent", "judge", "rubric", "budget", "sample", "sampleSize", "limit", "redact", "fresh", "batchApi",
}

// A taskForm is the data of the form that creates a task.
type taskForm struct {
	// Values contains the submitted or initial field values.
	Values url.Values
	// Model is "" if the server has no provider.
	Model              string
	RubricNames        []string
	MaxUploadMegabytes int64
	// Problem is the error of the previous submission, or nil.
	Problem *problem.Details
}

func (h *Handler) newTaskForm(values url.Values) taskForm {
	form := taskForm{
		Values:             values,
		MaxUploadMegabytes: h.options.MaxUploadBytes >> 20,
	}
	if err := h.app.Config.RequireProvider(); err == nil {
		form.Model = h.app.Config.Model
	}
	return form
}

// submitTaskForm redirects to the preview of the form's task. After a client error, it renders the form again with the
// submitted values and the error.
func (h *Handler) submitTaskForm(w http.ResponseWriter, r *http.Request) {
	form := h.newTaskForm(url.Values{})
	previewURL, err := h.preparePreview(w, r, form.Values)
	if err == nil && r.Header.Get("X-Requested-With") != "" {
		// XMLHttpRequest would follow a redirect, and the preview would be computed twice.
		w.Header().Set("Location", previewURL)
		w.WriteHeader(http.StatusCreated)
		return
	}
	if err == nil {
		writeRedirect(w, previewURL)
		return
	}
	form.Problem = h.convertError(r, err)
	if form.Problem.Status >= http.StatusInternalServerError && form.Problem.Status != http.StatusInsufficientStorage {
		h.WriteError(w, r, form.Problem)
		return
	}
	ctx, cancel := context.WithTimeout(r.Context(), h.options.RequestTimeout)
	defer cancel()
	if err := h.writeTaskList(w, r.WithContext(ctx), form.Problem.Status, domain.TaskFilter{}, form); err != nil {
		h.WriteError(w, r, form.Problem)
	}
}

// preparePreview reads the multipart form of r, and returns the URL of its preview. If r has the query parameter
// "stored", the preview covers the stored conversations; otherwise it covers the form's files, which are saved in the
// spool. The form's fields are added to values, even after an error.
func (h *Handler) preparePreview(w http.ResponseWriter, r *http.Request, values url.Values) (string, error) {
	body, err := upload.NewUpload(w, r, h.options.MaxUploadBytes)
	if err != nil {
		return "", err
	}
	// Browsers do not display a response until they have sent the whole request.
	defer body.DiscardBody()
	form, err := r.MultipartReader()
	if err != nil {
		return "", problem.Errorf(http.StatusUnsupportedMediaType,
			"this URL accepts only the page's multipart form: API clients must use /api/v1/tasks")
	}
	firstFile, err := readFormFields(form, values)
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(r.Context(), h.options.RequestTimeout)
	defer cancel()
	if _, err := h.buildTaskSpec(ctx, values); err != nil {
		return "", err
	}
	usesStored := r.URL.Query().Has("stored")
	switch {
	case usesStored && firstFile != nil:
		return "", problem.NewValidationError(
			"a file is selected: preview it, or reload the page to use stored conversations")
	case usesStored:
		return formatStoredPreviewURL(values), nil
	case firstFile == nil:
		return "", problem.NewValidationError("no file is selected: select a file with conversations")
	}
	uploadID, err := body.SaveFiles(h.spool, upload.ReadFormFiles(form, firstFile), selectFields(values, settingFields))
	return formatUploadURL(uploadID), err
}

// selectFields returns the fields of values whose names are in any of nameLists.
func selectFields(values url.Values, nameLists ...[]string) url.Values {
	selected := url.Values{}
	for _, name := range slices.Concat(nameLists...) {
		if values.Has(name) {
			selected[name] = values[name]
		}
	}
	return selected
}

// readFormFields adds the fields that precede the first file of form to values. It returns that file, or nil if form
// has none.
func readFormFields(form *multipart.Reader, values url.Values) (*multipart.Part, error) {
	for range maxFormFields {
		part, err := form.NextPart()
		if upload.IsCleanEOF(err) {
			return nil, nil
		}
		if err != nil {
			return nil, upload.ConvertReadError(err)
		}
		if part.FileName() != "" {
			return part, nil
		}
		value, err := io.ReadAll(io.LimitReader(part, maxFormFieldBytes+1))
		if err != nil {
			return nil, upload.ConvertReadError(err)
		}
		if len(value) > maxFormFieldBytes {
			return nil, problem.NewValidationError("the field %q is longer than %d KB: shorten it",
				text.TruncateRunes(part.FormName(), maxQuotedRunes), maxFormFieldBytes>>10)
		}
		values.Set(part.FormName(), strings.TrimSpace(string(value)))
	}
	return nil, problem.NewValidationError("the form must have fewer than %d fields: reload the page", maxFormFields)
}

func parseTaskInput(values url.Values) (app.TaskInput, error) {
	input := app.TaskInput{
		Agent:  strings.TrimSpace(values.Get("agent")),
		Rubric: values.Get("rubric"),
		Budget: values.Get("budget"),
		// Conversations are sent to a provider only if the form explicitly selects the model.
		Offline:  values.Get("judge") != "model",
		Redact:   values.Has("redact"),
		Fresh:    values.Has("fresh"),
		BatchAPI: values.Has("batchApi"),
	}
	if values.Get("sample") != "" {
		percent, err := strconv.ParseFloat(values.Get("sample"), 64)
		isInRange := percent >= 0 && percent <= 100 // false for NaN
		if err != nil || !isInRange {
			return app.TaskInput{}, problem.NewValidationError("sample must be a percentage from 0 to 100, got %q",
				text.TruncateRunes(values.Get("sample"), maxQuotedRunes))
		}
		input.Sample = new(percent / 100)
	}
	for name, target := range map[string]*int64{"sampleSize": &input.SampleSize, "limit": &input.Limit} {
		if values.Get(name) == "" {
			continue
		}
		count, err := strconv.ParseInt(values.Get(name), 10, 64)
		if err != nil || count < 1 {
			return app.TaskInput{}, problem.NewValidationError("%s must be a positive integer, got %q",
				name, text.TruncateRunes(values.Get(name), maxQuotedRunes))
		}
		*target = count
	}
	return input, nil
}
