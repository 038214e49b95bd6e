package domain

import (
	"cmp"
	"encoding/binary"
)

// defaultCacheWriteFactor is the price of a cache write relative to the input price, at OpenAI and Anthropic.
const defaultCacheWriteFactor = 1.25

// Usage is the total consumption of a set of provider requests.
type Usage struct {
	Calls int64 `json:"calls"`
	// PromptTokens includes CachedTokens and CacheWriteTokens.
	PromptTokens     int64 `json:"promptTokens"`
	CachedTokens     int64 `json:"cachedTokens"`
	CacheWriteTokens int64 `json:"cacheWriteTokens,omitzero"`
	CompletionTokens int64 `json:"completionTokens"`
	// LatencyMillis is the sum of the requests' durations.
	LatencyMillis int64 `json:"latencyMillis"`
}

// AddUsage adds each field of other to u.
func (u *Usage) AddUsage(other Usage) {
	u.Calls += other.Calls
	u.PromptTokens += other.PromptTokens
	u.CachedTokens += other.CachedTokens
	u.CacheWriteTokens += other.CacheWriteTokens
	u.CompletionTokens += other.CompletionTokens
	u.LatencyMillis += other.LatencyMillis
}

// CountTokens returns the sum of prompt and completion tokens.
func (u Usage) CountTokens() int64 { return u.PromptTokens + u.CompletionTokens }

// Prices are per million tokens. If Cached is 0, cached tokens cost the Input price. If CacheWrite is 0, tokens
// written to the cache cost defaultCacheWriteFactor times the Input price.
type Prices struct {
	Input      float64 `json:"input"`
	Cached     float64 `json:"cached,omitzero"`
	CacheWrite float64 `json:"cacheWrite,omitzero"`
	Output     float64 `json:"output"`
}

// ComputeCost returns the cost of usage in the currency of p.
func (p Prices) ComputeCost(usage Usage) float64 {
	uncachedCost := float64(usage.PromptTokens-usage.CachedTokens-usage.CacheWriteTokens) * p.Input
	cachedCost := float64(usage.CachedTokens) * cmp.Or(p.Cached, p.Input)
	cacheWriteCost := float64(usage.CacheWriteTokens) * cmp.Or(p.CacheWrite, defaultCacheWriteFactor*p.Input)
	outputCost := float64(usage.CompletionTokens) * p.Output
	return (uncachedCost + cachedCost + cacheWriteCost + outputCost) / 1e6
}

// A Budget limits a task's spending, either in tokens or in currency units. The zero value means no limit.
type Budget struct {
	Tokens int64   `json:"tokens,omitzero"`
	Money  float64 `json:"money,omitzero"`
}

// EstimateTokens estimates the token count of text for an unknown tokenizer: one token per four ASCII bytes, and
// one token per non-ASCII character.
func EstimateTokens[T string | []byte](text T) int {
	const nonASCIIBits = 0x8080808080808080
	quarterTokens := 0
	for len(text) > 0 {
		// Testing eight bytes at once is several times faster for mostly ASCII text.
		for len(text) >= 8 && binary.LittleEndian.Uint64([]byte(text[:8]))&nonASCIIBits == 0 {
			quarterTokens += 8
			text = text[8:]
		}
		chunkLength := min(len(text), 8)
		for _, b := range []byte(text[:chunkLength]) {
			switch {
			case b < 0x80:
				quarterTokens++
			case b >= 0xC0: // first byte of a multi-byte UTF-8 sequence
				quarterTokens += 4
			}
		}
		text = text[chunkLength:]
	}
	return (quarterTokens + 3) / 4
}
