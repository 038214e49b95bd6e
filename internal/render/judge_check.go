package render

import (
	"fmt"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/report"
	"github.com/checkup/checkup/internal/text"
)

// ListJudgeCheckFields returns the corrected rate with the judge's precision and recall, or the statement that the
// judge is unchecked, followed by the task's review counts. It returns nil if r has no JudgeCheck.
func ListJudgeCheckFields(r *report.Report) []Field {
	check := r.JudgeCheck
	if check == nil {
		return nil
	}
	var fields fieldList
	fields.addField("Judge check", DescribeJudgeCheck(r))
	fields.addField("Precision", describeOptionalRate(check.Precision, "of the judge's failures are real"))
	fields.addField("Recall", describeOptionalRate(check.Recall, "of real failures are found by the judge"))
	reviews := joinNonEmptyStrings(
		formatPositiveCount(check.Confirmed, "confirmed"),
		formatPositiveCount(check.Reviewed-check.Confirmed, "corrected"),
		formatPositiveCount(check.Disputed, "disputed among reviewers"),
	)
	if check.LaterReviews > 0 {
		reviews = joinNonEmptyStrings(reviews, text.FormatNumber(check.LaterReviews)+
			" left out of the corrected rate until earlier rows of the sample are reviewed")
	}
	fields.addField("Reviews", reviews)
	return fields
}

// DescribeJudgeCheck returns a headline such as "judge 14%; corrected 11% (8% to 14%) from 120 random reviews", or a
// message that the judge is unchecked. r must have a JudgeCheck.
func DescribeJudgeCheck(r *report.Report) string {
	check := r.JudgeCheck
	if r.CorrectedRate == nil {
		return describeUncheckedJudge(r)
	}
	var bound string
	if r.IsLowerBound {
		bound = "at least "
	}
	headline := fmt.Sprintf("judge %s%s; corrected %s%s (%s) from %s",
		bound, report.FormatPercent(check.JudgeRate.Estimate), bound, report.FormatPercent(r.CorrectedRate.Estimate),
		FormatInterval(*r.CorrectedRate), text.FormatCount(check.RandomReviews, "random review"))
	if check.UsesOtherTasks {
		headline += " in this agent's tasks of the last 30 days"
	}
	return headline
}

func describeUncheckedJudge(r *report.Report) string {
	check := r.JudgeCheck
	description := fmt.Sprintf("the judge is unchecked; about %s would give the true rate within 5 points",
		text.FormatCount(check.ReviewsNeeded, "random review"))
	if r.Task.Diagnosed < check.ReviewsNeeded {
		unreviewedCount := r.Task.Diagnosed - check.Reviewed
		description += fmt.Sprintf(", and this task has %s to review", text.FormatNumber(unreviewedCount))
	}
	return description + fmt.Sprintf(" (checkup review sample %d)", r.Task.ID)
}

func describeOptionalRate(rate *domain.Rate, meaning string) string {
	if rate == nil {
		return ""
	}
	return fmt.Sprintf("%s (%s) %s", report.FormatPercent(rate.Estimate), FormatInterval(*rate), meaning)
}
