package screen

import "github.com/checkup/checkup/internal/domain"

// These fractions of a task's budget control the size of a sample that must fit that budget.
const (
	// pilotBudgetFraction is the maximum fraction of the budget for the estimated cost of the first rows, from which
	// the model's actual usage is measured.
	pilotBudgetFraction = 0.1
	// maxBudgetFraction is the maximum fraction of the budget for the sample. The remainder is reserved for estimation
	// errors, scenario grouping and item summaries.
	maxBudgetFraction = 0.85
)

const (
	// minReliableRowCount is the number of billed rows below which an extension of the sample may cost at most
	// maxSpendingGrowth times the amount spent.
	minReliableRowCount = 64
	maxSpendingGrowth   = 3
	// minSampleGrowth is the minimum increase, as a fraction of the current cost, by which a sample is extended unless
	// the extension completes it.
	minSampleGrowth = 0.1
)

// FitSampleSize returns the size to which the sample of task can grow within its budget. The values of sampler are the
// estimated costs of the conversations, as fractions of the budget, and 0 for a reusable diagnosis. The estimates are
// scaled by the actual usage of the rows so far, which includes reasoning tokens, repairs and matching. isComplete is
// true if the sample cannot grow beyond size with any budget.
func FitSampleSize(sampler *Sampler[float64], task domain.Task) (size int64, isComplete bool) {
	var currentSize int64
	if plan := task.Screening.Sample; plan != nil {
		currentSize = plan.GetSize()
	}
	var costs []float64
	for entry := range sampler.YieldEntries() {
		costs = append(costs, entry.Value)
	}
	maxSize := int64(len(costs))
	size = min(currentSize, maxSize)

	currentCost := 0.0
	for _, cost := range costs[:size] {
		currentCost += cost
	}
	allowance := computeAllowance(task, currentCost)
	addedCost := 0.0
	minSize := int64(domain.StratumCount)
	for size < maxSize && (addedCost+costs[size] <= allowance || size < minSize) {
		addedCost += costs[size]
		size++
	}
	if size < maxSize && addedCost < currentCost*minSampleGrowth {
		return currentSize, false
	}
	return size, size == maxSize
}

// computeAllowance returns the maximum estimated cost of the rows to add to task, whose rows have the estimated cost
// currentCost.
func computeAllowance(task domain.Task, currentCost float64) float64 {
	spent := task.Options.ComputeBudgetFraction(task.Usage)
	if money := task.Options.Budget.Money; money > 0 {
		spent -= task.Options.Prices.ComputeBatchDiscount(task.BatchUsage) / money
	}
	billedCount := task.Candidates - task.Reused
	if billedCount <= 0 {
		return min(pilotBudgetFraction, maxBudgetFraction-spent)
	}
	if spent == 0 { // the provider has reported no usage
		return maxBudgetFraction - currentCost
	}
	available := maxBudgetFraction - spent
	if billedCount < minReliableRowCount {
		available = min(available, maxSpendingGrowth*spent)
	}
	return available * currentCost / spent
}
