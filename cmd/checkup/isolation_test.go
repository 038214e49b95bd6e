package main_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/checkup/checkup/internal/testutil"
	"github.com/checkup/checkup/internal/testutil/fakellm"
)

func TestWorker_InvalidScheduleDoesNotBlockOthers(t *testing.T) {
	f := newFixture(t, fakellm.Options{})
	f.RunProcess(exitSuccess, "import", f.WriteConversations(1, 3))
	for _, name := range []string{"invalid", "valid"} {
		f.RunProcess(exitSuccess, "schedule", "add", name, "--cron=@every 1000h", "--offline")
	}
	f.ExecSQL(`UPDATE checkup.schedules SET next_run_at = now(),
		plan = CASE name WHEN 'invalid' THEN plan || '{"tz": "Removed/Zone"}' ELSE plan END`)

	f.StartWorker().RequireOutput("Removed/Zone")
	f.WaitUntilSQL(`SELECT EXISTS (SELECT FROM checkup.tasks WHERE schedule_name = 'valid' AND stage = 'DONE')`)
}

func TestRun_DoesNotWaitForAlertsOfOtherTasks(t *testing.T) {
	f := newFixture(t, fakellm.Options{})
	const otherTaskID = 99
	var deliveredCount atomic.Int32
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body) // a truncated body has no task id, and fails the test
		if gjson.GetBytes(body, "data.taskId").Int() == otherTaskID {
			<-request.Context().Done()
			return
		}
		deliveredCount.Add(1)
	}))
	t.Cleanup(receiver.Close)
	f.migrateDatabase()
	f.ExecSQL(`
		INSERT INTO checkup.river_job (kind, queue, max_attempts, args)
		SELECT 'alert', 'alerts', 12, jsonb_build_object('channel', 'webhook', 'event',
		jsonb_build_object('taskId', $1::int))
		FROM generate_series(1, 6)`, otherTaskID)

	input := f.WriteFile("empty.jsonl", `{"id": "a", "messages": []}`)
	f.RunProcess(exitInsufficientData, "CHECKUP_WEBHOOK_URL="+receiver.URL, "run", input)
	testutil.AssertEqual(t, "delivered alert count", 1, deliveredCount.Load())
	// If the command had waited for an alert, that alert's job would have a timeout error.
	unsentCount := f.QueryValue[int](`
		SELECT count(*) FROM checkup.river_job WHERE kind = 'alert' AND state <> 'completed' AND errors IS NULL`)
	testutil.AssertEqual(t, "alerts left for the next worker", 6, unsentCount)
}
