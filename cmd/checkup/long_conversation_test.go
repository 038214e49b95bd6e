package main_test

import (
	"encoding/json/v2"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/checkup/checkup/internal/testutil"
	"github.com/checkup/checkup/internal/testutil/fakellm"
)

func TestRun_DividesLongConversation(t *testing.T) {
	const contextTokens, lineCount = 12_000, 4000
	f := newFixture(t, fakellm.Options{ContextWindow: contextTokens},
		fmt.Sprint("CHECKUP_CONTEXT_TOKENS=", contextTokens))
	lines := make([]string, lineCount)
	for index := range lines {
		lines[index] = fmt.Sprintf("scanned_parcel_%d_at_the_depot", index)
	}
	conversation := fakellm.NewConversation(2, 0)
	conversation.Messages[3].Content = strings.Join(lines, "\n")
	encoded, err := json.Marshal(conversation)
	testutil.RequireNoError(t, err)
	path := f.WriteFile("long.jsonl", fakellm.FormatConversations(1, 1)+string(encoded)+"\n")

	blocker := f.BlockRequests(func(request *fakellm.Request) bool {
		return strings.Contains(request.User, "</excerpt-row>")
	})
	var sentWords sync.Map
	f.observeRequests(func(request *fakellm.Request) {
		for word := range strings.FieldsSeq(strings.NewReplacer("<", " ", ">", " ").Replace(request.User)) {
			sentWords.Store(word, true)
		}
	})
	process := f.StartProcess("run", path)
	blocker.WaitUntilBlocked(1)
	assertInRange(t, "part_rows count before the merge", 2, 20,
		f.QueryValue[int](`SELECT count(*) FROM checkup.part_rows`))
	blocker.ReleaseRequests()
	process.RequireExit(exitSuccess)

	f.verifyTaskResults(1, 2)
	for _, line := range lines {
		_, isSent := sentWords.Load(line)
		testutil.RequireEqual(t, "request contains "+line, true, isSent)
	}
	results := f.listResults(1)
	testutil.AssertEqual(t, "divided", []bool{false, true}, []bool{results[0].Divided, results[1].Divided})
	output := f.RunProcess(exitSuccess, "report", "--json").GetStdout()
	testutil.AssertEqual(t, "dividedInstances", 1, gjson.Get(output, "dividedInstances").Int())
	f.RunProcess(exitSuccess, "report").RequireOutput("1 conversation exceeded the model's context window")
	testutil.AssertEqual(t, "part_rows count", 0, f.QueryValue[int](`SELECT count(*) FROM checkup.part_rows`))
}
