package store

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/checkup/checkup/internal/testutil"
)

func TestQueryBatcher_SeparateOutputsAndErrors(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const (
			callCount    = 200
			invalidInput = 77
		)
		errInvalidInput := errors.New("invalid input")
		unblock := make(chan struct{})
		var batchSizes []int
		batcher := newQueryBatcher(t.Context(), func(_ context.Context, _ int64, inputs []int) ([]int, error) {
			<-unblock
			batchSizes = append(batchSizes, len(inputs))
			if slices.Contains(inputs, invalidInput) {
				return nil, errInvalidInput
			}
			return extractColumn(inputs, func(input int) int { return -input }), nil
		})

		outputs := make([]int, callCount)
		errs := make([]error, callCount)
		var callers sync.WaitGroup
		for input := range callCount {
			callers.Go(func() { outputs[input], errs[input] = batcher.submitCall(t.Context(), 1, input) })
		}
		synctest.Wait()
		close(unblock)
		callers.Wait()
		synctest.Wait()

		for input := range callCount {
			if input == invalidInput {
				testutil.RequireErrorContains(t, errs[input], errInvalidInput.Error())
				continue
			}
			testutil.RequireNoError(t, errs[input])
			testutil.AssertEqual(t, "output", -input, outputs[input])
		}
		testutil.AssertEqual(t, "largest batch", maxBatchedCalls, slices.Max(batchSizes))
		testutil.AssertEqual(t, "remaining queues", 0, len(batcher.queues))
	})
}

func TestQueryBatcher_CanceledCallerAndIndependentTasks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const blockedTaskID = 1
		unblock := make(chan struct{})
		queryCtxErr := make(chan error, 1)
		batcher := newQueryBatcher(t.Context(), func(ctx context.Context, taskID int64, inputs []int) ([]int, error) {
			if taskID == blockedTaskID {
				<-unblock
				queryCtxErr <- ctx.Err()
			}
			return inputs, nil
		})

		canceledCtx, cancel := context.WithCancel(t.Context())
		cancel()
		if _, err := batcher.submitCall(canceledCtx, blockedTaskID, 5); !errors.Is(err, context.Canceled) {
			t.Errorf("canceled call: expected context.Canceled, actual %v", err)
		}
		output, err := batcher.submitCall(t.Context(), blockedTaskID+1, 6)
		testutil.RequireNoError(t, err)
		testutil.AssertEqual(t, "output for another task", 6, output)

		close(unblock)
		testutil.RequireNoError(t, <-queryCtxErr)
	})
}

func TestQueryBatcher_PacesAndOverlapsStatements(t *testing.T) {
	const callCount = 150
	for name, test := range map[string]struct {
		callInterval, statementDuration         time.Duration
		expectedStatements, expectedMaxOverlaps int32
	}{
		"sparse calls": {10 * time.Millisecond, 2500 * time.Microsecond, callCount, 1},
		"local server": {time.Millisecond, 2500 * time.Microsecond, 9, 1},
		// Three statements take the first 43 calls, and two more the remaining 107.
		"remote server": {time.Millisecond, time.Second, 5, maxOverlappingStatements},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var statementCount, runningCount, maxRunningCount atomic.Int32
				runQuery := func(_ context.Context, _ int64, inputs []int) ([]int, error) {
					statementCount.Add(1)
					if count := runningCount.Add(1); count > maxRunningCount.Load() {
						maxRunningCount.Store(count)
					}
					defer runningCount.Add(-1)
					time.Sleep(test.statementDuration)
					return inputs, nil
				}
				batcher := newQueryBatcher(t.Context(), runQuery)
				var callers sync.WaitGroup
				for input := range callCount {
					callers.Go(func() {
						output, err := batcher.submitCall(t.Context(), 1, input)
						testutil.AssertEqual(t, "error", nil, err)
						testutil.AssertEqual(t, "output", input, output)
					})
					time.Sleep(test.callInterval)
				}
				callers.Wait()
				time.Sleep(batchInterval)
				synctest.Wait()
				testutil.AssertEqual(t, "statements", test.expectedStatements, statementCount.Load())
				testutil.AssertEqual(t, "overlapping statements", test.expectedMaxOverlaps, maxRunningCount.Load())
				testutil.AssertEqual(t, "remaining queues", 0, len(batcher.queues))
			})
		})
	}
}
