// Package lifecycle computes daily rates and the states of items from daily counts. It does no I/O.
package lifecycle

import (
	"slices"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/stats"
)

// The significance levels apply to each evaluation. TestComputeNextState_Simulation shows that they limit false state
// changes to 5% in 30 days of repeated evaluations.
const (
	fixSignificance = 0.005
	// increaseSignificance is the significance level of the test for an increase. It is lower because each evaluation
	// tests several time windows, and each day adds new windows.
	increaseSignificance = 0.0003
)

const (
	// The baseline rate covers the latest days before a fix that total minBaselineMatches matches, up to
	// maxBaselineDays days.
	minBaselineMatches = 500
	maxBaselineDays    = 28
	// detectableRatio is the observed ratio of the rates after and before a fix at which the test must be significant,
	// so that a 50% decrease is detected reliably.
	detectableRatio = 0.6
	// minUnchangedRatio is the minimum ratio of the rate after a fix to the rate before it that counts as unchanged.
	minUnchangedRatio = 0.9
	// A rate counts as unchanged only if the rate ratio also significantly exceeds partialFixRatio, because false
	// positives remain after a complete fix.
	partialFixRatio = 0.75
)

// increaseWindows lists the sizes, in days, of the trailing windows that are compared with the earlier days.
var increaseWindows = []int{1, 2, 3, 5, 8, 13, 21}

// A Sample counts an item's matching conversations and all conversations in a range of days.
type Sample struct {
	stats.WeightedSample
	// Unknown counts the conversations that may have the item: FAILED rows and conversations with an ungrouped finding.
	Unknown domain.WeightedCount
}

// A History contains an item's daily samples before and after its fix, in chronological order and from one judge.
type History struct {
	Before, After []Sample
}

// ComputeNextState returns the state that follows state, given history. Only RESOLVED and VERIFIED can change.
func ComputeNextState(state domain.ItemState, history History) domain.ItemState {
	if state != domain.ItemResolved && state != domain.ItemVerified {
		return state
	}
	before := history.computeBaseline()
	after := sumSamples(history.After)
	increaseIndex := findIncrease(history.After)
	switch {
	// A judge that was changed after the verification may have no verdict from the days with the lower rate.
	case state == domain.ItemVerified && (increaseIndex > 0 || isRateUnchanged(before, after)):
		return domain.ItemRegressed
	case state == domain.ItemVerified:
		return state
	case increaseIndex > 0 && isRateHigher(before, sumSamples(history.After[:increaseIndex]), 1, fixSignificance):
		return domain.ItemRegressed
	case isRateHigher(before, after, 1, fixSignificance):
		return domain.ItemVerified
	case isRateUnchanged(before, after):
		return domain.ItemRegressed
	}
	return state
}

// EstimateRates returns the rates before and after the fix. Each is nil if its sample has no diagnosis. If the state is
// REGRESSED and the rate has increased since the fix, after covers only the days from that increase.
func (h History) EstimateRates(state domain.ItemState) (before, after *domain.Rate) {
	if len(h.Before) > 0 {
		before = new(h.computeBaseline().EstimateRate())
	}
	afterDays := h.After
	if state == domain.ItemRegressed {
		afterDays = afterDays[findIncrease(afterDays):]
	}
	if len(afterDays) > 0 {
		after = new(sumSamples(afterDays).EstimateRate())
	}
	return before, after
}

// EstimateInterimRate returns the rate from the fix to a later increase, or nil if the rate has not increased.
func (h History) EstimateInterimRate() *domain.Rate {
	increaseIndex := findIncrease(h.After)
	if increaseIndex == 0 {
		return nil
	}
	return new(sumSamples(h.After[:increaseIndex]).EstimateRate())
}

// computeBaseline returns the sample before the fix. It omits the days before an increase, on which the defect did not
// exist yet.
func (h History) computeBaseline() Sample {
	days := h.Before[max(len(h.Before)-maxBaselineDays, 0):]
	var baseline Sample
	for _, day := range slices.Backward(days[findIncrease(days):]) {
		baseline.addSample(day)
		if baseline.Matches.Count >= minBaselineMatches {
			break
		}
	}
	return baseline
}

// findIncrease returns the index in days from which the rate is significantly higher than the earlier rate, or 0.
func findIncrease(days []Sample) int {
	increaseIndex := 0
	minPValue := increaseSignificance
	for _, dayCount := range increaseWindows {
		index := len(days) - dayCount
		if index < 1 {
			break
		}
		if pValue := computePValue(sumSamples(days[index:]), sumSamples(days[:index]), 1); pValue < minPValue {
			increaseIndex = index
			minPValue = pValue
		}
	}
	return increaseIndex
}

// isRateUnchanged reports whether the sample sizes of before and after provide sufficient statistical power to detect
// detectableRatio, and the rate has not decreased.
func isRateUnchanged(before, after Sample) bool {
	if after.ComputeEstimate() < minUnchangedRatio*before.ComputeEstimate() {
		return false
	}
	reducedRate := detectableRatio * before.ComputeEstimate()
	reduced := stats.WeightedSample{Total: after.Total, Matches: scaleCount(after.Total, reducedRate)}
	isDetectable := stats.ComputeExcessPValue(before.WeightedSample, reduced, 1) < fixSignificance
	// A significant increase excludes a 50% decrease even if the baseline sample is too small to detect such a
	// decrease.
	return isDetectable && isRateHigher(after, before, partialFixRatio, fixSignificance) ||
		isRateHigher(after, before, 1, increaseSignificance)
}

func isRateHigher(higher, lower Sample, ratio, significance float64) bool {
	return computePValue(higher, lower, ratio) < significance
}

// computePValue tests whether the rate of higher exceeds ratio times the rate of lower. If lower has a larger fraction
// of unknown conversations, the excess counts as matches, because a content filter may block exactly the item's rows.
func computePValue(higher, lower Sample, ratio float64) float64 {
	if excess := lower.computeUnknownFraction() - higher.computeUnknownFraction(); excess > 0 {
		lower.Matches.AddCount(scaleCount(lower.Total, excess))
	}
	return stats.ComputeExcessPValue(higher.WeightedSample, lower.WeightedSample, ratio)
}

func (s Sample) computeUnknownFraction() float64 {
	return stats.WeightedSample{Matches: s.Unknown, Total: s.Total}.ComputeEstimate()
}

func (s *Sample) addSample(other Sample) {
	s.AddSample(other.WeightedSample)
	s.Unknown.AddCount(other.Unknown)
}

func sumSamples(samples []Sample) (sum Sample) {
	for _, sample := range samples {
		sum.addSample(sample)
	}
	return sum
}

func scaleCount(count domain.WeightedCount, factor float64) domain.WeightedCount {
	return domain.WeightedCount{
		Count:         int64(float64(count.Count) * factor),
		Weight:        count.Weight * factor,
		SquaredWeight: count.SquaredWeight * factor,
	}
}
