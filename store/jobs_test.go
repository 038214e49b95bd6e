package store

import (
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/testutil"
	"github.com/checkup/checkup/jobs/jobargs"
	"github.com/checkup/checkup/status"
)

// startTaskWithBatches returns the id of a task whose queue has batchCount batch jobs and the job for the next page.
func (f *fixture) startTaskWithBatches(batchCount int) int64 {
	f.insertConversations(1, 2)
	taskID := f.startTask(domain.Options{})
	f.execSQL(`DELETE FROM checkup.river_job`)
	batches := make([][]domain.Candidate, batchCount)
	for index := range batches {
		batches[index] = []domain.Candidate{{ID: int64(index + 1)}}
	}
	job := jobargs.Stage{TaskID: taskID, Stage: status.Diagnosing}
	testutil.RequireNoError(f.t, f.EnqueueBatches(f.t.Context(), job, batches))
	return taskID
}

func (f *fixture) countJobs(condition string) int {
	count, err := f.queryRow(f.t.Context(), pgx.RowTo[int], `SELECT count(*) FROM checkup.river_job WHERE `+condition)
	testutil.RequireNoError(f.t, err)
	return count
}

func TestEnqueueBatches_NextPageIsPackedBeforeQueueDrains(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.startTaskWithBatches(512)
	testutil.AssertEqual(t, "batch jobs", 512, f.countJobs(`kind = 'batch'`))
	testutil.AssertEqual(t, "jobs after the stage job", prefetchedBatchCount,
		f.countJobs(`id > (SELECT id FROM checkup.river_job WHERE kind <> 'batch')`))
}

func TestDeleteCompletedJobs_RetainsOtherJobs(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	taskID := f.startTaskWithBatches(9)
	f.execSQL(`
		UPDATE checkup.river_job SET finalized_at = now(),
			state = CASE id % 5 WHEN 0 THEN 'completed' ELSE 'discarded' END::checkup.river_job_state
		WHERE id % 5 < 2`)
	testutil.RequireNoError(t, f.DeleteCompletedJobs(t.Context(), taskID+1))
	testutil.AssertEqual(t, "jobs after the cleanup of another task", 10, f.countJobs(`true`))

	testutil.RequireNoError(t, f.DeleteCompletedJobs(t.Context(), taskID))
	testutil.AssertEqual(t, "completed jobs", 0, f.countJobs(`state = 'completed'`))
	testutil.AssertEqual(t, "other jobs", 8, f.countJobs(`true`))
}
