package main_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/checkup/checkup/internal/testutil"
	"github.com/checkup/checkup/internal/testutil/fakellm"
	"github.com/checkup/checkup/internal/testutil/testenv"
	"github.com/checkup/checkup/status"
)

func TestServe_SharesTasksWithCommands(t *testing.T) {
	f := newFixture(t, fakellm.Options{})
	f.RunProcess(exitUsage, "serve", "--listen", "localhost").RequireOutput("HOST:PORT")

	server, baseURL := f.startServer("serve", "--no-worker")
	tasksURL := baseURL + apiPrefix + "/tasks"
	f.RunProcess(exitSuccess, "import", f.WriteConversations(1, 20))
	f.requireResponse(http.StatusCreated, http.MethodPost, tasksURL, `{}`)
	task := f.getTask(1)
	testutil.RequireEqual(t, "status without a worker", status.Pending, task.Status)
	if !strings.HasPrefix(task.WaitingFor, "a worker") {
		t.Errorf(`waitingFor: expected the prefix "a worker", actual %q`, task.WaitingFor)
	}

	f.StartWorker()
	f.verifyTask(1, 20)
	for path, command := range map[string]string{"/1": "status", "/1/report": "report"} {
		stdout := f.RunProcess(exitSuccess, command, "--json").GetStdout()
		body := f.requireResponse(http.StatusOK, http.MethodGet, tasksURL+path, "")
		testutil.AssertEqual(t, "response of "+path, compactJSON(t, stdout), compactJSON(t, body))
	}
	f.requireResponse(http.StatusNoContent, http.MethodPut, tasksURL+"/1/results/1/review", `{"outcome": "FAILURE"}`)
	f.RunProcess(exitSuccess, "eval", "--json").RequireOutput(`"compared": 1,`)

	server.SendSignal(syscall.SIGTERM)
	server.RequireExit(exitSuccess)
}

const webhookSecret = "secret"

type webhookDelivery struct {
	id, body string
}

// startWebhookReceiver starts a server that checks each request's signature, and answers the first with HTTP 502.
func startWebhookReceiver(t *testing.T) (url string, deliveries <-chan webhookDelivery) {
	received := make(chan webhookDelivery, 100)
	var requestCount atomic.Int32
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body) // a truncated body fails the signature check
		id := request.Header.Get("Webhook-Id")
		mac := hmac.New(sha256.New, []byte(webhookSecret))
		fmt.Fprintf(mac, "%s.%s.%s", id, request.Header.Get("Webhook-Timestamp"), body)
		expectedSignature := "v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil))
		testutil.AssertEqual(t, "signature", expectedSignature, request.Header.Get("Webhook-Signature"))
		requestNumber := requestCount.Add(1)
		if requestNumber == 1 {
			w.WriteHeader(http.StatusBadGateway)
		}
		received <- webhookDelivery{id: id, body: string(body)}
	}))
	t.Cleanup(receiver.Close)
	return receiver.URL, received
}

func TestServe_SignsAndRetriesAlerts(t *testing.T) {
	f := newFixture(t, fakellm.Options{Seed: 1, RowFaultRate: 0.5})
	receiverURL, deliveries := startWebhookReceiver(t)
	// The URL contains the API key, so the check of the server's output also detects a logged URL.
	server, baseURL := f.startServer(
		"CHECKUP_WEBHOOK_URL="+receiverURL+"/hook-"+testenv.APIKey, "CHECKUP_WEBHOOK_SECRET="+webhookSecret, "serve")

	f.RunProcess(exitSuccess, "submit", f.WriteConversations(1, 60))
	f.WaitUntil("two attempts to send the first alert", func() bool { return len(deliveries) == 2 })
	server.RequireOutput("HTTP 502")
	unanswered := f.WriteFile("unanswered.jsonl", `{"id": "a", "messages": [{"role": "user", "content": "Hello?"}]}`)
	f.RunProcess(exitSuccess, "submit", unanswered)
	f.WaitUntil("the second alert", func() bool { return len(deliveries) == 3 })
	f.Provider.UpdateOptions(func(options *fakellm.Options) { options.APIKey = "another" })
	f.RunProcess(exitSuccess, "submit", f.WriteConversations(61, 70))
	f.WaitUntil("the third alert", func() bool { return len(deliveries) == 4 })

	failedDelivery := <-deliveries
	for i, expectedStatus := range []status.Status{status.Partial, status.InsufficientData, status.Failed} {
		delivery := <-deliveries
		task := f.getTask(int64(i + 1))
		data := gjson.Get(delivery.body, "data")
		testutil.AssertEqual(t, "status", string(expectedStatus), data.Get("status").Str)
		testutil.AssertEqual(t, "failed count", task.Failed, data.Get("failedInstances").Int())
		testutil.AssertEqual(t, "link", fmt.Sprint(baseURL, "/tasks/", task.ID), data.Get("link").Str)
		testutil.AssertEqual(t, "id equals that of the failed delivery", i == 0, delivery.id == failedDelivery.id)
		testutil.AssertNotContains(t, "alert body", delivery.body, "TKT", "refund", "filler", "Hello")
	}
}
