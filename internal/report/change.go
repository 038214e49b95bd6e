package report

import (
	"slices"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/stats"
)

// A Change is a statistically significant difference from the baseline. The zero value means that there is none.
type Change string

// Values of Change.
const (
	ChangeNew      Change = "new"
	ChangeWorse    Change = "worse"
	ChangeBetter   Change = "better"
	ChangeGone     Change = "gone"
	ChangeRecurred Change = "back"
)

// A RateChange contains a rate in two tasks. Difference is After minus Before.
type RateChange struct {
	Before     domain.Rate `json:"before"`
	After      domain.Rate `json:"after"`
	Difference domain.Rate `json:"difference"`
	Change     Change      `json:"change,omitzero"`
}

// An ItemRateChange is the RateChange of one item.
type ItemRateChange struct {
	ID          string `json:"id"`
	Title       string `json:"title"`
	FailureMode string `json:"failureMode"`
	Tool        string `json:"tool,omitzero"`
	RateChange
}

// MarkChanges sets Change on each item that differs significantly from baseline, and fills GoneItems. baseline must
// have the same agent, rubric and model. The caller replaces ChangeNew with ChangeRecurred if the item occurred in a
// task before baseline.
func (r *Report) MarkChanges(baseline *Report) {
	r.BaselineTaskID = baseline.Task.ID
	for index, change := range compareItems(baseline, r) {
		switch {
		case change.Change == ChangeGone:
			r.GoneItems = append(r.GoneItems, r.buildGoneItem(change))
		case change.Change != "":
			r.Items[index].Change = change.Change
			r.Items[index].BaselineRate = new(change.Before)
		}
	}
}

// buildGoneItem returns the ChangeGone item for change. It uses the default title, because the baseline's title is
// model text that must not remain after the baseline task is pruned.
func (r *Report) buildGoneItem(change ItemRateChange) Item {
	tool := r.maskText(change.Tool)
	return Item{
		ID:            change.ID,
		FailureMode:   change.FailureMode,
		Tool:          tool,
		Rate:          change.After,
		Title:         FormatDefaultTitle(change.FailureMode, tool),
		SummarySource: domain.SummaryDefault,
		Change:        ChangeGone,
		BaselineRate:  new(change.Before),
	}
}

// CountRegressions returns the numbers of new and of worse items, which trigger an alert. Recurred items count as new,
// and IGNORED items are excluded.
func (r *Report) CountRegressions() (newCount, worseCount int) {
	for _, item := range r.Items {
		if item.State == domain.ItemIgnored {
			continue
		}
		switch item.Change {
		case ChangeNew, ChangeRecurred:
			newCount++
		case ChangeWorse:
			worseCount++
		}
	}
	return newCount, worseCount
}

// compareItems returns the rate changes of the items of after, in order, followed by the rate changes of the items that
// occur only in before. A Bonferroni correction limits the probability of any false Change to 5%.
func compareItems(before, after *Report) []ItemRateChange {
	beforeCounts := indexItemCounts(before.Items)
	afterCounts := indexItemCounts(after.Items)
	items := slices.Clone(after.Items)
	for _, item := range before.Items {
		if _, found := afterCounts[item.ID]; !found {
			items = append(items, item)
		}
	}
	z := stats.ComputeBonferroniQuantile(len(items))
	changes := make([]ItemRateChange, len(items))
	for index, item := range items {
		changes[index] = ItemRateChange{
			ID:          item.ID,
			Title:       item.Title,
			FailureMode: item.FailureMode,
			Tool:        item.Tool,
			RateChange:  compareItemCounts(before, after, beforeCounts[item.ID], afterCounts[item.ID], z),
		}
		if item.ID == domain.UngroupedItemID {
			changes[index].Change = ""
		}
	}
	return changes
}

func indexItemCounts(items []Item) map[string]domain.StratumCounts {
	countsByID := make(map[string]domain.StratumCounts, len(items))
	for _, item := range items {
		countsByID[item.ID] = item.Strata
	}
	return countsByID
}

// compareItemCounts returns one item's rates with 95% intervals, from beforeCounts in the report before and afterCounts
// in the report after. It tests their difference at the normal quantile z.
func compareItemCounts(before, after *Report, beforeCounts, afterCounts domain.StratumCounts, z float64) RateChange {
	beforeRate := before.Design.EstimateMinRate(beforeCounts, z)
	afterRate := after.Design.EstimateMinRate(afterCounts, z)
	// A stratum that only one report has observed may have any rate in the other report.
	beforeRate.High += before.Design.ComputeMissedFraction(after.Design)
	afterRate.High += after.Design.ComputeMissedFraction(before.Design)
	change := classifyChange(beforeRate, afterRate, after.computeUnknownFraction()-before.computeUnknownFraction())
	change = confirmChange(change, z,
		before.Design.BuildEffectiveSample(beforeCounts.SumStratumCounts(), beforeRate.Estimate),
		after.Design.BuildEffectiveSample(afterCounts.SumStratumCounts(), afterRate.Estimate))
	switch {
	case change == ChangeWorse && beforeCounts.SumStratumCounts() == 0:
		change = ChangeNew
	case change == ChangeBetter && afterCounts.SumStratumCounts() == 0:
		change = ChangeGone
	}
	rateChange := compareRates(before.Design.EstimateRate(beforeCounts), after.Design.EstimateRate(afterCounts))
	rateChange.Change = change
	return rateChange
}

// computeFailedFraction returns the weighted fraction of the candidates of r that have no diagnosis.
func (r *Report) computeFailedFraction() float64 {
	design := r.Design
	design.Diagnosed = design.Candidates
	if design.Candidates.SumStratumCounts() == 0 {
		return 0
	}
	return 1 - design.ComputeWeightedCount(r.Design.Diagnosed)/design.ComputeWeightedCount(design.Candidates)
}

// computeUnknownFraction returns the fraction of the conversations of r that may have any item, because their rows are
// FAILED or their findings are ungrouped.
func (r *Report) computeUnknownFraction() float64 {
	fraction := r.computeFailedFraction()
	for _, item := range r.Items {
		if item.ID == domain.UngroupedItemID {
			fraction += item.Rate.Estimate
		}
	}
	return min(fraction, 1)
}

// classifyChange returns the significant change from before to after, unless it is explained by unknownIncrease, the
// increase of the fraction of conversations without a result. A content filter may block exactly the rows that match.
func classifyChange(before, after domain.Rate, unknownIncrease float64) Change {
	change := classifyDifference(stats.ComputeDifference(before, after))
	before = addMatches(before, max(-unknownIncrease, 0))
	after = addMatches(after, max(unknownIncrease, 0))
	if classifyDifference(stats.ComputeDifference(before, after)) != change {
		return ""
	}
	return change
}

// confirmChange returns change if Fisher's exact test from before to after is also significant at the normal quantile
// z, and otherwise "". Newcombe's interval is too narrow for very few matches: one match among five conversations would
// be a significant increase over a rate of 1%.
func confirmChange(change Change, z float64, before, after stats.EffectiveSample) Change {
	higher, lower := after, before
	if change == ChangeBetter {
		higher, lower = before, after
	}
	if change == "" || stats.ComputeFisherPValue(higher, lower) > stats.ComputeNormalTail(z) {
		return ""
	}
	return change
}

// addMatches returns the overall rate of a population in which fraction always matches and the remainder matches at
// rate.
func addMatches(rate domain.Rate, fraction float64) domain.Rate {
	return domain.Rate{
		Estimate: fraction + (1-fraction)*rate.Estimate,
		Low:      fraction + (1-fraction)*rate.Low,
		High:     fraction + (1-fraction)*rate.High,
	}
}

// compareRates returns the change from the failure rate before to the rate after, tested at the confidence level of
// their intervals.
func compareRates(before, after domain.Rate) RateChange {
	difference := stats.ComputeDifference(before, after)
	return RateChange{Before: before, After: after, Difference: difference, Change: classifyDifference(difference)}
}

// classifyDifference returns ChangeWorse or ChangeBetter if the interval of difference excludes 0, otherwise "".
func classifyDifference(difference domain.Rate) Change {
	switch {
	case difference.Low > 0:
		return ChangeWorse
	case difference.High < 0:
		return ChangeBetter
	}
	return ""
}
