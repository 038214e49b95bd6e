package render

import (
	"cmp"
	"encoding/csv"
	"io"
	"slices"
	"strconv"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/report"
	"github.com/checkup/checkup/internal/text"
)

// keyColumns identify the task and the instance of a row in a labels file, because a conversationId need not be unique.
var keyColumns = []string{"checkupTask", "checkupInstance"}

// reviewColumns are the last CSV columns of a diagnosis task. judgeOutcome repeats outcome, so that an import can
// detect an edit of outcome. finalOutcome is the effective outcome, with reviews applied.
var reviewColumns = slices.Concat(keyColumns, []string{
	"judgeOutcome", "finalOutcome", "reviewOutcome", "reviewFailureMode", "reviewNote", "reviewer", "disputed",
})

// appendKeyCells appends taskID and instanceID to record, as the values of keyColumns.
func appendKeyCells(record []string, taskID, instanceID int64) []string {
	return append(record, strconv.FormatInt(taskID, 10), strconv.FormatInt(instanceID, 10))
}

// appendReviewCells appends the values of reviewColumns for result in the task with taskID to record. judgeOutcome is
// "" if result has no diagnosis.
func appendReviewCells(record []string, taskID int64, result *domain.Result, judgeOutcome string) []string {
	record = appendKeyCells(record, taskID, result.Instance)
	record = append(record, judgeOutcome)
	review := result.Review
	if review == nil {
		return append(record, judgeOutcome, "", "", "", "", "")
	}
	finalOutcome := cmp.Or(result.Corrected, &domain.CorrectedVerdict{Outcome: domain.Outcome(judgeOutcome)}).Outcome
	return append(record, string(finalOutcome), string(review.Outcome), report.EscapeCSVCell(review.FailureMode),
		report.EscapeCSVCell(review.Note), report.EscapeCSVCell(review.Reviewer), strconv.FormatBool(result.Disputed))
}

// describeReview returns the latest review of result, such as "FAILURE, other by Ada (disputed): wrong total", or "".
func describeReview(result *domain.Result) string {
	review := result.Review
	if review == nil {
		return ""
	}
	description := string(review.Outcome) + wrapNonEmptyString(", ", review.FailureMode, "")
	description += wrapNonEmptyString(" by ", review.Reviewer, "")
	if result.Disputed {
		description += " (disputed)"
	}
	return description + wrapNonEmptyString(": ", review.Note, "")
}

// WriteReviewSample writes rows of the task with taskID to w as a template for a labels file, with a byte order mark if
// hasBOM is true. It omits the judge's verdicts, which would bias the reviewer.
func WriteReviewSample(w io.Writer, taskID int64, rows []domain.SampleRow, hasBOM bool) error {
	records := [][]string{append([]string{"conversationId", "outcome", "failureMode", "note"}, keyColumns...)}
	if hasBOM {
		records[0][0] = "\ufeff" + records[0][0]
	}
	for _, row := range rows {
		record := []string{report.EscapeCSVCell(row.ConversationID), "", "", ""}
		records = append(records, appendKeyCells(record, taskID, row.Instance))
	}
	return csv.NewWriter(w).WriteAll(records)
}

// WriteReviewImport writes summary, followed by the judge check of r, the task's report after the import.
func WriteReviewImport(w io.Writer, summary domain.ReviewImport, r *report.Report) error {
	var buffer terminalBuffer
	buffer.writeLine("Task %d: imported %s, %s against the judge's outcome.",
		r.Task.ID, text.FormatCount(summary.Reviews, "review"), text.FormatNumber(summary.Corrections))
	if summary.Undiagnosed > 0 {
		buffer.writeLine("Not counted until the row is diagnosed: %s.", text.FormatCount(summary.Undiagnosed, "review"))
	}
	if summary.Unmatched > 0 {
		buffer.writeLine("Not imported: %s whose id is not in this task, such as %q.",
			text.FormatCount(summary.Unmatched, "label"), summary.UnmatchedID)
	}
	for _, field := range ListJudgeCheckFields(r) {
		buffer.writeLine("  %-13s %s", field.Label, field.Value)
	}
	return buffer.flushBuffer(w)
}
