package web

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/checkup/checkup/internal/domain"
)

// A reviewPage shows one row of the random sample, or the end of the queue if Conversation is nil.
type reviewPage struct {
	conversationPage
	Counts domain.ReviewCounts
	// IsUndone is true if the reviewer's verdict on the row has just been deleted.
	IsUndone bool
}

// A savedReview is the review that the reviewer has just saved, with its row.
type savedReview struct {
	domain.ReviewRecord
	Result domain.Result
}

// serveReviewQueuePage leases the next row of the random sample of task, and redirects to that row's own URL, so that
// the browser's history identifies each row. An extraction has no reviews, so it redirects to the FAILED rows instead.
func (h *Handler) serveReviewQueuePage(w http.ResponseWriter, r *http.Request, task domain.Task) error {
	if isExtraction(task) {
		writeRedirect(w, formatFailedRowsURL(task.ID))
		return nil
	}
	reviewer := getReviewer(r)
	if reviewer == "" {
		return h.serveReviewerForm(w, r, task)
	}
	savedInstanceID, err := parseFormInt(r, "saved")
	if err != nil {
		return err
	}
	instanceID, err := h.app.ClaimReview(r.Context(), task, reviewer)
	if err != nil {
		return err
	}
	if instanceID == 0 || getFormError(r) != nil {
		return h.writeReviewPage(w, r, task, instanceID)
	}
	writeRedirect(w, appendSavedParameter(formatReviewURL(task.ID, instanceID), savedInstanceID))
	return nil
}

func (h *Handler) serveReviewRowPage(w http.ResponseWriter, r *http.Request, task domain.Task) error {
	instanceID, err := parsePathID(r, "instance")
	if err != nil {
		return err
	}
	return h.writeReviewPage(w, r, task, instanceID)
}

// writeReviewPage renders the row of task with instanceID, or the end of the queue if instanceID is 0.
func (h *Handler) writeReviewPage(w http.ResponseWriter, r *http.Request, task domain.Task, instanceID int64) error {
	layout := taskLayout{Task: task, ActiveTab: tabReview}
	page := reviewPage{taskLayout: layout, Reviewer: getReviewer(r), IsUndone: r.FormValue("undone") != ""}
	var err error
	if instanceID != 0 {
		page.conversationPage, err = h.loadConversationPage(r, layout, instanceID)
		if err != nil {
			return err
		}
	}
	page.Saved, err = h.loadSavedReview(r, task)
	if err != nil {
		return err
	}
	page.Counts, err = h.app.CountReviews(r.Context(), task)
	if err != nil {
		return err
	}
	return h.writePage(w, r, http.StatusOK, view{Template: "review", Title: page.formatTitle("Review"), Page: page})
}

// loadSavedReview returns the reviewer's latest review of the row of task in the query parameter "saved" of r, or nil.
func (h *Handler) loadSavedReview(r *http.Request, task domain.Task) (*savedReview, error) {
	instanceID, err := parseFormInt(r, "saved")
	if err != nil || instanceID == 0 {
		return nil, err
	}
	history, err := h.app.ListReviewHistory(r.Context(), task, instanceID)
	if err != nil {
		return nil, err
	}
	record := findLatestReview(history, getReviewer(r))
	if record == nil {
		return nil, nil
	}
	transcript, err := h.app.GetTranscript(r.Context(), task, instanceID)
	if err != nil {
		return nil, err
	}
	return &savedReview{ReviewRecord: *record, Result: transcript.Result}, nil
}

// findLatestReview returns the first review by reviewer in history, which is sorted newest first, or nil.
func findLatestReview(history []domain.ReviewRecord, reviewer string) *domain.ReviewRecord {
	for _, record := range history {
		if reviewer != "" && record.Reviewer == reviewer {
			return &record
		}
	}
	return nil
}

// saveReview stores the review form in r for a row of task. It redirects to the next row if the form has the field
// "queue", and otherwise to the reviewed row.
func (h *Handler) saveReview(w http.ResponseWriter, r *http.Request, task domain.Task) error {
	instanceID, reviewer, err := parseReviewAction(w, r)
	if err != nil {
		return err
	}
	review := domain.Review{
		Outcome:     domain.Outcome(r.PostForm.Get("verdict")),
		FailureMode: r.PostForm.Get("failureMode"),
		Note:        strings.TrimSpace(strings.ReplaceAll(r.PostForm.Get("note"), "\r\n", "\n")),
		Reviewer:    reviewer,
	}
	if err := h.app.SaveReview(r.Context(), task, instanceID, review); err != nil {
		return err
	}
	location := formatReturnURL(r, task.ID, instanceID)
	if r.PostForm.Has("queue") {
		location = formatReviewQueueURL(task.ID)
	}
	writeRedirect(w, appendSavedParameter(location, instanceID))
	return nil
}

func (h *Handler) skipReview(w http.ResponseWriter, r *http.Request, task domain.Task) error {
	instanceID, reviewer, err := parseReviewAction(w, r)
	if err != nil {
		return err
	}
	if err := h.app.SkipReview(r.Context(), task, instanceID, reviewer); err != nil {
		return err
	}
	writeRedirect(w, formatReviewQueueURL(task.ID))
	return nil
}

// undoReview deletes the review in the form field "review" of r, and responds with its row in task, whose form has
// the review's note and failure mode. If the review has neither or does not exist, it redirects to the row instead, so
// a repeated submission succeeds.
func (h *Handler) undoReview(w http.ResponseWriter, r *http.Request, task domain.Task) error {
	instanceID, reviewer, err := parseReviewAction(w, r)
	if err != nil {
		return err
	}
	reviewID, err := parseFormInt(r, "review")
	if err != nil {
		return err
	}
	history, err := h.app.ListReviewHistory(r.Context(), task, instanceID)
	if err != nil {
		return err
	}
	_, err = h.app.UndoReview(r.Context(), task, reviewer, reviewID)
	if err != nil && !domain.HasCode(err, domain.CodeNotFound) {
		return err
	}
	location := formatReturnURL(r, task.ID, instanceID)
	if r.PostForm.Has("queue") {
		location = formatReviewURL(task.ID, instanceID) + "?undone=1"
	}
	index := slices.IndexFunc(history, func(record domain.ReviewRecord) bool {
		return record.ID == reviewID && record.Reviewer == reviewer
	})
	if index < 0 || history[index].Note+history[index].FailureMode == "" {
		writeRedirect(w, location)
		return nil
	}
	pageURL, err := url.Parse(location)
	if err != nil {
		return err
	}
	undone := history[index]
	values := url.Values{
		"verdict": {string(undone.Outcome)}, "failureMode": {undone.FailureMode}, "note": {undone.Note},
	}
	h.servePrefilledPage(w, r, pageURL, values, nil)
	return nil
}

// parseReviewAction returns the row and the reviewer of a submitted review form.
func parseReviewAction(w http.ResponseWriter, r *http.Request) (instanceID int64, reviewer string, err error) {
	instanceID, err = parsePathID(r, "instance")
	if err != nil {
		return 0, "", err
	}
	reviewer, err = resolveReviewer(w, r)
	return instanceID, reviewer, err
}

// appendSavedParameter adds the query parameter "saved" to path, unless instanceID is 0.
func appendSavedParameter(path string, instanceID int64) string {
	if instanceID == 0 {
		return path
	}
	separator := "?"
	if strings.Contains(path, "?") {
		separator = "&"
	}
	return fmt.Sprintf("%s%ssaved=%d", path, separator, instanceID)
}

func formatReviewQueueURL(taskID int64) string { return formatTaskURL(taskID) + "/review" }

func formatReviewURL(taskID, instanceID int64) string {
	return fmt.Sprintf("%s/%d", formatReviewQueueURL(taskID), instanceID)
}
