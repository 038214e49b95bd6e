package pipelined

import (
	"context"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// txStatusIdle is the transaction status of a connection that is not in a transaction.
const txStatusIdle = 'I'

var errManagedTransaction = errors.New("only RunTx may begin, commit or roll back the transaction")

// RunTx calls fn in a transaction, which commits if fn returns nil. BEGIN is sent with the first statement of fn, and
// COMMIT with the statements that DeferBatch has deferred.
func (p *Pool) RunTx(ctx context.Context, fn func(tx pgx.Tx) error) error {
	conn, err := p.Acquire(ctx)
	if err != nil {
		return err
	}
	defer conn.Release()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	tx := &transaction{pool: p, conn: conn.Conn(), ctx: ctx, deferredQueries: []*pgx.QueuedQuery{{SQL: "BEGIN"}}}
	defer tx.rollBackOpenTx()
	if err := fn(tx); err != nil {
		return err
	}
	tag, err := readCommandTag(tx.SendBatch(ctx, newBatch("COMMIT", nil)))
	if err == nil && tag.String() == "ROLLBACK" {
		return pgx.ErrTxCommitRollback
	}
	return err
}

// GetTxContext returns a context that is canceled when tx ends. tx must be from RunTx.
func GetTxContext(tx pgx.Tx) context.Context { return tx.(*transaction).ctx }

// DeferBatch sends batch together with the next statement of tx or with its COMMIT, which then returns any error of
// batch. It sends batch immediately if a statement has a callback, or if tx is not from RunTx. The caller must not
// modify the arguments of batch afterwards.
func DeferBatch(ctx context.Context, tx pgx.Tx, batch *pgx.Batch) error {
	hasCallback := func(query *pgx.QueuedQuery) bool { return query.Fn != nil }
	pipelinedTx, ok := tx.(*transaction)
	if !ok || slices.ContainsFunc(batch.QueuedQueries, hasCallback) {
		return tx.SendBatch(ctx, batch).Close()
	}
	pipelinedTx.deferredQueries = append(pipelinedTx.deferredQueries, batch.QueuedQueries...)
	return nil
}

// DeferStatement is DeferBatch in tx for the statement sql with args.
func DeferStatement(ctx context.Context, tx pgx.Tx, sql string, args ...any) error {
	return DeferBatch(ctx, tx, newBatch(sql, args))
}

// A transaction implements pgx.Tx for RunTx.
type transaction struct {
	pool *Pool
	conn *pgx.Conn
	// ctx is canceled when RunTx returns.
	ctx context.Context
	// deferredQueries precede the next statement. They have no callbacks.
	deferredQueries []*pgx.QueuedQuery
	// deferredErr is the error of deferredQueries. All later statements return it without being sent, because BEGIN
	// or a write may not have run.
	deferredErr error
}

func (t *transaction) SendBatch(ctx context.Context, batch *pgx.Batch) pgx.BatchResults {
	if t.deferredErr != nil {
		return &batchResults{err: t.deferredErr}
	}
	deferredQueries := t.deferredQueries
	t.deferredQueries = nil
	combined := &pgx.Batch{QueuedQueries: slices.Concat(deferredQueries, batch.QueuedQueries)}
	results := t.pool.SendBatchOnConn(ctx, t.conn, combined)
	for range deferredQueries {
		if _, t.deferredErr = results.Exec(); t.deferredErr != nil {
			_ = results.Close() // deferredErr is the relevant error
			return &batchResults{err: t.deferredErr}
		}
	}
	return results
}

// sendDeferredQueries sends deferredQueries before an operation that cannot be part of a batch.
func (t *transaction) sendDeferredQueries(ctx context.Context) error {
	if len(t.deferredQueries) == 0 {
		return t.deferredErr
	}
	return t.SendBatch(ctx, &pgx.Batch{}).Close()
}

// rollBackOpenTx ends a transaction that has not committed. If ROLLBACK fails, the pool closes the connection.
func (t *transaction) rollBackOpenTx() {
	if t.conn.PgConn().TxStatus() != txStatusIdle {
		_, _ = t.conn.Exec(t.ctx, "ROLLBACK")
	}
}

// Exec runs sql with args. As in pgx, sql may consist of several statements if args is empty.
func (t *transaction) Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error) {
	if len(args) > 0 {
		return readCommandTag(t.SendBatch(ctx, newBatch(sql, args)))
	}
	if err := t.sendDeferredQueries(ctx); err != nil {
		return pgconn.CommandTag{}, err
	}
	return t.conn.Exec(ctx, sql)
}

func (t *transaction) Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error) {
	return readRows(t.SendBatch(ctx, newBatch(sql, args)))
}

func (t *transaction) QueryRow(ctx context.Context, sql string, args ...any) pgx.Row {
	rows, _ := t.Query(ctx, sql, args...) // Scan returns the query's error
	return firstRow{rows}
}

func (t *transaction) CopyFrom(
	ctx context.Context, table pgx.Identifier, columns []string, source pgx.CopyFromSource,
) (int64, error) {
	if err := t.sendDeferredQueries(ctx); err != nil {
		return 0, err
	}
	return t.conn.CopyFrom(ctx, table, columns, source)
}

func (t *transaction) Prepare(ctx context.Context, name, sql string) (*pgconn.StatementDescription, error) {
	return t.conn.Prepare(ctx, name, sql)
}

// Conn returns the connection within the transaction. If deferredQueries fail, the connection is closed, so that no
// statement can run outside the transaction.
func (t *transaction) Conn() *pgx.Conn {
	if err := t.sendDeferredQueries(t.ctx); err != nil {
		_ = t.conn.Close(t.ctx) // deferredErr is the relevant error
	}
	return t.conn
}

// LargeObjects returns an unusable value, because checkup stores no large objects.
func (t *transaction) LargeObjects() pgx.LargeObjects { return pgx.LargeObjects{} }

func (t *transaction) Begin(context.Context) (pgx.Tx, error) { return nil, errManagedTransaction }
func (t *transaction) Commit(context.Context) error          { return errManagedTransaction }
func (t *transaction) Rollback(context.Context) error        { return errManagedTransaction }
