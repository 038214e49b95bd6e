package analysis

import (
	"context"

	"github.com/checkup/checkup/internal/domain"
)

// CountMatchingResults returns the number of results of task that match filter.
func (a *Analyzer) CountMatchingResults(
	ctx context.Context, task domain.Task, filter domain.ResultFilter,
) (int64, error) {
	query, err := a.buildResultQuery(ctx, task, filter)
	if err != nil {
		return 0, err
	}
	return a.db.CountMatchingResults(ctx, query)
}

// CountFirstMatches is like CountMatchingResults for task and filter, but may stop early in a large task.
// If isExact is false, matchCount is a lower bound.
func (a *Analyzer) CountFirstMatches(
	ctx context.Context, task domain.Task, filter domain.ResultFilter,
) (matchCount int64, isExact bool, err error) {
	query, err := a.buildResultQuery(ctx, task, filter)
	if err != nil {
		return 0, false, err
	}
	return a.db.CountFirstMatches(ctx, query)
}

// ListPrecedingInstances returns up to limit instances of task before instanceID that match filter, nearest first.
func (a *Analyzer) ListPrecedingInstances(
	ctx context.Context, task domain.Task, filter domain.ResultFilter, instanceID int64, limit int,
) ([]int64, error) {
	query, err := a.buildResultQuery(ctx, task, filter)
	if err != nil {
		return nil, err
	}
	return a.db.ListPrecedingResultIDs(ctx, query, instanceID, limit)
}

// FindNextInstance returns the first instance of task after instanceID that matches filter, or 0.
func (a *Analyzer) FindNextInstance(
	ctx context.Context, task domain.Task, filter domain.ResultFilter, instanceID int64,
) (int64, error) {
	query, err := a.buildResultQuery(ctx, task, filter)
	if err != nil {
		return 0, err
	}
	instanceIDs, err := a.db.ListFollowingResultIDs(ctx, query, instanceID, 1)
	if len(instanceIDs) == 0 {
		return 0, err
	}
	return instanceIDs[0], err
}
