package judge

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/llm"
)

// These limits count only the failures of a request during which the provider answered another request.
const (
	// maxBatchFailures is the number of failures after which a request with several rows is split.
	maxBatchFailures = 3
	// maxRowFailures is the number of failures after which a single row fails. It exceeds maxBatchFailures because a
	// single row cannot be split.
	maxRowFailures = 9
	// timeoutFailureWeight is the amount that one timeout adds to failureCount.
	timeoutFailureWeight = 3
	// maxRejections is the number of HTTP 400 responses after which a request is split or its single row fails.
	maxRejections = 2
)

const (
	initialBackoff = 250 * time.Millisecond
	maxBackoff     = 5 * time.Second
	// minAttemptsBeforeProbe is the number of failed attempts after which a probe tests for an outage.
	minAttemptsBeforeProbe = 3
	// rejectionOutageTimeout is the maximum outage timeout if the provider rejects every request as invalid, because
	// that condition is unlikely to be transient.
	rejectionOutageTimeout = 5 * time.Second

	probeMessage = "There is nothing to judge. Answer with no rows."
)

// A retryTracker classifies the transient failures of one request as specific to the request or as an outage.
type retryTracker struct {
	provider *Provider

	attemptCount int
	// failureCount is the weighted number of failed attempts during which Provider received another reply.
	failureCount int
	// rejectionCount is the number of failures in failureCount that were rejections.
	rejectionCount int
	// replyCount is the last observed value of provider.replyCount, and lastReplyTime the time when it changed.
	replyCount    int64
	lastReplyTime time.Time
}

func newRetryTracker(provider *Provider) retryTracker {
	return retryTracker{provider: provider, replyCount: provider.replyCount.Load(), lastReplyTime: time.Now()}
}

// needsProbe reports whether no other request has been answered within minAttemptsBeforeProbe attempts or
// outageTimeout, so that a probe is required to test the provider's availability.
func (t *retryTracker) needsProbe(outageTimeout time.Duration) bool {
	if t.hasNewReply() {
		return false
	}
	return t.attemptCount >= minAttemptsBeforeProbe || t.isOutage(outageTimeout)
}

func (t *retryTracker) hasNewReply() bool { return t.provider.replyCount.Load() != t.replyCount }

func (t *retryTracker) isOutage(outageTimeout time.Duration) bool {
	return time.Since(t.lastReplyTime) > outageTimeout
}

// recordAttempt counts a failed attempt. The caller must call endRetries when the request ends.
func (t *retryTracker) recordAttempt() {
	t.attemptCount++
	t.provider.consecutiveFailureCount.Add(1)
	if t.attemptCount == 1 {
		t.provider.retriedRequestCount.Add(1)
	}
}

func (t *retryTracker) endRetries() {
	if t.attemptCount > 0 {
		t.provider.retriedRequestCount.Add(-1)
	}
}

// recordFailure adds failure to failureCount if the provider has answered another request since the
// previous failure.
func (t *retryTracker) recordFailure(failure *llm.Error) {
	if !t.hasNewReply() {
		return
	}
	t.replyCount = t.provider.replyCount.Load()
	t.lastReplyTime = time.Now()
	switch {
	case failure.Code == domain.CodeTimeout:
		t.failureCount += timeoutFailureWeight
	case failure.PersistentCode == domain.CodeRequestRejected:
		t.failureCount++
		t.rejectionCount++
	default:
		t.failureCount++
	}
}

// sendWithRetry sends request, which contains rows, and retries transient failures with exponential backoff. The
// response has an ErrorCode if the failure is specific to the request. An outage or a fatal provider error is reported
// to the sink and returned as an error. The caller must save the returned usage.
func (b *batchRun) sendWithRetry(
	ctx context.Context, rows []Row, request llm.Request,
) (Response, domain.RequestUsage, error) {
	maxFailures := maxBatchFailures
	if len(rows) <= 1 {
		maxFailures = maxRowFailures
	}
	tracker := newRetryTracker(b.Provider)
	defer tracker.endRetries()

	var noUsage domain.RequestUsage
	for backoff := initialBackoff; ; backoff = min(2*backoff, maxBackoff) {
		reply, usage, err := b.sendRequest(ctx, rows, request)
		failure, isProviderError := errors.AsType[*llm.Error](err)
		switch {
		case !isProviderError:
			return Response{Text: reply.Text, Turn: reply.Turn, Truncated: reply.Truncated}, usage, err
		case failure.Class == llm.ClassFatal:
			return Response{}, noUsage, b.reportProviderFailure(ctx, failure.Code, failure.Reason)
		case failure.Class == llm.ClassSplit:
			return Response{ErrorCode: failure.Code, ErrorReason: failure.Reason}, noUsage, nil
		}

		tracker.recordAttempt()
		outageTimeout := b.OutageTimeout
		if failure.PersistentCode == domain.CodeRequestRejected {
			outageTimeout = min(outageTimeout, rejectionOutageTimeout)
			if err := b.waitForOtherReply(ctx, &tracker, request, outageTimeout); err != nil {
				return Response{}, noUsage, err
			}
		} else if tracker.needsProbe(outageTimeout) {
			b.Provider.runProbe(func() { b.sendProbe(ctx, request) })
		}
		tracker.recordFailure(failure)
		switch {
		case tracker.failureCount >= maxFailures || tracker.rejectionCount >= maxRejections:
			return Response{ErrorCode: failure.Code, ErrorReason: failure.Reason}, noUsage, nil
		case tracker.isOutage(outageTimeout) && !b.isStopped():
			return Response{}, noUsage, b.reportProviderFailure(ctx, failure.PersistentCode, failure.Reason)
		}

		retryAfter := min(failure.RetryAfter, b.OutageTimeout)
		jitteredBackoff := backoff/2 + rand.N(backoff/2)
		if err := b.waitForRetry(ctx, max(retryAfter, jitteredBackoff)); err != nil {
			return Response{}, noUsage, err
		}
	}
}

// waitForOtherReply sends probes until tracker shows that the provider has answered any request or outageTimeout has
// elapsed. The rejected request is not resent meanwhile, because the result would be the same.
func (b *batchRun) waitForOtherReply(
	ctx context.Context, tracker *retryTracker, request llm.Request, outageTimeout time.Duration,
) error {
	for !tracker.hasNewReply() {
		b.Provider.runProbe(func() { b.sendProbe(ctx, request) })
		if tracker.hasNewReply() || tracker.isOutage(outageTimeout) {
			return nil
		}
		if err := b.waitForRetry(ctx, initialBackoff); err != nil {
			return err
		}
	}
	return nil
}

// reportProviderFailure is reportFatalError for a provider error with code whose llm.Error.Reason is reason.
func (b *batchRun) reportProviderFailure(ctx context.Context, code domain.ErrorCode, reason string) error {
	if b.RecordStopReason != nil {
		b.RecordStopReason(code, reason)
	}
	return b.reportFatalError(ctx, code)
}

// sendProbe sends a copy of request that contains no conversation. A reply increments the provider's replyCount.
func (b *batchRun) sendProbe(ctx context.Context, request llm.Request) {
	request.User = probeMessage
	request.Turns = nil
	request.Tools = nil
	if b.Judge != nil {
		request.OutputTokens = b.Judge.rowTokens
	}
	request.Timeout = b.RepairTimeout
	_, usage, err := b.sendRequest(ctx, nil, request)
	if err != nil {
		return
	}
	// If the database is unavailable, saving the batch's results returns the same error.
	_ = b.Sink.SaveResults(ctx, nil, usage)
}
