package judge

import (
	"context"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/llm"
	"github.com/checkup/checkup/internal/testutil"
)

const (
	testPartTokens = 2000
	// hiddenReference occurs once, in the middle of the conversation of newLongRows.
	hiddenReference = "REF-4711"
)

type memoryPartStore struct{ valuesByDigest sync.Map }

func (s *memoryPartStore) FindPartRow(_ context.Context, _ int64, digest []byte) (jsontext.Value, error) {
	stored, _ := s.valuesByDigest.Load(string(digest))
	value, _ := stored.(jsontext.Value)
	return value, nil
}

func (s *memoryPartStore) SavePartRow(_ context.Context, _ int64, digest []byte, value jsontext.Value) error {
	s.valuesByDigest.Store(string(digest), value)
	return nil
}

func newLongRows(lineCount int) []Row {
	rows := newRows(1)
	var content strings.Builder
	for index := range lineCount {
		fmt.Fprintf(&content, "log line %d\n", index)
		if index == lineCount/2 {
			content.WriteString(hiddenReference + "\n")
		}
	}
	conversation := rows[0].Conversation
	conversation.Messages = append(conversation.Messages,
		domain.Message{Role: domain.RoleTool, Content: content.String()})
	return rows
}

func newPartsFixture(t *testing.T, handler requestHandler) runnerFixture {
	t.Helper()
	fixture := newRunnerFixture(t, handler)
	fixture.Judge = newLimitedJudge(t, testPartTokens)
	fixture.Parts = &memoryPartStore{}
	return fixture
}

// replyWithVisibleReference extracts hiddenReference if the request contains it.
func replyWithVisibleReference(request testRequest) (llm.Reply, error) {
	reference := "no reference in this excerpt"
	if strings.Contains(request.User, hiddenReference) {
		reference = hiddenReference
	}
	return convertResponse(newResponse(fmt.Sprintf(`{"rowId":"r1","reference":%q}`, reference)))
}

func isMergeRequest(request testRequest) bool {
	return strings.Contains(request.User, "</excerpt-row>")
}

func requireMergedResult(t *testing.T, fixture runnerFixture) {
	t.Helper()
	result := fixture.sink.results[len(fixture.sink.results)-1]
	testutil.RequireEqual(t, "status", domain.RowDiagnosed, result.Status)
	testutil.AssertEqual(t, "Divided", true, result.Divided)
	testutil.AssertEqual(t, "value", `{"rowId":"r1","reference":"`+hiddenReference+`"}`, string(result.Value))
}

func TestRunBatch_DividesLongConversation(t *testing.T) {
	for lineCount, hasSeveralMerges := range map[int]bool{2000: false, 40_000: true} {
		t.Run(fmt.Sprint("lineCount=", lineCount), func(t *testing.T) {
			var mergeCount atomic.Int64
			fixture := newPartsFixture(t, func(request testRequest) (llm.Reply, error) {
				if tokens := domain.EstimateTokens(request.User); tokens > testPartTokens {
					t.Errorf("request size: expected at most %d tokens, actual %d", testPartTokens, tokens)
				}
				if isMergeRequest(request) {
					mergeCount.Add(1)
				}
				return replyWithVisibleReference(request)
			})
			testutil.RequireNoError(t, fixture.RunBatch(t.Context(), newLongRows(lineCount)))
			requireMergedResult(t, fixture)
			testutil.AssertEqual(t, "result count", 1, len(fixture.sink.results))
			testutil.AssertEqual(t, "several merge requests", hasSeveralMerges, mergeCount.Load() > 1)
			testutil.AssertEqual(t, "billed calls", int64(len(fixture.client.requests)), fixture.sink.usage.Calls)
		})
	}
}

func TestRunBatch_ResumesDividedConversation(t *testing.T) {
	interrupted := newPartsFixture(t, func(request testRequest) (llm.Reply, error) {
		if isMergeRequest(request) {
			return llm.Reply{}, llm.ErrStopped
		}
		return replyWithVisibleReference(request)
	})
	if err := interrupted.RunBatch(t.Context(), newLongRows(2000)); !errors.Is(err, domain.ErrTaskStopped) {
		t.Fatalf("expected ErrTaskStopped, actual %v", err)
	}

	resumed := newPartsFixture(t, replyWithVisibleReference)
	resumed.Parts = interrupted.Parts
	testutil.RequireNoError(t, resumed.RunBatch(t.Context(), newLongRows(2000)))
	requireMergedResult(t, resumed)
	testutil.AssertEqual(t, "requests", []string{"r1"}, resumed.client.requests)
}

func TestRunBatch_RepairsPartsAndMerge(t *testing.T) {
	fixture := newPartsFixture(t, func(request testRequest) (llm.Reply, error) {
		if request.isRepair {
			return replyWithVisibleReference(request)
		}
		return replyWithInvalidRows(request)
	})
	testutil.RequireNoError(t, fixture.RunBatch(t.Context(), newLongRows(2000)))
	requireMergedResult(t, fixture)
	counts := fixture.client.countRequests()
	testutil.AssertEqual(t, "repair count", counts["r1"], counts["repair r1"])
}

func TestRunBatch_FailedPartFailsConversation(t *testing.T) {
	fixture := newPartsFixture(t, func(request testRequest) (llm.Reply, error) {
		if strings.Contains(request.User, hiddenReference) {
			return convertResponse(Response{ErrorCode: domain.CodeContentFilter})
		}
		return replyWithValidRows(request)
	})
	testutil.RequireNoError(t, fixture.RunBatch(t.Context(), newLongRows(2000)))
	expected := []string{"r1 FAILED " + string(domain.CodeContentFilter)}
	testutil.AssertEqual(t, "results", expected, describeResults(fixture.sink.results))
}

func TestRunBatch_UnknownContextWindow(t *testing.T) {
	newFixture := func(maxTokens int) runnerFixture {
		fixture := newRunnerFixture(t, func(request testRequest) (llm.Reply, error) {
			if domain.EstimateTokens(request.User) > maxTokens {
				return convertResponse(Response{ErrorCode: domain.CodeTooLong})
			}
			return replyWithVisibleReference(request)
		})
		fixture.Parts = &memoryPartStore{}
		testutil.RequireNoError(t, fixture.RunBatch(t.Context(), newLongRows(5000)))
		return fixture
	}
	requireMergedResult(t, newFixture(3000))
	testutil.AssertEqual(t, "results", []string{"r1 FAILED too_long"}, describeResults(newFixture(10).sink.results))
}

func TestRunBatch_PolicyExceedsContextWindow(t *testing.T) {
	rows := newRows(2)
	policy := domain.Message{Role: domain.RoleSystem, Content: strings.Repeat("rule ", 2*testPartTokens)}
	rows[0].Conversation.Messages = append([]domain.Message{policy}, rows[0].Conversation.Messages...)
	fixture := newPartsFixture(t, replyWithValidRows)
	testutil.RequireNoError(t, fixture.RunBatch(t.Context(), rows))
	testutil.AssertEqual(t, "requests", []string{"r2"}, fixture.client.requests)
	expected := []string{"r1 FAILED too_long", "r2 DIAGNOSED"}
	testutil.AssertEqual(t, "results", expected, describeResults(fixture.sink.results))
}

func TestSession_DividesLongConversation(t *testing.T) {
	fixture := newPartsFixture(t, replyWithVisibleReference)
	fixture.Parts = nil
	saveResult := func(result Result) { fixture.sink.results = append(fixture.sink.results, result) }
	runner := NewSession(*fixture.Runner).NewRunner(t.Context(), fixture.Judge, saveResult)
	testutil.RequireNoError(t, runner.RunBatch(t.Context(), newLongRows(2000)))
	requireMergedResult(t, fixture)
}
