package stats

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/checkup/checkup/internal/testutil"
)

func newMatrix(truePositives, falsePositives, falseNegatives, trueNegatives int64) ConfusionMatrix {
	return ConfusionMatrix{
		TruePositives:  truePositives,
		FalsePositives: falsePositives,
		FalseNegatives: falseNegatives,
		TrueNegatives:  trueNegatives,
	}
}

// The first three cases are textbook examples: two raters of 50 grant proposals, and two matrices with equal accuracy
// but different marginal totals.
func TestComputeKappa(t *testing.T) {
	for matrix, expected := range map[ConfusionMatrix]float64{
		newMatrix(20, 5, 10, 15):  0.4,
		newMatrix(45, 15, 25, 15): 0.1304,
		newMatrix(25, 35, 5, 35):  0.2593,
		newMatrix(7, 0, 0, 3):     1,
		newMatrix(0, 5, 5, 0):     -1,
		newMatrix(0, 0, 4, 6):     0,
	} {
		name := fmt.Sprintf("kappa of %+v", matrix)
		testutil.AssertEqual(t, name, &expected, matrix.ComputeKappa(), cmpopts.EquateApprox(0, 0.00005))
	}
}

func TestConfusionMatrix_Metrics(t *testing.T) {
	matrix := newMatrix(6, 2, 4, 8)
	testutil.AssertEqual(t, "precision", new(0.75), matrix.ComputePrecision())
	testutil.AssertEqual(t, "recall", new(0.6), matrix.ComputeRecall())
	testutil.AssertEqual(t, "accuracy", new(0.7), matrix.ComputeAccuracy())
}

func TestConfusionMatrix_UndefinedMetrics(t *testing.T) {
	matrix := ConfusionMatrix{TrueNegatives: 9}
	testutil.AssertEqual(t, "accuracy", new(1.0), matrix.ComputeAccuracy())
	testutil.AssertEqual(t, "kappa", nil, matrix.ComputeKappa())
	testutil.AssertEqual(t, "precision", nil, matrix.ComputePrecision())
	testutil.AssertEqual(t, "recall", nil, matrix.ComputeRecall())
}
