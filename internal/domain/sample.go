package domain

// MaxSampleSize is the maximum value of Options.SampleSize, in conversations. It bounds the memory usage of sampling.
const MaxSampleSize = 100_000

// A Stratum is a set of conversations that a bounded sample includes with equal probability.
type Stratum int

// The values are indexes of the stored SamplePlan.Strata, so they must not change.
const (
	// StratumSuspect holds the conversations with a signal other than SignalStateChange.
	StratumSuspect Stratum = iota
	// StratumStateChange holds the conversations whose only signal is SignalStateChange.
	StratumStateChange
	// StratumUnflagged holds the conversations without a signal, and all conversations of a uniform sample.
	StratumUnflagged
	// StratumCount is the number of strata.
	StratumCount
)

// GetStratum returns the stratum of a conversation with the signals s in a stratified sample.
func (s Signals) GetStratum() Stratum {
	switch s {
	case 0:
		return StratumUnflagged
	case SignalStateChange:
		return StratumStateChange
	}
	return StratumSuspect
}

// HasUniformSample reports whether a bounded sample with the options o is uniform. A sample with fewer rows than strata
// cannot represent each stratum, so it is always uniform.
func (o Options) HasUniformSample() bool {
	return o.IsUniform || o.SampleSize > 0 && o.SampleSize < int64(StratumCount)
}

// A SamplePlan defines a bounded sample. It is computed from all conversations of a task before any is selected.
type SamplePlan struct {
	IsUniform bool `json:"uniform,omitzero"`
	// FitsBudget is true if the budget has limited the sample size. The sample is then extended if the actual usage
	// leaves part of the budget unused.
	FitsBudget bool                      `json:"fitsBudget,omitzero"`
	Strata     [StratumCount]StratumPlan `json:"strata"`
}

// A StratumPlan defines the part of a bounded sample that one stratum contributes.
type StratumPlan struct {
	// Valid is the number of conversations in the stratum, and Size is the maximum number to select.
	Valid int64 `json:"valid"`
	Size  int64 `json:"size"`
	// Selected is the number of conversations that have become candidates.
	Selected int64 `json:"selected"`
	// MaxKey is the largest sampling key, from 0 to 1, that the sample includes.
	MaxKey float64 `json:"maxKey"`
}

// GetStratum returns the index in p.Strata of a conversation with signals.
func (p *SamplePlan) GetStratum(signals Signals) Stratum {
	if p.IsUniform {
		return StratumUnflagged
	}
	return signals.GetStratum()
}

// GetSize returns the maximum number of candidates.
func (p *SamplePlan) GetSize() (size int64) {
	for _, stratum := range p.Strata {
		size += stratum.Size
	}
	return size
}

// FitsSampleToBudget reports whether t limits its sample to its budget instead of pausing.
func (t Task) FitsSampleToBudget() bool {
	return t.Schedule != "" && t.Options.Budget != (Budget{}) && !t.Judge.IsOffline()
}

// SkipsUnflaggedConversations reports whether t has unflagged conversations and samples none of them. Its failure rate
// is then a lower bound.
func (t Task) SkipsUnflaggedConversations() bool {
	return t.Options.Sample == 0 && t.Screening.Unflagged > 0
}

// ComputeBudgetFraction returns usage as a fraction of o.Budget, which must not be zero.
func (o Options) ComputeBudgetFraction(usage Usage) float64 {
	if o.Budget.Tokens > 0 {
		return float64(usage.CountTokens()) / float64(o.Budget.Tokens)
	}
	return o.Prices.ComputeCost(usage) / o.Budget.Money
}
