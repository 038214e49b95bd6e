package server

import (
	"encoding/csv"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/checkup/checkup/internal/app"
	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/report"
	"github.com/checkup/checkup/internal/server/upload"
	"github.com/checkup/checkup/internal/testutil"
	"github.com/checkup/checkup/internal/testutil/fakellm"
	"github.com/checkup/checkup/rubric"
	"github.com/checkup/checkup/status"
)

func TestAPI_ResultsAndReport(t *testing.T) {
	s := startServerWithWorker(t, rowFaultOptions)
	task := s.importAndRunTask(fakellm.FormatConversations(1, 60), `{}`)
	actual := s.callAPI("GET /tasks/1", "").decodeJSON[domain.Task]()
	testutil.RequireEqual(t, "status", status.Partial, actual.Status)
	testutil.RequireEqual(t, "diagnosed and failed rows", 60, actual.Diagnosed+actual.Failed)

	for index, result := range s.listResults("limit=7") {
		testutil.RequireNoError(t, s.Provider.VerifyResult(result, true))
		testutil.RequireEqual(t, "conversation id", fakellm.FormatConversationID(index+1), result.ConversationID)
	}
	s.callAPI("GET /tasks/1/results/9", "").requireStatus(http.StatusOK, "TKT-0000009")
	s.callAPI("GET /tasks/1/report?format=markdown", "").requireStatus(http.StatusOK, task.Headline)
	s.callAPI("GET /tasks/1/report?format=html", "").requireStatus(http.StatusOK, "<!doctype html>", "What to fix")
}

func TestAPI_ResultFilters(t *testing.T) {
	s := startServerWithWorker(t, rowFaultOptions)
	s.importAndRunTask(fakellm.FormatConversations(1, 60), `{}`)
	allResults := s.listResults("")
	item := s.callAPI("GET /tasks/1/report", "").decodeJSON[report.Report]().Items[0]
	matchField := func(name, value string) func(domain.Result) bool {
		return func(result domain.Result) bool { return gjson.GetBytes(result.Diagnosis, name).Str == value }
	}
	// The scripted provider returns a distinct summary for each root cause.
	itemSummary := item.Evidence[0].Summary
	predicateByQuery := map[string]func(domain.Result) bool{
		"":                             func(domain.Result) bool { return true },
		"status=failed":                func(result domain.Result) bool { return result.Error != nil },
		"outcome=FAILURE":              matchField("outcome", "FAILURE"),
		"severity=ok":                  matchField("severity", "OK"),
		"failureMode=false_completion": matchField("failureMode", "false_completion"),
		"item=" + item.ID:              matchField("summary", itemSummary),
		"conversation=c0000009":        func(result domain.Result) bool { return result.Instance == 9 },
	}
	for query, isMatch := range predicateByQuery {
		expected := slices.DeleteFunc(slices.Clone(allResults), func(r domain.Result) bool { return !isMatch(r) })
		if len(expected) == 0 {
			t.Errorf("query %q: expected the task to have a matching result, actual none", query)
		}
		testutil.AssertEqual(t, "results of "+query, expected, s.listResults("limit=3&"+query))

		jsonlExport := s.callAPI("GET /tasks/1/export?"+query, "").requireStatus(http.StatusOK)
		testutil.AssertEqual(t, "JSONL line count of "+query, len(expected), strings.Count(jsonlExport.body, "\n"))
		csvExport := s.callAPI("GET /tasks/1/export?format=csv&"+query, "").requireStatus(http.StatusOK)
		records, err := csv.NewReader(strings.NewReader(csvExport.body)).ReadAll()
		testutil.RequireNoError(t, err)
		testutil.AssertEqual(t, "CSV record count of "+query, len(expected)+1, len(records))
	}
}

func TestAPI_DownloadHeaders(t *testing.T) {
	s := startServer(t, fakellm.Options{})
	s.callAPI("POST /tasks", `{}`).requireStatus(http.StatusCreated)
	testCases := []struct{ path, contentType, fileName string }{
		{path: "report", contentType: "application/json"},
		{path: "report?format=markdown", contentType: "text/markdown; charset=utf-8", fileName: "task-1-report.md"},
		{path: "report?format=html", contentType: "text/html; charset=utf-8", fileName: "task-1-report.html"},
		{path: "export", contentType: "application/jsonl", fileName: "task-1-results.jsonl"},
		{path: "export?format=csv", contentType: "text/csv; charset=utf-8", fileName: "task-1-results.csv"},
	}
	for _, testCase := range testCases {
		header := s.callAPI("GET /tasks/1/"+testCase.path, "").requireStatus(http.StatusOK).header
		expectedDisposition := ""
		if testCase.fileName != "" {
			expectedDisposition = fmt.Sprintf("attachment; filename=%q", testCase.fileName)
		}
		testutil.AssertEqual(t, "Content-Type of "+testCase.path, testCase.contentType, header.Get("Content-Type"))
		testutil.AssertEqual(t, "Content-Disposition of "+testCase.path,
			expectedDisposition, header.Get("Content-Disposition"))
	}
}

func TestAPI_Retry(t *testing.T) {
	s := startServerWithWorker(t, rowFaultOptions)
	task := s.importAndRunTask(fakellm.FormatConversations(1, 60), `{}`)
	s.Provider.UpdateOptions(func(options *fakellm.Options) { options.RowFaultRate = 0 })

	failedRow := s.listResults("status=FAILED")[0]
	s.callAPI("POST /tasks/1/retry", fmt.Sprintf(`{"instances": [%d]}`, failedRow.Instance)).
		requireStatus(http.StatusOK)
	testutil.AssertEqual(t, "FAILED rows after retrying one", task.Failed-1, s.waitForTask(1).Failed)

	s.callAPI("POST /tasks/1/retry", "").requireStatus(http.StatusOK)
	testutil.AssertEqual(t, "status after retrying all", status.Completed, s.waitForTask(1).Status)
}

func TestAPI_PauseResumeAndBudget(t *testing.T) {
	s := startServer(t, fakellm.Options{})
	s.importConversations("", 1, 20)
	s.callAPI("POST /tasks", `{"budget": 10}`).requireStatus(http.StatusCreated, `"PENDING"`, "a worker")
	s.callAPI("POST /tasks/1/pause", "").requireStatus(http.StatusOK, `"status":"PAUSED"`)
	s.callAPI("POST /tasks/1/retry", "").requireStatus(http.StatusConflict)
	s.callAPI("GET /tasks/1/report", "").requireStatus(http.StatusOK, `"provisional":true`)

	s.startWorker()
	s.callAPI("POST /tasks/1/resume", "").requireStatus(http.StatusOK)
	testutil.RequireEqual(t, "stop cause", new(domain.CodeBudgetExceeded.GetHelp()), s.waitForTask(1).Stopped)

	s.callAPI("POST /tasks/1/resume", `{"budget": "2M"}`).requireStatus(http.StatusOK)
	testutil.RequireEqual(t, "status", status.Completed, s.waitForTask(1).Status)
	s.callAPI("POST /tasks/1/pause", "").requireStatus(http.StatusConflict, "has ended")
}

func TestAPI_Selection(t *testing.T) {
	s := startServerWithWorker(t, fakellm.Options{})
	formatConversation := func(id string, day, tier int) string {
		return fmt.Sprintf(`{"id":%q,"startedAt":"2026-03-%02dT10:00:00Z","metadata":{"tier":%d},`+
			`"messages":[{"role":"user","content":"Hi"},{"role":"assistant","content":"Hello"}]}`+"\n", id, day, tier)
	}
	s.callAPI("POST /conversations?agent=a", formatConversation("one", 1, 1)+formatConversation("two", 2, 2)).
		requireStatus(http.StatusOK)
	s.callAPI("POST /conversations?agent=b", formatConversation("three", 3, 2)).requireStatus(http.StatusOK)

	candidateCountBySelection := map[string]int64{
		`"sample": 1`:                          3,
		`"agent": "a"`:                         2,
		`"agent": "c"`:                         0,
		`"since": "2026-03-03"`:                1,
		`"until": "2026-03-02T11:00:00+02:00"`: 1,
		`"where": {"tier": 2}`:                 2,
		`"limit": 1`:                           1,
	}
	for selection, expected := range candidateCountBySelection {
		task := s.runTask(`{"offline": true, ` + selection + `}`)
		testutil.AssertEqual(t, "candidate count of "+selection, expected, task.Candidates)
		s.callAPI(fmt.Sprintf("GET /tasks/%d/report", task.ID), "").requireStatus(http.StatusOK)
	}
}

func TestAPI_IdempotencyKey(t *testing.T) {
	s := startServer(t, fakellm.Options{})
	s.importConversations("", 1, 2)
	statusCodes := make([]int, 6)
	var requests sync.WaitGroup
	for index := range statusCodes {
		requests.Go(func() {
			response := s.callAPI("POST /tasks", `{}`, "Idempotency-Key: k").assertContains(`{"id":1,`)
			statusCodes[index] = response.statusCode
		})
	}
	requests.Wait()
	slices.Sort(statusCodes)
	testutil.AssertEqual(t, "statuses of concurrent requests", []int{200, 200, 200, 200, 200, 201}, statusCodes)
	s.callAPI("POST /tasks", `{}`).requireStatus(http.StatusOK, `{"id":1,`)
	s.callAPI("POST /tasks", `{"fresh": true}`, "Idempotency-Key: k").requireStatus(http.StatusConflict, "new key")

	s.startWorker()
	s.waitForTask(1)
	s.importConversations("", 3, 4)
	s.callAPI("POST /tasks", ` { } `, "Idempotency-Key: k").requireStatus(http.StatusOK, `{"id":1,`)
	response := s.callAPI("POST /tasks", `{}`, "Idempotency-Key: other").requireStatus(http.StatusCreated)
	testutil.AssertEqual(t, "Location", "/api/v1/tasks/2", response.header.Get("Location"))
}

func TestTaskList_Pagination(t *testing.T) {
	s := startServer(t, fakellm.Options{})
	for index := range 50 {
		s.callAPI("POST /tasks", fmt.Sprintf(`{"agent": "a%d"}`, index%10), fmt.Sprint("Idempotency-Key: ", index)).
			requireStatus(http.StatusCreated)
	}
	type taskList struct {
		Tasks      []domain.Task `json:"tasks"`
		NextCursor int64         `json:"nextCursor"`
	}
	var taskIDsByPage [][]int64
	var cursor int64
	for {
		page := s.callAPI(fmt.Sprint("GET /tasks?agent=a0&limit=2&cursor=", cursor), "").decodeJSON[taskList]()
		var taskIDs []int64
		for _, task := range page.Tasks {
			taskIDs = append(taskIDs, task.ID)
		}
		taskIDsByPage = append(taskIDsByPage, taskIDs)
		if page.NextCursor == 0 {
			break
		}
		cursor = page.NextCursor
	}
	testutil.AssertEqual(t, "task ids by page", [][]int64{{41, 31}, {21, 11}, {1}}, taskIDsByPage)

	s.getPage("/").assertContains(">Task 50<", ">Task 26<", "cursor=26").assertNotContains(">Task 25<")
	s.getPage("/?cursor=26").assertContains(">Task 25<", ">Task 1<").assertNotContains(">Task 26<", ">Older<")
}

func TestAPI_Schedules(t *testing.T) {
	s := startServerWithWorker(t, fakellm.Options{})
	const yearlySchedule = `{"name": "yearly", "cron": "0 6 1 1 *", "tz": "Europe/Berlin", "offline": true}`
	s.callAPI("POST /schedules", yearlySchedule).requireStatus(http.StatusCreated, "-01-01T05:00:00Z")
	s.callAPI("POST /schedules", yearlySchedule).requireStatus(http.StatusConflict)

	s.importConversations("", 1, 3)
	s.callAPI("POST /schedules/yearly/run", "").requireStatus(http.StatusOK, `"taskId":1`)
	task := s.waitForTask(1)
	testutil.AssertEqual(t, "schedule name", "yearly", task.Schedule)
	testutil.AssertEqual(t, "diagnosed rows", 3, task.Diagnosed)
	s.callAPI("POST /schedules/yearly/run", "").requireStatus(http.StatusOK).assertNotContains("taskId")

	s.callAPI("POST /schedules/yearly/pause", "").requireStatus(http.StatusOK, `"paused":true`)
	s.callAPI("GET /schedules", "").requireStatus(http.StatusOK, `"paused":true`)
	s.callAPI("POST /schedules/yearly/resume", "").requireStatus(http.StatusOK, `"paused":false`)
	s.callAPI("DELETE /schedules/yearly", "").requireStatus(http.StatusNoContent)
	s.callAPI("GET /schedules/yearly", "").requireStatus(http.StatusNotFound)
}

func TestAPI_ErrorResponses(t *testing.T) {
	s := startServer(t, fakellm.Options{})
	s.callAPI("POST /tasks", `{}`, "Accept: text/html", "Content-Type: text/plain").requireStatus(http.StatusCreated)
	oversizedBody := `{"agent": "` + strings.Repeat("a", upload.MaxRegularBodyBytes) + `"}`
	testCases := []struct {
		route, body string
		status      int
		substring   string
	}{
		{route: "GET /nothing", status: 404, substring: "openapi.json"},
		{route: "PUT /tasks/1", status: 405, substring: "GET"},
		{route: "GET /tasks/2", status: 404, substring: "no task 2"},
		{route: "GET /tasks/0", status: 422, substring: "path.id"},
		{route: "GET /tasks/99999999999999999999", status: 422, substring: "path.id"},
		{route: "GET /tasks?limit=5000", status: 422, substring: "query.limit"},
		{route: "GET /tasks?cursor=x", status: 422, substring: "query.cursor"},
		{route: "GET /tasks?agent=%00", status: 400, substring: "UTF-8"},
		{route: "GET /tasks/1/results?outcom=x", status: 422, substring: "query.outcom"},
		{route: "GET /tasks/1/results?outcome=x", status: 422, substring: "SUCCESS, FAILURE"},
		{route: "GET /tasks/1/results?where=x", status: 422, substring: "KEY=VALUE"},
		{route: "GET /tasks/1/export?item=x", status: 404, substring: "no item"},
		{route: "GET /tasks/1/results/5", status: 404, substring: "no instance 5"},
		{
			route:     "PUT /tasks/1/results/5/review",
			body:      `{"outcome": "maybe"}`,
			status:    422,
			substring: "SUCCESS, FAILURE",
		},
		{route: "POST /tasks", status: 400, substring: "body"},
		{route: "POST /tasks", body: `{"agent"`, status: 400, substring: "body"},
		{route: "POST /tasks", body: `[]`, status: 422, substring: "object"},
		{route: "POST /tasks", body: `{"Agent": "a"}`, status: 422, substring: "Agent"},
		{route: "POST /tasks", body: `{"agent": "a\u0000"}`, status: 422, substring: "agent must be"},
		{route: "POST /tasks", body: `{"sampleSize": 0}`, status: 422, substring: "body.sampleSize"},
		{route: "POST /tasks", body: `{"sample": 10}`, status: 422, substring: "body.sample"},
		{route: "POST /tasks", body: `{"since": "yesterday"}`, status: 422, substring: "since must be"},
		{route: "POST /tasks", body: `{"budget": "5usd"}`, status: 422, substring: "CHECKUP_PRICE_INPUT"},
		{route: "POST /tasks", body: oversizedBody, status: 413, substring: "too large"},
		{route: "POST /schedules", body: `{"name": "a", "cron": "daily"}`, status: 422, substring: "daily"},
		{route: "POST /schedules", body: `{"name":"a", "cron":"@daily", "tz":"Mars"}`, status: 422, substring: "Mars"},
		{route: "POST /conversations", status: 422, substring: "no conversation"},
		{route: "POST /conversations", body: `{"id": 1, "messages": [`, status: 422, substring: `"location":"body`},
		{route: "POST /conversations?format=pdf", body: "x", status: 422, substring: "pdf"},
	}
	for _, testCase := range testCases {
		s.callAPI(testCase.route, testCase.body).requireStatus(testCase.status, testCase.substring)
	}
}

func TestAPI_RejectsFileAndProviderFields(t *testing.T) {
	s := startServer(t, fakellm.Options{})
	rubricSource, _ := rubric.GetTemplate(domain.KindExtraction)
	rubricPath := filepath.Join(s.Directory, s.WriteFile("custom.yaml", string(rubricSource)))
	const unknownRubricMessage = "must be one of diagnosis, financials"
	requiredFieldsByRoute := map[string]string{"POST /tasks": ``, "POST /schedules": `"name": "a", "cron": "@daily", `}
	for route, requiredFields := range requiredFieldsByRoute {
		s.callAPI(route, fmt.Sprintf(`{%s"rubric": %q}`, requiredFields, rubricPath)).
			requireStatus(http.StatusUnprocessableEntity, unknownRubricMessage)
		for _, field := range []string{"from", "files", "endpoint", "baseUrl", "model", "judge", "webhook"} {
			s.callAPI(route, fmt.Sprintf(`{%s%q: %q}`, requiredFields, field, rubricPath)).
				requireStatus(http.StatusUnprocessableEntity, "body."+field)
		}
	}
	s.uploadFile("/tasks?stored", "", "", "judge=model", "rubric="+rubricPath).
		requireStatus(http.StatusUnprocessableEntity, unknownRubricMessage)
	s.callAPI("POST /conversations?name="+sampleFilePath, "").requireStatus(http.StatusUnprocessableEntity)
	s.callAPI("GET /tasks", "").assertContains(`"tasks":[]`)

	// After a command has stored the rubric, requests can select it by its name.
	customRubric, err := rubric.LoadRubric(rubricPath)
	testutil.RequireNoError(t, err)
	_, _, err = s.app.SubmitTask(t.Context(), app.Submission{Rubric: customRubric})
	testutil.RequireNoError(t, err)
	s.callAPI("POST /tasks", fmt.Sprintf(`{"rubric": %q}`, customRubric.Name)).
		requireStatus(http.StatusCreated, customRubric.Hash, `"rubric":"`+customRubric.Name)
	s.getPage("/").assertContains("<option>" + customRubric.Name + "</option>")
}

func TestAPI_OfflineOnlyWithoutProvider(t *testing.T) {
	s := startServerWithWorker(t, fakellm.Options{}, "OPENAI_BASE_URL=", "OPENAI_MODEL=")
	s.callAPI("POST /tasks", `{}`).requireStatus(http.StatusUnprocessableEntity, "OPENAI_BASE_URL", "offline")
	s.getPage("/").assertContains(`value="model" disabled`)
	task := s.importAndRunTask(fakellm.FormatConversations(1, 2), `{"offline": true}`)
	testutil.AssertEqual(t, "status", status.Completed, task.Status)
}

func TestRepeatedQueryParameters(t *testing.T) {
	s := startServerWithWorker(t, fakellm.Options{Seed: 1})
	s.importAndRunTask(fakellm.FormatConversations(1, 2), `{}`)
	for _, path := range []string{"/tasks/1/results", "/api/v1/tasks/1/results", "/api/v1/tasks/1/export"} {
		s.sendRequest("GET "+path+"?severity=HIGH&severity=CRITICAL", "").
			requireStatus(http.StatusUnprocessableEntity, "severity", "is repeated")
		s.getPage(path + "?field=outcome%3DFAILURE&field=severity%3DHIGH")
	}
	s.callAPI("POST /conversations?role=Ann=user&role=Bob=assistant", fakellm.FormatConversations(3, 3)).
		requireStatus(http.StatusUnprocessableEntity, "with commas")
}
