package jobs

import (
	"context"
	"time"
)

const (
	retentionPollInterval = 2 * time.Second
	// retentionInterval is the interval at which each retention period is applied, across all workers.
	retentionInterval = time.Hour
)

// applyDueRetentionPeriod prunes the expired conversations of one agent whose retention period is due.
func (w *Worker) applyDueRetentionPeriod(ctx context.Context) error {
	if w.isDedicated() {
		return nil
	}
	period, err := w.store.ClaimRetentionPeriod(ctx, retentionInterval)
	if err != nil || period == nil {
		return err
	}
	result, err := w.store.ApplyRetentionPeriod(ctx, *period)
	if err != nil {
		return err
	}
	if result.Conversations > 0 {
		w.log.Info("retention period applied", "agent", period.Agent, "pruned", result.Conversations)
	}
	return w.analyzer.RebuildReports(ctx)
}
