package main_test

import (
	"net/http"
	"testing"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/testutil"
	"github.com/checkup/checkup/internal/testutil/fakellm"
)

func TestPrune_RemovesTextOfStoppedTasksAndRejections(t *testing.T) {
	f := newFixture(t, fakellm.Options{})
	input := f.WriteFile("log.jsonl", formatChatLine("a", 1, `"customer":"Lovelace"`, formatEndedAt(40*day))+
		`{"id":"b","messages":[{"role":"Babbage","content":"Hello"}]}`+"\n")
	f.RunProcess(exitSuccess, "schedule", "add", "nightly", "--cron", yearlyCron, "--offline", "--from", input)
	f.RunProcess(exitSuccess, "schedule", "run", "nightly")
	_, baseURL := f.startServer("serve", "--no-worker")
	tasksURL := baseURL + apiPrefix + "/tasks"
	const request, header = `{"offline":true,"where":{"customer":"Lovelace"}}`, "Idempotency-Key: a"
	f.requireResponse(http.StatusCreated, http.MethodPost, tasksURL, request, header)
	f.RunProcess(exitSuccess, "pause", "2")
	f.setProviderHook(func(w http.ResponseWriter, _ *fakellm.Request) bool {
		http.Error(w, `{"error":{"message":"Incorrect API key provided"}}`, http.StatusUnauthorized)
		return true
	})
	f.RunProcess(exitFailure, "run", input)
	texts := []string{"Lovelace", "Babbage", "Question"}
	testutil.AssertContains(t, "tables before prune", f.dumpTables(), texts...)

	result := f.RunProcess(exitSuccess, "prune", "--older-than=30d", "--json").DecodeStdout[domain.PruneResult]()
	testutil.AssertEqual(t, "pruned count", 1, result.Conversations)
	testutil.AssertNotContains(t, "tables after prune", f.dumpTables(), texts...)
	testutil.AssertEqual(t, "rejected count", 1, f.getTask(1).Import.Rejected)

	// A stopped task can be resumed after its pruned conversation is imported again.
	f.setProviderHook(nil)
	f.RunProcess(exitSuccess, "import", input)
	testutil.AssertEqual(t, "diagnosed count", 1, f.runTaskCommand(exitSuccess, "resume", "2").Diagnosed)
}

func TestIdempotencyKey_DistinguishesRequestsWithEqualText(t *testing.T) {
	f := newFixture(t, fakellm.Options{})
	_, baseURL := f.startServer("serve", "--no-worker")
	tasksURL := baseURL + apiPrefix + "/tasks"
	const header = "Idempotency-Key: a"
	f.requireResponse(http.StatusCreated, http.MethodPost, tasksURL, `{"where":{"a":"1 b:2"}}`, header)
	f.requireResponse(http.StatusConflict, http.MethodPost, tasksURL, `{"where":{"a":"1","b":"2"}}`, header)
}
