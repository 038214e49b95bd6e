package jobs

import (
	"context"
	"encoding/json/jsontext"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/judge"
	"github.com/checkup/checkup/internal/text"
	"github.com/checkup/checkup/status"
)

const maxModelNameRunes = 200

// An instanceSink is a judge.ResultSink and judge.PartStore for the instances of a task. A row's Key is its
// instance id.
type instanceSink struct {
	worker *Worker
	runner *taskRunner
}

func (s instanceSink) SaveResults(ctx context.Context, results []judge.Result, usage domain.RequestUsage) error {
	usage.ReplyModel = text.TruncateRunes(text.SanitizeLine(usage.ReplyModel), maxModelNameRunes)
	if err := s.recordReplyModel(ctx, usage.ReplyModel); err != nil {
		return err
	}
	instances := make([]*domain.Instance, len(results))
	for i, result := range results {
		instances[i] = &domain.Instance{
			ID:             result.Key,
			Status:         result.Status,
			Value:          result.Value,
			Facets:         result.Facets,
			Citations:      result.Citations,
			Normalizations: result.Normalizations,
			Divided:        result.Divided,
			FirstErrors:    result.FirstErrors,
			RepairErrors:   result.RepairErrors,
			Raw:            result.Raw,
			RepairRaw:      result.RepairRaw,
			ErrorCode:      result.ErrorCode,
		}
	}
	if err := s.worker.store.SaveInstances(ctx, s.runner.taskID, instances, usage); err != nil {
		return err
	}
	// A divided row is the only row of its request. If it is FAILED, its part rows are retained for a retry.
	if len(results) == 1 && results[0].Divided && results[0].Status == domain.RowDiagnosed {
		return s.worker.store.DeletePartRows(ctx, s.runner.taskID, results[0].Key)
	}
	return nil
}

// recordReplyModel stores each model name once per task and worker.
func (s instanceSink) recordReplyModel(ctx context.Context, model string) error {
	if model == "" {
		return nil
	}
	if _, isRecorded := s.runner.recordedModels.LoadOrStore(model, true); isRecorded {
		return nil
	}
	err := s.worker.store.RecordReplyModel(ctx, s.runner.taskID, model)
	if err != nil {
		s.runner.recordedModels.Delete(model)
	}
	return err
}

// StopOnFatalError pauses the task if code is an exceeded budget or invalid output, and fails it otherwise.
func (s instanceSink) StopOnFatalError(ctx context.Context, code domain.ErrorCode) error {
	newStatus := status.Failed
	if code == domain.CodeBudgetExceeded || code == domain.CodeAllInvalid {
		newStatus = status.Paused
	}
	return s.worker.stopTask(ctx, s.runner, newStatus, code)
}

func (s instanceSink) FindPartRow(ctx context.Context, key int64, digest []byte) (jsontext.Value, error) {
	return s.worker.store.FindPartRow(ctx, s.runner.taskID, key, digest)
}

func (s instanceSink) SavePartRow(ctx context.Context, key int64, digest []byte, value jsontext.Value) error {
	return s.worker.store.SavePartRow(ctx, s.runner.taskID, key, digest, value)
}
