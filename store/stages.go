package store

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/jobs/jobargs"
	"github.com/checkup/checkup/status"
	"github.com/checkup/checkup/store/pipelined"
	"github.com/checkup/checkup/store/riverops"
)

// prefetchedBatchCount is the number of batch jobs that are still queued when the next page of batches is packed.
const prefetchedBatchCount = 192

type taskState struct {
	stage  status.Stage
	status status.Status
	cursor int64
}

// lockTask returns the state of the task with taskID and blocks changes to that state until tx ends. It does not block
// SaveInstances. It returns a CodeNotFound error if the task does not exist.
func lockTask(ctx context.Context, tx pgx.Tx, taskID int64) (state taskState, err error) {
	err = tx.QueryRow(ctx, `SELECT stage, status, stage_cursor FROM checkup.tasks WHERE id = $1 FOR NO KEY UPDATE`,
		taskID).Scan(&state.stage, &state.status, &state.cursor)
	if errors.Is(err, pgx.ErrNoRows) {
		return taskState{}, newTaskNotFoundError(taskID)
	}
	return state, err
}

// runStageTx locks the task of job and calls fn in the same transaction. It does nothing if the task was deleted or
// is no longer at job.Stage and job.Cursor, which makes stage jobs idempotent. It returns domain.ErrTaskStopped if
// the task is not active.
func (s *Store) runStageTx(ctx context.Context, job jobargs.Stage, fn func(tx pgx.Tx) error) error {
	return s.runTx(ctx, func(tx pgx.Tx) error {
		state, err := lockTask(ctx, tx, job.TaskID)
		switch {
		case domain.HasCode(err, domain.CodeNotFound):
			return nil
		case err != nil:
			return err
		case state.stage != job.Stage || state.cursor != job.Cursor:
			return nil
		case !state.status.IsActive():
			return domain.ErrTaskStopped
		}
		return fn(tx)
	})
}

// advanceStage sets the stage and cursor of a locked task to those of nextJob, and enqueues nextJob.
func (s *Store) advanceStage(ctx context.Context, tx pgx.Tx, nextJob jobargs.Stage) error {
	var batch pgx.Batch
	batch.Queue(`UPDATE checkup.tasks SET stage = $2, stage_cursor = $3, status = 'RUNNING' WHERE id = $1`,
		nextJob.TaskID, nextJob.Stage, nextJob.Cursor)
	return riverops.SendBatchWithJobs(ctx, tx, &batch, nextJob)
}

// ListPendingCandidates returns up to limit PENDING instances after job.Cursor, ordered by id. It sets only the
// fields that batch packing uses: ID, AgentContextID, Tokens, AgentContextTokens and Signals.
func (s *Store) ListPendingCandidates(ctx context.Context, job jobargs.Stage, limit int) ([]domain.Candidate, error) {
	scanRow := func(row pgx.CollectableRow) (candidate domain.Candidate, err error) {
		err = row.Scan(&candidate.ID, &candidate.AgentContextID, &candidate.Tokens, (*int32)(&candidate.Signals))
		return candidate, err
	}
	candidates, err := s.queryCandidates(ctx, scanRow, `
		SELECT conversation_id, agent_context_id, tokens, signals FROM checkup.instances
		WHERE task_id = $1 AND status = 'PENDING' AND conversation_id > $2
		ORDER BY conversation_id LIMIT $3`,
		job.TaskID, job.Cursor, limit)
	return candidates, wrapError("list pending candidates", err)
}

// EnqueueBatches enqueues one job for each element of batches, which must partition the result of
// ListPendingCandidates. The stage job for the next page is enqueued before the last prefetchedBatchCount of them, so
// the queue stays short but does not drain between pages. If batches is empty, nothing changes.
func (s *Store) EnqueueBatches(ctx context.Context, job jobargs.Stage, batches [][]domain.Candidate) error {
	nextJob := jobargs.Stage{TaskID: job.TaskID, Stage: status.Diagnosing}
	batchJobs := make([]jobargs.Batch, len(batches))
	for index, batch := range batches {
		batchJob := jobargs.Batch{TaskID: job.TaskID, Tokens: int64(domain.EstimateBatchTokens(batch))}
		for _, candidate := range batch {
			batchJob.InstanceIDs = append(batchJob.InstanceIDs, candidate.ID)
			nextJob.Cursor = max(nextJob.Cursor, candidate.ID)
		}
		batchJobs[index] = batchJob
	}
	err := s.runStageTx(ctx, job, func(tx pgx.Tx) error {
		if len(batchJobs) == 0 {
			return nil
		}
		splitIndex := max(len(batchJobs)-prefetchedBatchCount, len(batchJobs)/2)
		if err := riverops.InsertJobs(ctx, tx, batchJobs[:splitIndex]...); err != nil {
			return err
		}
		if err := s.advanceStage(ctx, tx, nextJob); err != nil {
			return err
		}
		return riverops.InsertJobs(ctx, tx, batchJobs[splitIndex:]...)
	})
	return wrapError("enqueue batches", err)
}

// FinishDiagnosingStage advances the active task with taskID from DIAGNOSING to IMPROVING if no candidate is pending.
// Concurrent batches cannot detect which batch commits last, so workers call this method whenever the pending row count
// is 0. The usage of each provider batch must be stored first, and its files deleted.
func (s *Store) FinishDiagnosingStage(ctx context.Context, taskID int64) error {
	err := s.runTx(ctx, func(tx pgx.Tx) error {
		state, err := lockTask(ctx, tx, taskID)
		if err != nil || state.stage != status.Diagnosing || !state.status.IsActive() {
			return err
		}
		var isComplete bool
		err = tx.QueryRow(ctx, `
			SELECT candidates <= (SELECT sum(diagnosed + failed) FROM checkup.task_counters WHERE task_id = $1)
				AND NOT EXISTS (SELECT FROM checkup.provider_batches WHERE task_id = $1)
			FROM checkup.tasks WHERE id = $1`,
			taskID).Scan(&isComplete)
		if err != nil || !isComplete {
			return err
		}
		return s.advanceStage(ctx, tx, jobargs.Stage{TaskID: taskID, Stage: status.Improving})
	})
	return wrapError("finish diagnosing", err)
}

// FinishImprovingStage advances the task of job to REPORTING.
func (s *Store) FinishImprovingStage(ctx context.Context, job jobargs.Stage) error {
	err := s.runStageTx(ctx, job, func(tx pgx.Tx) error {
		if err := s.acquireAdvisoryLock(ctx, tx, reportingLock); err != nil {
			return err
		}
		return s.advanceStage(ctx, tx, jobargs.Stage{TaskID: job.TaskID, Stage: status.Reporting})
	})
	return wrapError("finish improving", err)
}

// A TaskCompletion holds the values that FinishTask stores.
type TaskCompletion struct {
	Status status.Status
	// DiagnosedCount is the number of diagnoses from which Report was built.
	DiagnosedCount int64
	// FailureRate is nil if the task has no failure rate.
	FailureRate *domain.Rate
	// Report is the report as JSON.
	Report []byte
	Alerts []jobargs.Alert
}

// FinishTask advances the task of job to DONE, stores its status and report, and enqueues its alerts. It does nothing
// if the task's number of diagnoses differs from completion.DiagnosedCount.
func (s *Store) FinishTask(ctx context.Context, job jobargs.Stage, completion TaskCompletion) error {
	err := s.runStageTx(ctx, job, func(tx pgx.Tx) error {
		tag, err := tx.Exec(ctx, `
			UPDATE checkup.tasks SET stage = 'DONE', status = $2, failure_rate = $3, finished_at = now()
			WHERE id = $1 AND $4 = (SELECT sum(diagnosed) FROM checkup.task_counters WHERE task_id = $1)`,
			job.TaskID, completion.Status, completion.FailureRate, completion.DiagnosedCount)
		if err != nil || tag.RowsAffected() == 0 {
			return err
		}
		var batch pgx.Batch
		batch.Queue(`INSERT INTO checkup.reports (task_id, body) VALUES ($1, $2::json)`,
			job.TaskID, completion.Report)
		// A short-lived process may exit before River's job cleaner runs.
		riverops.QueueDeleteTaskJobs(&batch, job.TaskID)
		riverops.QueueDeleteTaskQueue(&batch, job.TaskID)
		if err := pipelined.DeferBatch(ctx, tx, &batch); err != nil {
			return err
		}
		if err := s.enqueueWriteBack(ctx, tx, job.TaskID); err != nil {
			return err
		}
		return riverops.InsertJobs(ctx, tx, completion.Alerts...)
	})
	return wrapError("finish task", err)
}
