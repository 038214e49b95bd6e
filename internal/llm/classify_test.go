package llm

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/testutil"
	"github.com/checkup/checkup/internal/testutil/fakellm"
)

// A staticResponse is a response that a test server sends for every request.
type staticResponse struct {
	status int
	body   string
}

func newResponse(status int, body string) staticResponse {
	return staticResponse{status: status, body: body}
}

func newOpenAIErrorResponse(status int, code, message string) staticResponse {
	return newResponse(status, formatOpenAIError(code, message))
}

func newGeminiErrorResponse(status int, message, details string) staticResponse {
	return newResponse(status, formatGeminiError(status, message, details))
}

func newStreamResponse(events ...string) staticResponse {
	return newResponse(http.StatusOK, formatEventStream(events...))
}

const (
	quotaMessage      = "You exceeded your current quota, please check your plan and billing details."
	anthropicOverload = `{"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}`
)

// errorResponses maps the expected class and code to named responses.
var errorResponses = map[Error]map[string]staticResponse{
	{Class: ClassFatal, Code: domain.CodeInvalidAPIKey}: {
		"Gemini short message": newGeminiErrorResponse(400, "Please pass a valid API key", ""),
		"OpenAI": newOpenAIErrorResponse(401, "invalid_api_key",
			"Incorrect API key provided: "+testAPIKey),
		"Gemini": newGeminiErrorResponse(400, "API key not valid. Please pass a valid API key.", ""),
		"revoked key": newOpenAIErrorResponse(403, "permission_denied",
			"Your API key was reported as leaked."),
		"HTTP 200 body": newResponse(200, `{"error":{"code":401,"message":"No auth credentials found"}}`),
	},
	{Class: ClassFatal, Code: domain.CodeUnknownModel}: {
		"GLM": newOpenAIErrorResponse(400, "1211", "模型不存在，请检查模型代码"),
		"OpenAI": newOpenAIErrorResponse(404, "model_not_found",
			"The model `x` does not exist or you do not have access to it."),
		"Azure": newOpenAIErrorResponse(404, "DeploymentNotFound",
			"The API deployment for this resource does not exist."),
		"DeepSeek":   newOpenAIErrorResponse(400, "invalid_request_error", "Model Not Exist"),
		"OpenRouter": newResponse(400, `{"error":{"message":"x is not a valid model ID","code":400}}`),
		"vLLM flat object": newResponse(404,
			`{"object":"error","message":"The model x does not exist.","type":"NotFoundError","code":404}`),
		"Ollama string": newResponse(404, `{"error":"model 'x' not found"}`),
	},
	{Class: ClassFatal, Code: domain.CodeForbidden}: {
		"proxy": newResponse(403, "<html>Forbidden</html>"),
		"OpenAI unsupported region": newOpenAIErrorResponse(403, "unsupported_country_region_territory",
			"Country, region, or territory not supported"),
	},
	{Class: ClassFatal, Code: domain.CodeWrongBaseURL}: {
		"wrong path": newResponse(404, "404 page not found"),
		"web page":   newResponse(200, "<!doctype html><title>Chat</title>"),
	},
	{Class: ClassFatal, Code: domain.CodeNoCredit}: {
		"GLM": newOpenAIErrorResponse(429, "1113", "您的账户已欠费，请充值后重试"),
		"OpenRouter key limit": newResponse(403,
			`{"error":{"message":"Key limit exceeded (total limit).","code":403}}`),
		"OpenAI quota": newOpenAIErrorResponse(429, "insufficient_quota", quotaMessage),
		"OpenAI credit": newResponse(429,
			`{"error":{"message":"No credit.","type":"insufficient_quota","code":"credit_balance_exhausted"}}`),
		"DeepSeek": newOpenAIErrorResponse(402, "unknown_error", "Insufficient Balance"),
		"Qwen": newOpenAIErrorResponse(400, "Arrearage",
			"Access denied, please make sure your account is in good standing."),
		"Anthropic balance": newOpenAIErrorResponse(400, "invalid_request_error",
			"Your credit balance is too low to access the Anthropic API."),
		"Anthropic spend limit": newOpenAIErrorResponse(400, "invalid_request_error",
			"You have reached your specified API usage limits."),
		"Gemini credit": newGeminiErrorResponse(402, "Your prepayment credits are depleted.", ""),
		"Gemini zero quota": newGeminiErrorResponse(429,
			quotaMessage+" Quota exceeded for metric: requests, limit: 0", ""),
		"OpenRouter HTTP 200 body": newResponse(200,
			`{"error":{"code":402,"message":"This request requires more credits"}}`),
	},
	{Class: ClassFatal, Code: domain.CodeRateLimited}: {
		"GLM daily limit": newOpenAIErrorResponse(429, "1304", "该 API 已达今日调用次数限额"),
		"Gemini daily quota": newGeminiErrorResponse(429, quotaMessage,
			`{"violations":[{"quotaId":"GenerateRequestsPerDayPerProjectPerModel-FreeTier"}]},{"retryDelay":"20s"}`),
		"Groq daily quota": newOpenAIErrorResponse(429, "rate_limit_exceeded",
			"Rate limit reached on tokens per day (TPD). Please try again in 1h7m12.5s."),
	},
	{Class: ClassFatal, Code: domain.CodeRequestRejected}: {
		"all output modes": newOpenAIErrorResponse(400, "invalid_request_error", "response_format is not supported"),
	},
	{Class: ClassSplit, Code: domain.CodeContentFilter}: {
		"GLM": newOpenAIErrorResponse(400, "1301", "系统检测到输入或生成内容可能包含不安全或敏感内容"),
		"Azure": newResponse(400, `{"error":{"code":"content_filter","message":"The response was filtered",`+
			`"innererror":{"content_filter_result":{"jailbreak":{"filtered":true}}}}}`),
		"Azure HTTP 200 body": newResponse(200,
			`{"choices":[{"finish_reason":"content_filter","message":{"role":"assistant","content":null}}]}`),
		"DeepSeek": newOpenAIErrorResponse(400, "invalid_request_error", "Content Exists Risk"),
		"Qwen": newOpenAIErrorResponse(400, "DataInspectionFailed",
			"Input data may contain inappropriate content."),
		"Gemini": newStreamResponse(formatFinishEvent("content_filter: PROHIBITED_CONTENT"), "[DONE]"),
		"OpenRouter": newResponse(403, `{"error":{"code":403,"message":"Your input was flagged by moderation",`+
			`"metadata":{"flagged_input":"insufficient_quota"}}}`),
		"after partial output": newStreamResponse(
			formatContentEvent(`{"rows":[`), formatFinishEvent("content_filter"), "[DONE]"),
		"refusal field": newStreamResponse(
			`{"choices":[{"delta":{"refusal":"I cannot help."}}]}`, formatFinishEvent("stop"), "[DONE]"),
	},
	{Class: ClassSplit, Code: domain.CodeTooLong}: {
		"GLM": newOpenAIErrorResponse(400, "1261", "Prompt 超长"),
		"OpenAI": newOpenAIErrorResponse(400, "context_length_exceeded",
			"Your input exceeds the context window of this model."),
		"Groq": newOpenAIErrorResponse(400, "invalid_request_error",
			"Please reduce the length of the messages or completion."),
		"Ollama": newResponse(400,
			`{"error":"the prompt is longer than the context length currently available to the model"}`),
		"proxy": newResponse(413, "<html>413 Request Entity Too Large</html>"),
		"stream event": newResponse(200,
			": ping\n\n"+formatEventStream(`{"error":{"message":"maximum context length exceeded"}}`)),
	},
	{Class: ClassRetry, Code: domain.CodeProviderError}: {
		"server error":             newOpenAIErrorResponse(500, "server_error", "The server had an error."),
		"gateway":                  newResponse(502, "<html><h1>502 Bad Gateway</h1></html>"),
		"DeepSeek overload":        newOpenAIErrorResponse(503, "service_unavailable_error", "Server overloaded"),
		"Anthropic overload":       newResponse(529, anthropicOverload),
		"Anthropic stream event":   newResponse(200, "event: error\n"+formatEventStream(anthropicOverload)),
		"OpenRouter HTTP 200 body": newResponse(200, `{"error":{"code":502,"message":"Provider returned error"}}`),
		"OpenRouter after comments": newResponse(200, ": OPENROUTER PROCESSING\n\n"+
			formatEventStream(`{"id":"x","error":{"code":502},"choices":[{"delta":{},"finish_reason":"error"}]}`)),
		"Groq stream event":        newStreamResponse(`{"choices":[],"x_groq":{"error":"over_capacity"}}`),
		"llama.cpp shared context": newOpenAIErrorResponse(500, "server_error", "Context size has been exceeded."),
		"DeepSeek blank lines":     newResponse(200, strings.Repeat("\n", 500)),
		"only keep-alives":         newResponse(200, strings.Repeat(": keep-alive\n\n", 500)),
		"truncated content with error text": newResponse(200,
			`{"choices":[{"message":{"content":"The tool said: invalid API key`),
		"no choices":     newResponse(200, `{"id":"x","choices":[]}`),
		"unknown status": newResponse(418, ""),
	},
	{Class: ClassRetry, Code: domain.CodeRowRejected}: {
		"unknown HTTP 400": newOpenAIErrorResponse(400, "bad_request", "Something is amiss."),
	},
	{Class: ClassRetry, Code: domain.CodeTimeout}: {
		"gateway": newResponse(504, "<html>Gateway Timeout</html>"),
	},
}

func TestCreateCompletion_ErrorResponses(t *testing.T) {
	for expected, responses := range errorResponses {
		for name, response := range responses {
			t.Run(string(expected.Code)+"/"+name, func(t *testing.T) {
				baseURL := startServer(t, newStaticHandler(response.status, response.body))
				client := newClient(t, baseURL+"?key=in-query", nil)
				_, err := client.CreateCompletion(t.Context(), newRequest(100))
				actual := requireError(t, err, expected.Class, expected.Code)
				testutil.AssertEqual(t, "status", response.status, actual.Status)
				errorText := fmt.Sprintf("%v %+v %s", err, actual, client.DescribeLastFailure())
				testutil.AssertNotContains(t, "error text", errorText, testAPIKey, "in-query")
			})
		}
	}
}

func TestCreateCompletion_GroqFailedGeneration(t *testing.T) {
	formatBody := func(code string) string {
		return `{"error":{"message":"Failed to generate JSON.","code":"` + code +
			`","failed_generation":"{\"rows\":[1,]}"}}`
	}
	for name, response := range map[string]staticResponse{
		"HTTP 400":     newResponse(400, formatBody("json_validate_failed")),
		"stream event": newResponse(200, "event: error\n"+formatEventStream(formatBody("tool_use_failed"))),
	} {
		t.Run(name, func(t *testing.T) {
			client := newLoopbackClient(t, newStaticHandler(response.status, response.body))
			reply := requireReply(t, client, newRequest(100))
			testutil.AssertEqual(t, "text", `{"rows":[1,]}`, reply.Text)
			testutil.AssertEqual(t, "truncated", false, reply.Truncated)
			assertAtLeast(t, "prompt tokens", 1, reply.Usage.PromptTokens)
		})
	}
}

func TestCreateCompletion_GatewayErrorAfterSuccess(t *testing.T) {
	for status, expected := range map[int]domain.ErrorCode{
		http.StatusBadRequest: domain.CodeRequestRejected,
		http.StatusForbidden:  domain.CodeForbidden,
		http.StatusNotFound:   domain.CodeOutage,
	} {
		isLaterRequest := func(request *fakellm.Request) bool { return request.Number > 1 }
		client := newLoopbackClient(t, newInterceptingProvider(isLaterRequest, newStaticHandler(status, "")))
		requireReply(t, client, newRequest(100))
		_, err := client.CreateCompletion(t.Context(), newRequest(100))
		actual := requireError(t, err, ClassRetry, domain.CodeRowRejected)
		testutil.AssertEqual(t, "persistent code", expected, actual.PersistentCode)
	}
}

func TestCreateCompletion_MasksReason(t *testing.T) {
	request := newRequest(0)
	request.User = "Where is the parcel for Ada Lovelace?"
	body := formatOpenAIError("bad", "Cannot read 'the parcel for Ada Lovelace' with "+testAPIKey+
		" and wrkspc_77;\nask ops@example.com")
	client := newLoopbackClient(t, newStaticHandler(400, body), `CHECKUP_EXTRA_HEADERS={"X-Workspace":"wrkspc_77"}`)
	_, err := client.CreateCompletion(t.Context(), request)
	reason := requireError(t, err, ClassRetry, domain.CodeRowRejected).Reason
	testutil.AssertContains(t, "reason", reason, "HTTP 400: Cannot read '(hidden)' with (hidden) and (hidden) ask")
	testutil.AssertNotContains(t, "reason", reason, "ops@example.com")
	testutil.AssertNotContains(t, "error text", err.Error(), "Cannot read")
}

func TestCreateCompletion_NetworkErrors(t *testing.T) {
	untrustedServer := httptest.NewTestServer(t, nil)
	untrustedServer.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrustedServer.StartTLS()
	plainURL := startServer(t, newStaticHandler(200, ""))
	abortingURL := startServer(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		panic(http.ErrAbortHandler)
	}))
	closedServer := httptest.NewServer(nil)
	closedServer.Close()

	newRetryError := func(cause string, persistentCode domain.ErrorCode) Error {
		return Error{
			Class: ClassRetry, Code: domain.CodeProviderError, Cause: cause, Reason: cause,
			PersistentCode: persistentCode,
		}
	}
	for baseURL, expected := range map[string]Error{
		closedServer.URL:    newRetryError("connection refused", domain.CodeUnreachable),
		abortingURL:         newRetryError("connection broken", domain.CodeOutage),
		untrustedServer.URL: {Class: ClassFatal, Code: domain.CodeUntrustedCertificate},

		strings.Replace(plainURL, "http:", "https:", 1): {Class: ClassFatal, Code: domain.CodeNoTLS},
	} {
		_, err := newClient(t, baseURL+"?key=in-query", nil).CreateCompletion(t.Context(), newRequest(100))
		testutil.AssertEqual(t, "error", expected, requireError(t, err, expected.Class, expected.Code))
	}
}

func FuzzClassify(f *testing.F) {
	f.Add(400, formatOpenAIError("context_length_exceeded", "maximum context length is 4096 tokens"))
	f.Add(200, formatGeminiError(429, "retry in 3s", `{"retryDelay":"1e99s"}`))
	client := newInMemoryClient(f, http.NotFoundHandler(), nil)
	f.Fuzz(func(t *testing.T, status int, body string) {
		failed := client.classifyErrorBody(status, nil, []byte(body))
		actual := client.recordFailure(newCall(newRequest(10)), failed)
		assertAtLeast(t, "RetryAfter", 0, actual.RetryAfter)
		if failed.kind != kindInvalidOutput {
			assertInRange(t, "class", ClassRetry, ClassFatal, actual.Class)
		}
	})
}
