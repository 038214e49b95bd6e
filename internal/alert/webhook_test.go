package alert

import (
	"context"
	"encoding/json/v2"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/checkup/checkup/config"
	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/testutil"
)

var signingTime = time.Unix(1_800_000_000, 0)

// messagePaths maps each chat format to the path of the message text in its request body.
var messagePaths = map[string]string{
	"slack":    "text",
	"feishu":   "content.text",
	"dingtalk": "text.content",
	"wecom":    "text.content",
}

type receivedRequest struct {
	*http.Request
	body string
}

// getField returns the value at the dot-separated path in the JSON body, or nil if there is none.
func (r receivedRequest) getField(t *testing.T, path string) any {
	t.Helper()
	var value any
	testutil.RequireNoError(t, json.Unmarshal([]byte(r.body), &value))
	for name := range strings.SplitSeq(path, ".") {
		object, _ := value.(jsonObject)
		value = object[name]
	}
	return value
}

// startReceiver starts a webhook that always responds with statusCode and responseBody. It returns the settings for
// sending to it in format, and a channel of the requests that it receives.
func startReceiver(
	t *testing.T, format string, statusCode int, responseBody string,
) (config.Alerts, <-chan receivedRequest) {
	t.Helper()
	received := make(chan receivedRequest, 4)
	server := httptest.NewTestServer(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		received <- receivedRequest{Request: r, body: string(body)}
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(statusCode)
		_, _ = io.WriteString(w, responseBody)
	}))
	server.Start()
	cfg := config.Alerts{
		WebhookURL:    server.URL + "/hook?access_token=" + testSecret,
		WebhookSecret: testSecret,
		WebhookFormat: format,
	}
	return cfg, received
}

// captureWebhook sends event in format with the timestamp now, and returns the received request.
func captureWebhook(t *testing.T, format string, event domain.AlertEvent, now time.Time) receivedRequest {
	t.Helper()
	cfg, received := startReceiver(t, format, http.StatusOK, `{"code":0,"errcode":0}`)
	testutil.RequireNoError(t, sendWebhook(t.Context(), cfg, event, now))
	return <-received
}

func TestSendWebhook_StandardFormat(t *testing.T) {
	request := captureWebhook(t, "", partialEvent, signingTime)
	var body struct {
		Timestamp time.Time         `json:"timestamp"`
		Data      domain.AlertEvent `json:"data"`
	}
	testutil.RequireNoError(t, json.Unmarshal([]byte(request.body), &body))
	testutil.AssertEqual(t, "data", partialEvent, body.Data)
	testutil.AssertEqual(t, "timestamp", signingTime, body.Timestamp)

	signedContent := request.Header.Get("Webhook-Id") + ".1800000000." + request.body
	expectedSignature := "v1," + computeHMAC([]byte(testSecret), signedContent)
	testutil.AssertEqual(t, "Webhook-Signature", expectedSignature, request.Header.Get("Webhook-Signature"))
	testutil.AssertEqual(t, "Webhook-Timestamp", "1800000000", request.Header.Get("Webhook-Timestamp"))
}

func TestSendWebhook_MessageID(t *testing.T) {
	getMessageID := func(event domain.AlertEvent, now time.Time) string {
		return captureWebhook(t, "", event, now).Header.Get("Webhook-Id")
	}
	messageID := getMessageID(partialEvent, signingTime)
	testutil.AssertEqual(t, "ID of a retry", messageID, getMessageID(partialEvent, signingTime.Add(time.Hour)))

	laterEvent := partialEvent
	laterEvent.OccurredAt = signingTime
	for _, otherEvent := range []domain.AlertEvent{{TaskID: 8}, laterEvent} {
		actual := getMessageID(otherEvent, signingTime)
		if actual == messageID {
			t.Errorf("ID of %+v: expected a different ID, actual %s", otherEvent, actual)
		}
	}
}

// The values are the example from the Standard Webhooks specification.
func TestComputeStandardSignature(t *testing.T) {
	const secret = "whsec_" + "MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"
	body := []byte(`{"test": 2432232314}`)
	actual, err := computeStandardSignature(secret, "msg_p5jXN8AQM9LWM0D4loKWxJek", "1614265330", body)
	testutil.RequireNoError(t, err)
	testutil.AssertEqual(t, "signature", "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=", actual)

	_, err = computeStandardSignature("whsec_s3cr3t!", "", "", nil)
	requireRedactedError(t, err, "CHECKUP_WEBHOOK_SECRET")
}

// The expected signature was computed independently, with Python's hmac module.
func TestSendWebhook_ChatFormats(t *testing.T) {
	for format, expectedFields := range map[string]jsonObject{
		"slack": {"mrkdwn": false},
		"feishu": {
			"msg_type":  "text",
			"timestamp": "1800000000",
			"sign":      "8LQplkwYKFGJbqyyPbKZs65bPPubQ+WlTXXxmTdzPas=",
		},
		"dingtalk": {"msgtype": "text"},
		"wecom":    {"msgtype": "text"},
	} {
		t.Run(format, func(t *testing.T) {
			request := captureWebhook(t, format, partialEvent, signingTime)
			expectedFields[messagePaths[format]] = partialMessage
			for path, expected := range expectedFields {
				testutil.AssertEqual(t, path, expected, request.getField(t, path))
			}
			testutil.AssertEqual(t, "method", http.MethodPost, request.Method)
			testutil.AssertEqual(t, "Content-Type", "application/json", request.Header.Get("Content-Type"))
			testutil.AssertNotContains(t, "body", request.body, testSecret)
		})
	}
}

// The expected signature was computed independently, with Python's hmac module.
func TestSendWebhook_DingTalkQuery(t *testing.T) {
	query := captureWebhook(t, "dingtalk", partialEvent, signingTime).URL.Query()
	testutil.AssertEqual(t, "access_token", testSecret, query.Get("access_token"))
	testutil.AssertEqual(t, "timestamp", "1800000000000", query.Get("timestamp"))
	testutil.AssertEqual(t, "sign", "28WCKcJW71vBuGXrCyhyyv+x+RhAX2xeeEswrXUPGdI=", query.Get("sign"))
}

func TestSendWebhook_NoSignatureWithoutSecret(t *testing.T) {
	for format := range webhookFormats {
		t.Run(format, func(t *testing.T) {
			cfg, received := startReceiver(t, format, http.StatusOK, `{"StatusCode":0,"errcode":0}`)
			cfg.WebhookSecret = ""
			testutil.RequireNoError(t, SendAlert(t.Context(), cfg, "webhook", partialEvent))
			request := <-received
			testutil.AssertEqual(t, "signature header", nil, request.Header["Webhook-Signature"])
			testutil.AssertEqual(t, "signature in the query", nil, request.URL.Query()["sign"])
			testutil.AssertNotContains(t, "body", request.body, `"sign"`)
		})
	}
}

func TestSendWebhook_SanitizesAgentName(t *testing.T) {
	const maxMessageBytes = 2048
	event := partialEvent
	event.Agent = "<!here> <at user_id=\"all\">\n@all R&D [a](b) " + strings.Repeat("客服", 2000)
	for format, path := range messagePaths {
		t.Run(format, func(t *testing.T) {
			message, _ := captureWebhook(t, format, event, signingTime).getField(t, path).(string)
			testutil.AssertNotContains(t, "message", message, "<", ">", "@", "](")
			testutil.AssertEqual(t, "line break count", 3, strings.Count(message, "\n"))
			testutil.AssertEqual(t, "uses HTML entities", format == "slack", strings.Contains(message, "R&amp;D"))
			if len(message) > maxMessageBytes {
				t.Errorf("message length: expected at most %d, actual %d", maxMessageBytes, len(message))
			}
		})
	}
}

func TestSendWebhook_ErrorResponses(t *testing.T) {
	for _, test := range []struct {
		format        string
		statusCode    int
		body          string
		expectedError string
	}{
		{
			format:        "feishu",
			statusCode:    200,
			body:          `{"code":19021,"msg":"s3cr3t"}`,
			expectedError: "19021: check CHECKUP_WEBHOOK_SECRET",
		},
		{format: "feishu", statusCode: 400, body: `{"code":9499}`, expectedError: "9499"},
		{format: "dingtalk", statusCode: 200, body: `{"errcode":310000,"errmsg":"s3cr3t"}`, expectedError: "310000"},
		{format: "wecom", statusCode: 200, body: `{"errcode":93000}`, expectedError: "93000"},
		{format: "wecom", statusCode: 200, body: `<html>Sign in</html>`, expectedError: "CHECKUP_WEBHOOK_FORMAT"},
		{format: "slack", statusCode: 404, body: "no_service s3cr3t", expectedError: "HTTP 404"},
		{format: "json", statusCode: 503, expectedError: "HTTP 503"},
		{format: "json", statusCode: 307, expectedError: "redirect"},
		{format: "json", statusCode: 302, expectedError: "redirect"},
	} {
		t.Run(fmt.Sprintf("%s/%d", test.format, test.statusCode), func(t *testing.T) {
			cfg, received := startReceiver(t, test.format, test.statusCode, test.body)
			requireRedactedError(t, SendAlert(t.Context(), cfg, "webhook", partialEvent), test.expectedError)
			testutil.AssertEqual(t, "request count", 1, len(received))
		})
	}
}

func TestSendWebhook_ConnectionAndSettingErrors(t *testing.T) {
	sendAlert := func(ctx context.Context, baseURL, format string) error {
		cfg := config.Alerts{WebhookURL: baseURL + "/" + testSecret, WebhookFormat: format}
		return SendAlert(ctx, cfg, "webhook", partialEvent)
	}
	server := httptest.NewTestServer(t, http.NotFoundHandler())
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	expiredCtx, cancel := context.WithDeadline(t.Context(), time.Now())
	defer cancel()

	requireRedactedError(t, sendAlert(t.Context(), server.URL, ""), "certificate")
	requireRedactedError(t, sendAlert(t.Context(), server.URL, "teams"), "CHECKUP_WEBHOOK_FORMAT")
	requireRedactedError(t, sendAlert(t.Context(), "", ""), "CHECKUP_WEBHOOK_URL")
	requireRedactedError(t, sendAlert(expiredCtx, server.URL, ""), "timed out")
}

func TestSelectFormatName(t *testing.T) {
	for _, test := range []struct{ configuredName, host, expected string }{
		{host: "Hooks.Slack.com", expected: "slack"},
		{host: "open.larksuite.com", expected: "feishu"},
		{host: "oapi.dingtalk.com", expected: "dingtalk"},
		{host: "qyapi.weixin.qq.com", expected: "wecom"},
		{host: "hooks.slack.com.example.com", expected: "json"},
		{configuredName: "json", host: "hooks.slack.com", expected: "json"},
	} {
		actual := selectFormatName(test.configuredName, test.host)
		testutil.AssertEqual(t, "format for "+test.host, test.expected, actual)
	}
}
