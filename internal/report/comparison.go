package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/stats"
)

// A Comparison contains the changes from task A to task B.
type Comparison struct {
	A domain.Task `json:"a"`
	B domain.Task `json:"b"`
	// SameJudge is true if both tasks have the same judge and reply model. Otherwise a difference cannot be
	// attributed to the agent, and no Change is set.
	SameJudge   bool             `json:"sameJudge"`
	FailureRate RateChange       `json:"failureRate"`
	Items       []ItemRateChange `json:"items"`
	// Agreement is nil if no conversation was diagnosed in both tasks.
	Agreement *Agreement `json:"agreement"`
	Notes     []string   `json:"notes"`
}

// CompareReports compares a and b, which must both have a failure rate. shared counts the conversations that both tasks
// diagnosed, and disagreements lists the shared conversations whose outcomes differ.
func CompareReports(a, b *Report, shared []domain.VerdictPairCount, disagreements []domain.VerdictPair) *Comparison {
	comparison := &Comparison{
		A:           a.Task,
		B:           b.Task,
		SameJudge:   a.Task.HasSameJudge(&b.Task),
		FailureRate: compareRates(*a.FailureRate, *b.FailureRate),
	}
	change := classifyChange(*a.FailureRate, *b.FailureRate, b.computeFailedFraction()-a.computeFailedFraction())
	comparison.FailureRate.Change = confirmChange(change, stats.Z95,
		a.Design.BuildEffectiveSample(a.FailureCount, a.FailureRate.Estimate),
		b.Design.BuildEffectiveSample(b.FailureCount, b.FailureRate.Estimate))
	switch {
	case a.HasRootCauses != b.HasRootCauses:
		comparison.Notes = append(comparison.Notes, "Only one task has root causes as its items. The other has "+
			"buckets of failure mode and tool, so items are not compared.")
	case a.HasRootCauses && a.Task.Agent != b.Task.Agent && a.Task.Agent != "" && b.Task.Agent != "":
		comparison.Notes = append(comparison.Notes, "The tasks have different agents, and each agent has its own "+
			"items, so items are not compared.")
	default:
		comparison.Items = compareItems(a, b)
	}
	slices.SortStableFunc(comparison.Items, compareChangeSizes)
	if !comparison.SameJudge {
		comparison.Notes = append(comparison.Notes,
			"The tasks differ in rubric, model or another setting of the judge, "+
				"so a difference may be the judge's and not the agent's, and none is marked.")
		comparison.FailureRate.Change = ""
		for index := range comparison.Items {
			comparison.Items[index].Change = ""
		}
	}
	for _, r := range []*Report{a, b} {
		for _, caveat := range r.Caveats {
			comparison.Notes = append(comparison.Notes, fmt.Sprintf("Task %d: %s", r.Task.ID, caveat))
		}
	}
	if len(shared) == 0 {
		return comparison
	}
	comparison.Agreement = computeAgreement(shared, disagreements)
	if comparison.SameJudge && a.Task.Reused+b.Task.Reused > 0 {
		comparison.Notes = append(comparison.Notes, "Stored diagnoses were reused, and those agree by definition. "+
			"Run with --fresh to see how steady the judge is.")
	}
	return comparison
}

// compareChangeSizes orders a and b with significant changes first, and then by descending absolute difference.
func compareChangeSizes(a, b ItemRateChange) int {
	switch {
	case a.Change != "" && b.Change == "":
		return -1
	case a.Change == "" && b.Change != "":
		return 1
	}
	return cmp.Compare(math.Abs(b.Difference.Estimate), math.Abs(a.Difference.Estimate))
}

// An Agreement compares the diagnoses of the conversations that two tasks share.
type Agreement struct {
	Shared int64 `json:"shared"`
	// Rate is the fraction of shared conversations with equal outcomes.
	Rate  domain.Rate `json:"rate"`
	Kappa *float64    `json:"kappa"`
	// Confusion uses task A as the reference.
	Confusion stats.ConfusionMatrix `json:"confusion"`
	Modes     ModeAgreement         `json:"failureModes"`
	// Difference is the failure rate of the shared conversations in task B minus their failure rate in task A.
	Difference domain.Rate `json:"difference"`
	// Disagreements has at most MaxDisagreements elements.
	Disagreements []domain.VerdictPair `json:"disagreements"`
}

func computeAgreement(shared []domain.VerdictPairCount, disagreements []domain.VerdictPair) *Agreement {
	var confusion stats.ConfusionMatrix
	var modes ModeAgreement
	for _, pair := range shared {
		confusion.AddCount(pair.A.IsFailure(), pair.B.IsFailure(), pair.Count)
		modes.addVerdicts(pair.A, pair.B, pair.Count)
	}
	return &Agreement{
		Shared: confusion.SumStratumCounts(),
		Rate: stats.ComputeWilsonInterval(confusion.CountAgreements(), confusion.SumStratumCounts(),
			stats.Z95),
		Kappa:         confusion.ComputeKappa(),
		Confusion:     confusion,
		Modes:         modes,
		Difference:    confusion.ComputePairedDifference(),
		Disagreements: disagreements,
	}
}

// A ModeAgreement counts the conversations for which two verdicts both have a failure mode (Compared), and the
// conversations for which the modes are equal (Agreed).
type ModeAgreement struct {
	Compared int64 `json:"compared"`
	Agreed   int64 `json:"agreed"`
}

func (m *ModeAgreement) addVerdicts(a, b domain.Verdict, count int64) {
	if !hasFailureMode(a) || !hasFailureMode(b) {
		return
	}
	m.Compared += count
	if FoldName(a.FailureMode) == FoldName(b.FailureMode) {
		m.Agreed += count
	}
}

func hasFailureMode(verdict domain.Verdict) bool {
	return verdict.IsFailure() && verdict.FailureMode != ""
}
