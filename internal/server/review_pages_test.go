package server

import (
	"net/http"
	"net/url"
	"path"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/checkup/checkup/internal/testutil"
	"github.com/checkup/checkup/internal/testutil/fakellm"
)

var undoButtonPattern = regexp.MustCompile(`name="review" value="(\d+)"`)

// A testReviewer sends requests for the pages of task 1 with the cookie of a reviewer's name.
type testReviewer struct {
	server       *testServer
	cookieHeader string
}

func (s *testServer) newReviewer(name string) testReviewer {
	s.t.Helper()
	response := s.postForm("/tasks/1/reviewer", "reviewer="+url.QueryEscape(name)).requireRedirect("/tasks/1/review")
	cookie, _, _ := strings.Cut(response.header.Get("Set-Cookie"), ";")
	return testReviewer{server: s, cookieHeader: "Cookie: " + cookie}
}

func (r testReviewer) getPage(pagePath string) testResponse {
	r.server.t.Helper()
	return r.server.sendRequest("GET "+pagePath, "", r.cookieHeader)
}

// claimRow returns the instance id that the review queue redirects to.
func (r testReviewer) claimRow() string {
	r.server.t.Helper()
	return path.Base(r.getPage("/tasks/1/review").requireStatus(http.StatusSeeOther).header.Get("Location"))
}

// submitForm posts encodedForm to the review form's action for instanceID, followed by suffix, and returns the
// response.
func (r testReviewer) submitForm(instanceID, suffix, encodedForm string) testResponse {
	r.server.t.Helper()
	return r.server.sendRequest("POST /tasks/1/results/"+instanceID+"/review"+suffix, encodedForm, r.cookieHeader,
		"Content-Type: application/x-www-form-urlencoded",
		"Referer: "+r.server.baseURL+"/tasks/1/review/"+instanceID)
}

func TestReviewPage_HidesVerdictsUntilDecided(t *testing.T) {
	s := startServerWithWorker(t, fakellm.Options{Seed: 1})
	content := strings.Replace(fakellm.FormatConversations(1, 1), "{", `{"metadata": {"label": "gold-label"},`, 1)
	s.importAndRunTask(content, `{}`)
	s.getPage("/tasks/1/review").assertContains("Your name")
	s.postForm("/tasks/1/reviewer", "reviewer=+").requireStatus(http.StatusUnprocessableEntity, "enter your name")
	s.newReviewer("Ann").submitForm("1", "", "verdict=SUCCESS&note=first-note").requireStatus(http.StatusSeeOther)

	reviewer := s.newReviewer("李; Bo")
	verdictMarkers := []string{"<mark", "card diagnosis", "first-note", "gold-label"}
	reviewer.getPage("/tasks/1/review/1").assertNotContains(verdictMarkers...).assertNotContains(" selected", " open>")
	reviewer.submitForm("1", "", "queue=1&verdict=FAILURE&failureMode=unknown&note=kept-note").
		requireStatus(http.StatusUnprocessableEntity, "kept-note", "李; Bo").
		assertNotContains(verdictMarkers...)
	reviewer.submitForm("1", "", "queue=1&verdict=FAILURE&failureMode=other").requireRedirect("/tasks/1/review?saved=1")
	reviewer.getPage("/tasks/1/review/1").assertContains(verdictMarkers...).assertContains("Disputed")
}

func TestReviewPage_RepeatedUndoDeletesOneReview(t *testing.T) {
	s := startServerWithWorker(t, fakellm.Options{Seed: 1})
	s.importAndRunTask(fakellm.FormatConversations(1, 2), `{}`)
	reviewer := s.newReviewer("Ann")
	reviewer.submitForm("1", "", "verdict=SUCCESS").requireStatus(http.StatusSeeOther)
	reviewer.submitForm("2", "", "verdict=SUCCESS").requireRedirect("/tasks/1/results/2?saved=2")
	undoForm := "review=" + undoButtonPattern.FindStringSubmatch(reviewer.getPage("/tasks/1/results/2?saved=2").body)[1]

	s.newReviewer("Bo").submitForm("2", "/undo", undoForm).requireStatus(http.StatusSeeOther)
	reviewer.getPage("/tasks/1/review").assertContains("2 reviewed")
	for range 2 {
		reviewer.submitForm("2", "/undo", undoForm).requireRedirect("/tasks/1/results/2")
	}
	reviewer.getPage("/tasks/1/review/2").assertContains("1 reviewed")
}

func TestReviewPage_OmitsPrunedConversations(t *testing.T) {
	s := startServerWithWorker(t, fakellm.Options{Seed: 1})
	s.importAndRunTask(fakellm.FormatConversations(1, 3), `{}`)
	reviewer := s.newReviewer("Ann")
	instanceID := reviewer.claimRow()
	_, err := s.app.PruneConversations(t.Context(), time.Now().AddDate(1, 0, 0))
	testutil.RequireNoError(t, err)
	reviewer.getPage("/tasks/1/review").requireStatus(http.StatusOK, "Nothing left for you")
	reviewer.getPage("/tasks/1/review/" + instanceID).assertContains("was pruned").assertNotContains("review-form")
}

func TestTaskPage_ShowsCorrectedRateAfterRandomReviews(t *testing.T) {
	const reviewCount = 30
	s := startServerWithWorker(t, fakellm.Options{Seed: 1})
	s.importAndRunTask(fakellm.FormatConversations(1, 60), `{}`)
	s.getPage("/tasks/1").assertContains("judge is unchecked")
	reviewer := s.newReviewer("Ann")
	for index := range reviewCount {
		verdict := []string{"SUCCESS", "FAILURE"}[index%2]
		reviewer.submitForm(reviewer.claimRow(), "", "queue=1&verdict="+verdict).requireStatus(http.StatusSeeOther)
	}
	s.getPage("/tasks/1").assertContains("; corrected ", "from 30 random reviews", "Precision", "Recall")
	s.getPage("/tasks/1/results?review=corrected").assertContains("The judge said", "review=corrected")
	s.callAPI("GET /tasks/1/export?format=csv&review=corrected", "").requireStatus(http.StatusOK, "Ann")
}

func TestReviewPage_UndoPrefillsForm(t *testing.T) {
	s := startServerWithWorker(t, fakellm.Options{Seed: 1})
	s.importAndRunTask(fakellm.FormatConversations(1, 2), `{}`)
	reviewer := s.newReviewer("Ann")
	for _, queueField := range []string{"queue=1&", ""} {
		reviewer.submitForm("1", "", queueField+"verdict=FAILURE&failureMode=lost_context&note=%3Cb%3Enote").
			requireStatus(http.StatusSeeOther)
		reviewID := undoButtonPattern.FindStringSubmatch(reviewer.getPage("/tasks/1/review/2?saved=1").body)[1]
		reviewer.submitForm("1", "/undo", queueField+"review="+reviewID).
			requireStatus(http.StatusOK, ">&lt;b&gt;note</textarea>", `value="lost_context" selected`).
			assertNotContains("notice-error", "review-history")
	}
}
