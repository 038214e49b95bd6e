package app

import (
	"context"

	"github.com/checkup/checkup/internal/domain"
)

// CountMatchingResults returns the number of results of task that match filter.
func (a *App) CountMatchingResults(ctx context.Context, task domain.Task, filter domain.ResultFilter) (int64, error) {
	return a.analyzer.CountMatchingResults(ctx, task, filter)
}

// CountFirstMatches is like CountMatchingResults for task and filter, but may stop early in a large task.
// If isExact is false, matchCount is a lower bound.
func (a *App) CountFirstMatches(
	ctx context.Context, task domain.Task, filter domain.ResultFilter,
) (matchCount int64, isExact bool, err error) {
	return a.analyzer.CountFirstMatches(ctx, task, filter)
}

// ListPrecedingInstances returns up to limit instances of task before instanceID that match filter, nearest first.
func (a *App) ListPrecedingInstances(
	ctx context.Context, task domain.Task, filter domain.ResultFilter, instanceID int64, limit int,
) ([]int64, error) {
	return a.analyzer.ListPrecedingInstances(ctx, task, filter, instanceID, limit)
}

// FindNextInstance returns the first instance of task after instanceID that matches filter, or 0.
func (a *App) FindNextInstance(
	ctx context.Context, task domain.Task, filter domain.ResultFilter, instanceID int64,
) (int64, error) {
	return a.analyzer.FindNextInstance(ctx, task, filter, instanceID)
}

// ListFilterSuggestions returns the metadata keys and the rubric fields of task, as conditions of a filter.
func (a *App) ListFilterSuggestions(ctx context.Context, task domain.Task) (domain.FilterSuggestions, error) {
	return a.analyzer.ListFilterSuggestions(ctx, task)
}
