package llm

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"regexp"
	"strings"

	openai "github.com/sashabaranov/go-openai"
)

const (
	toolName    = "submit_rows"
	prefillText = `{"rows":`
)

// lenientJSON accepts invalid UTF-8 and duplicate names in API messages. The reply's text is validated later.
var lenientJSON = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

var requestJSON = json.JoinOptions(lenientJSON, json.OmitZeroStructFields(true))

// These patterns match the names of models that require different parameters regardless of the host.
var (
	// Google recommends the default temperature for Gemini 3 and later, because a lower temperature causes repetition
	// loops.
	defaultTemperatureModelPattern = regexp.MustCompile(`(?i)gemini-([3-9]|[a-z-]+-latest)`)
	qwenModelPattern               = regexp.MustCompile(`(?i)qwen|qwq`)
	claudeModelPattern             = regexp.MustCompile(`(?i)claude`)
)

// requestBody adds the fields that go-openai cannot encode: a temperature of 0, and vendor-specific fields.
type requestBody struct {
	openai.ChatCompletionRequest
	Messages    []requestMessage `json:"messages"`
	Temperature *float64         `json:"temperature"`

	EnableThinking       *bool              `json:"enable_thinking"`        // Qwen
	ThinkingBudget       int                `json:"thinking_budget"`        // Qwen
	Grammar              string             `json:"grammar"`                // llama.cpp
	StructuredOutputs    *structuredOutputs `json:"structured_outputs"`     // vLLM
	ContinueFinalMessage bool               `json:"continue_final_message"` // vLLM
	AddGenerationPrompt  *bool              `json:"add_generation_prompt"`  // vLLM
}

type structuredOutputs struct {
	Grammar string `json:"grammar"`
}

// chatMessage does not inherit the MarshalJSON method of go-openai, which would encode a long prompt twice.
type chatMessage openai.ChatCompletionMessage

type requestMessage struct {
	chatMessage
	Prefix bool `json:"prefix"` // DeepSeek
}

// selectOutputMode returns the output mode of call, which depends on features and on whether call has a schema and a
// grammar.
func (c *Client) selectOutputMode(call *call, features capabilities) string {
	switch {
	case len(call.Schema) == 0:
		return modePrompt
	case call.Grammar != "" && !c.options.isModeForced() && !features.NoGrammar:
		return modeGrammar
	case call.Grammar == "" && features.Mode == modeGrammar:
		return modeJSONSchema
	}
	return features.Mode
}

// marshalRequestBody returns the JSON of call with features, mode and outputLimit. Each field of call that affects the
// result must be part of templateKey.
func (c *Client) marshalRequestBody(call *call, features capabilities, mode string, outputLimit int) ([]byte, error) {
	body := requestBody{
		Model:    c.options.Model,
		Stream:   !features.NoStream,
		Messages: buildMessages(call, features, mode),
	}
	if body.Stream && !features.NoStreamOptions {
		body.StreamOptions = &openai.StreamOptions{IncludeUsage: true}
	}
	if features.UseMaxCompletionTokens {
		body.MaxCompletionTokens = outputLimit
	} else {
		body.MaxTokens = outputLimit //nolint:staticcheck // most servers support only the deprecated max_tokens
	}
	if c.shouldSendBothLimits(features) {
		body.MaxCompletionTokens = outputLimit
	}
	if features.UseThinkingBudget {
		body.ThinkingBudget = max(outputLimit-call.OutputTokens, outputLimit/2)
	}
	if !features.NoTemperature && !defaultTemperatureModelPattern.MatchString(c.options.Model) {
		body.Temperature = new(0.0)
	}
	if features.DisableThinking {
		body.EnableThinking = new(false)
	}
	useVendorFields := c.options.isModeForced() && !features.NoVendorFields
	schema := call.Schema
	if features.NoNullableEnums || claudeModelPattern.MatchString(c.options.Model) {
		schema = rewriteNullableEnums(schema)
	}
	body.applyOutputMode(mode, schema, call.Grammar, useVendorFields)

	var payload any = &body
	if len(call.Tools) > 0 {
		payload = &turnRequestBody{requestBody: body, Tools: call.Tools}
	}
	encoded, err := json.Marshal(payload, requestJSON)
	if err != nil || c.options.ExtraBody == "" {
		return encoded, err
	}
	return mergeExtraBody(encoded, c.options.ExtraBody)
}

// shouldSendBothLimits reports whether a request with features sends max_completion_tokens in addition to max_tokens.
// Qwen's max_tokens does not bound reasoning, and its older models ignore max_completion_tokens.
func (c *Client) shouldSendBothLimits(features capabilities) bool {
	if features.UseMaxCompletionTokens || features.NoMaxCompletionTokens {
		return false
	}
	return features.HasUnboundedReasoning || c.options.IsQwen || qwenModelPattern.MatchString(c.options.Model)
}

func buildMessages(call *call, features capabilities, mode string) []requestMessage {
	if len(call.Turns) > 0 {
		return buildTurnMessages(call, features)
	}
	system := call.System
	if mode == modeJSONObject && !strings.Contains(system, "JSON") {
		// Providers reject json_object unless the prompt contains "JSON".
		system += "\nReply in JSON."
	}
	if features.NoSystemRole || system == "" {
		return []requestMessage{{Role: openai.ChatMessageRoleUser, Content: system + "\n\n" + call.User}}
	}
	return []requestMessage{
		{Role: openai.ChatMessageRoleSystem, Content: system},
		{Role: openai.ChatMessageRoleUser, Content: call.User},
	}
}

// applyOutputMode sets the fields with which mode enforces the reply's format, given by schema or grammar. It sets
// vendor-specific fields only if useVendorFields is true.
func (b *requestBody) applyOutputMode(mode string, schema jsontext.Value, grammar string, useVendorFields bool) {
	switch mode {
	case modeJSONSchema:
		b.ResponseFormat = &openai.ChatCompletionResponseFormat{
			Type:       openai.ChatCompletionResponseFormatTypeJSONSchema,
			JSONSchema: &openai.ChatCompletionResponseFormatJSONSchema{Name: "rows", Schema: schema, Strict: true},
		}
	case modeJSONObject:
		b.ResponseFormat = &openai.ChatCompletionResponseFormat{Type: openai.ChatCompletionResponseFormatTypeJSONObject}
	case modeTool:
		function := &openai.FunctionDefinition{
			Name:        toolName,
			Description: "Hand in the whole answer, in one call.",
			Parameters:  schema,
		}
		b.Tools = []openai.Tool{{Type: openai.ToolTypeFunction, Function: function}}
		// llama.cpp does not support a named tool choice. With one tool, "required" is equivalent.
		b.ToolChoice = "required"
	case modePrefill:
		prefill := requestMessage{Role: openai.ChatMessageRoleAssistant, Content: prefillText}
		if useVendorFields {
			prefill.Prefix = true
			b.ContinueFinalMessage = true
			b.AddGenerationPrompt = new(false)
		}
		b.Messages = append(b.Messages, prefill)
	case modeGrammar:
		b.Grammar = grammar
		if useVendorFields {
			b.StructuredOutputs = &structuredOutputs{Grammar: grammar}
		}
	}
}

// mergeExtraBody sets the members of the JSON object extraBody in body. A null value removes the member.
func mergeExtraBody(body []byte, extraBody string) ([]byte, error) {
	var members map[string]jsontext.Value
	for _, object := range [][]byte{body, []byte(extraBody)} {
		if err := json.Unmarshal(object, &members); err != nil {
			return nil, err
		}
	}
	for name, value := range members {
		if len(value) == 0 || bytes.Equal(value, []byte("null")) {
			delete(members, name)
		}
	}
	return json.Marshal(members, json.Deterministic(true))
}

// restorePrefill prepends prefillText to text, unless the server repeated or ignored the prefill.
func restorePrefill(text string) string {
	if strings.HasPrefix(strings.TrimSpace(text), "[") && !jsontext.Value(text).IsValid(lenientJSON) {
		return prefillText + text
	}
	return text
}
