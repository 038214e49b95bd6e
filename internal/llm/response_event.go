package llm

import (
	"bytes"
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"

	openai "github.com/sashabaranov/go-openai"

	"github.com/checkup/checkup/internal/domain"
)

// A responseEvent is a stream chunk or a whole completion. It has every field in which a provider returns errors or
// usage.
type responseEvent struct {
	Choices []struct {
		Delta        responseDelta       `json:"delta"`
		Message      *responseDelta      `json:"message"`
		FinishReason openai.FinishReason `json:"finish_reason"`
		Error        jsontext.Value      `json:"error"`
	} `json:"choices"`
	Usage  *responseUsage `json:"usage"`
	Error  jsontext.Value `json:"error"`
	Model  textValue      `json:"model"`
	Object string         `json:"object"`
	Groq   struct {
		Usage *responseUsage `json:"usage"`
		Error jsontext.Value `json:"error"`
	} `json:"x_groq"`
}

// findErrorBody returns the error in the event, or nil. data is the encoded event.
func (e *responseEvent) findErrorBody(data []byte) []byte {
	if e.Object == "error" {
		return bytes.Clone(data)
	}
	var choiceError jsontext.Value
	if len(e.Choices) > 0 {
		choiceError = e.Choices[0].Error
	}
	for _, candidate := range [...]jsontext.Value{e.Error, e.Groq.Error, choiceError} {
		isEmpty := len(candidate) <= len(`""`)
		if !isEmpty && (candidate.Kind() == '{' || candidate.Kind() == '"') {
			return candidate
		}
	}
	return nil
}

func (e *responseEvent) getUsage() *responseUsage { return cmp.Or(e.Usage, e.Groq.Usage) }

// A responseDelta overrides the fields of go-openai whose JSON type differs between providers.
type responseDelta struct {
	openai.ChatCompletionStreamChoiceDelta
	Content   textValue       `json:"content"`
	Reasoning textValue       `json:"reasoning"`
	ToolCalls []toolCallDelta `json:"tool_calls"`
}

// A textValue decodes from a string, an array of text parts, or an object, which becomes its JSON text.
type textValue []byte

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (t *textValue) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	switch decoder.PeekKind() {
	case '[':
		var parts []openai.ChatMessagePart
		err := json.UnmarshalDecode(decoder, &parts)
		var text []byte
		for _, part := range parts {
			text = append(text, part.Text...)
		}
		*t = text
		return err
	case '{':
		value, err := decoder.ReadValue()
		*t = bytes.Clone(value)
		return err
	}
	value, err := decoder.ReadValue()
	if value.Kind() == '"' {
		// value is a valid string, except for invalid UTF-8, which AppendUnquote replaces with U+FFFD.
		*t, _ = jsontext.AppendUnquote(make([]byte, 0, len(value)), value)
	}
	return err
}

type responseUsage struct {
	openai.Usage
	PromptCacheHitTokens int `json:"prompt_cache_hit_tokens"`     // DeepSeek
	CacheCreationTokens  int `json:"cache_creation_input_tokens"` // LiteLLM
	PromptTokensDetails  struct {
		CachedTokens        int `json:"cached_tokens"`
		CacheWriteTokens    int `json:"cache_write_tokens"`
		CacheCreationTokens int `json:"cache_creation_input_tokens"` // Qwen
	} `json:"prompt_tokens_details"`
}

// convertToDomain returns the token counts, none of which is negative.
func (u *responseUsage) convertToDomain() domain.Usage {
	promptTokens := max(u.PromptTokens, 0)
	details := u.PromptTokensDetails
	cachedTokens := max(u.PromptCacheHitTokens, details.CachedTokens, 0)
	cacheWriteTokens := max(u.CacheCreationTokens, details.CacheWriteTokens, details.CacheCreationTokens, 0)
	if cachedTokens > promptTokens || cacheWriteTokens > promptTokens {
		// The server excludes cachedTokens and cacheWriteTokens from prompt_tokens.
		promptTokens += cachedTokens + cacheWriteTokens
	}
	// Some servers count a token as both a cache write and a cache read.
	cacheWriteTokens = min(cacheWriteTokens, promptTokens-cachedTokens)
	completionTokens := max(u.CompletionTokens, 0)
	if promptTokens > 0 {
		// Gemini includes reasoning tokens only in total_tokens.
		completionTokens = max(completionTokens, u.TotalTokens-promptTokens)
	}
	return domain.Usage{
		PromptTokens:     int64(promptTokens),
		CachedTokens:     int64(cachedTokens),
		CacheWriteTokens: int64(cacheWriteTokens),
		CompletionTokens: int64(completionTokens),
	}
}

func (u *responseUsage) hasReasoningTokens() bool {
	if u.CompletionTokensDetails != nil && u.CompletionTokensDetails.ReasoningTokens > 0 {
		return true
	}
	return u.PromptTokens > 0 && u.TotalTokens > u.PromptTokens+u.CompletionTokens
}
