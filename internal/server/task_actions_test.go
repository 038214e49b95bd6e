package server

import (
	"net/http"
	"testing"

	"github.com/checkup/checkup/internal/testutil/fakellm"
)

const formContentTypeHeader = "Content-Type: application/x-www-form-urlencoded"

func TestDeleteTask_KeepsConversations(t *testing.T) {
	s := startServerWithWorker(t, fakellm.Options{})
	s.importAndRunTask(fakellm.FormatConversations(1, 3), `{}`)
	s.runTask(`{}`)
	s.getPage("/tasks/1/delete").assertContains("Delete task 1?", "3 results")
	s.assertRowCount("tasks", 2)
	for range 2 {
		s.postForm("/tasks/1/delete", "").requireRedirect("/tasks")
	}
	s.callAPI("DELETE /tasks/2", "").requireStatus(http.StatusNoContent)
	s.callAPI("DELETE /tasks/2", "").requireStatus(http.StatusNotFound)
	s.assertRowCount("tasks", 0)
	s.assertRowCount("conversations", 3)
}

func TestFormError_IsShownOnItsPage(t *testing.T) {
	s := startServerWithWorker(t, fakellm.Options{})
	s.importAndRunTask(fakellm.FormatConversations(1, 40), `{"budget": "10"}`)
	s.postForm("/tasks/1/resume", "budget=plenty").assertNoFlag().
		requireStatus(http.StatusUnprocessableEntity, "<h1>Task 1</h1>", "Budget must be", `value="plenty"`)
	s.sendRequest("POST /tasks/1/retry", "", "Referer: "+s.baseURL+"/tasks/1/review/failed").
		requireStatus(http.StatusConflict, "retry when it has ended", "No failed row")
	for _, referrer := range []string{"/api/v1/tasks", "/tasks/1/resume", "/sign-in", "//tasks/1"} {
		s.sendRequest("POST /tasks/1/retry", "", "Referer: "+s.baseURL+referrer).
			requireStatus(http.StatusConflict, `data-page-url="/tasks/1"`)
	}

	s.postForm("/tasks/1/resume", "budget=2M").requireRedirect("/tasks/1")
	s.waitForTask(1)
	s.postForm("/tasks/1/resume", "").requireStatus(http.StatusConflict, "<h1>Task 1</h1>", "has ended since")
	s.postForm("/tasks/1/retry", "").requireStatus(http.StatusConflict, "<h1>Task 1</h1>", "Nothing was retried")
}

func TestEndedSession_KeepsFormAndChangesNothing(t *testing.T) {
	s := startServer(t, fakellm.Options{})
	s.callAPI("POST /tasks", `{}`).requireStatus(http.StatusCreated)
	headers := []string{"Authorization: ", "Origin: " + s.baseURL, formContentTypeHeader}
	s.sendRequest("POST /tasks/1/delete", "note=typed", headers...).
		requireStatus(http.StatusForbidden, "Your session ended", `name="note" value="typed"`)
	const signInForm = "next=/tasks/1/delete&resubmit=on&note=typed&token="
	s.sendRequest("POST /sign-in", signInForm+"mistyped", headers...).
		requireStatus(http.StatusForbidden, "token is invalid", `value="typed"`).assertNotContains("mistyped")
	s.sendRequest("POST /sign-in", signInForm+testToken, headers...).requireStatus(http.StatusTemporaryRedirect)
	s.assertRowCount("tasks", 1)
	s.sendRequest("GET /sign-in?next=/tasks/1/delete&resubmit=on", "", "Authorization: ").
		requireStatus(http.StatusOK).assertNotContains(`name="resubmit"`)
}
