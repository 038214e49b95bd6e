package stats

import "math"

// An EffectiveSample is an unweighted sample that has the proportion and the number of matches of a weighted sample.
type EffectiveSample struct {
	MatchCount, Size int64
}

// BuildEffectiveSample returns the EffectiveSample of matchCount diagnoses of d whose weighted proportion is estimate.
// Without a match, its size is Kish's effective sample size.
func (d SampleDesign) BuildEffectiveSample(matchCount int64, estimate float64) EffectiveSample {
	if matchCount > 0 && estimate > 0 {
		return EffectiveSample{MatchCount: matchCount, Size: int64(math.Round(float64(matchCount) / estimate))}
	}
	var weightSum, squaredWeightSum float64
	weights := d.computeWeights()
	for stratum, count := range d.splitCounts(d.Diagnosed) {
		weightSum += float64(count) * weights[stratum]
		squaredWeightSum += float64(count) * computeSquare(weights[stratum])
	}
	return EffectiveSample{Size: int64(math.Round(computeSquare(weightSum) / max(squaredWeightSum, 1)))}
}

// ComputeFisherPValue returns the one-sided mid-p value of Fisher's exact test against the alternative that higher has
// a greater proportion than lower.
func ComputeFisherPValue(higher, lower EffectiveSample) float64 {
	matchCount := higher.MatchCount + lower.MatchCount
	logTotal := computeLogBinomial(higher.Size+lower.Size, matchCount)
	computeProbability := func(count int64) float64 {
		logCount := computeLogBinomial(higher.Size, count) + computeLogBinomial(lower.Size, matchCount-count)
		return math.Exp(logCount - logTotal)
	}
	pValue := computeProbability(higher.MatchCount) / 2
	for count := higher.MatchCount + 1; count <= min(matchCount, higher.Size); count++ {
		probability := computeProbability(count)
		pValue += probability
		isAboveMean := count*(higher.Size+lower.Size) > matchCount*higher.Size
		if isAboveMean && probability <= 1e-12*pValue {
			break
		}
	}
	return min(pValue, 1)
}

// computeLogBinomial returns the logarithm of the binomial coefficient of n and k.
func computeLogBinomial(n, k int64) float64 {
	return computeLogFactorial(float64(n)) - computeLogFactorial(float64(k)) - computeLogFactorial(float64(n-k))
}

// ComputeNormalTail returns the probability that a standard normal variable exceeds z.
func ComputeNormalTail(z float64) float64 {
	return math.Erfc(z/math.Sqrt2) / 2
}
