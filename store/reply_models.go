package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/checkup/checkup/status"
	"github.com/checkup/checkup/store/pipelined"
)

// maxReplyModels is the maximum number of model names stored per task. A router may select a different model for each
// request.
const maxReplyModels = 16

const (
	// recordReplyModelSQL adds the model $2 to task $1 and makes it the reply model of the task's judge.
	recordReplyModelSQL = `
		WITH task AS (
			UPDATE checkup.tasks t SET
				reply_models = t.reply_models || $2::text,
				previous_reply_model = CASE WHEN t.reply_models = '{}' AND j.reply_model <> $2
					THEN j.reply_model ELSE t.previous_reply_model END
			FROM checkup.judges j
			WHERE t.id = $1 AND j.id = t.judge_id AND $2 <> ALL(t.reply_models) AND cardinality(t.reply_models) < $3
			RETURNING t.judge_id
		)
		UPDATE checkup.judges SET reply_model = $2 WHERE id = (SELECT judge_id FROM task)`

	// resetReusedInstancesSQL resets to PENDING the instances of task $1 that reuse a diagnosis from a model other than
	// $2. RequeueStalledTask enqueues them when the task's other batches have ended.
	resetReusedInstancesSQL = `
		WITH reset_rows AS (
			UPDATE checkup.instances SET status = 'PENDING', reused = false, divided = false, reply_model = '',
				outcome = NULL, failure_mode = NULL, severity = NULL, tool = NULL, scenario = NULL, diagnosis = NULL,
				citations = NULL, review_id = NULL, judge_outcome = NULL, judge_failure_mode = NULL,
				judge_severity = NULL
			WHERE task_id = $1 AND reused AND reply_model <> $2
				AND (SELECT sum(reused) > 0 FROM checkup.task_counters WHERE task_id = $1)
			RETURNING 1
		)
		UPDATE checkup.task_counters SET diagnosed = diagnosed - row_count, reused = reused - row_count
		FROM (SELECT count(*) row_count FROM reset_rows) counts
		WHERE task_id = $1 AND shard = 0 AND row_count > 0`
)

// RecordReplyModel records model as the model name in a reply for the task with taskID. If model is new to the task,
// diagnoses from other models are no longer reused, and the task's already reused diagnoses are requested again. It
// must be called before the rows of that reply are saved.
func (s *Store) RecordReplyModel(ctx context.Context, taskID int64, model string) error {
	err := s.runTx(ctx, func(tx pgx.Tx) error {
		state, err := lockTask(ctx, tx, taskID)
		if err != nil || state.stage != status.Diagnosing {
			return err
		}
		tag, err := tx.Exec(ctx, recordReplyModelSQL, taskID, model, maxReplyModels)
		if err != nil || tag.RowsAffected() == 0 {
			return err
		}
		return pipelined.DeferStatement(ctx, tx, resetReusedInstancesSQL, taskID, model)
	})
	return wrapError("record reply model", err)
}
