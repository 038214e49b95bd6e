package web

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/checkup/checkup/internal/server/upload"
)

// signInFields are the fields of the sign-in form itself. No other form has a field with one of these names.
var signInFields = []string{"token", "next", "resubmit"}

// RequestSignIn responds to an unauthenticated request for a page. If a browser has submitted a form, the sign-in page
// preserves and resubmits its fields. The task form's files cannot be preserved, so the sign-in page instead returns to
// that form with the fields filled in.
func (h *Handler) RequestSignIn(w http.ResponseWriter, r *http.Request) {
	// Browsers send the Origin header with every form submission, and the caller has checked that it matches this
	// server.
	isSubmission := r.Method == http.MethodPost && r.Header.Get("Origin") != "" && r.URL.Path != signOutPath
	if !isSubmission {
		redirectToSignIn(w, r)
		return
	}
	r.Body = http.MaxBytesReader(w, r.Body, upload.MaxRegularBodyBytes)
	if form, err := r.MultipartReader(); err == nil {
		values := url.Values{}
		_, _ = readFormFields(form, values) // the fields before an error are kept
		nextURL := "/tasks?" + url.Values{"form": {selectFields(values, settingFields).Encode()}}.Encode()
		writeRedirect(w, signInPath+"?"+url.Values{"error": {signInErrorEnded}, "next": {nextURL}}.Encode())
		return
	}
	if err := r.ParseForm(); err != nil {
		redirectToSignIn(w, r)
		return
	}
	page := signInPage{
		NextURL:         sanitizeRedirectURL(r.URL.RequestURI()),
		HasSessionEnded: true,
		IsResubmission:  true,
		KeptFields:      removeSignInFields(r.PostForm),
	}
	if err := h.writePage(w, r, http.StatusForbidden, page.buildView()); err != nil {
		h.WriteError(w, r, err)
	}
}

func removeSignInFields(values url.Values) url.Values {
	kept := values.Clone()
	for _, name := range signInFields {
		kept.Del(name)
	}
	return kept
}

// getInitialFormValues returns the field values of the task form: the values that RequestSignIn has preserved, or else
// the defaults.
func getInitialFormValues(r *http.Request) url.Values {
	kept, err := url.ParseQuery(r.FormValue("form"))
	if err != nil || len(kept) == 0 {
		return url.Values{"agent": {strings.TrimSpace(r.FormValue("agent"))}, "redact": {"on"}}
	}
	return kept
}
