package report_test

import (
	"testing"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/report"
	"github.com/checkup/checkup/internal/testutil"
	"github.com/checkup/checkup/validate"
)

func TestDrift_CountsEachRowOnce(t *testing.T) {
	unknownSeverity := domain.ValidationMessage{Field: "severity", Kind: validate.UnknownEnum, Value: "SEVERE"}
	problems := []domain.ValidationMessage{unknownSeverity}
	drift := report.NewDrift(domain.Task{})
	drift.AddCount(domain.DriftCount{Repaired: true, FirstErrors: problems, Count: 3})
	drift.AddCount(domain.DriftCount{
		Code:         domain.CodeInvalidOutput,
		FirstErrors:  problems,
		RepairErrors: problems,
		Count:        2,
	})
	drift.RankDeviations()

	expectedCounts := report.DeviationCounts{Repaired: 3, Isolated: 2}
	testutil.AssertEqual(t, "totals", expectedCounts, drift.DeviationCounts)
	testutil.AssertEqual(t, "deviations",
		[]report.Deviation{{Field: "severity", Kind: validate.UnknownEnum, DeviationCounts: expectedCounts}},
		drift.Deviations)
	testutil.AssertEqual(t, "unknown values",
		[]report.UnknownValue{{Field: "severity", Value: "SEVERE", Count: 5}}, drift.UnknownValues)
}
