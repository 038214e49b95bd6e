package analysis

import (
	"testing"

	"github.com/checkup/checkup/internal/report"
	"github.com/checkup/checkup/internal/testutil"
)

func TestGetDrift_CountsByFieldAndKind(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	task := f.createTask(taskSeed{
		RowCount:   20,
		StatusSQL:  `CASE WHEN n <= 2 THEN 'FAILED' WHEN n = 20 THEN 'PENDING' ELSE 'DIAGNOSED' END`,
		Unfinished: true,
	})
	f.execSQL(`
		UPDATE checkup.instances SET repair_errors = first_errors WHERE conversation_id = 1;
		UPDATE checkup.instances
		SET normalizations = '[{"field":"outcome","kind":"alias"},{"field":"outcome","kind":"alias"}]'
		WHERE conversation_id BETWEEN 3 AND 9;
		UPDATE checkup.instances
		SET repaired = status = 'DIAGNOSED', first_errors = '[{"field":"severity","kind":"unknown_enum","value":"BAD"}]'
		WHERE conversation_id IN (9, 20);
		UPDATE checkup.instances SET reused = true WHERE conversation_id = 10`)

	drift, err := f.GetDrift(t.Context(), task)
	testutil.RequireNoError(t, err)
	testutil.AssertEqual(t, "answered rows", 18, drift.Answered)
	expectedDeviations := []report.Deviation{
		{Field: "outcome", Kind: "alias", Normalised: 7},
		{Field: "severity", Kind: "unknown_enum", Repaired: 1, Isolated: 2},
	}
	testutil.AssertEqual(t, "deviations", expectedDeviations, drift.Deviations)
	expectedValues := []report.UnknownValue{
		{Field: "severity", Value: "SEVERE", Count: 2},
		{Field: "severity", Value: "BAD", Count: 1},
	}
	testutil.AssertEqual(t, "unknown values", expectedValues, drift.UnknownValues)
}
