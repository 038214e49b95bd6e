package server

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/testutil"
	"github.com/checkup/checkup/internal/testutil/fakellm"
	"github.com/checkup/checkup/status"
)

const (
	firstProposal  = "A refund that no tool result confirms is a failure."
	secondProposal = "A reply with <b>markup</b> is a success."
)

// startReviewedServer returns a server whose agent "support" has 20 reviews. Its provider answers a drafting request
// with two proposals after the channel release is closed.
func startReviewedServer(t *testing.T, release <-chan struct{}) *testServer {
	s := startServerWithWorker(t, fakellm.Options{Hook: func(w http.ResponseWriter, request *fakellm.Request) bool {
		if !strings.Contains(request.User, `"rejectedGuidelines"`) {
			return false
		}
		select {
		case <-release:
		case <-request.Done:
		}
		reply := fmt.Sprintf(`{"rows":[{"guideline":%q},{"guideline":%q}]}`, firstProposal, secondProposal)
		request.WriteReply(w, reply, "stop")
		return true
	}})
	s.importConversations("support", 1, 20)
	s.runTask(`{"agent":"support"}`)
	for instance := 1; instance <= 20; instance++ {
		review := []string{`{"outcome":"SUCCESS"}`,
			`{"outcome":"FAILURE","note":"No tool made the refund."}`}[instance%2]
		s.callAPI(fmt.Sprintf("PUT /tasks/1/results/%d/review", instance), review).requireStatus(http.StatusNoContent)
	}
	return s
}

func TestAPI_Calibration(t *testing.T) {
	release := make(chan struct{})
	s := startReviewedServer(t, release)
	const request = `{"agent":"support","models":["small=1/2"]}`
	s.callAPI("POST /calibrations", `{"agent":"support","models":["small=NaN/2"]}`).
		requireStatus(http.StatusUnprocessableEntity, "NAME=INPUT/OUTPUT")
	s.callAPI("POST /calibrations", request).requireStatus(http.StatusAccepted, "RUNNING")
	s.callAPI("POST /calibrations", request).requireStatus(http.StatusConflict, "is running")
	close(release)
	s.WaitUntilSQL(`SELECT status <> 'RUNNING' FROM checkup.calibrations`)
	calibration := s.callAPI("GET /calibrations/1", "").decodeJSON[domain.Calibration]()
	testutil.RequireEqual(t, "status", status.Completed, calibration.Status)
	testutil.AssertEqual(t, "judged rows", 50, calibration.JudgedCount)

	s.callAPI("POST /guidelines/1/accept", "").requireStatus(http.StatusOK, "ACTIVE")
	s.callAPI("POST /guidelines/2/reject", "").requireStatus(http.StatusOK, "REJECTED")
	s.callAPI("GET /guidelines?agent=support", "").assertContains(firstProposal).assertNotContains("markup")
	s.callAPI("POST /calibrations", request).requireStatus(http.StatusAccepted)
	s.WaitUntilSQL(`SELECT bool_and(status = 'COMPLETED') FROM checkup.calibrations`)
	s.callAPI("GET /calibrations?agent=support", "").assertContains("no new guideline", `"testReviews":5`)

	s.postForm("/guidelines", "agent=support&review=1").requireRedirect("/guidelines?agent=support#active")
	s.getPage("/guidelines?agent=support").assertContains("No tool made the refund.", "Version 2")
	s.postForm("/guidelines", "agent=support&text=42").requireStatus(http.StatusUnprocessableEntity, ">42</textarea>")
}

func TestPages_GuidelineFromReviewInTaskWithoutAgent(t *testing.T) {
	s := startServerWithWorker(t, fakellm.Options{})
	s.importConversations("support", 1, 2)
	s.runTask(`{}`)
	s.callAPI("PUT /tasks/1/results/1/review", `{"outcome":"FAILURE","note":"No tool made the refund."}`).
		requireStatus(http.StatusNoContent)
	s.getPage("/tasks/1/results/1").assertContains(`name="agent" value="support"`)
	s.postForm("/guidelines", "agent=support&review=1").requireRedirect("/guidelines?agent=support#active")
}
