package llm

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/checkup/checkup/internal/ratelimit"
)

const (
	maxRedirects    = 3
	completionsPath = "chat/completions"
)

var errAttemptTimeout = errors.New("attempt timed out")

func newHTTPClient(concurrency int) *http.Client {
	return &http.Client{
		Transport: &http.Transport{
			Proxy:               http.ProxyFromEnvironment,
			DialContext:         (&net.Dialer{Timeout: 15 * time.Second}).DialContext,
			TLSHandshakeTimeout: 15 * time.Second,
			ForceAttemptHTTP2:   true,
			// Without pings, every request on an unresponsive HTTP/2 connection would block until its timeout.
			HTTP2:               &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
			MaxIdleConnsPerHost: concurrency,
			IdleConnTimeout:     90 * time.Second,
			// With these buffer sizes, a typical request or response requires one system call.
			WriteBufferSize: 32 << 10,
			ReadBufferSize:  16 << 10,
		},
		CheckRedirect: checkRedirect,
	}
}

// checkRedirect allows only same-origin redirects, so that the API key and the conversations reach no other host.
func checkRedirect(next *http.Request, previous []*http.Request) error {
	origin := previous[0].URL
	if len(previous) > maxRedirects || next.URL.Scheme != origin.Scheme || next.URL.Host != origin.Host {
		return http.ErrUseLastResponse
	}
	return nil
}

// sendAttempt sends call under permit as one HTTP request with features, outputLimit and timeout, and adds its usage to
// call. If both results are non-nil, the attempt failed but was billed, and only the usage of the completion is valid.
func (c *Client) sendAttempt(
	ctx context.Context, call *call, features capabilities, outputLimit int, permit *ratelimit.Permit,
	timeout time.Duration,
) (*completion, *failure) {
	mode := c.selectOutputMode(call, features)
	body, err := c.encodeRequestBody(call, features, mode, outputLimit)
	if err != nil {
		return nil, &failure{kind: kindUnsupportedParameter, cause: "schema is not valid JSON"}
	}
	attemptCtx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	startedAt := time.Now()
	timer := time.AfterFunc(timeout, func() { cancel(errAttemptTimeout) })
	defer timer.Stop()

	c.limiter.RecordAttempt(permit, call.Timeout)
	response, err := c.postRequest(attemptCtx, features, body)
	if err != nil {
		failed := classifyNetworkError(errors.Join(err, context.Cause(attemptCtx)))
		return nil, c.downgradeFatalFailure(failed)
	}
	defer response.Body.Close()
	c.limiter.RecordResponse(permit, parseRateLimitHeaders(response))

	reader := responseReader{
		onFirstToken: func(hasReasoning bool) {
			c.recordAcceptance(ctx, features, mode, hasReasoning, response.Header.Get("Server"))
		},
		setReadTimeout: func(readTimeout time.Duration) {
			timer.Reset(min(readTimeout, timeout-time.Since(startedAt)))
		},
		idleTimeout: c.options.IdleTimeout,
	}
	failed := c.readResponse(attemptCtx, &reader, response)
	if failed == nil && !reader.hasStarted {
		// An empty reply also shows that the provider accepts the parameters.
		reader.onFirstToken(false)
	}
	if failed != nil && !reader.hasStarted && reader.usage == nil {
		return nil, failed
	}

	result := reader.buildCompletion(call.estimatedTokens, outputLimit)
	if len(call.Turns) > 0 {
		result.turn = new(reader.buildTurn())
	}
	if mode == modePrefill {
		result.text = restorePrefill(result.text)
	}
	result.usage.LatencyMillis = time.Since(startedAt).Milliseconds()
	call.usage.AddUsage(result.usage)
	return result, failed
}

func (c *Client) postRequest(ctx context.Context, features capabilities, body []byte) (*http.Response, error) {
	if features.AddV1Path {
		return c.sendHTTPRequest(ctx, http.MethodPost, c.baseURL.JoinPath("v1", completionsPath).String(), body)
	}
	return c.sendHTTPRequest(ctx, http.MethodPost, c.completionsURL, body)
}

// sendHTTPRequest sends the JSON in body to requestURL with method, using sendAuthorizedRequest.
func (c *Client) sendHTTPRequest(ctx context.Context, method, requestURL string, body []byte) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, requestURL, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	return c.sendAuthorizedRequest(request)
}

// sendAuthorizedRequest sends request with the API key and the extra headers. Its URL must be on the provider's host.
func (c *Client) sendAuthorizedRequest(request *http.Request) (*http.Response, error) {
	request.Header.Set("User-Agent", "checkup")
	if c.options.APIKey != "" {
		request.Header.Set("Authorization", "Bearer "+c.options.APIKey)
		isLegacyAzureURL := c.baseURL.RawQuery != "" && c.baseURL.Query().Has("api-version")
		if isLegacyAzureURL {
			request.Header.Set("Api-Key", c.options.APIKey)
		}
	}
	for name, value := range c.options.ExtraHeaders {
		request.Header.Set(name, value)
	}
	return c.httpClient.Do(request)
}

// readResponse reads the body of response into reader, and returns its failure or nil. ctx must be the context of the
// request.
func (c *Client) readResponse(ctx context.Context, reader *responseReader, response *http.Response) *failure {
	var failed *failure
	if response.StatusCode == http.StatusOK {
		err := reader.readBody(response.Body)
		failed = c.classifyResponse(reader, response.Header, errors.Join(err, context.Cause(ctx)))
	} else {
		reader.setReadTimeout(c.options.IdleTimeout)
		// A read error is ignored, because the status and a partial body can still be classified.
		body, _ := io.ReadAll(io.LimitReader(response.Body, maxTextBytes))
		failed = c.classifyErrorBody(response.StatusCode, response.Header, body)
	}
	if failed != nil && failed.kind == kindInvalidOutput {
		reader.replaceOutput(failed.generation)
		return nil
	}
	return failed
}
