package main_test

import (
	"net/http"
	"testing"

	"github.com/checkup/checkup/internal/testutil"
	"github.com/checkup/checkup/internal/testutil/fakellm"
)

func TestRun_ReplyNamesAnotherModel(t *testing.T) {
	f := newFixture(t, fakellm.Options{})
	setReplyModel := func(model string) {
		f.setProviderHook(func(_ http.ResponseWriter, request *fakellm.Request) bool {
			request.Model = model
			return false
		})
	}
	setReplyModel("model-1")
	task := f.runTaskCommand(exitSuccess, "run", f.WriteConversations(1, 16))
	testutil.AssertEqual(t, "reply models", []string{"model-1"}, task.ReplyModels)

	// The task reuses 16 diagnoses before the first reply reports the new model, and must then request those diagnoses
	// again.
	setReplyModel("model-2")
	input := f.WriteConversations(1, 24)
	f.RunProcess(exitSuccess, "run", input).RequireOutput("model-2 instead of model-1")
	task = f.getTask(2)
	testutil.AssertEqual(t, "diagnosed count", 24, task.Diagnosed)
	testutil.AssertEqual(t, "reused count", 0, task.Reused)

	task = f.runTaskCommand(exitSuccess, "run", input)
	testutil.AssertEqual(t, "reused count of the new model", 24, task.Reused)
}

func TestRun_ModelInExtraBody(t *testing.T) {
	f := newFixture(t, fakellm.Options{})
	task := f.runTaskCommand(exitSuccess, `CHECKUP_EXTRA_BODY={"model":"override"}`, "run", f.WriteConversations(1, 2))
	testutil.AssertEqual(t, "model", "override", task.Judge.Model)
	testutil.AssertEqual(t, "reply models", []string{"override"}, task.ReplyModels)
	f.RunProcess(exitSuccess, "report").RequireOutput("Judged by override")
}
