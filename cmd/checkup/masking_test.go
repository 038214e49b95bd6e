package main_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/checkup/checkup/internal/testutil"
	"github.com/checkup/checkup/internal/testutil/fakellm"
)

func TestRedact_DefaultsToTrue(t *testing.T) {
	f := newFixture(t, fakellm.Options{})
	input := f.WriteConversations(1, 2)
	testutil.AssertEqual(t, "default", true, f.runTaskCommand(exitSuccess, "run", "--offline", input).Judge.Redact)
	task := f.runTaskCommand(exitSuccess, "run", "--offline", "--redact=false", input)
	testutil.AssertEqual(t, "--redact=false", false, task.Judge.Redact)

	_, baseURL := f.startServer("serve", "--no-worker")
	for request, expected := range map[string]bool{`{"offline":true}`: true, `{"offline":true,"redact":false}`: false} {
		body := f.requireResponse(http.StatusCreated, http.MethodPost, baseURL+apiPrefix+"/tasks", request)
		testutil.AssertEqual(t, request, expected, gjson.Get(body, "judge.redact").Bool())
	}
}

func TestUpgrade_MasksStoredText(t *testing.T) {
	const password, address, cardNumber = "Tr0ub4dor", "ann@example.com", "4222222222222"
	f := newUpgradeFixture(t)
	// The first release masked none of these values. Only the conversation text has the label "password:".
	const unlabeledValues = password + " " + address + " "
	const prefix = "password: " + unlabeledValues
	f.ExecSQL(fmt.Sprintf(`
		UPDATE checkup.conversations SET
			body = convert_to(replace(convert_from(body, 'UTF8'), '"content":"', '"content":"%[1]s'), 'UTF8'),
			name = name || ' %[3]s';
		UPDATE checkup.instances SET
			diagnosis = replace(diagnosis::text, '"summary":"', '"summary":"%[2]s')::json,
			raw = raw || ' %[2]s';
		UPDATE checkup.reports SET body = replace(replace(body::text,
			'"summary":"', '"summary":"%[2]s'), '"examples":["', '"examples":["%[3]s ')::json`,
		prefix, unlabeledValues, cardNumber))
	testutil.AssertContains(t, "tables", f.dumpTables(), prefix, unlabeledValues+"The agent")

	conversationID := f.listResults(1)[0].ConversationID
	for _, args := range [][]string{
		{"results", "1", "--json"}, {"show", conversationID, "--task=1"}, {"drift", "1"}, {"eval", "1", "--json"},
	} {
		output := f.RunProcess(exitSuccess, args...).GetStdout()
		testutil.AssertNotContains(t, strings.Join(args, " "), output, password, address)
	}
	for _, commandLine := range []string{"report 1 --json", "report 3 --json", "compare 1 2 --json"} {
		output := f.RunProcess(exitSuccess, strings.Fields(commandLine)...).GetStdout()
		testutil.AssertNotContains(t, commandLine, output, password, address, cardNumber)
	}
	transcript := f.RunProcess(exitSuccess, "show", conversationID, "--task=1", "--json").GetStdout()
	citation := gjson.Get(transcript, "result.citations.0")
	content := gjson.Get(transcript, fmt.Sprintf("conversation.messages.%d.content", citation.Get("message").Int()-1))
	testutil.AssertEqual(t, "cited text", citation.Get("quote").Str,
		content.Str[citation.Get("start").Int():citation.Get("end").Int()])

	var mutex sync.Mutex
	var requests strings.Builder
	f.observeRequests(func(request *fakellm.Request) {
		mutex.Lock()
		defer mutex.Unlock()
		requests.WriteString(request.System + request.User)
	})
	f.runTaskCommand(exitPartial, "resume", fmt.Sprint(stoppedTaskID), "--budget=100M")
	f.runTaskCommand(exitSuccess, "schedule", "run", "nightly")
	testutil.AssertContains(t, "requests", requests.String(), "password: [PASSWORD_1] [EMAIL_1]")
	testutil.AssertNotContains(t, "requests", requests.String(), password, address)
}
