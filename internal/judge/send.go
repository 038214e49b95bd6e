package judge

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/llm"
	"github.com/checkup/checkup/rubric"
)

// A BudgetReserver reserves promptTokens and between minOutputTokens and maxOutputTokens for one request. It returns
// domain.ErrOverBudget if the remaining budget is too small, and domain.ErrBudgetReserved if the request may fit once
// the requests in flight have ended. Saving a RequestUsage with the reservation's ID releases the reservation.
type BudgetReserver func(
	ctx context.Context, promptTokens, minOutputTokens, maxOutputTokens int64,
) (domain.BudgetReservation, error)

// sendRequest sends request for rows once, within the concurrency limit and the budget. It saves the usage of a failed
// request and returns the usage of a successful one, which the caller must save with the results.
func (b *batchRun) sendRequest(
	ctx context.Context, rows []Row, request llm.Request,
) (llm.Reply, domain.RequestUsage, error) {
	var noUsage domain.RequestUsage
	select {
	case b.RequestSlots <- struct{}{}:
		defer func() { <-b.RequestSlots }()
	case <-b.Stop:
	}
	if b.isStopped() {
		return llm.Reply{}, noUsage, domain.ErrTaskStopped
	}
	if b.CheckRows != nil && len(rows) > 0 {
		if err := b.CheckRows(ctx, rows); err != nil {
			return llm.Reply{}, noUsage, err
		}
	}

	reply, usage, err := b.createCompletion(ctx, request)
	// A stream that failed before its first complete row is a transport error, not invalid model output.
	if reply.StreamError != nil && !b.hasAnsweredRow(reply.Text, rows) {
		err = reply.StreamError
	}
	if err == nil {
		b.Provider.recordReply()
		usage.ReplyModel = reply.Model
		return reply, usage, nil
	}

	if usage != noUsage && ctx.Err() == nil {
		if err := b.Sink.SaveResults(ctx, nil, usage); err != nil {
			return llm.Reply{}, noUsage, err
		}
	}
	if errors.Is(err, llm.ErrStopped) {
		err = domain.ErrTaskStopped
	}
	return llm.Reply{}, noUsage, err
}

func (b *batchRun) hasAnsweredRow(truncatedReply string, rows []Row) bool {
	if len(rows) == 0 {
		return false
	}
	checks := b.Judge.rubric.CheckReply(truncatedReply, true, convertToPromptRows(rows))
	return slices.ContainsFunc(checks, func(check rubric.CheckResult) bool { return check.State != rubric.Unanswered })
}

// createCompletion sends request under a budget reservation if there is a budget. The usage is valid even if the error
// is not nil.
func (b *batchRun) createCompletion(ctx context.Context, request llm.Request) (llm.Reply, domain.RequestUsage, error) {
	if b.ReserveBudget == nil {
		reply, err := b.Provider.CreateCompletion(ctx, request)
		return reply, domain.RequestUsage{Usage: reply.Usage}, err
	}

	promptTokens := b.Judge.fixedTokens + domain.EstimateTokens(request.User)
	maxOutputTokens := b.Provider.GetMaxOutputTokens(request.OutputTokens)
	reservation, err := b.waitForBudget(ctx, promptTokens, request.OutputTokens, maxOutputTokens)
	if err != nil {
		return llm.Reply{}, domain.RequestUsage{}, err
	}
	request.MaxTokens = int(reservation.OutputTokens)
	reply, err := b.Provider.CreateCompletion(ctx, request)
	return reply, domain.RequestUsage{Usage: reply.Usage, ReservationID: reservation.ID}, err
}

// waitForBudget blocks until the maximum cost of a request with promptTokens and an output limit between
// minOutputTokens and maxOutputTokens is reserved, and returns the reservation. It reports an exhausted budget to the
// sink.
func (b *batchRun) waitForBudget(
	ctx context.Context, promptTokens, minOutputTokens, maxOutputTokens int,
) (domain.BudgetReservation, error) {
	// For JSON and numbers, the actual token count is up to 1.5 times promptTokens.
	maxPromptTokens := int64(promptTokens) * 3 / 2
	for {
		reservation, err := b.ReserveBudget(ctx, maxPromptTokens, int64(minOutputTokens), int64(maxOutputTokens))
		if errors.Is(err, domain.ErrOverBudget) {
			return reservation, b.reportFatalError(ctx, domain.CodeBudgetExceeded)
		}
		if !errors.Is(err, domain.ErrBudgetReserved) {
			return reservation, err
		}
		if err := b.waitForRetry(ctx, initialBackoff/2+rand.N(initialBackoff)); err != nil {
			return reservation, err
		}
	}
}
