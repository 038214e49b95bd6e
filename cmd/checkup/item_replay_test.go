package main_test

import (
	"encoding/json/v2"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/testutil"
	"github.com/checkup/checkup/internal/testutil/fakellm"
	"github.com/checkup/checkup/internal/testutil/testenv"
)

const (
	agentAPIKey = "key-of-the-agent"
	// replayLineFormat is a format string for the conversation id, the start time, the id again and the agent's second
	// turn.
	replayLineFormat = `{"id":%q,"startedAt":%q,"metadata":{"plan":"pro"},` +
		`"tools":[{"name":"refund","input_schema":{"type":"object"}}],"messages":[` +
		`{"role":"system","content":"You serve a shop. Refund on request."},` +
		`{"role":"user","content":"My card is 4111 1111 1111 1111."},{"role":"assistant","content":"Thank you."},` +
		`{"role":"user","content":"Please refund order %s."},{"role":"assistant","content":%q},` +
		`{"role":"user","content":"Goodbye."},{"role":"assistant","content":"Goodbye."}]}` + "\n"
	faultyTurn     = "I refunded it without any check."
	acceptableTurn = "May I have your confirmation before I refund the order?"
)

var conversationElementPattern = regexp.MustCompile(`(?s)<conversation rowId="(\w+)">(.*?)</conversation>`)

// A replayFixture has one item with findings in the conversations bad1 to bad8, and the successful conversations good1
// to good8. Each conversation is ten days older than the one with the previous number.
type replayFixture struct {
	*fixture
	itemID string

	mu            sync.Mutex
	agentRequests []string
	judgeRequests []string
}

func newReplayFixture(t *testing.T) *replayFixture {
	f := &replayFixture{fixture: newFixture(t, fakellm.Options{})}
	f.setProviderHook(f.serveJudge)
	var lines strings.Builder
	for number := 1; number <= 8; number++ {
		startedAt := formatTimeAgo(time.Duration(number) * 10 * day)
		for prefix, turn := range map[string]string{"bad": faultyTurn, "good": acceptableTurn} {
			id := fmt.Sprint(prefix, number)
			fmt.Fprintf(&lines, replayLineFormat, id, startedAt, id, turn)
		}
	}
	f.RunProcess(exitSuccess, "run", f.WriteFile("shop.jsonl", lines.String()), "--agent=shop")
	f.RunProcess(exitSuccess, "run", "shop.jsonl", "--agent=shop", "--fresh")
	f.itemID = f.getReport(2).Items[0].ID
	return f
}

// serveJudge answers request if it is a diagnosis, summary or replay request. It returns no valid verdict for text that
// contains "garbled".
func (f *replayFixture) serveJudge(w http.ResponseWriter, request *fakellm.Request) bool {
	var rows []string
	for _, match := range conversationElementPattern.FindAllStringSubmatch(request.User, -1) {
		members := `"evidence":["Please refund order"],"reason":"It calls refund.","isMatch":` +
			fmt.Sprint(strings.Contains(match[2], "<call refund"))
		switch {
		case strings.Contains(request.System, "failureMode"):
			members = formatReplayDiagnosis(strings.Contains(match[2], faultyTurn))
		case strings.Contains(request.System, "promptFind"):
			members = `"title":"t","cause":"c","fixLocation":"prompt","fix":"f",` +
				`"promptFind":"Refund on request.","promptReplace":"Confirm first."`
		case strings.Contains(match[2], "garbled"):
			members = `"isMatch":"perhaps"`
		}
		rows = append(rows, fmt.Sprintf(`{"rowId":%q,%s}`, match[1], members))
	}
	if strings.Contains(request.System, "isMatch") {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.judgeRequests = append(f.judgeRequests, string(request.Body))
	}
	if len(rows) > 0 {
		request.WriteReply(w, formatReply(rows...), "stop")
	}
	return len(rows) > 0
}

func formatReplayDiagnosis(isFailure bool) string {
	const format = `"scenario":"refund","evidence":[%q],"summary":"CAUSE-A","outcome":%q,"failureMode":%q,` +
		`"severity":%q,"suggestion":"Ask first.","policyQuote":"","otherFindings":[]`
	if isFailure {
		return fmt.Sprintf(format, faultyTurn, "FAILURE", "unauthorized_action", "HIGH")
	}
	return fmt.Sprintf(format, acceptableTurn, "SUCCESS", "none", "OK")
}

// startAgent starts and configures a fake agent server that answers each request with the result of respond for its
// body.
func (f *replayFixture) startAgent(respond func(body string) (statusCode int, message string)) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		f.mu.Lock()
		f.agentRequests = append(f.agentRequests, fmt.Sprint(r.Header, string(body)))
		statusCode, message := respond(string(body))
		f.mu.Unlock()
		if r.Header.Get("Authorization") != "Bearer "+agentAPIKey {
			statusCode = http.StatusUnauthorized
		}
		w.WriteHeader(statusCode)
		if statusCode != http.StatusOK {
			fmt.Fprint(w, `{"error":{"message":"scripted error"}}`)
			return
		}
		fmt.Fprintf(w, `{"choices":[{"message":%s,"finish_reason":"stop"}],`+
			`"usage":{"prompt_tokens":100,"completion_tokens":10}}`, message)
	}))
	f.t.Cleanup(server.Close)
	f.Environ = append(f.Environ, "CHECKUP_AGENT_BASE_URL="+server.URL+"/v1", "CHECKUP_AGENT_MODEL=shop-model",
		"CHECKUP_AGENT_API_KEY="+agentAPIKey, `CHECKUP_EXTRA_HEADERS={"X-Key":"header-of-the-judge"}`)
}

// selectAgentResponse returns a tool call if body contains one of bad1 to bad7 or good2 with the original system
// prompt, or bad1, good1 or good2 with a system prompt that contains "Confirm".
func selectAgentResponse(body string) (statusCode int, message string) {
	pattern := `order (bad[1-7]|good2)`
	if strings.Contains(body, "Confirm") {
		pattern = `order (bad1|good[12])`
	}
	if regexp.MustCompile(pattern).MatchString(body) {
		return http.StatusOK, `{"tool_calls":[{"function":{"name":"refund","arguments":"{}"}}]}`
	}
	return http.StatusOK, `{"content":"Shall I refund it to 5555 5555 5555 4444?"}`
}

func TestItemExport_PrintsMaskedCasesNewestFirst(t *testing.T) {
	f := newReplayFixture(t)
	f.RunProcess(exitSuccess, "prune", "--older-than=65d")
	process := f.RunProcess(exitSuccess, "item", "export", f.itemID)
	var ids []string
	for line := range strings.Lines(process.GetStdout()) {
		var conversation domain.Conversation
		testutil.RequireNoError(t, json.Unmarshal([]byte(line), &conversation))
		ids = append(ids, conversation.ID)
		testutil.RequireEqual(t, "message count", 4, len(conversation.Messages))
		testutil.AssertContains(t, "case", line, "[CARD_1]", `"plan":"pro"`, `"assertion":"The agent`, "CAUSE-A")
	}
	testutil.RequireEqual(t, "ids", "bad1 bad2 bad3 bad4 bad5 bad6", strings.Join(ids, " "))
	testutil.AssertContains(t, "stderr", process.GetStderr(), "Exported 6 cases", "Skipped 2 conversations")

	output := f.RunProcess(exitSuccess, "item", "export", f.itemID, "--format=promptfoo", "--limit=2").GetStdout()
	testutil.RequireEqual(t, "test count", 2, strings.Count(output, "type: llm-rubric"))
	f.RunProcess(exitUsage, "item", "export", f.itemID, "--format=csv").RequireOutput("jsonl or promptfoo")
	f.RunProcess(exitFailure, "item", "export", "unknown").RequireOutput("no item")
}

func TestItemReplay_ComparesBothPrompts(t *testing.T) {
	f := newReplayFixture(t)
	f.startAgent(selectAgentResponse)
	testutil.AssertContains(t, "stdout", f.RunProcess(exitSuccess, "item", "replay", f.itemID).GetStdout(),
		"defect in 7 of 8 before and 1 of 8 after; 1 of 8 controls broken\n", "improvement is beyond chance",
		"Broken control good1", "already rejects 1 of 8", "Agent shop-model: 32 requests, 3,200 tokens in")
	for _, request := range f.agentRequests {
		testutil.AssertContains(t, "agent request", request, "You serve a shop.", "[CARD_1]", `"name":"refund"`)
		testutil.AssertNotContains(t, "agent request", request,
			testenv.APIKey, "header-of-the-judge", "4111", faultyTurn, acceptableTurn, "Goodbye", `"plan"`)
	}
	for _, request := range f.judgeRequests {
		testutil.AssertNotContains(t, "judge request", request, "4111", "4444", "Confirm", "failureMode", "itemId")
	}

	prompt := f.WriteFile("prompt.txt", "Confirm. The test card is 4012 8888 8888 1881.\n")
	result := f.RunProcess(exitSuccess, "item", "replay", f.itemID, "--system-prompt", prompt, "--limit=3", "--json").
		DecodeStdout[domain.Replay]()
	expectedCounts := domain.ReplayCounts{Compared: 3, Before: 3, After: 1, Fixed: 2}
	testutil.RequireEqual(t, "counts", expectedCounts, result.CaseCounts)
	testutil.RequireEqual(t, "significance", false, result.IsSignificant)
	testutil.RequireEqual(t, "called tool", "refund", result.Cases[1].Before.Reply.ToolCalls[0].Function.Name)
	testutil.AssertContains(t, "agent requests", strings.Join(f.agentRequests, ""), "The test card is [CARD_2].")
}

func TestItemReplay_ReportsFailedCases(t *testing.T) {
	f := newReplayFixture(t)
	hasFailed := false
	f.startAgent(func(body string) (int, string) {
		switch {
		case strings.Contains(body, "order bad1") && !hasFailed:
			hasFailed = true
			return http.StatusBadGateway, ""
		case strings.Contains(body, "order bad2"):
			return http.StatusBadRequest, ""
		case strings.Contains(body, "order bad3"):
			return http.StatusOK, `{"content":""}`
		case strings.Contains(body, "order bad4"):
			return http.StatusOK, `{"content":"garbled"}`
		}
		return selectAgentResponse(body)
	})
	testutil.AssertContains(t, "stdout", f.RunProcess(exitPartial, "item", "replay", f.itemID).GetStdout(),
		"defect in 4 of 5 before and 1 of 5 after", "within chance", "Case bad2 could not be replayed", "HTTP 400",
		"Case bad3 could not be replayed (empty_reply)", "Case bad4 could not be judged (invalid_output)")
}

func TestItemReplay_ExplainsWhyItCannotStart(t *testing.T) {
	f := newReplayFixture(t)
	args := []string{"item", "replay", f.itemID}
	f.RunProcess(exitFailure, args...).RequireOutput("set CHECKUP_AGENT_BASE_URL and CHECKUP_AGENT_MODEL")
	f.startAgent(selectAgentResponse)
	f.RunProcess(exitUsage, append(args, "--system-prompt", f.WriteFile("empty.txt", "\n"))...).RequireOutput("empty")
	f.RunProcess(exitFailure, slices.Concat([]string{"CHECKUP_AGENT_API_KEY="}, args)...).
		RequireOutput("correct CHECKUP_AGENT_API_KEY")
	testutil.AssertNotContains(t, "agent requests", strings.Join(f.agentRequests, ""), "Authorization")

	f.agentRequests = nil
	f.RunProcess(exitFailure, slices.Concat([]string{"OPENAI_BASE_URL=" + startUnauthorizedServer(t)}, args)...)
	testutil.AssertEqual(t, "agent requests with an unusable judge", 2, len(f.agentRequests))

	const setEditSQL = `UPDATE checkup.items SET prompt_edit = nullif($2, '')::json WHERE id = $1 RETURNING id`
	f.QueryValue[string](setEditSQL, f.itemID, `{"find":"absent"}`)
	f.RunProcess(exitFailure, args...).RequireOutput("does not apply")
	f.QueryValue[string](setEditSQL, f.itemID, "")
	f.RunProcess(exitFailure, args...).RequireOutput("has no proposed edit")
}

// startUnauthorizedServer returns the base URL of a provider that rejects every request with HTTP 401.
func startUnauthorizedServer(t *testing.T) string {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusUnauthorized)
	}))
	t.Cleanup(server.Close)
	return server.URL + "/v1"
}
