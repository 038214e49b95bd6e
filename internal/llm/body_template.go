package llm

import (
	"bytes"
	"crypto/rand"
	"encoding/json/jsontext"
	"slices"
	"sync"
)

// maxBodyTemplates is the maximum number of entries in a templateCache.
const maxBodyTemplates = 64

// A bodyTemplate is an encoded request body that is split at the position of Request.User. The system message and the
// schema are equal for all requests of a task, so only Request.User is encoded for each request.
type bodyTemplate struct {
	prefix, suffix []byte
	// hasUserText is false if Options.ExtraBody replaces the messages. prefix is then the whole body.
	hasUserText bool
}

// buildBody returns the request body whose Request.User is userText.
func (t bodyTemplate) buildBody(userText string) []byte {
	if !t.hasUserText {
		return t.prefix
	}
	estimatedEscapeBytes := len(userText) / 8
	body := slices.Grow(slices.Clip(t.prefix), len(userText)+estimatedEscapeBytes+len(t.suffix))
	// The only error is invalid UTF-8, which AppendQuote replaces with U+FFFD.
	body, _ = jsontext.AppendQuote(body, userText)
	// prefix and suffix already contain the quotation marks.
	body = slices.Delete(body[:len(body)-1], len(t.prefix), len(t.prefix)+1)
	return append(body, t.suffix...)
}

// A templateKey contains every input of marshalRequestBody for a call without Turns, except Request.User.
type templateKey struct {
	system, schema, tools, grammar, mode string
	outputTokens, outputLimit            int
	features                             capabilities
}

// A templateCache stores the body templates of one Client. The zero value is ready to use.
type templateCache struct {
	mu        sync.Mutex
	templates map[templateKey]bodyTemplate
}

// encodeRequestBody returns the result of marshalRequestBody for call, features, mode and outputLimit, from a cached
// template if call has User and no Turns. The caller must not modify the result.
func (c *Client) encodeRequestBody(call *call, features capabilities, mode string, outputLimit int) ([]byte, error) {
	if len(call.Turns) > 0 || call.User == "" {
		return c.marshalRequestBody(call, features, mode, outputLimit)
	}
	template, err := c.getBodyTemplate(*call, features, mode, outputLimit)
	if err != nil {
		return nil, err
	}
	return template.buildBody(call.User), nil
}

// getBodyTemplate returns the template for call, features, mode and outputLimit. If the template is new and the cache
// is full, it evicts all other entries.
func (c *Client) getBodyTemplate(call call, features capabilities, mode string, outputLimit int) (bodyTemplate, error) {
	key := templateKey{
		system:       call.System,
		schema:       string(call.Schema),
		tools:        string(call.Tools),
		grammar:      call.Grammar,
		mode:         mode,
		outputTokens: call.OutputTokens,
		outputLimit:  outputLimit,
		features:     features,
	}
	cache := &c.bodyTemplates
	cache.mu.Lock()
	defer cache.mu.Unlock()
	template, isCached := cache.templates[key]
	if isCached {
		return template, nil
	}

	// A random placeholder occurs nowhere else in the body, and needs no escaping.
	call.User = rand.Text()
	body, err := c.marshalRequestBody(&call, features, mode, outputLimit)
	if err != nil {
		return bodyTemplate{}, err
	}
	template.prefix, template.suffix, template.hasUserText = bytes.Cut(body, []byte(call.User))
	if cache.templates == nil || len(cache.templates) == maxBodyTemplates {
		cache.templates = map[templateKey]bodyTemplate{}
	}
	cache.templates[key] = template
	return template, nil
}
