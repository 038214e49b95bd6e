package llm

import (
	"context"

	"github.com/checkup/checkup/internal/ratelimit"
)

// maxAttemptsPerPermit is the maximum number of parameter combinations that sendWithFallback tries.
const maxAttemptsPerPermit = 12

// sendWithFallback sends call under permit, and resends it with other parameters each time the provider rejects one. It
// returns the results of the last attempt.
func (c *Client) sendWithFallback(ctx context.Context, call *call, permit *ratelimit.Permit) (*completion, *failure) {
	var (
		result *completion
		failed *failure
	)
	if c.truncation.exceedsKnownWindow(call) {
		// The context window was determined while call waited for its permit.
		return nil, &failure{kind: kindContextOverflow}
	}
	cached := c.cache.getCapabilities()
	features := cached
	// isConfirmed is true while every change to features follows from an error that named the parameter.
	isConfirmed := true
	for range maxAttemptsPerPermit {
		outputLimit := c.computeOutputLimit(call, features)
		result, failed = c.sendAttemptWithPolicy(ctx, call, features, outputLimit, permit)
		if failed == nil {
			if isConfirmed && features != cached {
				c.cache.replaceCapabilities(ctx, cached, features)
			}
			return result, nil
		}
		if failed.kind == kindContextOverflow {
			c.sizer.recordOverflow(call, failed.text, outputLimit, features)
			doesPromptFit := call.estimatedTokens <= c.GetMaxPromptTokens(call.OutputTokens)
			if doesPromptFit && c.computeOutputLimit(call, features) < outputLimit {
				continue
			}
		}

		attempt := c.describeAttempt(call, features, outputLimit)
		fallback, isFallbackConfirmed := features.findFallback(failed, attempt)
		if fallback == features {
			if failed.kind == kindUnsupportedParameter && attempt.hasAcceptedRequest {
				// These parameters have been accepted before, so the error text matched a rule by coincidence.
				failed.kind = kindRejected
			}
			break
		}
		isConfirmed = isConfirmed && isFallbackConfirmed
		// After the provider has accepted the cached capabilities, a fallback replaces them only if it succeeds.
		if isConfirmed && !c.cache.hasAcceptedRequest.Load() {
			fallback = c.cache.replaceCapabilities(ctx, cached, fallback)
			cached = fallback
		}
		features = fallback
	}
	return result, failed
}

func (c *Client) describeAttempt(call *call, features capabilities, outputLimit int) attemptInfo {
	return attemptInfo{
		isModeForced:       c.options.isModeForced(),
		hasAcceptedRequest: c.cache.hasAcceptedRequest.Load(),
		hasGrammar:         call.Grammar != "",
		hasBasePath:        c.baseURL.Path != "",
		hasBothLimits:      c.shouldSendBothLimits(features),
		outputLimit:        outputLimit,
	}
}

// recordAcceptance updates the capabilities when the reply to a request with features and mode starts. It notifies the
// limiter last, so that the waiting requests use the new capabilities. hasReasoning is true if the reply starts with
// reasoning, and serverHeader is the response's Server header.
func (c *Client) recordAcceptance(
	ctx context.Context, features capabilities, mode string, hasReasoning bool, serverHeader string,
) {
	c.cache.recordAcceptance(ctx, features)
	if hasReasoning {
		c.cache.raiseExtraOutputTokens(ctx, minReasoningTokens)
	}
	// Many servers other than llama.cpp silently ignore a grammar, but do enforce a schema.
	if mode == modeGrammar && !c.options.isModeForced() && serverHeader != "llama.cpp" {
		c.cache.updateCapabilities(ctx, func(current *capabilities) { current.NoGrammar = true })
	}
	c.truncation.recordReplyStart(ctx)
	c.limiter.RecordAcceptance()
}
