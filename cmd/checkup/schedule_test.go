package main_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/checkup/checkup/internal/testutil"
	"github.com/checkup/checkup/internal/testutil/fakellm"
	"github.com/checkup/checkup/internal/testutil/testenv"
)

func TestSchedule_MissedRunsCreateOneTask(t *testing.T) {
	f := newFixture(t, fakellm.Options{})
	f.RunProcess(exitSuccess, "schedule", "add", "s", "--cron=@every 1000h", "--offline", "--from=log.jsonl")
	f.WriteFile("log.jsonl", formatChatLine("a", 1))
	f.RunProcess(exitSuccess, "schedule", "add", "empty", "--cron=0 6 * * *", "--tz=Asia/Kolkata", "--offline",
		"--agent=nobody").RequireOutput("00:30 UTC")
	f.RunProcess(exitSuccess, "schedule", "pause", "s")
	f.ExecSQL(f.translateSQL(`UPDATE checkup.schedules SET next_run_at = now() - interval '10000 hours'`))
	f.RunProcess(exitSuccess, "schedule", "list").RequireOutput("paused").RequireOutput("overdue")

	worker := f.StartWorker()
	f.WaitUntilSQL(f.translateSQL(
		`SELECT last_run_note = 'nothing new' AND next_run_at > now() FROM checkup.schedules WHERE name = 'empty'`))
	testutil.RequireEqual(t, "task count while the schedule is paused", 0, f.countTasks())

	f.AppendFile("log.jsonl", formatChatLine("b", 1))
	f.RunProcess(exitSuccess, "schedule", "resume", "s")
	worker.RequireOutput("task finished")
	f.WaitUntilSQL(f.translateSQL(`SELECT bool_and(next_run_at > now()) FROM checkup.schedules`))
	testutil.AssertEqual(t, "task count", 1, f.countTasks())
	testutil.AssertEqual(t, "conversations", []string{"a", "b"}, f.listConversationIDs(1))
	assertInRange(t, "run count of both schedules", 1, 2, strings.Count(worker.GetStderr(), "scheduled run finished"))

	f.RunProcess(exitSuccess, "schedule", "remove", "s")
	f.RunProcess(exitFailure, "schedule", "run", "s").RequireOutput("no schedule")
	f.RunProcess(exitSuccess, "status", "1")
}

func TestSchedule_ConcurrentRunsCoverEachConversationOnce(t *testing.T) {
	t.Parallel()
	const (
		rowCount   = 120
		chunkCount = 4
	)
	var expectedIDs []string
	for number := 1; number <= rowCount; number++ {
		expectedIDs = append(expectedIDs, fakellm.FormatConversationID(number))
	}
	input := fakellm.FormatConversations(1, rowCount)
	for _, workerCount := range []int{1, 5} {
		t.Run(fmt.Sprint("workers=", workerCount), func(t *testing.T) {
			f := newFixture(t, fakellm.Options{})
			f.RunProcess(exitSuccess, "schedule", "add", "s", "--cron=@every 1s", "--from=log.jsonl")
			for range workerCount {
				f.StartWorker()
			}
			for i := range chunkCount {
				// The chunk boundaries are inside lines, and manual runs overlap with the scheduled runs.
				f.AppendFile("log.jsonl", input[len(input)*i/chunkCount:len(input)*(i+1)/chunkCount])
				if i%2 == 1 {
					f.RunProcess(exitSuccess, "schedule", "run", "s", "--no-wait")
				}
				f.WaitUntilSQL(fmt.Sprintf(`SELECT count(*) > %d FROM checkup.tasks`, i))
			}
			f.WaitUntilSQL(fmt.Sprintf(
				`SELECT bool_and(stage = 'DONE') AND sum(candidates) >= %d FROM checkup.tasks`, rowCount))
			taskIDs := f.QueryValue[[]int64](`SELECT array_agg(id) FROM checkup.tasks`)
			testutil.AssertEqual(t, "conversations", expectedIDs, f.listConversationIDs(taskIDs...))
			testutil.AssertEqual(t, "answered row count", rowCount, f.Provider.GetStats().Rows)
		})
	}
}

func TestSchedule_RunResumesAfterKill(t *testing.T) {
	f := newFixture(t, fakellm.Options{})
	f.RunProcess(exitSuccess, "schedule", "add", "s", "--cron=@yearly", "--from="+f.WriteConversations(1, 80))
	blocker := f.blockAfterTwoRequests()
	process := f.StartProcess("schedule", "run", "s")
	blocker.WaitUntilBlocked(testenv.Concurrency)
	process.KillProcess()
	f.RunProcess(exitSuccess, "schedule", "run", "s").RequireOutput("completed")
	f.verifyTask(1, 80)
}

func TestSchedule_ReportsMisspelledNamesAndOtherProvider(t *testing.T) {
	f := newFixture(t, fakellm.Options{})
	f.RunProcess(exitSuccess, "import", "--agent=shop", f.WriteConversations(1, batchSize))
	addArgs := []string{"schedule", "add", "--cron=@every 1000h"}
	f.RunProcess(exitSuccess, append(addArgs, "a", "--agent=shpo")...).RequireOutput(`"shpo" has no conversation`)
	f.RunProcess(exitSuccess, append(addArgs, "b", "--where=verison=2")...).RequireOutput(`metadata key "verison"`)

	otherProvider := []string{"OPENAI_BASE_URL=http://other.invalid/v1"}
	f.RunProcess(exitSuccess, slices.Concat(otherProvider, addArgs, []string{"c"})...)
	f.ExecSQL(`UPDATE checkup.schedules SET next_run_at = now() WHERE name = 'c'`)
	f.StartWorker().RequireOutput("added with other provider settings")
	f.RunProcess(exitSuccess, "schedule", "list").RequireOutput("waiting for a worker")
}
