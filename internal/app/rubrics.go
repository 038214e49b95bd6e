package app

import (
	"context"
	"encoding/json/jsontext"
	"maps"
	"slices"
	"strings"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/text"
	"github.com/checkup/checkup/rubric"
)

// ListRubricNames returns the names of the built-in rubrics, followed by the sorted names of the stored ones.
func (a *App) ListRubricNames(ctx context.Context) ([]string, error) {
	judgeIDs, err := a.store.GetLatestJudgeIDs(ctx)
	if err != nil {
		return nil, err
	}
	return mergeRubricNames(judgeIDs), nil
}

func mergeRubricNames(judgeIDs map[string]int64) []string {
	names := rubric.ListBuiltinNames()
	for _, name := range slices.Sorted(maps.Keys(judgeIDs)) {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// findRubric returns the built-in or most recently stored rubric called name. It never reads a file.
func (a *App) findRubric(ctx context.Context, name string) (*rubric.Rubric, error) {
	if slices.Contains(rubric.ListBuiltinNames(), name) {
		return rubric.LoadBuiltin(name)
	}
	judgeIDs, err := a.store.GetLatestJudgeIDs(ctx)
	if err != nil {
		return nil, err
	}
	if judgeID, ok := judgeIDs[name]; ok {
		return a.analyzer.GetRubric(ctx, judgeID)
	}
	return nil, newInvalidError(
		"rubric must be one of %s, got %q. A custom rubric is available after `checkup run --rubric FILE` has used it",
		strings.Join(mergeRubricNames(judgeIDs), ", "), text.TruncateRunes(name, maxQuotedRunes))
}

// GetTaskRubric returns the stored copy of the rubric that task was created with.
func (a *App) GetTaskRubric(ctx context.Context, task domain.Task) (*rubric.Rubric, error) {
	return a.analyzer.GetRubric(ctx, task.Judge.ID)
}

// GetResultSchema returns the response schema of task's rubric, which defines the columns of CSV and table output.
func (a *App) GetResultSchema(ctx context.Context, task domain.Task) (jsontext.Value, error) {
	taskRubric, err := a.GetTaskRubric(ctx, task)
	if err != nil {
		return nil, err
	}
	return taskRubric.GetReplySchema(), nil
}

// ListFailureModes returns the failure mode names of task's rubric. An extraction rubric has none.
func (a *App) ListFailureModes(ctx context.Context, task domain.Task) ([]string, error) {
	return a.analyzer.ListFailureModes(ctx, task)
}
