package judge

import (
	"testing"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/testutil"
)

func TestBuildRequest_SplitsAtContextWindow(t *testing.T) {
	rows := newRows(5)
	for _, row := range rows {
		appendMessage(row, domain.RoleAssistant, 300)
	}
	requests, _ := runSteps(t, newLimitedJudge(t, 1100), rows, newScriptedResponder(nil))
	testutil.AssertEqual(t, "requests", []string{"r1 r2 r3", "r4 r5"}, describeRequests(requests))
}
