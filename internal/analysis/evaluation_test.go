package analysis

import (
	"testing"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/report"
	"github.com/checkup/checkup/internal/stats"
	"github.com/checkup/checkup/internal/testutil"
)

// evaluationSeed has a failure in every sixth conversation, and one FAILED row.
var evaluationSeed = taskSeed{
	RowCount:       25,
	FailureModeSQL: `CASE WHEN n % 6 = 0 THEN 'other' ELSE 'none' END`,
	StatusSQL:      `CASE n WHEN 25 THEN 'FAILED' ELSE 'DIAGNOSED' END`,
}

func TestEvaluateMetadata(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	task := f.createTask(evaluationSeed)
	evaluation, err := f.EvaluateMetadata(t.Context(), task, "run.reward")
	testutil.RequireNoError(t, err)

	expected := stats.ConfusionMatrix{TruePositives: 2, FalsePositives: 2, FalseNegatives: 4, TrueNegatives: 16}
	testutil.AssertEqual(t, "confusion matrix", expected, evaluation.Confusion)
	testutil.AssertEqual(t, "undiagnosed", 1, evaluation.Undiagnosed)
	testutil.AssertEqual(t, "accuracy", 0.75, *evaluation.Accuracy)
	testutil.AssertEqual(t, "kappa", 0.25, *evaluation.Kappa)
	testutil.RequireEqual(t, "disagreements", 6, len(evaluation.Disagreements))
	testutil.AssertEqual(t, "second disagreement", "c6", evaluation.Disagreements[1].ConversationID)
	testutil.AssertContains(t, "its summary", evaluation.Disagreements[1].Summary, "Summary 6 ")
	testutil.AssertEqual(t, "first signal", "any", evaluation.Signals[0].Signal)
	testutil.AssertEqual(t, "its precision", 0.25, *evaluation.Signals[0].Precision)

	expectedErrorByKey := map[string]string{
		"channel": `"app" is not an outcome`,
		"card":    "[CARD_1]",
		"missing": "their keys include",
	}
	for key, expectedError := range expectedErrorByKey {
		_, err := f.EvaluateMetadata(t.Context(), task, key)
		testutil.RequireErrorContains(t, err, expectedError)
	}
}

func newLabel(id string, outcome domain.Outcome, failureMode string) report.Label {
	return report.Label{Key: report.LabelKey{ID: id}, Review: domain.Review{Outcome: outcome, FailureMode: failureMode}}
}

func TestEvaluateLabels(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	task := f.createTask(evaluationSeed)
	labels := report.Labels{}
	testutil.RequireNoError(t, labels.AddLabel(newLabel("unknown", "pass", "")))
	_, err := f.EvaluateLabels(t.Context(), task, labels, "the file")
	assertErrorCode(t, "no matching label", domain.CodeNotFound, err)

	testutil.RequireNoError(t, labels.AddLabel(newLabel("c6", "FAIL", "Other")))
	testutil.RequireNoError(t, labels.AddLabel(newLabel(" c1 ", "1", "")))
	evaluation, err := f.EvaluateLabels(t.Context(), task, labels, "the file")
	testutil.RequireNoError(t, err)
	testutil.AssertEqual(t, "compared", 2, evaluation.Compared)
	testutil.AssertEqual(t, "kappa", 1, *evaluation.Kappa)
	testutil.AssertEqual(t, "unmatched", 1, evaluation.Unmatched)
	testutil.AssertEqual(t, "unlabelled", 22, evaluation.Unlabelled)
	testutil.AssertEqual(t, "equal failure modes", 1, evaluation.Modes.Agreed)
}
