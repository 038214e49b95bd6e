package llm

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/checkup/checkup/internal/ratelimit"
)

const (
	// maxFastReplyLatency is the maximum latency of a reply that is fast enough to need no stream.
	maxFastReplyLatency = 3 * time.Second
	// minFastReplyCount is the number of fast replies after which requests are sent unstreamed.
	minFastReplyCount = 32
)

// A streamingPolicy decides whether a request is streamed. A stream keeps the connection of a slow reply active, shows
// when the reply stalls, and preserves the complete rows of an interrupted reply. For a fast reply it only adds the
// cost of decoding an event for each token. The policy is local to a Client, and is never stored.
type streamingPolicy struct {
	maxLatency time.Duration

	mu sync.Mutex
	// isStreamRequired never changes from true to false.
	isStreamRequired bool
	fastReplyCount   int
	// maxOutputTokens is the largest Request.OutputTokens of a fast reply.
	maxOutputTokens int
}

func newStreamingPolicy(options Options) *streamingPolicy {
	return &streamingPolicy{
		maxLatency: min(maxFastReplyLatency, options.IdleTimeout/4),
		// The member stream or stream_options of ExtraBody would contradict an unstreamed request.
		isStreamRequired: strings.Contains(options.ExtraBody, `"stream`),
	}
}

// canOmitStream reports whether the reply to call is expected within p.maxLatency. It is false for an agent's turn,
// whose length is unknown, and under a budget, which must count the tokens of an interrupted reply.
func (p *streamingPolicy) canOmitStream(call *call) bool {
	if len(call.Turns) > 0 || call.MaxTokens > 0 {
		return false
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return !p.isStreamRequired && p.fastReplyCount >= minFastReplyCount && call.OutputTokens <= p.maxOutputTokens
}

// recordCompletion counts result, the reply to call, if it is fast. A slow or interrupted reply makes streaming
// permanent, and so does reasoning, whose duration varies between requests.
func (p *streamingPolicy) recordCompletion(call *call, result *completion) {
	isSlow := result.usage.LatencyMillis > p.maxLatency.Milliseconds()
	if isSlow || result.hasReasoning || result.streamFailure != nil {
		p.requireStream()
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.fastReplyCount++
	p.maxOutputTokens = max(p.maxOutputTokens, call.OutputTokens)
}

func (p *streamingPolicy) requireStream() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.isStreamRequired = true
}

// sendAttemptWithPolicy is sendAttempt with the timeout of call, and without a stream if c.streaming allows that.
func (c *Client) sendAttemptWithPolicy(
	ctx context.Context, call *call, features capabilities, outputLimit int, permit *ratelimit.Permit,
) (*completion, *failure) {
	if features.NoStream || !c.streaming.canOmitStream(call) {
		return c.sendAttempt(ctx, call, features, outputLimit, permit, call.Timeout)
	}
	unstreamed := features
	unstreamed.NoStream = true
	// This timeout expires no earlier than the idle timeout of a stream that stalls within maxLatency.
	timeout := min(call.Timeout, c.streaming.maxLatency+c.options.IdleTimeout)
	result, failed := c.sendAttempt(ctx, call, unstreamed, outputLimit, permit, timeout)
	if failed == nil || failed.kind == kindRateLimited || errorsByKind[failed.kind].Class == ClassSplit {
		return result, failed
	}
	c.streaming.requireStream()
	if failed.kind == kindUnsupportedParameter || failed.kind == kindRejected {
		// The rejection must not select a fallback, such as DisableThinking, that would change the model's replies.
		return c.sendAttempt(ctx, call, features, outputLimit, permit, call.Timeout)
	}
	return result, failed
}
