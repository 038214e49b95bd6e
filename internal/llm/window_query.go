package llm

import (
	"cmp"
	"context"
	"encoding/json/v2"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	windowQueryTimeout = 3 * time.Second
	// minReportedWindow is the minimum context window, in tokens, that is accepted from a server.
	minReportedWindow = 256
)

// A windowQuery requests the server's context window in the background. It is safe for concurrent use.
type windowQuery struct {
	// fetchWindow returns 0 if the server reports no window.
	fetchWindow func(ctx context.Context) int
	sizer       *contextSizer

	mu        sync.Mutex
	startedAt time.Time
	// wasModelLoaded is true if the latest query started after the model had begun a reply.
	wasModelLoaded bool
	// done is closed when the latest query ends.
	done chan struct{}
}

// startQuery starts a query unless the latest query is still valid, and returns a channel that is closed when that
// query ends. Ollama and LM Studio report only loaded models, so an empty result is final only if isModelLoaded was
// true.
func (q *windowQuery) startQuery(ctx context.Context, isModelLoaded bool) <-chan struct{} {
	q.mu.Lock()
	defer q.mu.Unlock()
	mayReportNow := isModelLoaded && !q.wasModelLoaded && q.sizer.getReportedWindow() == 0
	if time.Since(q.startedAt) < detectedLimitTTL && !mayReportNow {
		return q.done
	}
	done := make(chan struct{})
	q.done = done
	q.startedAt = time.Now()
	q.wasModelLoaded = isModelLoaded
	go func() {
		defer close(done)
		// Other requests share the result, so the end of this request does not cancel the query.
		queryCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), windowQueryTimeout)
		defer cancel()
		if window := q.fetchWindow(queryCtx); window > 0 {
			q.sizer.setReportedWindow(window)
		}
	}()
	return done
}

// fetchWindow returns the smallest context window that the server reports for the model, or 0.
func (c *Client) fetchWindow(ctx context.Context) int {
	rootURL := *c.baseURL
	rootURL.Path = strings.TrimSuffix(rootURL.Path, "/v1")
	rootURL.RawPath = ""
	modelsURL := c.baseURL.JoinPath("models")
	if c.baseURL.Path == "" {
		modelsURL = c.baseURL.JoinPath("v1/models")
	}
	queryURLs := []*url.URL{
		modelsURL,                         // vLLM, OpenRouter
		rootURL.JoinPath("props"),         // llama.cpp
		rootURL.JoinPath("api/ps"),        // Ollama
		rootURL.JoinPath("api/v0/models"), // LM Studio
	}
	windows := make([]int, len(queryURLs))
	var queries sync.WaitGroup
	for index, queryURL := range queryURLs {
		queries.Go(func() { windows[index] = parseWindow(c.fetchBody(ctx, queryURL), c.options.Model) })
	}
	queries.Wait()
	return findSmallestWindow(windows...)
}

// fetchBody returns the body of a successful GET request for queryURL, and nil after any failure.
func (c *Client) fetchBody(ctx context.Context, queryURL *url.URL) []byte {
	response, err := c.sendHTTPRequest(ctx, http.MethodGet, queryURL.String(), nil)
	if err != nil {
		return nil
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxEventBytes))
	if err != nil || response.StatusCode != http.StatusOK {
		return nil
	}
	return body
}

// A serverDescription has every field in which a server reports a context window.
type serverDescription struct {
	Data     []modelDescription `json:"data"`
	Models   []modelDescription `json:"models"` // Ollama
	Settings struct {
		ContextTokens int `json:"n_ctx"`
	} `json:"default_generation_settings"` // llama.cpp
}

type modelDescription struct {
	ID                  string `json:"id"`
	Name                string `json:"name"`
	ContextLength       int    `json:"context_length"`        // Ollama, OpenRouter
	MaxModelLength      int    `json:"max_model_len"`         // vLLM
	LoadedContextLength int    `json:"loaded_context_length"` // LM Studio
	TopProvider         struct {
		ContextLength int `json:"context_length"`
	} `json:"top_provider"` // OpenRouter
}

// parseWindow returns the context window of model in body, or 0.
func parseWindow(body []byte, model string) int {
	var server serverDescription
	if err := json.Unmarshal(body, &server, lenientJSON); err != nil {
		return 0
	}
	window := findSmallestWindow(server.Settings.ContextTokens)
	for _, entry := range slices.Concat(server.Data, server.Models) {
		name := cmp.Or(entry.ID, entry.Name)
		if strings.EqualFold(name, model) || strings.EqualFold(name, model+":latest") {
			window = findSmallestWindow(window, entry.ContextLength, entry.MaxModelLength, entry.LoadedContextLength,
				entry.TopProvider.ContextLength)
		}
	}
	return window
}

// findSmallestWindow returns the smallest of windows that is at least minReportedWindow, or 0.
func findSmallestWindow(windows ...int) int {
	smallest := 0
	for _, window := range windows {
		if window >= minReportedWindow {
			smallest = min(cmp.Or(smallest, window), window)
		}
	}
	return smallest
}
