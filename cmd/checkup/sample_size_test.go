package main_test

import (
	"encoding/json/v2"
	"fmt"
	"math"
	"net/http"
	"strings"
	"testing"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/testutil"
	"github.com/checkup/checkup/internal/testutil/fakellm"
	"github.com/checkup/checkup/internal/testutil/testenv"
	"github.com/checkup/checkup/status"
)

// importStratifiedConversations imports rowCount conversations, and assigns 10% to the suspect stratum and 50% to the
// state change stratum.
func (f *fixture) importStratifiedConversations(rowCount int) {
	f.t.Helper()
	f.RunProcess(exitSuccess, "import", f.WriteConversations(1, rowCount), "--agent=shop")
	f.ExecSQL(fmt.Sprintf(`
		UPDATE checkup.conversations SET signals = CASE WHEN id %% 10 = 1 THEN %d WHEN id %% 2 = 0 THEN %d ELSE 0 END`,
		domain.SignalToolError, domain.SignalStateChange))
}

func TestSampleSize_WeightsReportAndTrends(t *testing.T) {
	const (
		rowCount   = 17_000 // more than one screening page
		sampleSize = 290
	)
	f := newFixture(t, fakellm.Options{})
	f.importStratifiedConversations(rowCount)
	estimate := f.runTaskCommand(exitSuccess, "run", "--agent=shop", "--sample-size=290", "--dry-run")
	testutil.AssertEqual(t, "estimated candidate count", sampleSize, estimate.Candidates)
	f.RunProcess(exitSuccess, "run", "--agent=shop", "--sample-size=290")
	task := f.verifyTask(1, sampleSize)
	for stratum, expected := range []int64{60, 150, 80} {
		testutil.AssertEqual(t, "stratum size", expected, task.Screening.Sample.Strata[stratum].Selected)
	}

	weightedFailures := f.QueryValue[float64](`
		SELECT sum(CASE signals WHEN 0 THEN 6800 / 80.0 WHEN 16 THEN 8500 / 150.0 ELSE 1700 / 60.0 END)::float8
		FROM checkup.instances WHERE outcome = 'FAILURE'`)
	taskReport := f.getReport(1)
	assertInRange(t, "error of the failure rate", 0, 1e-9,
		math.Abs(taskReport.FailureRate.Estimate-weightedFailures/rowCount))
	trendFailures := f.QueryValue[float64](
		`SELECT sum(weight) FROM checkup.daily_counts WHERE series = '` + domain.SeriesFailure + `'`)
	assertInRange(t, "error of the weighted failures in the trends", 0, 1e-6, math.Abs(trendFailures-weightedFailures))

	type itemList struct {
		Items []domain.TrackedItem `json:"items"`
	}
	countByItem := map[string]int64{}
	for _, item := range f.RunProcess(exitSuccess, "items", "--agent=shop", "--json").DecodeStdout[itemList]().Items {
		countByItem[item.ID] = item.Count
	}
	var countSum float64
	for _, item := range taskReport.Items {
		assertInRange(t, "count in the item list", item.Count-1, item.Count+1, countByItem[item.ID])
		countSum += float64(item.Count)
	}
	assertInRange(t, "error of the item counts", 0, float64(len(taskReport.Items)), math.Abs(countSum-weightedFailures))

	// Reviews that confirm every verdict must reproduce the weighted rate.
	f.RunProcess(exitSuccess, "review", "sample", "--size=290")
	var labels strings.Builder
	labels.WriteString("conversationId,outcome\n")
	for _, result := range f.listResults(1) {
		var verdict domain.Verdict
		testutil.RequireNoError(t, json.Unmarshal(result.Diagnosis, &verdict))
		fmt.Fprintf(&labels, "%s,%s\n", result.ConversationID, verdict.Outcome)
	}
	f.WriteFile("labels.csv", labels.String())
	f.RunProcess(exitSuccess, "review", "import", "labels.csv")
	corrected := f.RunProcess(exitSuccess, "report", "--format=json").DecodeStdout[struct {
		Rate domain.Rate `json:"correctedRate"`
	}]().Rate
	assertInRange(t, "error of the corrected rate", 0, 1e-9, math.Abs(corrected.Estimate-weightedFailures/rowCount))

	larger := f.runTaskCommand(exitSuccess, "run", "--agent=shop", "--sample-size=400")
	testutil.AssertEqual(t, "reused count of a larger sample", sampleSize, larger.Reused)
}

func TestSampleSize_ResumesAfterKill(t *testing.T) {
	f := newFixture(t, fakellm.Options{})
	input := f.WriteConversations(1, 500)
	blocker := f.blockAfterTwoRequests()
	process := f.StartProcess("run", input, "--sample-size=100")
	blocker.WaitUntilBlocked(testenv.Concurrency)
	process.KillProcess()
	expectedIDs := f.listConversationIDs(1)
	f.setProviderHook(nil)

	task := f.runTaskCommand(exitSuccess, "run", input, "--sample-size=100")
	testutil.AssertEqual(t, "task id", 1, task.ID)
	f.verifyTaskResults(1, 100)
	testutil.AssertEqual(t, "conversations", expectedIDs, f.listConversationIDs(1))
}

func TestSampleSize_API(t *testing.T) {
	const jsonHeader = "Content-Type: application/json"
	f := newFixture(t, fakellm.Options{})
	f.importStratifiedConversations(100)
	_, baseURL := f.startServer("serve")
	for _, body := range []string{`{"sampleSize":100001}`, `{"sampleSize":5,"limit":5}`} {
		response := f.sendRequest(http.MethodPost, baseURL+apiPrefix+"/tasks", body, jsonHeader)
		assertInRange(t, "status code for "+body, 400, 422, response.statusCode)
	}
	const validBody = `{"agent":"shop","sampleSize":20}`
	response := f.sendRequest(http.MethodPost, baseURL+apiPrefix+"/tasks", validBody, jsonHeader)
	assertInRange(t, "status code", 200, 202, response.statusCode)
	f.verifyTask(1, 20)
}

func TestSchedule_FitsSampleToBudget(t *testing.T) {
	const rowCount = 3000
	tests := map[string]struct {
		budget           int64
		minUsedFraction  float64
		rowFaultRate     float64
		expectedComplete bool
	}{
		"small budget":        {budget: 40_000, minUsedFraction: 0.5},
		"frequent repairs":    {budget: 400_000, minUsedFraction: 0.7, rowFaultRate: 0.5},
		"budget for all rows": {budget: 5_000_000, expectedComplete: true},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, fakellm.Options{RowFaultRate: test.rowFaultRate})
			f.importStratifiedConversations(rowCount)
			f.StartWorker()
			f.RunProcess(exitSuccess, "schedule", "add", "s", "--cron=@every 1000h", "--agent=shop",
				fmt.Sprint("--budget=", test.budget))
			f.ExecSQL(`UPDATE checkup.schedules SET next_run_at = now()`)
			f.WaitUntilSQL(`SELECT EXISTS (SELECT FROM checkup.tasks)`)
			f.waitUntilTaskStops(1)

			task := f.getTask(1)
			t.Logf("%d candidates, %d tokens", task.Candidates, task.Usage.CountTokens())
			testutil.RequireEqual(t, "stage", status.Done, task.Stage)
			f.verifyTask(1, int(task.Screening.Sample.GetSize()))
			testutil.AssertEqual(t, "sample is complete", test.expectedComplete, task.Candidates == rowCount)
			stats := f.Provider.GetStats()
			usedFraction := float64(stats.PromptTokens+stats.CompletionTokens) / float64(test.budget)
			assertInRange(t, "used fraction of the budget", test.minUsedFraction, 1, usedFraction)
		})
	}
}

func TestSchedule_BudgetExcludesReusedDiagnoses(t *testing.T) {
	const rowCount, newRowCount = 1000, 50
	f := newFixture(t, fakellm.Options{})
	f.RunProcess(exitSuccess, "run", "--agent=shop", f.WriteConversations(1, rowCount-newRowCount))
	f.RunProcess(exitSuccess, "import", "--agent=shop", f.WriteConversations(1, rowCount))
	addArgs := []string{"schedule", "add", "s", "--cron=@every 1000h", "--agent=shop"}
	f.RunProcess(exitUsage, append(addArgs, "--budget=5")...).RequireOutput("5 tokens covers no request")
	f.RunProcess(exitSuccess, append(addArgs, "--budget=100k")...)
	f.RunProcess(exitSuccess, "schedule", "run", "s")

	task := f.getTask(2)
	testutil.AssertEqual(t, "diagnosed count", rowCount, task.Diagnosed)
	testutil.AssertEqual(t, "reused count", rowCount-newRowCount, task.Reused)
}
