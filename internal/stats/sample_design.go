package stats

import (
	"math"

	"github.com/checkup/checkup/internal/domain"
)

// A SampleDesign describes the diagnosed conversations as a stratified sample of the valid conversations.
type SampleDesign struct {
	// Sampled is true if sampling excluded valid conversations.
	Sampled bool `json:"sampled"`
	// IsUniform is true if all conversations had the same inclusion probability, so that the strata are irrelevant.
	IsUniform  bool                 `json:"uniform,omitzero"`
	Valid      domain.StratumCounts `json:"valid"`
	Candidates domain.StratumCounts `json:"candidates"`
	Diagnosed  domain.StratumCounts `json:"diagnosed"`
}

// splitCounts returns counts for each stratum of d. A design without stratified sampling has a single stratum.
func (d SampleDesign) splitCounts(counts domain.StratumCounts) [domain.StratumCount]int64 {
	if !d.Sampled || d.IsUniform {
		return [domain.StratumCount]int64{domain.StratumUnflagged: counts.SumStratumCounts()}
	}
	return counts.SplitByStratum()
}

// computeWeights returns the sampling weight of each stratum of splitCounts: valid conversations per diagnosis.
func (d SampleDesign) computeWeights() (weights [domain.StratumCount]float64) {
	valid := d.splitCounts(d.Valid)
	for stratum, diagnosedCount := range d.splitCounts(d.Diagnosed) {
		weights[stratum] = 1
		if d.Sampled {
			weights[stratum] = ComputeProportion(valid[stratum], diagnosedCount)
		}
	}
	return weights
}

// ComputeWeightedCount estimates the number of valid conversations that the diagnoses in counts represent.
func (d SampleDesign) ComputeWeightedCount(counts domain.StratumCounts) (weightedCount float64) {
	weights := d.computeWeights()
	for stratum, count := range d.splitCounts(counts) {
		weightedCount += weights[stratum] * float64(count)
	}
	return weightedCount
}

// EstimateCount returns ComputeWeightedCount of counts, rounded to an integer.
func (d SampleDesign) EstimateCount(counts domain.StratumCounts) int64 {
	return int64(math.Round(d.ComputeWeightedCount(counts)))
}

// CountUnobserved returns the number of valid conversations that are in a stratum without a diagnosis.
func (d SampleDesign) CountUnobserved() (unobservedCount int64) {
	for _, count := range d.countUnobservedByStratum() {
		unobservedCount += count
	}
	return unobservedCount
}

// countUnobservedByStratum returns the number of valid conversations of each stratum without a diagnosis, and 0 for the
// other strata.
func (d SampleDesign) countUnobservedByStratum() (counts [domain.StratumCount]int64) {
	valid := d.splitCounts(d.Valid)
	for stratum, diagnosedCount := range d.splitCounts(d.Diagnosed) {
		if d.Sampled && diagnosedCount == 0 {
			counts[stratum] = valid[stratum]
		}
	}
	return counts
}

// ComputeUnobservedFraction returns CountUnobserved as a fraction of the valid conversations.
func (d SampleDesign) ComputeUnobservedFraction() float64 {
	return ComputeProportion(d.CountUnobserved(), d.Valid.SumStratumCounts())
}

// ComputeMissedFraction is like ComputeUnobservedFraction, but excludes the strata that are also unobserved in other.
func (d SampleDesign) ComputeMissedFraction(other SampleDesign) float64 {
	var missedCount int64
	otherCounts := other.countUnobservedByStratum()
	for stratum, count := range d.countUnobservedByStratum() {
		if otherCounts[stratum] == 0 {
			missedCount += count
		}
	}
	return ComputeProportion(missedCount, d.Valid.SumStratumCounts())
}

// EstimateMinRate estimates the rate of matches among all valid conversations at the normal quantile z. It assumes
// that an unobserved stratum has no match.
func (d SampleDesign) EstimateMinRate(matches domain.StratumCounts, z float64) domain.Rate {
	rate := d.EstimateGroupRate(matches, d.Diagnosed, z)
	observedFraction := 1 - d.ComputeUnobservedFraction()
	return domain.Rate{
		Estimate: rate.Estimate * observedFraction,
		Low:      rate.Low * observedFraction,
		High:     rate.High * observedFraction,
	}
}

// EstimateRate estimates the rate of matches among all valid conversations, with a 95% interval. The upper bound
// allows every conversation of an unobserved stratum to be a match.
func (d SampleDesign) EstimateRate(matches domain.StratumCounts) domain.Rate {
	rate := d.EstimateMinRate(matches, Z95)
	rate.High = min(rate.High+d.ComputeUnobservedFraction(), 1)
	return rate
}

// EstimateGroupRate estimates the rate of matches within group, a subset of the diagnoses, at the normal quantile z.
// For a sample it combines the Wilson intervals of the strata by the method of variance estimates recovery (MOVER),
// which maintains its coverage probability when a small sample has no match.
func (d SampleDesign) EstimateGroupRate(matches, group domain.StratumCounts, z float64) domain.Rate {
	matchCounts := d.splitCounts(matches)
	groupCounts := d.splitCounts(group)
	for _, count := range groupCounts {
		if count == group.SumStratumCounts() {
			return ComputeWilsonInterval(matches.SumStratumCounts(), count, z)
		}
	}
	weights := d.computeWeights()
	diagnosedCounts := d.splitCounts(d.Diagnosed)
	groupSize := d.ComputeWeightedCount(group)
	estimate := min(d.ComputeWeightedCount(matches)/groupSize, 1)

	var lowerVariance, upperVariance, shareVariance float64
	for stratum, count := range groupCounts {
		if count == 0 {
			continue
		}
		share := weights[stratum] * float64(count) / groupSize
		rate := ComputeWilsonInterval(matchCounts[stratum], count, z)
		lowerVariance += computeSquare(share * (rate.Estimate - rate.Low))
		upperVariance += computeSquare(share * (rate.High - rate.Estimate))
		// The stratum's share of group is also an estimate: the valid conversations are a random sample of the agent's
		// traffic, and the sample determines how many valid conversations belong to group.
		otherFraction := 1 - ComputeProportion(count, diagnosedCounts[stratum])
		varianceFactor := 1 + (weights[stratum]-1)*otherFraction
		shareVariance += computeSquare(rate.Estimate-estimate) * share / groupSize * varianceFactor
	}
	return domain.Rate{
		Estimate: estimate,
		Low:      max(estimate-math.Sqrt(lowerVariance+z*z*shareVariance), 0),
		High:     min(estimate+math.Sqrt(upperVariance+z*z*shareVariance), 1),
	}
}
