package report_test

import (
	"fmt"
	"testing"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/report"
	"github.com/checkup/checkup/internal/testutil"
)

func TestParseOutcome(t *testing.T) {
	for expected, values := range map[domain.Outcome][]string{
		domain.OutcomeSuccess: {"1", "1.0", "1,0", "TRUE", " Pass ", "success", "Resolved.", "ＰＡＳＳ"},
		domain.OutcomeFailure: {"0", "0.00", "False", "FAIL", "failed", "FAILURE"},
		"":                    {"", " "},
	} {
		for _, value := range values {
			actual, err := report.ParseOutcome(value)
			testutil.RequireNoError(t, err)
			testutil.AssertEqual(t, fmt.Sprintf("outcome of %q", value), expected, actual)
		}
	}
}

func TestParseOutcome_InvalidValue(t *testing.T) {
	for _, value := range []string{"0.5", "2", "-1", "maybe", "NaN"} {
		_, err := report.ParseOutcome(value)
		testutil.RequireErrorContains(t, err, value)
	}
}

func newLabel(location, id string, outcome domain.Outcome, failureMode string) report.Label {
	review := domain.Review{Outcome: outcome, FailureMode: failureMode}
	return report.Label{Key: report.LabelKey{ID: id}, Location: location, Review: review}
}

// matchCandidates matches ids to labels as the instances from 1, each with its id as content.
func matchCandidates(labels report.Labels, ids ...string) {
	for index, id := range ids {
		labels.MatchCandidate(id, report.LabelMatch{Instance: int64(index + 1), ContentHash: []byte(id)})
	}
}

func TestLabels(t *testing.T) {
	labels := report.Labels{}
	for _, label := range []report.Label{
		newLabel("line 2", "'=a", "fail", "lost context"),
		newLabel("line 2", "b", "pass", "other"),
		newLabel("line 2", "b", "1", ""),
		newLabel("line 2", "c", "", ""),
		newLabel("line 2", "d", "0", "none"),
	} {
		testutil.RequireNoError(t, labels.AddLabel(label))
	}
	matchCandidates(labels, "=a", "b", "c")
	var actual []domain.Review
	for _, label := range labels.ListMatchedLabels() {
		actual = append(actual, label.Review)
	}
	expected := []domain.Review{
		{Outcome: domain.OutcomeFailure, FailureMode: "lost context"},
		{Outcome: domain.OutcomeSuccess},
	}
	testutil.AssertEqual(t, "matched labels", expected, actual)
	unmatchedCount, unmatchedID := labels.CountUnmatchedLabels()
	testutil.AssertEqual(t, "unmatched count", 1, unmatchedCount)
	testutil.AssertEqual(t, "unmatched id", "d", unmatchedID)

	testutil.RequireErrorContains(t, labels.AddLabel(newLabel("line 9", "b", "fail", "")), "line 9", "line 2")
	err := labels.AddLabel(newLabel("line 10", " ", "fail", ""))
	testutil.RequireErrorContains(t, err, "line 10", "no conversationId")
}

func TestLabels_StrippedLeadingZeros(t *testing.T) {
	labels := report.Labels{}
	for _, id := range []string{"0", "7", "8", "9", "a"} {
		testutil.RequireNoError(t, labels.AddLabel(newLabel("line 2", id, "fail", "")))
	}
	matchCandidates(labels, "000", "007", "08", "8", "008", "09", "009", "0a")
	actual := map[string][]int64{}
	for _, label := range labels.ListMatchedLabels() {
		for _, match := range label.Matches {
			actual[label.Key.ID] = append(actual[label.Key.ID], match.Instance)
		}
	}
	testutil.AssertEqual(t, "instances", map[string][]int64{"0": {1}, "7": {2}, "8": {4}, "9": {6, 7}}, actual)
	err := labels[report.LabelKey{ID: "9"}].RequireUniqueContent(1)
	testutil.RequireErrorContains(t, err, "line 2", "ambiguous", "6 and 7")
}
