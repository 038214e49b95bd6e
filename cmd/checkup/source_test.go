package main_test

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/testutil"
	"github.com/checkup/checkup/internal/testutil/fakellm"
)

// writeIdleFile writes content to the file name, and sets its modification time to one day ago.
func (f *fixture) writeIdleFile(name, content string) {
	f.t.Helper()
	f.WriteFile(name, content)
	modTime := time.Now().Add(-day)
	testutil.RequireNoError(f.t, os.Chtimes(filepath.Join(f.Directory, name), modTime, modTime))
}

// syncSource syncs the source called name, requires success and returns the SyncResult.
func (f *fixture) syncSource(name string) domain.SyncResult {
	f.t.Helper()
	process := f.RunProcess(exitSuccess, "source", "sync", name, "--json")
	return process.DecodeStdout[map[string][]domain.SyncResult]()["sources"][0]
}

func (f *fixture) listSources() []domain.Source {
	f.t.Helper()
	return f.RunProcess(exitSuccess, "source", "list", "--json").DecodeStdout[map[string][]domain.Source]()["sources"]
}

func (f *fixture) countStoredConversations() int {
	f.t.Helper()
	return f.QueryValue[int](`SELECT count(*) FROM checkup.conversations`)
}

func TestSource_SyncReadsOnlyChangedFiles(t *testing.T) {
	f := newFixture(t, fakellm.Options{})
	f.RunProcess(exitSuccess, "source", "add", "logs", "*.jsonl", "--agent=support")
	f.RunProcess(exitFailure, "source", "add", "logs", "other").RequireOutput("already exists")
	f.RunProcess(exitUsage, "source", "add", "traces", "langfuze").RequireOutput("neither langfuse")
	f.RunProcess(exitUsage, "source", "add", "a/b", "other").RequireOutput("source name")
	f.RunProcess(exitUsage, "source", "add", "stdin", "-")
	f.RunProcess(exitUsage, "source", "add", "scores", "other", "--write-back")
	testutil.AssertEqual(t, "sync without files", domain.Import{}, f.syncSource("logs").Import)

	f.writeIdleFile("1.jsonl", formatChatLine("a", 1))
	testutil.AssertEqual(t, "first sync", domain.Import{Imported: 1}, f.syncSource("logs").Import)
	testutil.AssertEqual(t, "last error", "", f.listSources()[0].LastError)
	f.writeIdleFile("2.jsonl", formatChatLine("b", 1))
	testutil.AssertEqual(t, "second sync", domain.Import{Imported: 1}, f.syncSource("logs").Import)

	f.writeIdleFile("3.jsonl", formatChatLine("c", 1)+"{invalid}\n")
	testutil.AssertEqual(t, "rejected count", 1, f.syncSource("logs").Rejected)
	f.RunProcess(exitSuccess, "erase", "--conversation=c", "--yes")
	testutil.AssertNotContains(t, "last error", f.listSources()[0].LastError, "the first at")
	testutil.AssertEqual(t, "sync without changes", domain.Import{}, f.syncSource("logs").Import)
	testutil.AssertContains(t, "last error", f.listSources()[0].LastError, "rejected earlier", "3.jsonl")

	f.RunProcess(exitSuccess, "source", "remove", "logs")
	f.RunProcess(exitFailure, "source", "sync", "logs").RequireOutput("no source")
	testutil.AssertEqual(t, "conversation count", 3, f.countStoredConversations())
}

func TestSource_EmptyDirectoryIsNoError(t *testing.T) {
	f := newFixture(t, fakellm.Options{})
	f.RunProcess(exitSuccess, "source", "add", "directory", "logs")
	f.RunProcess(exitSuccess, "source", "add", "glob", "logs/*/*.jsonl")
	f.RunProcess(exitFailure, "source", "sync").RequireOutput("glob failed: no file")

	testutil.RequireNoError(t, os.MkdirAll(filepath.Join(f.Directory, "logs", "2027"), 0o700))
	f.WriteFile("logs/.gitkeep", "")
	f.RunProcess(exitSuccess, "source", "sync")
	for _, source := range f.listSources() {
		testutil.AssertEqual(t, "last error", "", source.LastError)
	}

	f.WriteFile("logs/2027/chat.unknown", formatChatLine("a", 1))
	f.RunProcess(exitFailure, "source", "sync", "directory").RequireOutput("no file in the directory ends in")
}

func TestSource_ScheduleWithFilesCoversSourcesOfItsAgent(t *testing.T) {
	f := newFixture(t, fakellm.Options{})
	for _, name := range []string{"file", "support", "sales", "imported"} {
		f.writeIdleFile(name+".jsonl", formatChatLine(name, 1))
	}
	f.RunProcess(exitSuccess, "source", "add", "support", "support.jsonl", "--agent=support")
	f.RunProcess(exitSuccess, "source", "add", "sales", "sales.jsonl", "--agent=sales")
	f.RunProcess(exitSuccess, "source", "sync")
	f.RunProcess(exitSuccess, "import", "imported.jsonl", "--agent=support")
	f.RunProcess(exitSuccess, "schedule", "add", "s", "--cron=@daily", "--offline", "--agent=support",
		"--from=file.jsonl")
	f.RunProcess(exitSuccess, "schedule", "run", "s")
	actual := slices.Sorted(slices.Values(f.listConversationIDs(1)))
	testutil.AssertEqual(t, "conversations", []string{"file", "support"}, actual)
	f.RunProcess(exitSuccess, "schedule", "run", "s").RequireOutput("nothing new")
}

func TestSource_ScheduleSyncsSourcesOfItsAgent(t *testing.T) {
	f := newFixture(t, fakellm.Options{})
	f.writeIdleFile("support.jsonl", formatChatLine("a", 1))
	f.writeIdleFile("sales.jsonl", formatChatLine("b", 1))
	f.RunProcess(exitSuccess, "source", "add", "broken", "missing.jsonl", "--agent=support")
	f.RunProcess(exitSuccess, "source", "add", "support", "support.jsonl", "--agent=support")
	f.RunProcess(exitSuccess, "source", "add", "sales", "sales.jsonl", "--agent=sales")
	f.RunProcess(exitSuccess, "schedule", "add", "s", "--cron=@daily", "--offline", "--agent=support")
	f.RunProcess(exitSuccess, "schedule", "run",
		"s").RequireOutput("1 new conversation; source broken: no file matches")
	testutil.AssertEqual(t, "conversations of the task", []string{"a"}, f.listConversationIDs(1))
	testutil.AssertEqual(t, "conversation count", 1, f.countStoredConversations())

	f.ExecSQL(`UPDATE checkup.sources SET created_at = now() - interval '3 hours'`)
	_, baseURL := f.startServer("serve", "--no-worker")
	metrics := f.requireResponse(http.StatusOK, http.MethodGet, baseURL+"/metrics", "")
	testutil.AssertContains(t, "metrics", metrics, `checkup_source_error{source="broken"} 1`,
		`checkup_source_error{source="support"} 0`, `checkup_source_lag_seconds{source="broken"} 108`)
	page := f.requireResponse(http.StatusOK, http.MethodGet, baseURL+"/agent?name=support", "")
	testutil.AssertContains(t, "page", page, "broken", "3 hours", "No file matches")
	testutil.AssertNotContains(t, "page", page, "sales")
	page = f.requireResponse(http.StatusOK, http.MethodGet, baseURL+"/agent?name=sales", "")
	testutil.AssertContains(t, "page of an agent without tasks", page, "Never")
}

func TestSource_SyncWaitsForConcurrentSyncAndSurvivesItsKill(t *testing.T) {
	f := newFixture(t, fakellm.Options{})
	f.writeIdleFile("1.jsonl", formatChatLine("a", 1)+formatChatLine("b", 1))
	f.RunProcess(exitSuccess, "source", "add", "logs", "1.jsonl")

	// The row lock blocks the first sync between its import and the update of its cursor.
	tx, err := f.OpenConnection().Begin(t.Context())
	testutil.RequireNoError(t, err)
	_, err = tx.Exec(t.Context(), `SELECT FROM checkup.sources FOR UPDATE`)
	testutil.RequireNoError(t, err)
	const activitySQL = ` FROM pg_stat_activity WHERE datname = current_database() AND wait_event = `
	first := f.StartProcess("source", "sync")
	f.WaitUntilSQL(`SELECT count(*) = 1` + activitySQL + `'transactionid'`)
	second := f.StartProcess("source", "sync")
	f.WaitUntilSQL(`SELECT count(*) = 1` + activitySQL + `'advisory'`)
	first.KillProcess()
	f.WaitUntilSQL(`SELECT count(*) = 1` + activitySQL + `'tuple'`)
	testutil.RequireNoError(t, tx.Rollback(t.Context()))

	second.RequireExit(exitSuccess).RequireOutput("Imported 0 conversations; 2 stored already")
	testutil.AssertEqual(t, "conversation count", 2, f.countStoredConversations())
}
