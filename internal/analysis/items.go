package analysis

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/lifecycle"
	"github.com/checkup/checkup/internal/redact"
	"github.com/checkup/checkup/internal/report"
	"github.com/checkup/checkup/internal/text"
)

const (
	maxItemCases          = 20
	maxConcentrationRunes = 120
)

// ListItems returns the items of agent in the order of domain.ItemStates, and by descending rate within a state. It
// returns a CodeNotFound error for an unknown agent.
func (a *Analyzer) ListItems(ctx context.Context, agent string) ([]domain.TrackedItem, error) {
	items, err := a.db.ListTrackedItems(ctx, agent, "")
	if err != nil {
		return nil, err
	}
	if len(items) == 0 {
		_, err := a.findAgent(ctx, agent)
		return nil, err
	}
	dailyCounts, err := a.db.ListRecentCounts(ctx, agent, listDayCount, nil)
	if err != nil {
		return nil, err
	}
	if err := a.addItemRates(ctx, items, dailyCounts); err != nil {
		return nil, err
	}
	slices.SortStableFunc(items, func(a, b domain.TrackedItem) int {
		return cmp.Or(
			cmp.Compare(slices.Index(domain.ItemStates, a.State), slices.Index(domain.ItemStates, b.State)),
			cmp.Compare(cmp.Or(b.Rate, &domain.Rate{}).Estimate, cmp.Or(a.Rate, &domain.Rate{}).Estimate),
			cmp.Compare(b.Count, a.Count))
	})
	return items, nil
}

// addItemRates sets the series, rates and headline of items, which belong to the agent of dailyCounts.
func (a *Analyzer) addItemRates(
	ctx context.Context, items []domain.TrackedItem, dailyCounts []domain.DailyCount,
) error {
	setResolution := func(item *domain.TrackedItem, history lifecycle.History, fixedAt time.Time) error {
		item.Resolution.At = fixedAt
		item.Resolution.Before, item.Resolution.After = history.EstimateRates(item.State)
		if item.State == domain.ItemRegressed {
			item.Resolution.Interim = history.EstimateInterimRate()
		}
		return nil
	}
	err := a.forEachHistory(ctx, items, setResolution)
	counts := lifecycle.GroupCounts(dailyCounts)
	timeline := lifecycle.NewTimeline(counts[domain.SeriesMatched])
	for index := range items {
		item := &items[index]
		item.Days, item.Rate = timeline.BuildSeries(counts[item.ID])
		item.Headline = formatItemHeadline(item)
	}
	return err
}

func formatItemHeadline(item *domain.TrackedItem) string {
	state := strings.ToLower(string(item.State))
	resolution := cmp.Or(item.Resolution, &domain.Resolution{})
	switch {
	case item.State == domain.ItemRegressed && resolution.After != nil:
		return formatRegression(resolution)
	case resolution.Before != nil && resolution.After != nil:
		if item.State == domain.ItemResolved {
			state += ", not yet verified"
		}
		return fmt.Sprintf("%s to %s, %s",
			report.FormatPercent(resolution.Before.Estimate), report.FormatPercent(resolution.After.Estimate), state)
	case item.State == domain.ItemResolved && resolution.After == nil && resolution.Key != "":
		return fmt.Sprintf("%s, waiting for conversations with %s=%s", state, resolution.Key, resolution.Value)
	case item.State == domain.ItemResolved && resolution.After == nil:
		return state + ", waiting for conversations after the fix"
	case item.State == domain.ItemVerified && resolution.After != nil:
		return fmt.Sprintf("verified, but the current judge finds %s and has no verdict from before the fix",
			report.FormatPercent(resolution.After.Estimate))
	case item.State == domain.ItemResolved:
		return state + ", but the current judge has no verdict from before the fix"
	case item.Rate != nil:
		return report.FormatPercent(item.Rate.Estimate) + ", " + state
	}
	return state
}

// formatRegression starts with the state, because resolution.After may be lower than the rate before the fix.
func formatRegression(resolution *domain.Resolution) string {
	after := report.FormatPercent(resolution.After.Estimate)
	headline := "regressed: still " + after
	if resolution.Interim != nil {
		headline = fmt.Sprintf("regressed: up from %s to %s", report.FormatPercent(resolution.Interim.Estimate), after)
	}
	if resolution.Before == nil {
		return headline
	}
	return fmt.Sprintf("%s (%s before the fix)", headline, report.FormatPercent(resolution.Before.Estimate))
}

// GetItemDetail returns item with its rates, cases and concentrations.
func (a *Analyzer) GetItemDetail(ctx context.Context, item domain.Item) (*domain.ItemDetail, error) {
	items, err := a.db.ListTrackedItems(ctx, item.Agent, item.ID)
	if err != nil {
		return nil, err
	}
	if len(items) == 0 {
		return nil, domain.Errorf(domain.CodeConflict, "item %s was merged concurrently: repeat the request", item.ID)
	}
	dailyCounts, err := a.db.ListRecentCounts(ctx, item.Agent, detailDayCount, []string{domain.SeriesMatched, item.ID})
	if err != nil {
		return nil, err
	}
	if err := a.addItemRates(ctx, items, dailyCounts); err != nil {
		return nil, err
	}
	detail := &domain.ItemDetail{TrackedItem: items[0]}
	masksPersonalData, err := a.addCases(ctx, detail)
	if err != nil {
		return nil, err
	}
	samples, err := a.db.ListMetadataSamples(ctx, item)
	detail.Concentrations = lifecycle.FindConcentrations(samples)
	masker := redact.NewMasker(masksPersonalData)
	for index := range detail.Concentrations {
		concentration := &detail.Concentrations[index]
		concentration.Value = text.TruncateRunes(masker.MaskText(concentration.Value), maxConcentrationRunes)
		concentration.Key = text.TruncateRunes(masker.MaskText(concentration.Key), maxConcentrationRunes)
	}
	return detail, err
}

// addCases sets detail.Cases, latest start first. masksPersonalData is false only if the judge of every case has
// personal data masking disabled.
func (a *Analyzer) addCases(ctx context.Context, detail *domain.ItemDetail) (masksPersonalData bool, err error) {
	rows, err := a.db.ListLatestFindings(ctx, detail.ID, maxItemCases)
	if err != nil {
		return false, err
	}
	masksPersonalData = len(rows) == 0
	var task domain.Task
	for _, row := range rows {
		if row.TaskID != task.ID {
			if task, err = a.db.GetTask(ctx, row.TaskID); err != nil {
				return false, err
			}
		}
		examples := []domain.FailureExample{row.Example}
		if err := a.maskLegacyExamples(ctx, task, examples); err != nil {
			return false, err
		}
		masksPersonalData = masksPersonalData || task.Judge.Redact
		itemCase := row.ItemCase
		itemCase.ConversationID = redact.MaskText(itemCase.ConversationID, task.Judge.Redact)
		itemCase.Summary = redact.MaskText(examples[0].Summary, task.Judge.Redact)
		for _, citation := range examples[0].Citations {
			itemCase.Quotes = append(itemCase.Quotes, redact.MaskText(citation.Quote, task.Judge.Redact))
		}
		detail.Cases = append(detail.Cases, itemCase)
	}
	slices.SortStableFunc(detail.Cases, func(a, b domain.ItemCase) int { return b.StartedAt.Compare(a.StartedAt) })
	return masksPersonalData, nil
}
