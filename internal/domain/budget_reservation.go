package domain

import (
	"errors"
	"math"
)

var (
	// ErrOverBudget means that a request exceeds the task's remaining budget.
	ErrOverBudget = errors.New("request exceeds the remaining budget")
	// ErrBudgetReserved means that a request exceeds the unreserved budget, but may be within the budget after the
	// requests in flight have completed.
	ErrBudgetReserved = errors.New("remaining budget is reserved by requests in flight")
)

// A BudgetReservation counts a request's maximum cost against a task's budget until its actual usage is saved.
type BudgetReservation struct {
	ID int64
	// OutputTokens is the number of output tokens that the reservation covers.
	OutputTokens int64
}

// A RequestUsage is the actual usage of one request.
type RequestUsage struct {
	Usage Usage
	// ReservationID is the BudgetReservation that Usage replaces, or 0.
	ReservationID int64
	// ReplyModel is the model name in the provider's response, or "".
	ReplyModel string
}

// CountAffordableOutputTokens returns the number of output tokens that o.Budget covers in addition to usage. The
// result is negative if usage exceeds the budget.
func (o Options) CountAffordableOutputTokens(usage Usage) int64 {
	if o.Budget.Tokens > 0 {
		return o.Budget.Tokens - usage.CountTokens()
	}
	remainingMoney := o.Budget.Money - o.Prices.ComputeCost(usage)
	if remainingMoney < 0 {
		return -1
	}
	outputPrice := max(o.Prices.Output, math.SmallestNonzeroFloat32)
	return int64(min(remainingMoney/outputPrice*1e6, math.MaxInt32))
}
