package llm

import (
	"encoding/json/jsontext"
	"time"

	"github.com/checkup/checkup/internal/domain"
)

// A Request specifies a completion: one JSON reply in the format {"rows": [...]}, or the next turn of a conversation.
type Request struct {
	// System must describe the reply's format, because some output modes do not send Schema.
	System string
	User   string
	Schema jsontext.Value
	// Turns, if not empty, follow System in place of User. Tools is then the tool list in OpenAI's chat format, or nil.
	Turns []domain.Message
	Tools jsontext.Value
	// Grammar is a GBNF grammar, for servers that support one.
	Grammar string
	// OutputTokens is the expected token count of the reply, from which the client computes the output limit.
	OutputTokens int
	// MaxTokens, if positive, is an upper bound on the output limit. It also disables the retry with a higher limit,
	// so that the request stays within a budget.
	MaxTokens int
	// Timeout starts when an attempt is sent. Zero means Options.Timeout.
	Timeout time.Duration
	// Stop, when closed, ends a wait for the rate limiter with ErrStopped. It does not cancel a request in flight.
	Stop <-chan struct{}
}

// A Reply is the model's output, not yet validated.
type Reply struct {
	Text string
	// Model is the model that the reply names, or "". It is not sanitized.
	Model string
	// Turn is the reply as an agent's message. It is nil unless the request has Turns.
	Turn *domain.Message
	// Truncated is true if Text was ended by the output limit, the size limit, or an interrupted or idle stream.
	Truncated bool
	// StreamError is the transient error that interrupted the stream, or nil.
	StreamError *Error
	Usage       domain.Usage
}

// A call is the state of one Request across its attempts.
type call struct {
	Request
	// estimatedTokens is the sum of domain.EstimateTokens over System, User, Tools and Schema.
	estimatedTokens int
	// unpaddedTokens, unless 0, is the token count that the server reported before User was padded. promptHash is then
	// the hash of the unpadded User.
	unpaddedTokens int
	promptHash     uint64
	usage          domain.Usage
}

func newCall(request Request) *call {
	if len(request.Turns) > 0 {
		request.User = joinTurns(request.Turns)
	}
	estimatedTokens := domain.EstimateTokens(request.System) +
		domain.EstimateTokens(request.User) +
		domain.EstimateTokens([]byte(request.Tools)) +
		domain.EstimateTokens([]byte(request.Schema))
	return &call{Request: request, estimatedTokens: estimatedTokens}
}
