package config

import "time"

// LLMOptions has exactly the fields of llm.Options, so that callers can convert one to the other and neither package
// imports the other.
type LLMOptions struct {
	BaseURL             string
	Endpoint            string
	Model               string
	APIKey              string
	OutputMode          string
	ExtraBody           string
	ExtraHeaders        map[string]string
	Concurrency         int
	ContextTokens       int
	IsContextConfigured bool
	RequestsPerMinute   int
	TokensPerMinute     int
	Timeout             time.Duration
	IdleTimeout         time.Duration
	OutageTimeout       time.Duration
	IsQwen              bool
	MayTruncatePrompts  bool
}

// GetLLMOptions returns the client options for model at the configured provider.
func (c Config) GetLLMOptions(model string) LLMOptions {
	provider := findProvider(c.BaseURL)
	return LLMOptions{
		BaseURL:             c.BaseURL,
		Endpoint:            c.GetEndpoint(),
		Model:               model,
		APIKey:              c.APIKey,
		OutputMode:          c.OutputMode,
		ExtraBody:           c.ExtraBody,
		ExtraHeaders:        c.ExtraHeaders,
		Concurrency:         c.Concurrency,
		ContextTokens:       c.ContextTokens,
		IsContextConfigured: c.IsContextConfigured,
		RequestsPerMinute:   c.RPM,
		TokensPerMinute:     c.TPM,
		Timeout:             c.Timeout,
		IdleTimeout:         c.IdleTimeout,
		OutageTimeout:       c.OutageTimeout,
		IsQwen:              provider.isQwen(),
		MayTruncatePrompts:  provider.mayTruncatePrompts(),
	}
}
