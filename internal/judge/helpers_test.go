package judge

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/llm"
	"github.com/checkup/checkup/internal/testutil"
	"github.com/checkup/checkup/rubric"
)

// testRubricSource defines a row whose correct value repeats its row ID, so that a result saved for another row is
// detected.
const testRubricSource = `
name: echo
kind: extraction
instructions: Extract the order reference.
schema:
  type: object
  properties:
    reference: {type: string, description: the order reference}
`

const (
	testTimeout       = 5 * time.Minute
	testRepairTimeout = 2 * time.Minute
	testOutageTimeout = 3 * time.Minute
	unreadableReply   = "Sorry, I cannot answer."
)

var rowIDPattern = regexp.MustCompile(`<conversation rowId="(r\d+)"`)

// A fixedWindow is a ContextWindow with a constant maximum prompt size.
type fixedWindow int

func (w fixedWindow) GetMaxPromptTokens(int) int { return int(w) }

func parseTestRubric(t *testing.T) *rubric.Rubric {
	t.Helper()
	r, err := rubric.ParseRubric([]byte(testRubricSource))
	testutil.RequireNoError(t, err)
	return r
}

// newLimitedJudge returns a Judge whose user messages have at most maxUserTokens tokens.
func newLimitedJudge(t *testing.T, maxUserTokens int) *Judge {
	t.Helper()
	r := parseTestRubric(t)
	return NewJudge(r, fixedWindow(NewJudge(r, nil).fixedTokens+maxUserTokens))
}

// newRows returns rowCount rows with the IDs r1, r2 and so on, and the keys 1, 2 and so on.
func newRows(rowCount int) []Row {
	rows := make([]Row, rowCount)
	for i := range rows {
		id := FormatRowID(i)
		message := domain.Message{Role: domain.RoleUser, Content: "Where is the order with reference " + id + "?"}
		conversation := &domain.Conversation{Messages: []domain.Message{message}}
		rows[i] = Row{Key: int64(i + 1), ID: id, Conversation: conversation}
	}
	return rows
}

// appendMessage adds a message with role and approximately tokenCount tokens to the conversation of row.
func appendMessage(row Row, role string, tokenCount int) {
	message := domain.Message{Role: role, Content: strings.Repeat("abc ", tokenCount)}
	row.Conversation.Messages = append(row.Conversation.Messages, message)
}

func formatValidRow(rowID string) string {
	return fmt.Sprintf(`{"rowId":%q,"reference":%[1]q}`, rowID)
}

func formatInvalidRow(rowID string) string {
	return fmt.Sprintf(`{"rowId":%q}`, rowID)
}

func newResponse(replyRows ...string) Response {
	return Response{Text: `{"rows":[` + strings.Join(replyRows, ",") + "]}"}
}

// newTruncatedResponse returns a reply that ends within the row after replyRows.
func newTruncatedResponse(replyRows ...string) Response {
	return Response{Text: `{"rows":[` + strings.Join(append(replyRows, `{"row`), ","), Truncated: true}
}

// A testRequest is a request with the properties that tests match on.
type testRequest struct {
	llm.Request
	rowIDs   []string
	isRepair bool
}

func parseRequest(request llm.Request) testRequest {
	parsed := testRequest{Request: request, isRepair: strings.Contains(request.User, "An earlier answer")}
	for _, match := range rowIDPattern.FindAllStringSubmatch(request.User, -1) {
		parsed.rowIDs = append(parsed.rowIDs, match[1])
	}
	return parsed
}

// String returns "probe", a list of row IDs such as "r1 r2", or a repair such as "repair r1".
func (r testRequest) String() string {
	switch {
	case len(r.rowIDs) == 0:
		return "probe"
	case r.isRepair:
		return "repair " + r.rowIDs[0]
	default:
		return strings.Join(r.rowIDs, " ")
	}
}

// buildResponse returns a complete reply in which the rows of invalidRowIDs are invalid and all others are valid.
func (r testRequest) buildResponse(invalidRowIDs ...string) Response {
	replyRows := make([]string, len(r.rowIDs))
	for i, rowID := range r.rowIDs {
		replyRows[i] = formatValidRow(rowID)
		if slices.Contains(invalidRowIDs, rowID) {
			replyRows[i] = formatInvalidRow(rowID)
		}
	}
	return newResponse(replyRows...)
}

// A responder returns the provider's response to a request.
type responder func(request testRequest) Response

// A requestHandler implements Client.CreateCompletion for a fakeClient.
type requestHandler func(request testRequest) (llm.Reply, error)

// convertResponse converts response to the results of Client.CreateCompletion. A reply has the usage of one call.
func convertResponse(response Response) (llm.Reply, error) {
	if response.ErrorCode != "" {
		return llm.Reply{}, &llm.Error{Class: llm.ClassSplit, Code: response.ErrorCode}
	}
	return llm.Reply{Text: response.Text, Truncated: response.Truncated, Usage: domain.Usage{Calls: 1}}, nil
}

func replyWithValidRows(request testRequest) (llm.Reply, error) {
	return convertResponse(request.buildResponse())
}

func replyWithInvalidRows(request testRequest) (llm.Reply, error) {
	return convertResponse(request.buildResponse(request.rowIDs...))
}

// A fakeClient is a Client that records each request and passes it to handler.
type fakeClient struct {
	fixedWindow
	handler requestHandler

	mu       sync.Mutex
	requests []string
}

func (c *fakeClient) CreateCompletion(_ context.Context, request llm.Request) (llm.Reply, error) {
	parsed := parseRequest(request)
	c.mu.Lock()
	c.requests = append(c.requests, parsed.String())
	c.mu.Unlock()
	return c.handler(parsed)
}

func (*fakeClient) GetMaxOutputTokens(outputTokens int) int { return 2 * outputTokens }

func (*fakeClient) IsRateLimited() bool { return false }

// countRequests returns the number of requests for each value of testRequest.String.
func (c *fakeClient) countRequests() map[string]int {
	c.mu.Lock()
	defer c.mu.Unlock()
	counts := map[string]int{}
	for _, request := range c.requests {
		counts[request]++
	}
	return counts
}

// A memorySink is a ResultSink that records its calls. StopOnFatalError closes stop, as a worker does.
type memorySink struct {
	stop chan struct{}

	mu             sync.Mutex
	results        []Result
	usage          domain.Usage
	reservationIDs []int64
	fatalCode      domain.ErrorCode
}

func (s *memorySink) SaveResults(_ context.Context, results []Result, usage domain.RequestUsage) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.results = append(s.results, results...)
	s.usage.AddUsage(usage.Usage)
	if usage.ReservationID != 0 {
		s.reservationIDs = append(s.reservationIDs, usage.ReservationID)
	}
	return nil
}

func (s *memorySink) StopOnFatalError(_ context.Context, code domain.ErrorCode) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.fatalCode == "" {
		s.fatalCode = code
		close(s.stop)
	}
	return nil
}

// A runnerFixture is a Runner with a fake client and an in-memory sink.
type runnerFixture struct {
	*Runner
	client *fakeClient
	sink   *memorySink
}

func newRunnerFixture(t *testing.T, handler requestHandler) runnerFixture {
	t.Helper()
	client := &fakeClient{fixedWindow: 100_000, handler: handler}
	sink := &memorySink{stop: make(chan struct{})}
	runner := &Runner{
		Judge:         NewJudge(parseTestRubric(t), client),
		Provider:      NewProvider(client),
		Sink:          sink,
		RequestSlots:  make(chan struct{}, 64),
		Stop:          sink.stop,
		Timeout:       testTimeout,
		RepairTimeout: testRepairTimeout,
		OutageTimeout: testOutageTimeout,
	}
	return runnerFixture{Runner: runner, client: client, sink: sink}
}

// sortResults sorts results by key, and preserves the order in which the results of one row were saved.
func sortResults(results []Result) []Result {
	slices.SortStableFunc(results, func(a, b Result) int { return cmp.Compare(a.Key, b.Key) })
	return results
}

// describeResults returns a line such as "r1 DIAGNOSED" or "r2 FAILED timeout" for each element of results, sorted by
// key.
func describeResults(results []Result) []string {
	var lines []string
	for _, result := range sortResults(slices.Clone(results)) {
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("r%d %s %s", result.Key, result.Status, result.ErrorCode)))
	}
	return lines
}

// roundTripJSON returns a copy of state after a JSON round trip.
func roundTripJSON(t *testing.T, state RequestState) RequestState {
	t.Helper()
	options := json.JoinOptions(
		jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true), jsontext.PreserveRawStrings(true))
	encoded, err := json.Marshal(state, options)
	testutil.RequireNoError(t, err)
	var decoded RequestState
	testutil.RequireNoError(t, json.Unmarshal(encoded, &decoded, options))
	return decoded
}

// runSteps executes rows as a batch without a Runner, as a Batch API runner would: it passes each state through JSON
// before builder.BuildRequest and again before ApplyResponse, which it calls on a separate Judge. respond answers each
// request. It returns the requests in order and the saved results.
func runSteps(t *testing.T, builder *Judge, rows []Row, respond responder) ([]testRequest, []Result) {
	t.Helper()
	const maxRequests = 200
	applier := NewJudge(builder.GetRubric(), nil)
	actions := PlanBatch(rows)
	results := actions.Save
	queue := actions.ListRequests()
	var requests []testRequest
	for len(queue) > 0 {
		if len(requests) > maxRequests {
			t.Fatalf("request count: expected at most %d, actual %d", maxRequests, len(requests))
		}
		prepared, actions := builder.BuildRequest(roundTripJSON(t, queue[0]))
		if prepared != nil {
			request := parseRequest(prepared.Request)
			requests = append(requests, request)
			actions = applier.ApplyResponse(roundTripJSON(t, prepared.State), respond(request))
		}
		results = append(results, actions.Save...)
		queue = append(queue[1:], actions.ListRequests()...)
	}
	return requests, results
}

func describeRequests(requests []testRequest) []string {
	var lines []string
	for _, request := range requests {
		lines = append(lines, request.String())
	}
	return lines
}
