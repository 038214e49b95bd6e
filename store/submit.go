package store

import (
	"context"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/jobs/jobargs"
	"github.com/checkup/checkup/status"
	"github.com/checkup/checkup/store/pipelined"
	"github.com/checkup/checkup/store/riverops"
)

// NewTask holds the parameters of SubmitTask.
type NewTask struct {
	JudgeID int64
	// ImportResult holds the conversations to select from. If it is nil, all stored conversations are eligible.
	ImportResult *domain.ImportResult
	Selection    domain.Selection
	Options      domain.Options
	// IdempotencyKey, if not empty, makes a repeated request return the same task.
	IdempotencyKey string
	// RequestHash identifies the request's parameters. It must be equal in all requests with one IdempotencyKey.
	RequestHash string
	// LegacyRequestHashes are accepted instead of RequestHash in an existing task. They are not stored.
	LegacyRequestHashes []string
}

// SubmitTask creates a task and enqueues its first stage. created is false if it returns an existing task instead:
// the task with the same IdempotencyKey or, without a key, an unfinished task with the same conversations, options
// and judge, which it resumes. It returns a CodeConflict error if the key was used with another RequestHash.
func (s *Store) SubmitTask(ctx context.Context, task NewTask) (taskID int64, created bool, err error) {
	err = s.runTx(ctx, func(tx pgx.Tx) error {
		created = false
		conversationIDs, err := selectConversationIDs(ctx, tx, task.ImportResult, task.Selection)
		if err != nil {
			return err
		}
		if err := s.acquireAdvisoryLock(ctx, tx, submitLock); err != nil {
			return err
		}
		if task.IdempotencyKey != "" {
			taskID, err = findTaskByIdempotencyKey(ctx, tx, task)
		} else {
			taskID, err = resumeEquivalentTask(ctx, tx, task, conversationIDs)
		}
		if err != nil || taskID != 0 {
			return err
		}
		created = true
		taskID, err = s.insertTask(ctx, tx, task, conversationIDs, "")
		return err
	})
	return taskID, created, wrapError("submit task", err)
}

// findTaskByIdempotencyKey returns the id of the task that was created with task.IdempotencyKey, or 0.
func findTaskByIdempotencyKey(ctx context.Context, tx pgx.Tx, task NewTask) (taskID int64, err error) {
	var requestHash string
	err = tx.QueryRow(ctx, `SELECT id, request_hash FROM checkup.tasks WHERE idempotency_key = $1`,
		task.IdempotencyKey).Scan(&taskID, &requestHash)
	switch {
	case errors.Is(err, pgx.ErrNoRows):
		return 0, nil
	case err != nil:
		return 0, err
	case requestHash != task.RequestHash && !slices.Contains(task.LegacyRequestHashes, requestHash):
		return 0, domain.Errorf(domain.CodeConflict,
			"this Idempotency-Key was used for task %d with a different request: send a new key", taskID)
	}
	return taskID, nil
}

// resumeEquivalentTask resumes the latest unfinished task for conversationIDs that differs from task at most in budget
// and prices, or in using the Batch API or no stored diagnoses. It returns that task's id, or 0 if there is none. A
// stopped task without a provider batch continues with direct requests, unless task uses the Batch API.
func resumeEquivalentTask(
	ctx context.Context, tx pgx.Tx, task NewTask, conversationIDs idRanges,
) (taskID int64, err error) {
	err = tx.QueryRow(ctx, `
		SELECT id FROM checkup.tasks
		WHERE stage <> 'DONE' AND judge_id = $1 AND conversation_ids = $2::int8multirange
			AND options - $4::text[] = $3::jsonb - $4::text[]
			AND options @> ($3::jsonb - 'budget' - 'prices')
		ORDER BY id DESC LIMIT 1 FOR NO KEY UPDATE`,
		task.JudgeID, conversationIDs, task.Options, []string{"budget", "prices", "batchApi", "fresh"}).Scan(&taskID)
	if errors.Is(err, pgx.ErrNoRows) {
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	if !task.Options.BatchAPI {
		err := pipelined.DeferStatement(ctx, tx, `
			UPDATE checkup.tasks SET options = options - 'batchApi'
			WHERE id = $1 AND status IN ('PAUSED', 'FAILED')
				AND NOT EXISTS (SELECT FROM checkup.provider_batches WHERE task_id = $1)`,
			taskID)
		if err != nil {
			return 0, err
		}
	}
	options := ResumeOptions{Budget: task.Options.Budget, Prices: task.Options.Prices}
	return taskID, resumeLockedTask(ctx, tx, taskID, options)
}

// insertTask creates task for conversationIDs with its counters, enqueues its first job and returns its id.
// scheduleName is "" for a manual task.
func (s *Store) insertTask(
	ctx context.Context, tx pgx.Tx, task NewTask, conversationIDs idRanges, scheduleName string,
) (taskID int64, err error) {
	var importSummary domain.Import
	if task.ImportResult != nil {
		importSummary = task.ImportResult.Import
	}
	err = tx.QueryRow(ctx, `
		WITH task AS (
			INSERT INTO checkup.tasks (
				judge_id, agent, schedule_name, idempotency_key, request_hash, options, import_summary,
				conversation_ids, is_filtered)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $10) RETURNING id
		), counters AS (
			INSERT INTO checkup.task_counters (task_id, shard) SELECT id, generate_series(0, $9::int - 1) FROM task
		)
		SELECT id FROM task`,
		task.JudgeID, task.Selection.Agent, scheduleName, encodeNullableValue(task.IdempotencyKey), task.RequestHash,
		task.Options, importSummary, conversationIDs, counterShardCount, len(task.Selection.Where) > 0).Scan(&taskID)
	if err != nil {
		return 0, err
	}
	return taskID, riverops.InsertJobs(ctx, tx, jobargs.Stage{TaskID: taskID, Stage: status.Screening})
}
