package judge

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/screen"
)

// A ResultSink receives the output of a Runner. Its methods are called concurrently.
type ResultSink interface {
	// SaveResults stores results, which may be empty, and the usage of the request that produced them.
	SaveResults(ctx context.Context, results []Result, usage domain.RequestUsage) error
	// StopOnFatalError is called when no further request can succeed or is permitted, with the cause in code.
	// RunBatch returns a non-nil result. After a nil result, an interrupted request returns domain.ErrTaskStopped.
	StopOnFatalError(ctx context.Context, code domain.ErrorCode) error
}

// A Runner executes batches synchronously. Its fields must not change during RunBatch.
type Runner struct {
	Judge *Judge
	// Provider is nil for the offline judge, which derives each reply from the screening rules.
	Provider *Provider
	Sink     ResultSink
	// Parts is nil if a row that exceeds the context window must fail instead of being divided.
	Parts PartStore
	// CheckRows, if not nil, is called before each request for rows. An error prevents the request.
	CheckRows func(ctx context.Context, rows []Row) error

	// RequestSlots is a semaphore whose capacity limits the requests in flight. Runners may share it.
	RequestSlots chan struct{}
	// Stop, once closed, prevents further requests. Replies in flight are still saved. It may be nil.
	Stop <-chan struct{}
	// ReserveBudget is nil if there is no budget.
	ReserveBudget BudgetReserver
	// RecordStopReason, if not nil, receives the provider's masked error before Sink.StopOnFatalError receives code.
	RecordStopReason func(code domain.ErrorCode, reason string)
	// Breaker is nil if invalid output is not limited.
	Breaker *InvalidOutputBreaker

	// Timeout applies to each first request, and RepairTimeout to each repair request and probe.
	Timeout       time.Duration
	RepairTimeout time.Duration
	// OutageTimeout is the timeout for retrying a request while the provider answers no request.
	OutageTimeout time.Duration
}

// A batchRun is the state of one call of RunBatch that its concurrent requests share.
type batchRun struct {
	*Runner

	// breakerBatch is shared with the runs of a divided row's parts.
	breakerBatch *breakerBatch
}

// RunBatch obtains and saves a final result for each of rows, and returns nil only if all are saved. Otherwise it
// returns domain.ErrTaskStopped, or an error of ctx, Sink, CheckRows or ReserveBudget.
func (r *Runner) RunBatch(ctx context.Context, rows []Row) error {
	run := &batchRun{Runner: r, breakerBatch: &breakerBatch{}}
	if r.Breaker != nil {
		defer r.Breaker.finishBatch(run.breakerBatch)
	}
	return run.executeActions(ctx, PlanBatch(rows))
}

// executeActions executes actions that do not result from a reply and therefore have no usage to save.
func (b *batchRun) executeActions(ctx context.Context, actions Actions) error {
	if len(actions.Save) > 0 {
		if err := b.Sink.SaveResults(ctx, actions.Save, domain.RequestUsage{}); err != nil {
			return err
		}
	}
	return b.executeRequests(ctx, actions.ListRequests())
}

// executeRequests executes states concurrently and returns the first error. An error does not cancel the other
// requests, because their replies are billed regardless.
func (b *batchRun) executeRequests(ctx context.Context, states []RequestState) error {
	if len(states) == 1 {
		return b.executeRequest(ctx, states[0])
	}
	var group errgroup.Group
	for _, state := range states {
		group.Go(func() error { return b.executeRequest(ctx, state) })
	}
	return group.Wait()
}

// executeRequest executes the request for state and all of its follow-up requests.
func (b *batchRun) executeRequest(ctx context.Context, state RequestState) error {
	if b.Provider == nil {
		reply, err := screen.BuildOfflineReply(convertToPromptRows(state.Rows), b.Judge.rubric.HasFindings())
		if err != nil {
			return fmt.Errorf("build offline reply: %w", err)
		}
		return b.executeActions(ctx, b.Judge.ApplyResponse(state, Response{Text: reply}))
	}

	prepared, actions := b.Judge.BuildRequest(state)
	if actions.Divide != nil {
		return b.executeDividedRow(ctx, *actions.Divide)
	}
	if prepared == nil {
		return b.executeActions(ctx, addErrorReason(actions, state.SizeErrorReason))
	}
	request := prepared.Request
	request.Stop = b.Stop
	request.Timeout = b.Timeout
	if state.IsRepair {
		request.Timeout = b.RepairTimeout
	}
	requestPermit, err := b.acquirePermit(ctx)
	if err != nil {
		return err
	}
	response, usage, err := b.sendWithRetry(ctx, state.Rows, request)
	if err != nil {
		b.Breaker.returnPermit(requestPermit)
		return err
	}

	actions = b.Judge.ApplyResponse(prepared.State, response)
	if response.ErrorCode != "" {
		b.Breaker.returnPermit(requestPermit)
		return b.executeActions(ctx, addErrorReason(actions, response.ErrorReason))
	}
	hasValidRow := slices.ContainsFunc(actions.Save, func(r Result) bool { return r.Status == domain.RowDiagnosed })
	if hasValidRow && requestPermit != (permit{}) {
		b.Breaker.DisableLimit()
		requestPermit = permit{}
	}
	if err := b.Sink.SaveResults(ctx, actions.Save, usage); err != nil {
		b.Breaker.returnPermit(requestPermit)
		return err
	}
	if err := b.Breaker.consumePermit(ctx, b.breakerBatch, requestPermit, state.IsRepair, b.Sink); err != nil {
		return err
	}
	return b.executeRequests(ctx, actions.ListRequests())
}

// acquirePermit blocks until Breaker allows a request. If Breaker is nil, it returns the zero permit, which the methods
// of a nil breaker accept.
func (b *batchRun) acquirePermit(ctx context.Context) (permit, error) {
	if b.Breaker == nil {
		return permit{}, nil
	}
	return b.Breaker.acquirePermit(ctx, b.breakerBatch, b.Stop)
}

// reportFatalError passes code to the sink and returns the non-nil error that ends the request.
func (b *batchRun) reportFatalError(ctx context.Context, code domain.ErrorCode) error {
	if err := b.Sink.StopOnFatalError(ctx, code); err != nil {
		return err
	}
	return domain.ErrTaskStopped
}

func (b *batchRun) isStopped() bool {
	select {
	case <-b.Stop:
		return true
	default:
		return false
	}
}

// waitForRetry sleeps for delay. It returns an error early if Stop is closed or ctx is canceled.
func (b *batchRun) waitForRetry(ctx context.Context, delay time.Duration) error {
	select {
	case <-time.After(delay):
		return nil
	case <-b.Stop:
		return domain.ErrTaskStopped
	case <-ctx.Done():
		return ctx.Err()
	}
}
