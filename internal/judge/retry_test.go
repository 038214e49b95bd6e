package judge

import (
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/llm"
	"github.com/checkup/checkup/internal/testutil"
)

func newTransientError(code domain.ErrorCode) *llm.Error {
	return &llm.Error{Class: llm.ClassRetry, Code: code, PersistentCode: domain.CodeOutage}
}

func TestRunBatch_FailureLimits(t *testing.T) {
	tests := []struct {
		name string
		code domain.ErrorCode
		// If hasOtherTraffic is false, only a probe can show that the provider is available.
		hasOtherTraffic  bool
		expectedRequests map[string]int
	}{
		{
			name:             "server errors",
			code:             domain.CodeProviderError,
			hasOtherTraffic:  true,
			expectedRequests: map[string]int{"r1 r2": 3, "r1": 9, "r2": 1},
		},
		{
			name:             "timeouts",
			code:             domain.CodeTimeout,
			hasOtherTraffic:  true,
			expectedRequests: map[string]int{"r1 r2": 1, "r1": 3, "r2": 1},
		},
		{
			name: "server errors without other traffic",
			code: domain.CodeProviderError,
			// The first two failures of a request trigger no probe. The reply for r2 makes one probe for r1
			// unnecessary.
			expectedRequests: map[string]int{"r1 r2": 5, "r1": 10, "r2": 1, "probe": 11},
		},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var fixture runnerFixture
				fixture = newRunnerFixture(t, func(request testRequest) (llm.Reply, error) {
					if !slices.Contains(request.rowIDs, "r1") {
						time.Sleep(time.Millisecond)
						return replyWithValidRows(request)
					}
					time.Sleep(10 * time.Millisecond)
					if test.hasOtherTraffic {
						fixture.Provider.replyCount.Add(1)
					}
					return llm.Reply{}, newTransientError(test.code)
				})
				testutil.RequireNoError(t, fixture.RunBatch(t.Context(), newRows(2)))
				testutil.AssertEqual(t, "requests", test.expectedRequests, fixture.client.countRequests())
				testutil.AssertEqual(t, "results",
					[]string{"r1 FAILED " + string(test.code), "r2 DIAGNOSED"}, describeResults(fixture.sink.results))
			})
		})
	}
}

func TestRunBatch_Outage(t *testing.T) {
	expectedTimeouts := map[domain.ErrorCode]time.Duration{
		domain.CodeOutage:          testOutageTimeout,
		domain.CodeRequestRejected: rejectionOutageTimeout,
	}
	for code, expectedTimeout := range expectedTimeouts {
		t.Run(string(code), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				fixture := newRunnerFixture(t, func(testRequest) (llm.Reply, error) {
					failure := newTransientError(domain.CodeProviderError)
					failure.PersistentCode = code
					return llm.Reply{}, failure
				})
				var isUnresponsive atomic.Bool
				time.AfterFunc(time.Second, func() { isUnresponsive.Store(fixture.Provider.IsUnresponsive()) })
				start := time.Now()
				requireError(t, domain.ErrTaskStopped, fixture.RunBatch(t.Context(), newRows(2)))

				assertDurationBetween(t, expectedTimeout, expectedTimeout+maxBackoff, time.Since(start))
				testutil.AssertEqual(t, "fatal error code", code, fixture.sink.fatalCode)
				testutil.AssertEqual(t, "results", nil, fixture.sink.results)
				testutil.AssertEqual(t, "unresponsive during the outage", true, isUnresponsive.Load())
				testutil.AssertEqual(t, "unresponsive after RunBatch", false, fixture.Provider.IsUnresponsive())
			})
		})
	}
}

func TestRunBatch_TransientFailure(t *testing.T) {
	retryAfterError := newTransientError(domain.CodeProviderError)
	retryAfterError.RetryAfter = 7 * time.Second
	newInterruptedReply := func(completeRows ...string) llm.Reply {
		return llm.Reply{
			Text:        newTruncatedResponse(completeRows...).Text,
			Truncated:   true,
			StreamError: newTransientError(domain.CodeProviderError),
			Usage:       domain.Usage{Calls: 1},
		}
	}
	tests := []struct {
		name              string
		firstReply        llm.Reply
		firstError        error
		expectedRequests  []string
		expectedCallCount int64
		minDelay          time.Duration
		maxDelay          time.Duration
	}{
		{
			name:              "Retry-After",
			firstError:        retryAfterError,
			expectedRequests:  []string{"r1 r2", "r1 r2"},
			expectedCallCount: 1,
			minDelay:          retryAfterError.RetryAfter,
			maxDelay:          retryAfterError.RetryAfter,
		},
		{
			name:              "stream error before the first row",
			firstReply:        newInterruptedReply(),
			expectedRequests:  []string{"r1 r2", "r1 r2"},
			expectedCallCount: 2,
			minDelay:          initialBackoff / 2,
			maxDelay:          initialBackoff,
		},
		{
			name:              "stream error after the first row",
			firstReply:        newInterruptedReply(formatValidRow("r1")),
			expectedRequests:  []string{"r1 r2", "r2"},
			expectedCallCount: 2,
		},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				requestCount := 0
				fixture := newRunnerFixture(t, func(request testRequest) (llm.Reply, error) {
					requestCount++
					if requestCount == 1 {
						return test.firstReply, test.firstError
					}
					return replyWithValidRows(request)
				})
				start := time.Now()
				testutil.RequireNoError(t, fixture.RunBatch(t.Context(), newRows(2)))

				assertDurationBetween(t, test.minDelay, test.maxDelay, time.Since(start))
				testutil.AssertEqual(t, "requests", test.expectedRequests, fixture.client.requests)
				testutil.AssertEqual(t, "saved call count", test.expectedCallCount, fixture.sink.usage.Calls)
				testutil.AssertEqual(t, "results",
					[]string{"r1 DIAGNOSED", "r2 DIAGNOSED"}, describeResults(fixture.sink.results))
			})
		})
	}
}

func assertDurationBetween(t *testing.T, minDuration, maxDuration, actual time.Duration) {
	t.Helper()
	if actual < minDuration || actual > maxDuration {
		t.Errorf("duration: expected %v to %v, actual %v", minDuration, maxDuration, actual)
	}
}
