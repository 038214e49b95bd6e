package llm

import (
	"cmp"
	"time"
)

// Values of Options.OutputMode, spelled as in CHECKUP_OUTPUT_MODE.
const (
	modeAuto       = "auto"
	modeJSONSchema = "json_schema"
	modeJSONObject = "json_object"
	modePrompt     = "prompt"
	modeTool       = "tool"
	modePrefill    = "prefill"
	modeGrammar    = "grammar"
)

// Options configures a Client. It must have exactly the fields of config.LLMOptions, which callers convert to it.
type Options struct {
	// BaseURL may contain credentials and a query.
	BaseURL string
	// Endpoint is BaseURL without credentials and query. It identifies the provider in SharedState.
	Endpoint string
	Model    string
	APIKey   string
	// OutputMode selects how the reply's format is enforced. The default, "auto", negotiates it with the provider.
	OutputMode string
	// ExtraBody is a JSON object whose members are merged into every request body, or "".
	ExtraBody string
	// ExtraHeaders are set in every request. Their values are secret.
	ExtraHeaders map[string]string
	// Concurrency is the maximum number of requests in flight. The default is 64.
	Concurrency int
	// ContextTokens is the model's context window, used until a smaller one is detected. The default is 128,000.
	ContextTokens int
	// IsContextConfigured is true if the user has set ContextTokens.
	IsContextConfigured bool
	// RequestsPerMinute and TokensPerMinute limit all clients that use the same SharedState. 0 means no limit.
	RequestsPerMinute int
	TokensPerMinute   int
	// Timeout is the default of Request.Timeout. The default is 5 minutes.
	Timeout time.Duration
	// IdleTimeout is the maximum time between two chunks of a reply. The default is 1 minute.
	IdleTimeout time.Duration
	// OutageTimeout is the duration of continuous rate limiting that causes a fatal error. The default is 3 minutes.
	OutageTimeout time.Duration
	// IsQwen selects Alibaba's meaning of the error code insufficient_quota, which is a rate limit.
	IsQwen bool
	// MayTruncatePrompts enables the query for the context window and the detection of truncated prompts.
	MayTruncatePrompts bool
}

// applyDefaults replaces zero values with the defaults, which equal those of package config.
func (o *Options) applyDefaults() {
	o.OutputMode = cmp.Or(o.OutputMode, modeAuto)
	o.Concurrency = cmp.Or(o.Concurrency, 64)
	o.ContextTokens = cmp.Or(o.ContextTokens, 128_000)
	o.Timeout = cmp.Or(o.Timeout, 5*time.Minute)
	o.IdleTimeout = cmp.Or(o.IdleTimeout, time.Minute)
	o.OutageTimeout = cmp.Or(o.OutageTimeout, 3*time.Minute)
}

// isModeForced reports whether the user selected an output mode, which disables the fallback to other modes.
func (o *Options) isModeForced() bool { return o.OutputMode != modeAuto }
