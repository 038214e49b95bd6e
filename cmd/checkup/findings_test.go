package main_test

import (
	"testing"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/testutil"
	"github.com/checkup/checkup/internal/testutil/fakellm"
)

func TestFindings_InCSVAndShow(t *testing.T) {
	f := newFixture(t, fakellm.Options{OtherFindingRate: 1})
	f.RunProcess(exitSuccess, "run", f.WriteFile("shop.jsonl", fakellm.FormatConversations(1, 16)))
	number := 1
	for f.Provider.GetExpectedDiagnosis(number).Outcome != domain.OutcomeFailure {
		number++
	}
	finding := f.Provider.GetExpectedDiagnosis(number).OtherFindings[0]
	for _, args := range [][]string{{"results", "--format=csv"}, {"show", fakellm.FormatConversationID(number)}} {
		testutil.AssertContains(t, args[0], f.RunProcess(exitSuccess, args...).GetStdout(),
			"missing_clarification, LOW: "+finding.Summary, finding.Evidence[0], finding.PolicyQuote, "policyQuote")
	}
}
