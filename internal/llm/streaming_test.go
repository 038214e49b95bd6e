package llm

import (
	"net/http"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/testutil"
	"github.com/checkup/checkup/internal/testutil/fakellm"
)

// A streamingFixture is a provider that records its latest request.
type streamingFixture struct {
	*fakellm.Provider
	latestRequest atomic.Pointer[fakellm.Request]
}

// newStreamingFixture returns a provider that passes each unstreamed request to unstreamedHook, which may be nil.
func newStreamingFixture(unstreamedHook func(http.ResponseWriter, *fakellm.Request) bool) *streamingFixture {
	f := &streamingFixture{}
	f.Provider = fakellm.NewProvider(fakellm.Options{Hook: func(w http.ResponseWriter, request *fakellm.Request) bool {
		f.latestRequest.Store(request)
		return !request.Stream && unstreamedHook != nil && unstreamedHook(w, request)
	}})
	return f
}

// assertStreamMode sends request with client, and checks that the provider answers it with expectedStream.
func (f *streamingFixture) assertStreamMode(t *testing.T, client *Client, request Request, expectedStream bool) Reply {
	t.Helper()
	reply := requireReply(t, client, request)
	testutil.AssertEqual(t, "stream", expectedStream, f.latestRequest.Load().Stream)
	return reply
}

// sendInitialRequests sends minFastReplyCount requests with client, and checks that all are streamed.
func (f *streamingFixture) sendInitialRequests(t *testing.T, client *Client) {
	t.Helper()
	for range minFastReplyCount {
		f.assertStreamMode(t, client, newRequest(100), true)
	}
}

func TestStreaming_FastProvider(t *testing.T) {
	f := newStreamingFixture(nil)
	shared := &fakeSharedState{}
	client := newClient(t, startServer(t, f), shared)
	f.sendInitialRequests(t, client)

	actual := f.assertStreamMode(t, client, newRequest(100), false)
	testutil.AssertEqual(t, "text", defaultReply, actual.Text)
	testutil.AssertEqual(t, "prompt tokens", int64(f.latestRequest.Load().PromptTokens), actual.Usage.PromptTokens)
	testutil.AssertEqual(t, "stored capabilities", "", string(shared.capabilities))

	longerRequest := newRequest(100)
	longerRequest.OutputTokens++
	f.assertStreamMode(t, client, longerRequest, true)
	budgetedRequest := newRequest(100)
	budgetedRequest.MaxTokens = 500
	f.assertStreamMode(t, client, budgetedRequest, true)
	f.assertStreamMode(t, client, Request{Turns: []domain.Message{{Role: domain.RoleUser, Content: "Hi"}}}, true)
	f.assertStreamMode(t, client, newRequest(100), false)
}

func TestStreaming_ExtraBodyWithStream(t *testing.T) {
	f := newStreamingFixture(nil)
	client := newLoopbackClient(t, f, `CHECKUP_EXTRA_BODY={"stream":true}`)
	f.sendInitialRequests(t, client)
	f.assertStreamMode(t, client, newRequest(100), true)
	testutil.AssertEqual(t, "include_usage", true, f.latestRequest.Load().StreamOptions.IncludeUsage)
}

func TestStreaming_RejectedUnstreamedRequest(t *testing.T) {
	for _, message := range []string{
		"enable_thinking must be set to false for non-streaming calls",
		"This model only support stream mode, please enable the stream parameter",
		"Requests with max_tokens > 700 must have stream=true",
		"Bad request",
	} {
		t.Run(message, func(t *testing.T) {
			f := newStreamingFixture(func(w http.ResponseWriter, _ *fakellm.Request) bool {
				fakellm.WriteError(w, http.StatusBadRequest, "invalid_request_error", message)
				return true
			})
			client := newLoopbackClient(t, f)
			f.sendInitialRequests(t, client)
			expectedBody := string(f.latestRequest.Load().Body)
			for range 2 {
				requireReply(t, client, newRequest(100))
				testutil.AssertEqual(t, "request body", expectedBody, string(f.latestRequest.Load().Body))
			}
			testutil.AssertEqual(t, "request count", minFastReplyCount+3, f.latestRequest.Load().Number)
		})
	}
}

func TestStreaming_ReturnsAfterUnstreamedReply(t *testing.T) {
	const stallTimeout = time.Minute + maxFastReplyLatency
	for _, test := range []struct {
		name string
		hook func(w http.ResponseWriter, request *fakellm.Request) bool
		// expectedCode is "" if the unstreamed request succeeds.
		expectedCode     domain.ErrorCode
		expectedDuration time.Duration
	}{
		{
			name: "slow",
			hook: func(http.ResponseWriter, *fakellm.Request) bool {
				time.Sleep(time.Minute)
				return false
			},
			expectedDuration: time.Minute,
		},
		{
			name: "reasoning",
			hook: func(w http.ResponseWriter, request *fakellm.Request) bool {
				request.WriteReply(w, "<think>No failure.</think>"+defaultReply, "stop")
				return true
			},
		},
		{
			name: "stalled",
			hook: func(_ http.ResponseWriter, request *fakellm.Request) bool {
				<-request.Done
				return true
			},
			expectedCode:     domain.CodeTimeout,
			expectedDuration: stallTimeout,
		},
		{
			name: "interrupted",
			hook: func(w http.ResponseWriter, _ *fakellm.Request) bool {
				newStaticHandler(http.StatusOK, `{"choices":[{"message":{"content":"{`)(w, nil)
				return true
			},
			expectedCode: domain.CodeProviderError,
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				f := newStreamingFixture(test.hook)
				client := newInMemoryClient(t, f, nil)
				f.sendInitialRequests(t, client)

				start := time.Now()
				_, err := client.CreateCompletion(t.Context(), newRequest(100))
				testutil.AssertEqual(t, "stream", false, f.latestRequest.Load().Stream)
				testutil.AssertEqual(t, "duration", test.expectedDuration, time.Since(start).Round(time.Second))
				if test.expectedCode == "" {
					testutil.RequireNoError(t, err)
				} else {
					requireError(t, err, ClassRetry, test.expectedCode)
				}
				for range 2 * minFastReplyCount {
					f.assertStreamMode(t, client, newRequest(100), true)
				}
			})
		})
	}
}
