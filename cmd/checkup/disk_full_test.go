package main_test

import (
	"net/http"
	"testing"

	"github.com/checkup/checkup/internal/testutil/fakellm"
)

// injectDiskFull makes each write to table fail with a disk-full error, until removeDiskFull is called.
func (f *fixture) injectDiskFull(table string) {
	f.t.Helper()
	f.ExecSQL(`
		CREATE FUNCTION raise_disk_full() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
		CREATE TRIGGER disk_full BEFORE INSERT OR UPDATE ON checkup.` + table + `
			FOR EACH ROW EXECUTE FUNCTION raise_disk_full()`)
}

func (f *fixture) removeDiskFull() {
	f.t.Helper()
	f.ExecSQL(`DROP FUNCTION raise_disk_full CASCADE`)
}

func TestDiskFull_ImportFailsAndCanBeRepeated(t *testing.T) {
	f := newFixture(t, fakellm.Options{})
	_, baseURL := f.startServer("serve", "--no-worker")
	f.injectDiskFull("conversations")
	fileName := f.WriteConversations(1, 20)
	f.RunProcess(exitFailure, "import", fileName).RequireOutput("disk is full, and the stored data is intact")
	f.requireResponse(http.StatusInsufficientStorage, http.MethodPost, baseURL+apiPrefix+"/conversations",
		fakellm.FormatConversations(1, 20))

	f.removeDiskFull()
	f.RunProcess(exitSuccess, "run", fileName)
	f.verifyTask(1, 20)
}

func TestDiskFull_WorkerKeepsResponses(t *testing.T) {
	f := newFixture(t, fakellm.Options{})
	f.RunProcess(exitSuccess, "submit", f.WriteConversations(1, 20))
	f.injectDiskFull("instances")
	f.StartWorker().RequireOutput("disk is full")
	f.removeDiskFull()
	f.verifyTask(1, 20)
}

func TestDiskFull_ForegroundTaskExitsAndResumes(t *testing.T) {
	f := newFixture(t, fakellm.Options{})
	f.RunProcess(exitSuccess, "submit", f.WriteConversations(1, 20))
	f.injectDiskFull("river_job")
	f.RunProcess(exitFailure, "resume", "1").RequireOutput("disk is full").RequireOutput("checkup resume 1")
	f.removeDiskFull()
	f.RunProcess(exitSuccess, "resume", "1")
	f.verifyTask(1, 20)
}
