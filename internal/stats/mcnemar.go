package stats

import "math"

// ComputeMcNemarPValue returns the exact two-sided p-value of paired binary outcomes, of which improvedCount pairs
// changed in one direction and worsenedCount in the other.
func ComputeMcNemarPValue(improvedCount, worsenedCount int) float64 {
	total := improvedCount + worsenedCount
	// The terms of the binomial distribution are computed as logarithms, because 2^-total may underflow.
	logTerm := -float64(total) * math.Ln2
	tail := 0.0
	for count := range min(improvedCount, worsenedCount) + 1 {
		tail += math.Exp(logTerm)
		logTerm += math.Log(float64(total-count) / float64(count+1))
	}
	return min(2*tail, 1)
}
