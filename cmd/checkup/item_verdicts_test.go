package main_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/checkup/checkup/internal/testutil"
	"github.com/checkup/checkup/internal/testutil/fakellm"
)

func TestItems_TrendAfterRetry(t *testing.T) {
	f := newFixture(t, fakellm.Options{ContentFilterRate: 0.05})
	name, counts := f.writeDailyConversations(0, "2026-11-02T08:00:00Z", "1", "")
	task := f.runTaskCommand(exitPartial, "run", name, "--agent=shop")
	testutil.AssertEqual(t, "diagnosed count before the retry", task.Diagnosed, f.findItem("A").Days[0].Diagnosed)

	f.Provider.UpdateOptions(func(options *fakellm.Options) { options.ContentFilterRate = 0 })
	f.RunProcess(exitSuccess, "retry", "1")
	for _, cause := range []string{"A", "B", "C"} {
		days := f.findItem(cause).Days
		testutil.RequireEqual(t, "day count", 1, len(days))
		testutil.AssertEqual(t, "diagnosed count", conversationsPerDay, days[0].Diagnosed)
		testutil.AssertEqual(t, "count of cause "+cause, counts[cause], days[0].Count)
	}
}

func TestItems_CasesFollowLatestVerdict(t *testing.T) {
	f := newReplayFixture(t)
	assertCaseCount := func(description string, expected int) {
		t.Helper()
		exported := f.RunProcess(exitSuccess, "item", "export", f.itemID).GetStdout()
		testutil.AssertEqual(t, "exported cases "+description, expected, strings.Count(exported, "\n"))
		detail := f.runItemCommand("show", f.itemID)
		testutil.AssertEqual(t, "listed cases "+description, expected, len(detail.Cases))
		testutil.AssertEqual(t, "count "+description, int64(expected), detail.Count)
	}
	// setDiagnosis makes the judge answer each failed conversation with members, a list of JSON object members.
	setDiagnosis := func(members string) {
		f.setProviderHook(func(w http.ResponseWriter, request *fakellm.Request) bool {
			if !strings.Contains(request.System, "failureMode") {
				return f.serveJudge(w, request)
			}
			var rows []string
			for _, match := range conversationElementPattern.FindAllStringSubmatch(request.User, -1) {
				row := formatReplayDiagnosis(false)
				if strings.Contains(match[2], faultyTurn) {
					row = members
				}
				rows = append(rows, fmt.Sprintf(`{"rowId":%q,%s}`, match[1], row))
			}
			request.WriteReply(w, formatReply(rows...), "stop")
			return true
		})
	}
	f.RunProcess(exitSuccess, "run", "--agent=shop", "--offline")
	assertCaseCount("after an offline task", 8)

	setDiagnosis(strings.Replace(formatReplayDiagnosis(false), acceptableTurn, faultyTurn, 1))
	f.RunProcess(exitSuccess, "run", "--agent=shop", "--fresh", "--since=35d")
	assertCaseCount("after three successes", 5)

	setDiagnosis(strings.Replace(formatReplayDiagnosis(true), "CAUSE-A", "CAUSE-B", 1))
	f.RunProcess(exitSuccess, "run", "--agent=shop", "--fresh", "--until=65d")
	assertCaseCount("after two failures with another cause", 3)

	setDiagnosis(formatReplayDiagnosis(true))
	f.RunProcess(exitSuccess, "run", "--agent=shop", "--fresh")
	assertCaseCount("after the original verdicts", 8)
}
