package report

import (
	"fmt"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/text"
)

func (r *Report) addCaveat(format string, args ...any) {
	r.Caveats = append(r.Caveats, fmt.Sprintf(format, args...))
}

// addDiagnosisCaveats adds the caveats about candidates that have no diagnosis from a model. failures counts the
// FAILURE outcomes, and failedRows counts the rows without a valid answer.
func (r *Report) addDiagnosisCaveats(failures, failedRows domain.StratumCounts) {
	if r.Provisional {
		r.addCaveat("The task has not ended, so these figures are provisional.")
	}
	r.addInputCaveats()
	if modelChange := r.Task.DescribeModelChange(); modelChange != "" {
		r.addCaveat("%s", modelChange)
	}
	if r.FailureRate == nil {
		return
	}
	if r.Task.Judge.IsOffline() {
		r.addCaveat("A conversation on which no rule fired counts as a success, " +
			"so the true failure rate may be far above this interval.")
	}
	if failedRows.SumStratumCounts() == 0 {
		return
	}
	design := r.Design
	design.Diagnosed = design.Diagnosed.AddCounts(failedRows)
	minEstimate := design.EstimateRate(failures).Estimate
	maxEstimate := design.EstimateRate(failures.AddCounts(failedRows)).Estimate
	r.addCaveat("The judge gave no valid answer for %s, counted as neither success nor failure. "+
		"Depending on them, the estimate could be %s to %s.",
		text.FormatCount(failedRows.SumStratumCounts(),
			"FAILED row"), FormatPercent(minEstimate), FormatPercent(maxEstimate))
}

// addInputCaveats adds the caveats about text that a logging tool has removed.
func (r *Report) addInputCaveats() {
	screening := r.Task.Screening
	if redactedCount := screening.Excluded[domain.ReasonRedacted]; redactedCount > 0 {
		r.addCaveat("The logging tool redacted the messages of %s, which cannot be judged. "+
			"Enable its logging of message content.", text.FormatCount(redactedCount, "conversation"))
	}
	if screening.Truncated > 0 {
		r.addCaveat("The logging tool removed part of the text of %s, so a verdict there may be wrong.",
			text.FormatCount(screening.Truncated, "conversation"))
	}
}

// addSamplingCaveats adds the caveats about valid conversations that were not selected as candidates.
func (r *Report) addSamplingCaveats() {
	design := r.Design
	validText := text.FormatCount(design.Valid.SumStratumCounts(), "conversation")
	if r.IsTruncatedByLimit() {
		r.addCaveat("--limit took the first %s of %s, which is not a random sample, "+
			"so the figures may not hold for the rest.", text.FormatNumber(
			design.Candidates.SumStratumCounts()), validText)
	}
	if !design.Sampled {
		return
	}
	if r.Task.Screening.Sample != nil {
		r.addBoundedSampleCaveats()
		return
	}
	unflaggedText := text.FormatCount(design.Valid.Unflagged, "unflagged conversation")
	unsampledCount := design.Valid.Unflagged - design.Candidates.Unflagged
	switch {
	case design.Candidates.SumStratumCounts() == 0:
		r.addCaveat("No conversation was flagged or drawn, so nothing is known about the %s. Raise --sample.",
			validText)
	case r.FailureRate == nil:
		r.addCaveat("Sampling left out %s.", text.FormatCount(unsampledCount, "unflagged conversation"))
	case r.IsLowerBound:
		unobservedText := unflaggedText
		if design.Diagnosed.Unflagged > 0 {
			unobservedText = text.FormatCount(design.Valid.Flagged, "flagged conversation")
		}
		r.addCaveat("None of the %s was diagnosed. "+
			"Any of them may have failed, so the rates are floors and the interval is wide.", unobservedText)
	default:
		r.addCaveat("Of %s, %s were not read. "+
			"The rates take the %s diagnosed ones to stand for them, so a rare failure there may be missing.",
			unflaggedText, text.FormatNumber(unsampledCount), text.FormatNumber(design.Diagnosed.Unflagged))
	}
}

// addBoundedSampleCaveats adds the caveats of a task whose bounded sample excludes conversations.
func (r *Report) addBoundedSampleCaveats() {
	sample := "A random sample"
	if r.Task.Screening.Sample.FitsBudget {
		sample = "To fit the budget, a random sample"
	}
	limitation := "Rates and counts are weighted estimates for all of them, so a rare failure may be missing."
	switch {
	case r.Task.Judge.IsQuestion():
		limitation = "Counts are estimates for all of them, and a rare reason may be missing."
	case r.IsLowerBound:
		limitation = "Rates and counts are weighted estimates, so a rare failure may be missing."
	}
	verb := "read"
	if r.Task.Pending > 0 {
		verb = "drawn"
	}
	r.addCaveat("%s of %s of %s was %s. %s", sample, text.FormatNumber(r.Design.Candidates.SumStratumCounts()),
		text.FormatCount(r.Design.Valid.SumStratumCounts(), "conversation"), verb, limitation)
	if r.IsLowerBound {
		r.addCaveat("No diagnosis represents %s. Any of them may have failed, so the rates are lower bounds.",
			text.FormatCount(r.Design.CountUnobserved(), "conversation"))
	}
}
