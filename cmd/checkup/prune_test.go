package main_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/testutil"
	"github.com/checkup/checkup/internal/testutil/fakellm"
)

func TestPrune_RemovesTextFromTablesAndFiles(t *testing.T) {
	f, server := newPrivateServerFixture(t, fakellm.Options{Seed: 3, RowFaultRate: 0.5})
	f.runTaskCommand(exitPartial, "run", f.WriteConversations(1, 80))
	// This reply repeats conversation text in a value and a key, which only a FAILED row stores.
	f.setProviderHook(newFixedReplyHook(formatReply(`{"rowId":"r1","outcome":"Question 0","Question\u0000 0":1}`)))
	futureLine := formatChatLine("a", 1, `"customer":"Ada Lovelace"`, formatEndedAt(-1000*time.Hour))
	f.RunProcess(exitInsufficientData, "run", f.WriteFile("future.jsonl", futureLine))
	successID := f.listResults(1, "--outcome=success")[0].ConversationID
	labels := "id,outcome,note\n" + successID + ",fail,a reviewer wrote this\n"
	f.RunProcess(exitSuccess, "review", "import", "1", f.WriteFile("labels.csv", labels))
	before := f.getTask(1)
	f.ExecSQL(`ANALYZE`)
	texts := []string{
		"TKT-", "came broken", "POLICY-END", "UNTRUSTED", "looked up the order", "order support", "Question",
		"Lovelace", "a reviewer wrote",
	}
	testutil.AssertContains(t, "tables before prune", f.dumpTables(), texts...)

	result := f.RunProcess(exitSuccess, "prune", "--older-than=0s", "--json").DecodeStdout[domain.PruneResult]()
	testutil.AssertEqual(t, "prune result", domain.PruneResult{Conversations: 81, FilesRewritten: true}, result)
	testutil.AssertNotContains(t, "tables after prune", f.dumpTables(), texts...)
	err := filepath.WalkDir(server.HomeDirectory, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			content, _ := os.ReadFile(path) // the server may have removed the file
			testutil.AssertNotContains(t, path, string(content), texts...)
		}
		return nil
	})
	testutil.RequireNoError(t, err)

	testutil.AssertEqual(t, "diagnosed count", before.Diagnosed, f.getTask(1).Diagnosed)
	testutil.AssertEqual(t, "failure rate", before.FailureRate, f.getReport(1).FailureRate)
	testutil.AssertEqual(t, "result count", 80, len(f.listResults(1)))
	f.RunProcess(exitInsufficientData, "retry", "2")
	testutil.AssertEqual(t, "error code after retry", domain.CodePruned, requireRowError(t, f.listResults(2)[0]).Code)
}

func TestPrune_KeepsRecentAndQueuedConversations(t *testing.T) {
	f := newFixture(t, fakellm.Options{})
	input := f.WriteFile("log.jsonl", formatChatLine("old", 1, formatEndedAt(40*day))+
		formatChatLine("recent", 1, formatEndedAt(20*day))+
		formatChatLine("undated", 1))
	f.RunProcess(exitSuccess, "run", "--offline", input)
	queuedInput := f.WriteFile("queued.jsonl", formatChatLine("queued", 1, formatEndedAt(40*day)))
	f.RunProcess(exitSuccess, "submit", "--offline", queuedInput)

	// prune must not wait for a long read such as a backup, because its lock request would block all other queries.
	reader := f.beginTransaction(`SELECT FROM checkup.conversations`)
	output := f.RunProcess(exitSuccess, "prune", "--older-than=30d").GetStdout()
	testutil.AssertContains(t, "stdout", output, "text of 1 conversation.", "Kept 1 conversation", "may remain")
	testutil.RequireNoError(t, reader.Close(t.Context()))
	task := f.runTaskCommand(exitSuccess, "run", "--offline", "--all")
	testutil.AssertEqual(t, "conversations", []string{"queued", "recent", "undated"}, f.listConversationIDs(task.ID))

	// A new import restores the text, but not the diagnosis.
	task = f.runTaskCommand(exitSuccess, "run", "--offline", input)
	testutil.AssertEqual(t, "diagnosed count", 3, task.Diagnosed)
	testutil.AssertEqual(t, "reused count", 2, task.Reused)
}
