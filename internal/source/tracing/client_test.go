package tracing

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync/atomic"
	"testing"
	"time"

	"github.com/checkup/checkup/internal/testutil"
)

func TestSendRequest_Retries(t *testing.T) {
	for name, test := range map[string]struct {
		statusCode    int
		retryAfter    string
		minDuration   time.Duration
		expectedError string
	}{
		"rate limit":   {statusCode: 429, retryAfter: "1", minDuration: time.Second},
		"server error": {statusCode: 503, minDuration: firstRetryDelay},
		"daily quota":  {statusCode: 429, retryAfter: "7200", expectedError: "retry after 2h0m0s"},
		"invalid key":  {statusCode: 401, expectedError: "HTTP 401 Unauthorized: check KEY"},
		"redirect":     {statusCode: 307, expectedError: "HTTP 307"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var requestCount atomic.Int32
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				if requestCount.Add(1) == 1 {
					w.Header().Set("Retry-After", test.retryAfter)
					w.Header().Set("Location", "/moved")
					http.Error(w, "private", test.statusCode)
				}
			}))
			t.Cleanup(server.Close)
			client := &Client{Product: "Product", Variables: "KEY", BaseURL: server.URL, Header: http.Header{}}
			request := Request{Method: http.MethodGet, Path: "/a", ID: "private", Query: url.Values{"q": {"private"}}}
			start := time.Now()
			err := client.SendRequest(t.Context(), request, nil)
			if test.expectedError != "" {
				testutil.RequireErrorContains(t, err, test.expectedError)
				testutil.AssertNotContains(t, "error", err.Error(), "private")
				testutil.AssertEqual(t, "request count", 1, requestCount.Load())
				return
			}
			testutil.RequireNoError(t, err)
			testutil.AssertEqual(t, "request count", 2, requestCount.Load())
			testutil.AssertEqual(t, "has waited", true, time.Since(start) >= test.minDuration)
		})
	}
}

func TestParseRetryAfter_Date(t *testing.T) {
	delay := parseRetryAfter(time.Now().Add(time.Minute).UTC().Format(http.TimeFormat))
	testutil.AssertEqual(t, "delay", time.Minute, delay.Round(20*time.Second))
}

func TestIteratePages_EmptyPageAndRepeatedCursor(t *testing.T) {
	fetchPage := func(cursor string) ([]int, string, error) {
		if cursor == "" {
			return nil, "a", nil
		}
		return []int{len(cursor)}, "bb", nil
	}
	var items []int
	var lastErr error
	for item, err := range IteratePages(fetchPage, func(item int) int { return item }) {
		items = append(items, item)
		lastErr = err
	}
	testutil.AssertEqual(t, "items", []int{1, 0}, items)
	testutil.RequireErrorContains(t, lastErr, "same page")
}

func FuzzParseAddress(f *testing.F) {
	for _, query := range []string{"", "since=2026-12-01&project=a+b", "since=9999-01-01", "key=secret", "project=%"} {
		f.Add(query)
	}
	f.Fuzz(func(t *testing.T, query string) {
		address, err := ParseAddress("langsmith?"+query, "project")
		if err != nil {
			testutil.AssertNotContains(t, "error", err.Error(), "secret")
			return
		}
		options, _ := url.ParseQuery(query)
		testutil.AssertEqual(t, "scope", options.Get("project"), address.Scope)
		testutil.AssertEqual(t, "has since", options.Has("since"), !address.Since.IsZero())
		testutil.AssertEqual(t, "is in the future", false, address.Since.After(time.Now()))
	})
}
