package judge

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/llm"
	"github.com/checkup/checkup/internal/testutil"
	"github.com/checkup/checkup/rubric"
)

func requireError(t *testing.T, expected, actual error) {
	t.Helper()
	if !errors.Is(actual, expected) {
		t.Fatalf("error: expected %v, actual %v", expected, actual)
	}
}

func TestRunBatch_SavesBeforeRepair(t *testing.T) {
	var fixture runnerFixture
	fixture = newRunnerFixture(t, func(request testRequest) (llm.Reply, error) {
		if !request.isRepair {
			testutil.AssertEqual(t, "timeout of the first request", testTimeout, request.Timeout)
			return convertResponse(request.buildResponse("r2"))
		}
		testutil.AssertEqual(t, "timeout of the repair", testRepairTimeout, request.Timeout)
		testutil.AssertEqual(t, "results before the repair",
			[]string{"r1 DIAGNOSED", "r2 PENDING"}, describeResults(fixture.sink.results))
		return replyWithValidRows(request)
	})
	testutil.RequireNoError(t, fixture.RunBatch(t.Context(), newRows(2)))
	testutil.AssertEqual(t, "requests", []string{"r1 r2", "repair r2"}, fixture.client.requests)
}

func TestRunBatch_FatalError(t *testing.T) {
	fixture := newRunnerFixture(t, func(testRequest) (llm.Reply, error) {
		return llm.Reply{}, &llm.Error{Class: llm.ClassFatal, Code: domain.CodeInvalidAPIKey}
	})
	requireError(t, domain.ErrTaskStopped, fixture.RunBatch(t.Context(), newRows(2)))
	testutil.AssertEqual(t, "fatal error code", domain.CodeInvalidAPIKey, fixture.sink.fatalCode)
	testutil.AssertEqual(t, "requests", []string{"r1 r2"}, fixture.client.requests)
	testutil.AssertEqual(t, "results", nil, fixture.sink.results)
}

func TestRunBatch_StopSavesReplyInFlight(t *testing.T) {
	var fixture runnerFixture
	fixture = newRunnerFixture(t, func(request testRequest) (llm.Reply, error) {
		close(fixture.sink.stop)
		return convertResponse(request.buildResponse("r2"))
	})
	requireError(t, domain.ErrTaskStopped, fixture.RunBatch(t.Context(), newRows(2)))
	testutil.AssertEqual(t, "requests", []string{"r1 r2"}, fixture.client.requests)
	testutil.AssertEqual(t, "results", []string{"r1 DIAGNOSED", "r2 PENDING"}, describeResults(fixture.sink.results))
	testutil.AssertEqual(t, "occupied request slots", 0, len(fixture.RequestSlots))
}

func TestRunBatch_CheckRowsPreventsRepair(t *testing.T) {
	fixture := newRunnerFixture(t, replyWithInvalidRows)
	errStale := errors.New("stale rows")
	fixture.CheckRows = func(context.Context, []Row) error {
		if len(fixture.client.requests) > 0 {
			return errStale
		}
		return nil
	}
	requireError(t, errStale, fixture.RunBatch(t.Context(), newRows(1)))
	testutil.AssertEqual(t, "requests", []string{"r1"}, fixture.client.requests)
}

func TestRunBatch_ConcurrencyLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fixture := newRunnerFixture(t, func(request testRequest) (llm.Reply, error) {
			time.Sleep(time.Second)
			return replyWithInvalidRows(request)
		})
		fixture.RequestSlots = make(chan struct{}, 2)
		start := time.Now()
		testutil.RequireNoError(t, fixture.RunBatch(t.Context(), newRows(6)))
		testutil.AssertEqual(t, "duration of one request and three pairs of repairs", 4*time.Second, time.Since(start))
	})
}

func TestRunBatch_Budget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const reservedOutputTokens = 77
		fixture := newRunnerFixture(t, func(request testRequest) (llm.Reply, error) {
			testutil.AssertEqual(t, "MaxTokens", reservedOutputTokens, request.MaxTokens)
			return convertResponse(request.buildResponse("r2"))
		})
		var callCount atomic.Int64
		fixture.ReserveBudget = func(context.Context, int64, int64, int64) (domain.BudgetReservation, error) {
			switch callCount.Add(1) {
			case 1:
				return domain.BudgetReservation{}, domain.ErrBudgetReserved
			case 2:
				return domain.BudgetReservation{ID: 5, OutputTokens: reservedOutputTokens}, nil
			default:
				return domain.BudgetReservation{}, domain.ErrOverBudget
			}
		}
		requireError(t, domain.ErrTaskStopped, fixture.RunBatch(t.Context(), newRows(2)))
		testutil.AssertEqual(t, "requests", []string{"r1 r2"}, fixture.client.requests)
		testutil.AssertEqual(t, "released reservations", []int64{5}, fixture.sink.reservationIDs)
		testutil.AssertEqual(t, "fatal error code", domain.CodeBudgetExceeded, fixture.sink.fatalCode)
	})
}

func TestRunBatch_OfflineJudge(t *testing.T) {
	diagnosisRubric, err := rubric.LoadRubric("")
	testutil.RequireNoError(t, err)
	rows := newRows(2)
	for _, row := range rows {
		appendMessage(row, domain.RoleAssistant, 5)
	}
	sink := &memorySink{}
	runner := &Runner{Judge: NewJudge(diagnosisRubric, nil), Sink: sink}
	testutil.RequireNoError(t, runner.RunBatch(t.Context(), rows))
	testutil.AssertEqual(t, "results", []string{"r1 DIAGNOSED", "r2 DIAGNOSED"}, describeResults(sink.results))
	testutil.AssertEqual(t, "usage", domain.Usage{}, sink.usage)
}
