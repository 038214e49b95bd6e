package web

import (
	"encoding/json/jsontext"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/checkup/checkup/internal/app"
	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/server/problem"
	"github.com/checkup/checkup/status"
)

// buildViewFixtures returns every page in every state.
func buildViewFixtures() []view {
	views := []view{
		{Template: "error", Page: problem.Errorf(http.StatusNotFound, "there is no page at this URL")},
		signInPage{NextURL: "/", IsTokenInvalid: true}.buildView(),
		signInPage{NextURL: "/", IsThrottled: true}.buildView(),
	}
	views = append(views, buildFormViews()...)
	tasks := buildTaskFixtures()
	for _, page := range buildTaskListFixtures(tasks) {
		views = append(views, view{
			Template:             "task-list",
			Page:                 page,
			PollsForUpdates:      true,
			ReloadsWithoutScript: true,
			IsSignedIn:           true,
		})
	}
	for _, task := range tasks {
		page := taskPage{taskLayout: taskLayout{Task: task, ActiveTab: tabReport}}
		views = append(views, view{Template: "task", Page: page})
		views = append(views, buildResultListViews(task)...)
		views = append(views, buildConversationViews(task)...)
	}
	return views
}

// buildTaskFixtures returns a task for each stage and status that the pages distinguish, as a diagnosis, an
// extraction and a question.
func buildTaskFixtures() []domain.Task {
	rate := &domain.Rate{Estimate: 0.5, Low: 0.2, High: 0.8}
	tasks := []domain.Task{
		{Stage: status.Screening, Status: status.Pending, WaitingFor: "a worker"},
		{Stage: status.Screening, Status: status.Running, Screening: domain.Screening{Conversations: 5}},
		{Stage: status.Screening, Status: status.Failed, Stopped: new(domain.CodeInvalidAPIKey.GetHelp())},
		{
			Stage:      status.Diagnosing,
			Status:     status.Paused,
			Stopped:    new(domain.CodeBudgetExceeded.GetHelp()),
			Candidates: 5,
			Diagnosed:  2,
			Options:    domain.Options{Limit: 5, Budget: domain.Budget{Tokens: 10}, Prices: domain.Prices{Input: 1}},
			Judge:      domain.Judge{Model: "model", Endpoint: "http://provider.example"},
		},
		{Stage: status.Improving, Status: status.Running, WaitingFor: "a worker", Candidates: 1, Failed: 1},
		{Stage: status.Done, Status: status.InsufficientData},
		{Stage: status.Done, Status: status.InsufficientData, Screening: domain.Screening{Conversations: 5}},
		{Stage: status.Done, Status: status.InsufficientData, Candidates: 2, Failed: 2},
		{
			Stage:       status.Done,
			Status:      status.Completed,
			Agent:       "shop",
			Schedule:    "nightly",
			Candidates:  2,
			Diagnosed:   2,
			FailureRate: rate,
			Screening:   domain.Screening{Flagged: 2, Unflagged: 3},
			Import:      domain.Import{Rejected: 2, Rejections: []domain.Rejection{{Location: "log.jsonl, line 1"}}},
		},
	}
	var variants []domain.Task
	for _, task := range tasks {
		for _, kind := range []string{domain.KindDiagnosis, domain.KindExtraction} {
			task.Judge.RubricKind = kind
			task.ComputeDerivedFields()
			variants = append(variants, task)
		}
		task.Judge.Question = fixtureQuestion
		variants = append(variants, task)
	}
	return variants
}

func newProblemFixture() *problem.Details {
	details := problem.NewValidationError("run `checkup import` instead")
	details.Errors = []*huma.ErrorDetail{{Location: "body", Message: "invalid JSON"}}
	return details
}

func buildTaskListFixtures(tasks []domain.Task) []taskListPage {
	trends := slices.Repeat([]domain.AgentTrend{
		{Agent: "shop", Days: buildDayFixtures(3), ItemCounts: map[domain.ItemState]int64{domain.ItemOpen: 2}},
		{},
	}, maxExpandedTrends)
	rejectedForm := taskForm{
		Values: url.Values{
			"rubric":   {"diagnosis"},
			"redact":   {"on"},
			"fresh":    {"on"},
			"batchApi": {"on"},
		},
		Model:       "model",
		RubricNames: []string{"diagnosis"},
		Problem:     newProblemFixture(),
	}
	taskPage := app.TaskPage{Tasks: tasks, NextCursor: 1}
	return []taskListPage{
		{IsFirstPage: true},
		{Agent: "shop"},
		{TaskPage: taskPage, IsFirstPage: true, Trends: trends, Form: rejectedForm},
		{TaskPage: taskPage, IsFirstPage: true, Trends: trends[:maxExpandedTrends+1]},
	}
}

// buildResultFixtures returns a result of each status and outcome. The last two are FAILED.
func buildResultFixtures() []domain.Result {
	const failureDiagnosis = `{"scenario": "refund", "summary": "No refund.", "outcome": "FAILURE",
		"failureMode": "other", "severity": "HIGH", "suggestion": "Refund it.", "customField": "value",
		"policyQuote": "Refund damaged goods.",
		"otherFindings": [{"summary": "No apology.", "failureMode": "other", "severity": "LOW"}]}`
	correctedResult := domain.Result{
		Status:    domain.RowDiagnosed,
		Diagnosis: jsontext.Value(`{"outcome": "SUCCESS"}`),
		Review:    &domain.Review{Outcome: domain.OutcomeFailure, Reviewer: "Ann"},
		Corrected: &domain.CorrectedVerdict{Outcome: domain.OutcomeFailure, FailureMode: "other"},
	}
	disputedResult := correctedResult
	disputedResult.Disputed = true
	return []domain.Result{
		{Status: domain.RowPending},
		{Status: domain.RowDiagnosed, Diagnosis: jsontext.Value(`{"outcome": "SUCCESS"}`), Pruned: true},
		{
			Status:            domain.RowDiagnosed,
			Diagnosis:         jsontext.Value(failureDiagnosis),
			Citations:         []domain.Citation{{Quote: "order", Found: true, Message: 3, Call: 1, Start: 2, End: 7}},
			Signals:           []string{"tool_error"},
			Reused:            true,
			Repaired:          true,
			Shortened:         true,
			Divided:           true,
			TruncatedAtSource: true,
			Review:            &domain.Review{Outcome: domain.OutcomeFailure, FailureMode: "other", Note: "Correct."},
		},
		correctedResult,
		disputedResult,
		{Status: domain.RowFailed, Error: &domain.RowError{Code: domain.CodeTimeout}},
		{
			Status:    domain.RowFailed,
			Error:     &domain.RowError{Code: domain.CodeInvalidOutput, First: "first error", Repair: "repair error"},
			Raw:       "{",
			RepairRaw: "{",
			Salvaged:  map[string]string{"outcome": "FAILURE"},
		},
	}
}

func buildResultListViews(task domain.Task) []view {
	results := buildResultFixtures()
	query := url.Values{"status": {"failed"}, "item": {"1"}, "tool": {"get_order"}, "where": {"plan=pro"}}
	lists := []resultListPage{
		{},
		{Cursor: 1},
		{Query: query},
		{Query: query, Results: results, Cursor: 1, NextCursor: 2},
	}
	form := filterForm{Query: query, Suggestions: domain.FilterSuggestions{Where: []string{"plan=pro"}}}
	form.addMenu("status", "Row", buildEnumOptions(domain.RowFailed))
	var views []view
	for _, list := range lists {
		list.taskLayout = taskLayout{Task: task, ActiveTab: tabResults}
		page := resultsPage{resultListPage: list, Form: form, MatchCount: list.Cursor}
		views = append(views, view{Template: "results", Page: page})
		page.IsCountPartial = true
		views = append(views, view{Template: "results", Page: page})
	}
	invalidFilterPage := resultsPage{Task: task, Problem: newProblemFixture()}
	failedRowsLayout := taskLayout{Task: task, ActiveTab: tabFailedRows}
	failedRows := results[len(results)-2:]
	for _, result := range results {
		page := failedRowsPage{taskLayout: failedRowsLayout, Retried: &result}
		views = append(views, view{Template: "failed-rows", Page: page})
	}
	return append(views,
		view{Template: "results", Page: invalidFilterPage},
		view{Template: "failed-rows", Page: failedRowsPage{taskLayout: failedRowsLayout}},
		view{Template: "failed-rows", Page: failedRowsPage{taskLayout: failedRowsLayout, Results: failedRows}},
	)
}

func buildConversationViews(task domain.Task) []view {
	toolCall := domain.ToolCall{Function: domain.Function{Name: "get_order", Arguments: `{"order":1}`}}
	conversation := &domain.Conversation{
		StartedAt: time.Date(2027, time.January, 31, 9, 0, 0, 0, time.UTC),
		Metadata:  jsontext.Value(`{"plan": "pro"}`),
		Messages: []domain.Message{
			{Role: domain.RoleSystem, Content: "Be brief."},
			{Role: domain.RoleUser, Name: "Ann", Content: `Where is my caf\u00e9 order?`},
			{Role: domain.RoleAssistant, ToolCalls: []domain.ToolCall{toolCall}},
			{Role: domain.RoleTool, Content: `{"state":"lost"}`},
		},
	}
	layout := taskLayout{Task: task, ActiveTab: tabReview}
	counts := domain.ReviewCounts{Reviewed: 2, Confirmed: 1, Disputed: 1}
	views := []view{
		{Template: "reviewer", Page: reviewerPage{taskLayout: layout}},
		{Template: "review", Page: reviewPage{taskLayout: layout}},
		{Template: "review", Page: reviewPage{taskLayout: layout, Counts: counts}},
	}
	for _, result := range buildResultFixtures() {
		page := conversationPage{
			taskLayout:   layout,
			Result:       result,
			Conversation: conversation,
			TraceURL:     "https://example.com/trace/1",
			FailureModes: []string{"other"},
			FindingItems: []domain.FindingItem{{Item: domain.Item{Title: "Refunds are not made"}}},
			Draft:        domain.Review{FailureMode: "other"},
		}
		if result.Review != nil {
			page.History = []domain.ReviewRecord{{Review: *result.Review}}
			page.Saved = &savedReview{Review: *result.Review, Result: result}
			page.Reviewer = result.Review.Reviewer
		}
		views = append(views, view{Template: "review", Page: reviewPage{conversationPage: page, IsUndone: true}})
		page.ActiveTab = tabResults
		page.Navigation = resultNavigation{PreviousURL: "/tasks/1/results/1", NextURL: "/tasks/1/results/3"}
		views = append(views, view{Template: "conversation", Page: page})
	}
	return views
}
