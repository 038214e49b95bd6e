package analysis

import (
	"context"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/redact"
	"github.com/checkup/checkup/internal/report"
)

// GetDrift counts the normalised, repaired and FAILED rows of task by field and kind. It ignores reused rows.
func (a *Analyzer) GetDrift(ctx context.Context, task domain.Task) (*report.Drift, error) {
	drift := report.NewDrift(task)
	err := a.db.ForEachDriftCount(ctx, task.ID, func(count domain.DriftCount) error {
		drift.AddCount(count)
		return nil
	})
	if err != nil {
		return nil, err
	}
	drift.RankDeviations()
	masker := redact.NewMasker(task.Judge.Redact)
	for index, unknown := range drift.UnknownValues {
		drift.UnknownValues[index].Value = masker.MaskText(unknown.Value)
	}
	return drift, nil
}
