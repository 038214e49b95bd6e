package render

import (
	"cmp"
	"io"

	"github.com/checkup/checkup/internal/report"
	"github.com/checkup/checkup/internal/text"
)

// maxPrintedDeviations is the maximum number of printed deviations. A model can produce any number of distinct unknown
// keys.
const maxPrintedDeviations = 50

// WriteDrift writes drift for a terminal.
func WriteDrift(w io.Writer, drift *report.Drift) error {
	var buffer terminalBuffer
	buffer.writeLine("Task %d: %s. %s", drift.TaskID, drift.Headline, drift.JudgeDescription)
	buffer.writeLine(
		"Of %s answered in this task, not counting reused ones: %s normalised, %s repaired, %s isolated as FAILED.",
		text.FormatCount(drift.Answered, "row"), text.FormatNumber(drift.Normalised),
		text.FormatNumber(drift.Repaired), text.FormatNumber(drift.Isolated))
	if len(drift.Deviations) > 0 {
		buffer.writeLine("")
		buffer.writeTable(buildDeviationTable(limitLength(drift.Deviations, maxPrintedDeviations)))
	}
	if omittedCount := len(drift.Deviations) - maxPrintedDeviations; omittedCount > 0 {
		buffer.writeLine("  and %s more; --json lists them", text.FormatNumber(omittedCount))
	}
	if len(drift.UnknownValues) > 0 {
		rows := [][]string{{"Field", "Value", "Rows"}}
		for _, unknown := range drift.UnknownValues {
			rows = append(rows, []string{unknown.Field, unknown.Value, text.FormatNumber(unknown.Count)})
		}
		buffer.writeLine("\nUnknown enum values")
		buffer.writeTable(rows)
		buffer.writeLine(
			"\n  Where a value always means one of the rubric's own, add it to the aliases in a copy of the rubric.")
	}
	buffer.writeRowErrors(drift.Errors)
	return buffer.flushBuffer(w)
}

func buildDeviationTable(deviations []report.Deviation) [][]string {
	const maxFieldRunes = 40
	rows := [][]string{{"Field", "Kind", "Normalised", "Repaired", "Isolated"}}
	for _, deviation := range deviations {
		rows = append(rows, []string{
			cmp.Or(text.TruncateRunes(deviation.Field, maxFieldRunes), "(row or reply)"),
			deviation.Kind,
			text.FormatNumber(deviation.Normalised),
			text.FormatNumber(deviation.Repaired),
			text.FormatNumber(deviation.Isolated),
		})
	}
	return rows
}
