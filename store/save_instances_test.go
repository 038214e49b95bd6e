package store

import (
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/testutil"
)

// waitForBlockedStatement returns when a statement in the database of f waits for a lock.
func (f *fixture) waitForBlockedStatement() {
	f.t.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		isBlocked, err := f.queryRow(f.t.Context(), pgx.RowTo[bool], `
			SELECT EXISTS (
				SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock')`)
		testutil.RequireNoError(f.t, err)
		if isBlocked {
			return
		}
	}
	f.t.Fatal("expected a blocked statement, actual none")
}

func TestSaveInstances_KeepsConcurrentlyFailedRow(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	ctx := t.Context()
	f.insertConversations(1, 2)
	taskID := f.startTask(domain.Options{})

	var saver errgroup.Group
	err := f.runTx(ctx, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, `UPDATE checkup.instances SET status = 'FAILED' WHERE conversation_id = $1`, 1)
		testutil.RequireNoError(t, err)
		saver.Go(func() error {
			instances := []*domain.Instance{newDiagnosedInstance(1), newDiagnosedInstance(2)}
			return f.SaveInstances(ctx, taskID, instances, domain.RequestUsage{})
		})
		f.waitForBlockedStatement()
		return nil
	})
	testutil.RequireNoError(t, err)
	testutil.RequireNoError(t, saver.Wait())

	actual, err := f.queryRow(ctx, pgx.RowTo[string], `
		SELECT string_agg(status, ' ' ORDER BY conversation_id) FROM checkup.instances`)
	testutil.RequireNoError(t, err)
	testutil.AssertEqual(t, "statuses", "FAILED DIAGNOSED", actual)
	testutil.AssertEqual(t, "diagnosed count", 1, f.requireTask(taskID).Diagnosed)
}
