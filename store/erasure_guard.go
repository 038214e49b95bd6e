package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/store/pipelined"
)

const latestErasureSQL = `SELECT coalesce(max(id), 0) FROM checkup.erasures`

type erasureGuardKey struct{}

// WithErasureGuard returns a context for reading conversation text and writing data derived from it. After a later
// erasure, writes of matches, items, summaries and reports in that context return domain.ErrConcurrentErasure.
func (s *Store) WithErasureGuard(ctx context.Context) (context.Context, error) {
	erasureID, err := s.queryRow(ctx, pgx.RowTo[int64], latestErasureSQL)
	return context.WithValue(ctx, erasureGuardKey{}, erasureID), wrapError("get latest erasure", err)
}

// runGuardedTx is runTx with the check that WithErasureGuard describes. write must write or lock a table in
// lockErasedTablesSQL, so that no erasure can commit between the check and the commit.
func (s *Store) runGuardedTx(ctx context.Context, write func(tx pgx.Tx) error) error {
	return s.runTx(ctx, func(tx pgx.Tx) error {
		if err := write(tx); err != nil {
			return err
		}
		return checkErasureGuard(ctx, tx)
	})
}

// execGuardedStatement runs the statement sql with args in runGuardedTx.
func (s *Store) execGuardedStatement(ctx context.Context, sql string, args ...any) error {
	return s.runGuardedTx(ctx, func(tx pgx.Tx) error {
		return pipelined.DeferStatement(ctx, tx, sql, args...)
	})
}

func checkErasureGuard(ctx context.Context, tx pgx.Tx) error {
	expectedID, isGuarded := ctx.Value(erasureGuardKey{}).(int64)
	if !isGuarded {
		return nil
	}
	var actualID int64
	if err := tx.QueryRow(ctx, latestErasureSQL).Scan(&actualID); err != nil {
		return err
	}
	if actualID != expectedID {
		return domain.ErrConcurrentErasure
	}
	return nil
}
