package store

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/jobs/jobargs"
)

// RunWithBatchAPILock calls fn like RunWithSourceLock, with a lock on the provider batches of the task with taskID.
func (s *Store) RunWithBatchAPILock(ctx context.Context, taskID int64, fn func(context.Context) error) error {
	return s.runWithSessionLock(ctx, "provider batches", taskID, fn)
}

// IsCurrentStageJob reports whether the task of job is still at job.Stage and job.Cursor.
func (s *Store) IsCurrentStageJob(ctx context.Context, job jobargs.Stage) (bool, error) {
	isCurrent, err := s.queryRow(ctx, pgx.RowTo[bool], `
		SELECT EXISTS (SELECT FROM checkup.tasks WHERE id = $1 AND stage = $2 AND stage_cursor = $3)`,
		job.TaskID, job.Stage, job.Cursor)
	return isCurrent, wrapError("check stage job", err)
}

// ListProviderBatches returns the provider batches of the task with taskID, oldest first.
func (s *Store) ListProviderBatches(ctx context.Context, taskID int64) ([]domain.ProviderBatch, error) {
	batches, err := s.queryRows(ctx, pgx.RowToStructByName[domain.ProviderBatch], `
		SELECT file_name, input_file_id, provider_id, now() - uploaded_at upload_age, request_count, max_usage,
			is_cancel_requested, result_file_ids IS NOT NULL is_collected, result_file_ids
		FROM checkup.provider_batches WHERE task_id = $1 ORDER BY uploaded_at`,
		taskID)
	return batches, wrapError("list provider batches", err)
}

// ListStoppedBatchTaskIDs returns the stopped and deleted tasks that have a provider batch at the provider in settings.
func (s *Store) ListStoppedBatchTaskIDs(ctx context.Context, settings domain.ProviderSettings) ([]int64, error) {
	taskIDs, err := s.queryRows(ctx, pgx.RowTo[int64], `
		SELECT DISTINCT task_id FROM checkup.provider_batches b JOIN checkup.judges j ON j.id = b.judge_id
		WHERE `+buildCanRunSQL("$1", "$2")+`
			AND NOT EXISTS (SELECT FROM checkup.tasks WHERE id = b.task_id AND status IN ('PENDING', 'RUNNING'))`,
		settings.Endpoint, settings.SettingsHash)
	return taskIDs, wrapError("list stopped tasks with provider batches", err)
}

// InsertProviderBatch stores batch for task before its upload. requests holds the instance ids of each request.
func (s *Store) InsertProviderBatch(
	ctx context.Context, task domain.Task, batch domain.ProviderBatch, requests [][]int64,
) error {
	instanceIDs := domain.IDSet{}
	for _, request := range requests {
		for _, instanceID := range request {
			instanceIDs.AddID(instanceID)
		}
	}
	_, err := s.execStatement(ctx, `
		INSERT INTO checkup.provider_batches (
			file_name, task_id, judge_id, requests, request_count, instance_ids, max_usage)
		VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING`,
		batch.FileName, task.ID, task.Judge.ID, requests, len(requests), encodeIDSet(instanceIDs), batch.MaxUsage)
	return wrapError("insert provider batch", err)
}

// UpdateProviderBatch stores InputFileID, ProviderID and IsCancelRequested of batch. It returns an error if another
// process has deleted batch.
func (s *Store) UpdateProviderBatch(ctx context.Context, batch domain.ProviderBatch) error {
	rowCount, err := s.execStatement(ctx, `
		UPDATE checkup.provider_batches SET input_file_id = $2, provider_id = $3, is_cancel_requested = $4,
			uploaded_at = CASE input_file_id WHEN '' THEN now() ELSE uploaded_at END
		WHERE file_name = $1`,
		batch.FileName, batch.InputFileID, batch.ProviderID, batch.IsCancelRequested)
	if err == nil && rowCount == 0 {
		err = fmt.Errorf("another process has deleted %s", batch.FileName)
	}
	return wrapError("update provider batch", err)
}

// DeleteProviderBatch deletes the provider batch with fileName.
func (s *Store) DeleteProviderBatch(ctx context.Context, fileName string) error {
	_, err := s.execStatement(ctx, `DELETE FROM checkup.provider_batches WHERE file_name = $1`, fileName)
	return wrapError("delete provider batch", err)
}

// GetProviderBatchRequests returns the instance ids of each request of the provider batch with fileName.
func (s *Store) GetProviderBatchRequests(ctx context.Context, fileName string) ([][]int64, error) {
	requests, err := s.queryRow(ctx, pgx.RowTo[[][]int64], `
		SELECT requests FROM checkup.provider_batches WHERE file_name = $1`, fileName)
	return requests, wrapError("get requests of provider batch", err)
}

// MarkProviderBatchCollected stores batch.ResultFileIDs, adds usage to the task with taskID, and marks directIDs as in
// MarkInstancesDirect. It does nothing if batch is already collected, so usage is counted once.
func (s *Store) MarkProviderBatchCollected(
	ctx context.Context, taskID int64, batch domain.ProviderBatch, usage domain.Usage, directIDs domain.IDSet,
) error {
	err := s.runTx(ctx, func(tx pgx.Tx) error {
		if _, err := lockTask(ctx, tx, taskID); err != nil {
			return err
		}
		tag, err := tx.Exec(ctx, `
			UPDATE checkup.provider_batches SET result_file_ids = coalesce($2::text[], '{}')
			WHERE file_name = $1 AND result_file_ids IS NULL`,
			batch.FileName, batch.ResultFileIDs)
		if err != nil || tag.RowsAffected() == 0 {
			return err
		}
		var batchUsage domain.Usage
		err = tx.QueryRow(ctx, `SELECT batch_usage FROM checkup.tasks WHERE id = $1`, taskID).Scan(&batchUsage)
		if err != nil {
			return err
		}
		batchUsage.AddUsage(usage)
		_, err = tx.Exec(ctx, `
			WITH task AS (UPDATE checkup.tasks SET batch_usage = $2, direct_ids = direct_ids + $3 WHERE id = $1)
			UPDATE checkup.task_counters SET calls = calls + $4, prompt_tokens = prompt_tokens + $5,
				cached_tokens = cached_tokens + $6, cache_write_tokens = cache_write_tokens + $7,
				completion_tokens = completion_tokens + $8
			WHERE task_id = $1 AND shard = 0`,
			taskID, batchUsage, encodeIDSet(directIDs), usage.Calls, usage.PromptTokens, usage.CachedTokens,
			usage.CacheWriteTokens, usage.CompletionTokens)
		return err
	})
	return wrapError("mark provider batch as collected", err)
}

// MarkInstancesDirect excludes instanceIDs from the later provider batches of the task with taskID.
func (s *Store) MarkInstancesDirect(ctx context.Context, taskID int64, instanceIDs domain.IDSet) error {
	_, err := s.execStatement(ctx, `UPDATE checkup.tasks SET direct_ids = direct_ids + $2 WHERE id = $1`,
		taskID, encodeIDSet(instanceIDs))
	return wrapError("mark instances as direct", err)
}

// GetBatchExcludedIDs returns the instances of the task with taskID that are marked as direct, or are in a provider
// batch that is not collected.
func (s *Store) GetBatchExcludedIDs(ctx context.Context, taskID int64) (domain.IDSet, error) {
	rangeLists, err := s.queryRows(ctx, pgx.RowTo[idRanges], `
		SELECT direct_ids FROM checkup.tasks WHERE id = $1
		UNION ALL
		SELECT instance_ids FROM checkup.provider_batches WHERE task_id = $1 AND result_file_ids IS NULL`,
		taskID)
	instanceIDs := domain.IDSet{}
	for _, ranges := range rangeLists {
		for _, idRange := range ranges {
			for instanceID := idRange.Lower; instanceID < idRange.Upper; instanceID++ {
				instanceIDs.AddID(instanceID)
			}
		}
	}
	return instanceIDs, wrapError("get instances excluded from provider batches", err)
}

// SetBatchWaitReason stores waitReason, the state of the provider batches of the task with taskID, for
// domain.Task.WaitingFor.
func (s *Store) SetBatchWaitReason(ctx context.Context, taskID int64, waitReason string) error {
	_, err := s.execStatement(ctx, `
		UPDATE checkup.tasks SET batch_wait_reason = $2 WHERE id = $1 AND batch_wait_reason <> $2`, taskID, waitReason)
	return wrapError("set batch wait reason", err)
}

// ResetBatchAPIState clears the wait reason and the direct instances of the task with taskID, so that a retry of its
// rows can use the Batch API again.
func (s *Store) ResetBatchAPIState(ctx context.Context, taskID int64) error {
	_, err := s.execStatement(ctx, `
		UPDATE checkup.tasks SET batch_wait_reason = '', direct_ids = '{}' WHERE id = $1`, taskID)
	return wrapError("reset Batch API state", err)
}

// ListAnsweredInstances is like ListPendingInstances for instanceIDs whose response has been billed, so it also returns
// the instances if the task with taskID is stopped.
func (s *Store) ListAnsweredInstances(
	ctx context.Context, taskID int64, instanceIDs []int64,
) ([]*domain.Instance, error) {
	rows, err := s.pendingReader.submitCall(ctx, taskID, instanceIDs)
	if err != nil || len(rows) == 0 {
		return nil, wrapError("list answered instances", err)
	}
	return decodePendingRows(rows)
}
