package server

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/checkup/checkup/internal/testutil"
	"github.com/checkup/checkup/internal/testutil/fakellm"
)

func TestAPI_ReviewSampleHistoryAndUndo(t *testing.T) {
	s := startServerWithWorker(t, fakellm.Options{Seed: 1})
	s.importAndRunTask(fakellm.FormatConversations(1, 24), `{}`)
	s.callAPI("POST /tasks/1/reviews/sample", `{"size": 0}`).requireStatus(http.StatusUnprocessableEntity)
	instanceIDs := gjson.Get(s.callAPI("POST /tasks/1/reviews/sample", `{"size": 12}`).body, "rows.#.instance").Array()
	testutil.RequireEqual(t, "sample size", 12, len(instanceIDs))
	for _, instanceID := range instanceIDs {
		s.callAPI("PUT /tasks/1/results/"+instanceID.Raw+"/review", `{"outcome": "failure", "reviewer": "Ada"}`).
			requireStatus(http.StatusNoContent)
	}
	reportJSON := s.callAPI("GET /tasks/1/report", "").body
	testutil.AssertEqual(t, "corrected rate", 1, gjson.Get(reportJSON, "correctedRate.estimate").Num)

	resultPath := "/tasks/1/results/" + instanceIDs[0].Raw
	s.callAPI("PUT "+resultPath+"/review", `{"outcome": "success", "reviewer": "Bo"}`).
		requireStatus(http.StatusNoContent)
	countDisputed := func() int64 {
		return gjson.Get(s.callAPI("GET /tasks/1/results?review=disputed", "").body, "results.#").Int()
	}
	testutil.AssertEqual(t, "disputed count", 1, countDisputed())
	history := gjson.Get(s.callAPI("GET "+resultPath+"/reviews", "").body, "reviews")
	testutil.AssertEqual(t, "reviewers", `["Bo","Ada"]`, history.Get("#.reviewer").Raw)

	undoRequest := fmt.Sprintf(`{"reviewer": "Bo", "review": %d}`, history.Get("0.id").Int())
	s.callAPI("POST /tasks/1/reviews/undo", undoRequest).requireStatus(http.StatusOK)
	s.callAPI("POST /tasks/1/reviews/undo", undoRequest).requireStatus(http.StatusNotFound)
	testutil.AssertEqual(t, "disputed count after undo", 0, countDisputed())
}
