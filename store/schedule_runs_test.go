package store

import (
	"testing"
	"time"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/testutil"
)

func (f *fixture) addDueSchedule(name string) domain.Schedule {
	f.t.Helper()
	ctx := f.t.Context()
	testutil.RequireNoError(f.t, f.AddSchedule(ctx, name, f.judge.ID, domain.Plan{}, time.Now().Add(-time.Hour)))
	schedule, err := f.GetSchedule(ctx, name)
	testutil.RequireNoError(f.t, err)
	return schedule
}

func TestEnqueueScheduleRun_UnfinishedRun(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	ctx := t.Context()
	schedule := f.addDueSchedule("nightly")
	dueSchedules, err := f.ListDueSchedules(ctx)
	testutil.RequireNoError(t, err)
	testutil.RequireEqual(t, "due schedules", 1, len(dueSchedules))

	// The next run time is in the past too, so only the unfinished job prevents a second run.
	nextRunAt := schedule.NextRunAt.Add(time.Minute)
	testutil.RequireNoError(t, f.EnqueueScheduleRun(ctx, schedule.ID, nextRunAt))
	testutil.RequireNoError(t, f.EnqueueScheduleRun(ctx, schedule.ID, nextRunAt.Add(time.Minute)))
	schedule, _, err = f.GetScheduleWithFiles(ctx, schedule.ID)
	testutil.RequireNoError(t, err)
	testutil.AssertEqual(t, "next run time", nextRunAt, schedule.NextRunAt)
}

func TestSaveScheduleRun_SelectsEachConversationOnce(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	ctx := t.Context()
	schedule := f.addDueSchedule("nightly")
	assertRun := func(source *domain.ImportResult, expectedNote string) (taskID int64) {
		t.Helper()
		run := domain.ScheduleRun{Schedule: schedule, ImportResult: source, MinIdleTime: time.Hour}
		taskID, err := f.SaveScheduleRun(ctx, run)
		testutil.RequireNoError(t, err)
		updated, err := f.GetSchedule(ctx, schedule.Name)
		testutil.RequireNoError(t, err)
		testutil.AssertEqual(t, "note", expectedNote, updated.LastRunNote)
		return taskID
	}

	assertRun(nil, "nothing new")
	f.insertConversations(1, 2, 3)
	f.execSQL(`UPDATE checkup.conversations SET ended_at = now() WHERE id = 2`)
	taskID := assertRun(nil, "2 new conversations; 1 still going on")
	assertRun(nil, "nothing new; 1 still going on")

	f.execSQL(`UPDATE checkup.conversations SET ended_at = NULL`)
	emptyImport := &domain.ImportResult{IDs: domain.IDSet{}}
	assertRun(emptyImport, "1 new conversation")
	testutil.RequireNoError(t, f.DeleteTask(ctx, taskID))
	assertRun(emptyImport, "2 new conversations")
}
