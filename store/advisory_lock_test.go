package store

import (
	"testing"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/checkup/checkup/internal/testutil"
	"github.com/checkup/checkup/store/pipelined"
)

// A statement that is sent together with a lock must read the writes of the lock's previous holder, both before and
// after the statement is prepared.
func TestAcquireAdvisoryLock_SerializesPipelinedStatements(t *testing.T) {
	const transactionCount = 100
	f := newFixture(t)
	ctx := t.Context()
	f.execSQL(`CREATE TABLE sequence_numbers (value int)`)
	var group errgroup.Group
	for range transactionCount {
		group.Go(func() error {
			return f.runTx(ctx, func(tx pgx.Tx) error {
				if err := f.acquireAdvisoryLock(ctx, tx, submitLock); err != nil {
					return err
				}
				return pipelined.DeferStatement(ctx, tx,
					`INSERT INTO sequence_numbers SELECT count(*) FROM sequence_numbers`)
			})
		})
	}
	testutil.RequireNoError(t, group.Wait())
	distinctCount, err := f.queryRow(ctx, pgx.RowTo[int], `SELECT count(DISTINCT value) FROM sequence_numbers`)
	testutil.RequireNoError(t, err)
	testutil.AssertEqual(t, "distinct values", transactionCount, distinctCount)
}
