package main_test

import (
	"testing"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/testutil"
	"github.com/checkup/checkup/internal/testutil/fakellm"
)

func TestBudget_SharedByWorkers(t *testing.T) {
	const (
		rowCount = 400
		budget   = 100_000
	)
	f := newFixture(t, fakellm.Options{Seed: 2, RowFaultRate: 0.1})
	for range 3 {
		f.StartWorker()
	}
	f.RunProcess(exitSuccess, "submit", f.WriteConversations(1, rowCount), "--budget=100k")
	f.runTaskCommand(exitPaused, "status", "--watch")
	// Another worker may have reserved a smaller request just before the pause.
	f.WaitUntilSQL(`SELECT NOT EXISTS (SELECT FROM checkup.budget_reservations)`)
	task := f.getTask(1)
	stats := f.Provider.GetStats()
	billedTokens := int64(stats.PromptTokens + stats.CompletionTokens)
	testutil.AssertEqual(t, "stop code", domain.CodeBudgetExceeded, getStopCode(task))
	assertInRange(t, "billed tokens", budget*3/4, budget, billedTokens)
	testutil.AssertEqual(t, "recorded tokens", billedTokens, task.Usage.CountTokens())

	f.RunProcess(exitSuccess, "resume", "--budget=10M", "--min-coverage=0.9")
	f.verifyTask(1, rowCount)
}

func TestBudget_CountsRequestsOfKilledWorker(t *testing.T) {
	f := newFixture(t, fakellm.Options{}, priceVariables...)
	blocker := f.BlockRequests(func(request *fakellm.Request) bool { return request.Number == 1 })
	input := f.WriteConversations(1, 800)
	process := f.StartProcess("run", input, "--budget=0.30usd")
	blocker.WaitUntilBlocked(1)
	process.KillProcess()

	task := f.runTaskCommand(exitPaused, "run", input)
	testutil.AssertEqual(t, "task id", 1, task.ID)
	testutil.AssertEqual(t, "stop code", domain.CodeBudgetExceeded, getStopCode(task))
	stats := f.Provider.GetStats()
	answeredCost := task.Options.Prices.ComputeCost(domain.Usage{
		PromptTokens:     int64(stats.PromptTokens),
		CompletionTokens: int64(stats.CompletionTokens),
	})
	assertInRange(t, "cost", 0, 0.30, *task.Cost)
	if *task.Cost <= answeredCost {
		t.Errorf("cost: expected more than the %v of the answered requests, actual %v", answeredCost, *task.Cost)
	}
}
