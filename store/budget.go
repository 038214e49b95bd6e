package store

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/jackc/pgx/v5"

	"github.com/checkup/checkup/internal/domain"
)

// committedUsageSQL returns the options of task $1, the sum of its usage and its reservations excluding reservation $2,
// the number of those reservations, and its usage at the price of the Batch API.
const committedUsageSQL = `
	SELECT (SELECT options FROM checkup.tasks WHERE id = $1), sum(prompt_tokens)::bigint, sum(cached_tokens)::bigint,
		sum(cache_write_tokens)::bigint, sum(completion_tokens)::bigint, sum(reservation_count),
		(SELECT batch_usage FROM checkup.tasks WHERE id = $1)
	FROM (
		SELECT prompt_tokens, cached_tokens, cache_write_tokens, completion_tokens, 0 reservation_count
		FROM checkup.task_counters WHERE task_id = $1
		UNION ALL
		SELECT prompt_tokens, 0, 0, completion_tokens, 1
		FROM checkup.budget_reservations WHERE task_id = $1 AND id <> $2) usage`

// ReserveBudget reserves promptTokens and maxOutputTokens of the budget of the task with taskID until SaveInstances
// stores the actual usage. If the budget covers fewer than maxOutputTokens, it returns domain.ErrBudgetReserved while
// other reservations exist. Otherwise it reserves the remaining output tokens, or returns domain.ErrOverBudget if they
// are fewer than minOutputTokens. It returns domain.ErrTaskStopped if the task is not active.
func (s *Store) ReserveBudget(
	ctx context.Context, taskID, promptTokens, minOutputTokens, maxOutputTokens int64,
) (domain.BudgetReservation, error) {
	// The client generates the id, so that a retry after a lost commit acknowledgement adds no second reservation.
	reservation := domain.BudgetReservation{ID: 1 + rand.Int64N(math.MaxInt64)}
	err := s.runTx(ctx, func(tx pgx.Tx) error {
		state, err := lockTask(ctx, tx, taskID)
		if err != nil {
			return err
		}
		if !state.status.IsActive() {
			return domain.ErrTaskStopped
		}
		var options domain.Options
		var usage, batchUsage domain.Usage
		var reservationCount int
		err = tx.QueryRow(ctx, committedUsageSQL, taskID, reservation.ID).Scan(&options, &usage.PromptTokens,
			&usage.CachedTokens, &usage.CacheWriteTokens, &usage.CompletionTokens, &reservationCount, &batchUsage)
		if err != nil {
			return err
		}
		options = options.ApplyBatchDiscount(batchUsage)
		usage.PromptTokens += promptTokens
		reservation.OutputTokens = min(maxOutputTokens, options.CountAffordableOutputTokens(usage))
		switch {
		case reservation.OutputTokens < maxOutputTokens && reservationCount > 0:
			return domain.ErrBudgetReserved
		case reservation.OutputTokens < min(minOutputTokens, maxOutputTokens):
			return domain.ErrOverBudget
		}
		_, err = tx.Exec(ctx, `
			INSERT INTO checkup.budget_reservations (id, task_id, worker_id, prompt_tokens, completion_tokens)
			VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING`,
			reservation.ID, taskID, s.processID, promptTokens, reservation.OutputTokens)
		return err
	})
	return reservation, wrapError("reserve budget", err)
}
