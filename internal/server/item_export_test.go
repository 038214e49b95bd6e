package server

import (
	"net/http"
	"testing"

	"github.com/checkup/checkup/internal/testutil/fakellm"
)

func TestExportItem(t *testing.T) {
	s := startServerWithWorker(t, fakellm.Options{})
	s.importAndRunTask(fakellm.FormatConversations(1, 16), `{}`)
	type itemList struct {
		Items []struct {
			ID string `json:"id"`
		} `json:"items"`
	}
	route := "GET /items/" + s.callAPI("GET /tasks/1/report", "").decodeJSON[itemList]().Items[0].ID + "/export"
	s.callAPI(route, "").requireStatus(http.StatusOK, `"assertion":`, "How long").assertNotContains("END-0")
	s.callAPI(route+"?format=promptfoo&limit=1", "").requireStatus(http.StatusOK, "llm-rubric")
	s.callAPI("GET /items/unknown/export", "").requireStatus(http.StatusNotFound)
}
