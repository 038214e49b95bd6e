// Package llm sends chat completion requests to any OpenAI-compatible provider. It negotiates the request parameters
// that the provider supports, tracks the model's context window, waits for rate limits, detects truncated prompts,
// and maps every failure to an ErrorClass.
//
// Requests and responses use the types of go-openai but are sent with net/http, because the client of go-openai
// discards the headers and bodies of errors and does not distinguish an interrupted stream from a complete one.
package llm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync/atomic"

	"github.com/checkup/checkup/internal/ratelimit"
)

// SharedState stores the state that all worker processes share.
type SharedState interface {
	ratelimit.SharedClock
	// GetCapabilities returns the value last passed to SaveCapabilities, or nil.
	GetCapabilities(ctx context.Context, endpoint, model string) ([]byte, error)
	// SaveCapabilities stores capabilities, which is a JSON value.
	SaveCapabilities(ctx context.Context, endpoint, model string, capabilities []byte) error
}

// A Client sends requests to one model. It is safe for concurrent use.
type Client struct {
	options        Options
	baseURL        *url.URL
	completionsURL string
	httpClient     *http.Client

	bodyTemplates templateCache
	streaming     *streamingPolicy

	limiter    *ratelimit.Limiter
	cache      *capabilityCache
	sizer      *contextSizer
	truncation *truncationDetector

	lastFailure atomic.Pointer[string]
}

// NewClient returns a client for options without contacting the provider. If shared is nil, capabilities and rate
// limits are local to the client.
func NewClient(ctx context.Context, options Options, shared SharedState) (*Client, error) {
	baseURL, err := url.Parse(options.BaseURL)
	if err != nil {
		// err is not wrapped, because it quotes the URL, which may contain credentials.
		return nil, errors.New("OPENAI_BASE_URL is not a valid URL")
	}
	options.applyDefaults()
	cache, err := loadCapabilities(ctx, options, shared)
	if err != nil {
		return nil, fmt.Errorf("load provider capabilities: %w", err)
	}
	client := &Client{
		options:        options,
		baseURL:        baseURL,
		completionsURL: baseURL.JoinPath(completionsPath).String(),
		httpClient:     newHTTPClient(options.Concurrency),
		streaming:      newStreamingPolicy(options),
		limiter:        newLimiter(options, shared),
		cache:          cache,
		sizer:          &contextSizer{configuredWindow: options.ContextTokens},
	}
	client.truncation = &truncationDetector{
		sizer:              client.sizer,
		query:              &windowQuery{fetchWindow: client.fetchWindow, sizer: client.sizer},
		getMaxPromptTokens: client.GetMaxPromptTokens,
		isEnabled:          options.MayTruncatePrompts,
		isWindowConfigured: options.IsContextConfigured,
		suspiciousCounts:   map[uint64]int{},
	}
	return client, nil
}

// CreateCompletion returns the model's reply to request. It waits for rate limits and retries with other parameters
// if the provider rejects one; it does not retry any other failure. The error is an *Error, ErrStopped or ctx.Err().
// Reply.Usage is valid even if the error is not nil.
func (c *Client) CreateCompletion(ctx context.Context, request Request) (Reply, error) {
	request.Timeout = cmp.Or(request.Timeout, c.options.Timeout)
	call := newCall(request)
	c.truncation.calls.beginCall()
	defer c.truncation.calls.endCall()
	c.truncation.prepareCall(ctx, call)
	for {
		result, err := c.sendAndVerifyCall(ctx, call)
		if err != nil {
			return Reply{Usage: call.usage}, err
		}
		c.sizer.recordCompletion(call, result)
		c.streaming.recordCompletion(call, result)
		c.cache.adjustExtraOutputTokens(ctx, result)
		c.cache.recordOutputOverrun(ctx, result, c.options.IsQwen)
		if c.shouldRetryWithHigherLimit(call, result) {
			continue
		}
		reply := Reply{Text: result.text, Model: result.model, Truncated: result.isTruncated, Usage: call.usage}
		reply.Turn = result.turn
		if result.streamFailure != nil {
			reply.StreamError = c.recordFailure(call, result.streamFailure)
		}
		return reply, nil
	}
}

// sendAndVerifyCall returns the completion of call, or an error if the server truncated the prompt.
func (c *Client) sendAndVerifyCall(ctx context.Context, call *call) (*completion, error) {
	for {
		result, err := c.sendWithRateLimit(ctx, call)
		if err != nil {
			return nil, err
		}
		failed := c.truncation.checkPromptTruncation(ctx, call, result)
		if failed == nil {
			return result, nil
		}
		// With a budget, the caller resends the request under a new reservation.
		if failed.kind != kindPromptUnverified || call.MaxTokens > 0 {
			return nil, c.recordFailure(call, failed)
		}
		c.truncation.prepareCall(ctx, call)
	}
}

// shouldRetryWithHigherLimit reports whether the reasoning in result used the whole output limit, and a higher limit is
// now allowed for call.
func (c *Client) shouldRetryWithHigherLimit(call *call, result *completion) bool {
	return result.hasReachedLimitBeforeAnswer() &&
		call.MaxTokens == 0 &&
		c.computeOutputLimit(call, c.cache.getCapabilities()) > result.outputLimit
}

// GetMaxPromptTokens returns the token count of the largest prompt that fits in the context window with a reply of
// outputTokens. The count is the sum of domain.EstimateTokens over Request.System, Request.User and Request.Schema.
func (c *Client) GetMaxPromptTokens(outputTokens int) int {
	return c.sizer.computeMaxPromptTokens(outputTokens, c.cache.getCapabilities())
}

// GetMaxOutputTokens returns the maximum number of output tokens that can currently be billed for a request whose
// OutputTokens is outputTokens.
func (c *Client) GetMaxOutputTokens(outputTokens int) int {
	return min(c.cache.getCapabilities().computeOutputLimit(outputTokens), c.sizer.getWindow())
}

// computeOutputLimit returns the max_tokens value for call with features.
func (c *Client) computeOutputLimit(call *call, features capabilities) int {
	availableTokens := max(c.sizer.computeRemainingTokens(call), call.OutputTokens, 1)
	limit := min(features.computeOutputLimit(call.OutputTokens), availableTokens)
	if call.MaxTokens > 0 {
		return min(limit, call.MaxTokens)
	}
	return limit
}

// IsRateLimited reports whether a request is waiting for a rate limit.
func (c *Client) IsRateLimited() bool { return c.limiter.IsRateLimited() }

// GetOutputMode returns the current output mode, spelled as in CHECKUP_OUTPUT_MODE.
func (c *Client) GetOutputMode() string { return c.cache.getCapabilities().Mode }
