package server

import (
	"fmt"
	"testing"

	"github.com/checkup/checkup/internal/testutil/fakellm"
)

func TestConversationPage_ShowsFindingsAndRules(t *testing.T) {
	s := startServerWithWorker(t, fakellm.Options{OtherFindingRate: 1})
	s.importAndRunTask(fakellm.FormatConversations(1, 16), `{}`)
	failure := s.listResults("outcome=FAILURE")[0]
	s.getPage(fmt.Sprintf("/tasks/1/results/%d", failure.Instance)).
		assertContains("<q>promise only what a tool has done</q>", "<q>Confirm the order and the customer").
		assertContains("Missing clarification", "offered a refund before", `href="#quote-5-0-`).
		assertNotContains("otherFindings", "policyQuote")
}
