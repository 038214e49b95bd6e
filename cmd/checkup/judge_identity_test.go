package main_test

import (
	"net/http"
	"testing"

	"github.com/checkup/checkup/internal/testutil"
	"github.com/checkup/checkup/internal/testutil/fakellm"
)

func TestWorker_SkipsTaskWithOtherSettings(t *testing.T) {
	f := newFixture(t, fakellm.Options{})
	const extraBody = `CHECKUP_EXTRA_BODY={"seed":1}`
	f.RunProcess(exitSuccess, extraBody, "submit", f.WriteConversations(1, 8))
	f.StartWorker().RequireOutput("another CHECKUP_EXTRA_BODY")
	testutil.AssertContains(t, "waitingFor", f.getTask(1).WaitingFor, "CHECKUP_EXTRA_BODY")
	testutil.AssertEqual(t, "request count", 0, f.Provider.GetStats().Requests)

	f.StartWorker(extraBody)
	f.verifyTask(1, 8)
}

func TestRetry_RefusesAnotherProvider(t *testing.T) {
	f := newFixture(t, fakellm.Options{Seed: 1, ContentFilterRate: 0.2})
	f.RunProcess(exitPartial, "run", f.WriteConversations(1, 24))
	expectedReport := f.RunProcess(exitSuccess, "report", "--json").GetStdout()

	otherEndpoint := "OPENAI_BASE_URL=" + f.LoadConfig().BaseURL + "/other"
	for _, setting := range []string{otherEndpoint, `CHECKUP_EXTRA_BODY={"seed":1}`} {
		f.RunProcess(exitFailure, setting, "retry").RequireOutput("checkup run")
		f.RunProcess(exitFailure, setting, "retry", "--no-wait").RequireOutput("checkup run")
		_, baseURL := f.startServer(setting, "serve")
		body := f.requireResponse(http.StatusConflict, http.MethodPost, baseURL+apiPrefix+"/tasks/1/retry", `{}`)
		testutil.AssertContains(t, "response", body, "OPENAI_BASE_URL")
	}
	testutil.AssertEqual(t, "report", expectedReport, f.RunProcess(exitSuccess, "report", "--json").GetStdout())
}
