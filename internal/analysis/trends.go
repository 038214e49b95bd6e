package analysis

import (
	"context"
	"slices"
	"time"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/lifecycle"
	"github.com/checkup/checkup/jobs/jobargs"
)

// Maximum series lengths, in days with a diagnosis: listDayCount in a list, and detailDayCount for a single agent or
// item.
const (
	listDayCount   = 30
	detailDayCount = 365
)

// updateTrends adds the task of job to the daily counts and evaluates the states of its agents' items. It returns the
// number of items that the task has changed to REGRESSED, and is idempotent.
func (a *Analyzer) updateTrends(ctx context.Context, job jobargs.Stage) (regressedCount int, err error) {
	if err := a.db.AddTaskToTrends(ctx, job); err != nil {
		return 0, err
	}
	items, err := a.db.ListMonitoredItems(ctx, job.TaskID)
	if err != nil {
		return 0, err
	}
	if err := a.EvaluateStates(ctx, items, job.TaskID); err != nil {
		return 0, err
	}
	return a.db.CountRegressedItems(ctx, job.TaskID)
}

// EvaluateStates computes and stores the next state of each element of items. taskID is the task that has finished, or
// 0.
func (a *Analyzer) EvaluateStates(ctx context.Context, items []domain.TrackedItem, taskID int64) error {
	return a.forEachHistory(ctx, items, func(item *domain.TrackedItem, history lifecycle.History, _ time.Time) error {
		state := lifecycle.ComputeNextState(item.State, history)
		if state == item.State {
			return nil
		}
		return a.db.SaveEvaluatedState(ctx, *item, state, taskID)
	})
}

// RevertDeletedRegressions sets an item to VERIFIED again if the task that found its regression has been deleted, and
// the remaining tasks verify its fix.
func (a *Analyzer) RevertDeletedRegressions(ctx context.Context) error {
	items, err := a.db.ListRegressionsOfDeletedTasks(ctx)
	if err != nil {
		return err
	}
	return a.forEachHistory(ctx, items, func(item *domain.TrackedItem, history lifecycle.History, _ time.Time) error {
		if lifecycle.ComputeNextState(domain.ItemResolved, history) != domain.ItemVerified {
			return nil
		}
		return a.db.SaveEvaluatedState(ctx, *item, domain.ItemVerified, 0)
	})
}

// forEachHistory calls visit for each element of items that has a resolution, with the item's history and fix time.
func (a *Analyzer) forEachHistory(
	ctx context.Context, items []domain.TrackedItem,
	visit func(*domain.TrackedItem, lifecycle.History, time.Time) error,
) error {
	itemsByAgent := map[string][]*domain.TrackedItem{}
	for index, item := range items {
		if item.Resolution != nil {
			itemsByAgent[item.Agent] = append(itemsByAgent[item.Agent], &items[index])
		}
	}
	for agent, resolvedItems := range itemsByAgent {
		series := slices.Clone(lifecycle.HistorySeries)
		for _, item := range resolvedItems {
			series = append(series, item.ID)
		}
		dailyCounts, err := a.db.ListDailyCounts(ctx, agent, series)
		if err != nil {
			return err
		}
		counts := lifecycle.GroupCounts(dailyCounts)
		for _, item := range resolvedItems {
			history, fixedAt := counts.BuildHistory(item.ID, *item.Resolution)
			if err := visit(item, history, fixedAt); err != nil {
				return err
			}
		}
	}
	return nil
}

// ListAgents returns the recent trend of each agent, in descending order of the latest day.
func (a *Analyzer) ListAgents(ctx context.Context) ([]domain.AgentTrend, error) {
	trends, err := a.db.ListAgents(ctx)
	if err != nil {
		return nil, err
	}
	for index := range trends {
		if err := a.addFailureRates(ctx, &trends[index], listDayCount); err != nil {
			return nil, err
		}
	}
	getLatestDay := func(trend domain.AgentTrend) time.Time {
		if latest := trend.GetLatestDay(); latest != nil {
			return latest.Day
		}
		return time.Time{}
	}
	slices.SortStableFunc(trends, func(a, b domain.AgentTrend) int { return getLatestDay(b).Compare(getLatestDay(a)) })
	return trends, nil
}

// GetAgentTrend returns the daily failure rate of agent, or a CodeNotFound error.
func (a *Analyzer) GetAgentTrend(ctx context.Context, agent string) (domain.AgentTrend, error) {
	trend, err := a.findAgent(ctx, agent)
	if err != nil {
		return trend, err
	}
	err = a.addFailureRates(ctx, &trend, detailDayCount)
	return trend, err
}

func (a *Analyzer) findAgent(ctx context.Context, agent string) (domain.AgentTrend, error) {
	trends, err := a.db.ListAgents(ctx)
	if err != nil {
		return domain.AgentTrend{}, err
	}
	var names []string
	for _, trend := range trends {
		if trend.Agent == agent {
			return trend, nil
		}
		names = append(names, trend.Agent)
	}
	if len(names) == 0 {
		return domain.AgentTrend{}, domain.Errorf(domain.CodeNotFound,
			"no agent has a diagnosis by a model: create one with `checkup run FILE --agent NAME`")
	}
	const maxListedAgents = 20
	return domain.AgentTrend{}, domain.Errorf(domain.CodeNotFound,
		"there is no agent %q: set agent to one of %q", agent, names[:min(len(names), maxListedAgents)])
}

func (a *Analyzer) addFailureRates(ctx context.Context, trend *domain.AgentTrend, dayCount int) error {
	series := []string{domain.SeriesDiagnosed, domain.SeriesFailure}
	dailyCounts, err := a.db.ListRecentCounts(ctx, trend.Agent, dayCount, series)
	counts := lifecycle.GroupCounts(dailyCounts)
	trend.Days, _ = lifecycle.NewTimeline(counts[domain.SeriesDiagnosed]).BuildSeries(counts[domain.SeriesFailure])
	return err
}
