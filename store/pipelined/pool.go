// Package pipelined reduces the number of round trips to Postgres, which dominate the duration of a short command on a
// remote database. It prepares a statement only after repeated executions, and sends BEGIN, COMMIT and deferred writes
// together with other statements.
//
// Only packages store and riverops import pipelined.
package pipelined

import (
	"context"
	"sync"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	// maxUnpreparedExecutions is the number of executions of a statement after which each connection prepares it.
	maxUnpreparedExecutions = 20
	// maxCountedStatements bounds Pool.executionCounts, because the filters of a request generate SQL.
	maxCountedStatements = 4096
)

// A Pool is a pgxpool.Pool whose Exec, Query, QueryRow and SendBatch need one round trip for a new statement.
type Pool struct {
	*pgxpool.Pool

	mu sync.Mutex
	// executionCounts is keyed by SQL.
	executionCounts map[string]int
}

// NewPool returns a Pool that uses the connections of pool.
func NewPool(pool *pgxpool.Pool) *Pool {
	return &Pool{Pool: pool, executionCounts: map[string]int{}}
}

// Exec runs the single statement sql with args.
func (p *Pool) Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error) {
	if len(args) == 0 {
		return p.Pool.Exec(ctx, sql) // pgx uses the simple protocol, which prepares nothing
	}
	return readCommandTag(p.SendBatch(ctx, newBatch(sql, args)))
}

// Query runs sql with args. The connection is released when the rows are closed.
func (p *Pool) Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error) {
	return readRows(p.SendBatch(ctx, newBatch(sql, args)))
}

// QueryRow runs sql with args, and returns the first row.
func (p *Pool) QueryRow(ctx context.Context, sql string, args ...any) pgx.Row {
	rows, _ := p.Query(ctx, sql, args...) // Scan returns the query's error
	return firstRow{rows}
}

// SendBatch runs the statements of batch in one implicit transaction.
func (p *Pool) SendBatch(ctx context.Context, batch *pgx.Batch) pgx.BatchResults {
	conn, err := p.Acquire(ctx)
	if err != nil {
		return &batchResults{err: err}
	}
	return &releasingResults{BatchResults: p.SendBatchOnConn(ctx, conn.Conn(), batch), conn: conn}
}

// SendBatchOnConn is like SendBatch, but sends batch on conn.
func (p *Pool) SendBatchOnConn(ctx context.Context, conn *pgx.Conn, batch *pgx.Batch) pgx.BatchResults {
	if p.countExecutions(batch) {
		if encoded, ok := encodeUnpreparedBatch(ctx, conn, batch); ok {
			reader := conn.PgConn().ExecBatch(ctx, encoded)
			return &batchResults{reader: reader, typeMap: conn.TypeMap(), unreadQueries: batch.QueuedQueries}
		}
	}
	return conn.SendBatch(ctx, batch)
}

// countExecutions counts one execution of each statement of batch, and reports whether any of them is still within
// maxUnpreparedExecutions.
func (p *Pool) countExecutions(batch *pgx.Batch) (hasUnpreparedStatement bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.executionCounts) >= maxCountedStatements {
		clear(p.executionCounts)
	}
	for _, query := range batch.QueuedQueries {
		if p.executionCounts[query.SQL] < maxUnpreparedExecutions {
			p.executionCounts[query.SQL]++
			hasUnpreparedStatement = true
		}
	}
	return hasUnpreparedStatement
}

func newBatch(sql string, args []any) *pgx.Batch {
	batch := &pgx.Batch{}
	batch.Queue(sql, args...)
	return batch
}
