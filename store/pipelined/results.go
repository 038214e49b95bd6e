package pipelined

import (
	"cmp"
	"errors"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgxpool"
)

var errNoResult = errors.New("the batch has no further result")

// batchResults implements pgx.BatchResults for an unprepared batch. If reader is nil, all methods return err.
type batchResults struct {
	reader        *pgconn.MultiResultReader
	typeMap       *pgtype.Map
	unreadQueries []*pgx.QueuedQuery
	err           error
}

func (r *batchResults) Exec() (pgconn.CommandTag, error) {
	rows, _ := r.Query() // Err returns the query's error
	rows.Close()
	r.err = cmp.Or(r.err, rows.Err())
	return rows.CommandTag(), r.err
}

func (r *batchResults) Query() (pgx.Rows, error) {
	if r.err == nil && !r.reader.NextResult() {
		r.err = cmp.Or(r.reader.Close(), errNoResult)
	}
	if r.err != nil {
		return failedRows{r.err}, r.err
	}
	r.unreadQueries = r.unreadQueries[1:]
	return pgx.RowsFromResultReader(r.typeMap, r.reader.ResultReader()), nil
}

func (r *batchResults) QueryRow() pgx.Row {
	rows, _ := r.Query() // Scan returns the query's error
	return firstRow{rows}
}

// Close runs the callbacks of the unread queries, and returns the first error.
func (r *batchResults) Close() error {
	for r.err == nil && len(r.unreadQueries) > 0 {
		err := readResult(r, r.unreadQueries[0])
		r.err = cmp.Or(r.err, err)
	}
	if r.reader != nil {
		r.err = cmp.Or(r.err, r.reader.Close())
	}
	return r.err
}

// Tx returns nil, because Pool.RunTx replaces pgx.Batch.BeginTx.
func (r *batchResults) Tx() pgx.Tx { return nil }

// releasingResults releases conn when it is closed.
type releasingResults struct {
	pgx.BatchResults
	conn *pgxpool.Conn
}

func (r *releasingResults) Close() error {
	defer r.conn.Release()
	return r.BatchResults.Close()
}

// readResult passes the next result of results to the callback of query, or discards that result if there is none.
func readResult(results pgx.BatchResults, query *pgx.QueuedQuery) error {
	if query.Fn != nil {
		return query.Fn(results)
	}
	_, err := results.Exec()
	return err
}

// readCommandTag returns the next command tag of results, and closes results.
func readCommandTag(results pgx.BatchResults) (pgconn.CommandTag, error) {
	tag, err := results.Exec()
	return tag, cmp.Or(err, results.Close())
}

// readRows returns the next rows of results. Closing the rows closes results.
func readRows(results pgx.BatchResults) (pgx.Rows, error) {
	rows, err := results.Query()
	if err != nil {
		_ = results.Close() // err is the relevant error
		return failedRows{err}, err
	}
	return &closingRows{Rows: rows, results: results}, nil
}

// closingRows closes results after the last row. The implicit commit ends there, so Err includes its error.
type closingRows struct {
	pgx.Rows
	// results is nil after Close.
	results  pgx.BatchResults
	closeErr error
}

func (r *closingRows) Next() bool {
	hasRow := r.Rows.Next()
	if !hasRow {
		r.Close()
	}
	return hasRow
}

func (r *closingRows) Close() {
	if r.results == nil {
		return
	}
	r.Rows.Close()
	r.closeErr = r.results.Close()
	r.results = nil
}

func (r *closingRows) Err() error { return cmp.Or(r.Rows.Err(), r.closeErr) }

// firstRow implements pgx.Row for the first of rows.
type firstRow struct {
	rows pgx.Rows
}

func (r firstRow) Scan(destinations ...any) error {
	if !r.rows.Next() {
		return cmp.Or(r.rows.Err(), pgx.ErrNoRows)
	}
	err := r.rows.Scan(destinations...)
	r.rows.Close()
	return cmp.Or(err, r.rows.Err())
}

// failedRows implements pgx.Rows for a query that failed with err.
type failedRows struct {
	err error
}

func (r failedRows) Err() error                                 { return r.err }
func (r failedRows) Scan(...any) error                          { return r.err }
func (r failedRows) Values() ([]any, error)                     { return nil, r.err }
func (failedRows) Close()                                       {}
func (failedRows) Next() bool                                   { return false }
func (failedRows) CommandTag() pgconn.CommandTag                { return pgconn.CommandTag{} }
func (failedRows) FieldDescriptions() []pgconn.FieldDescription { return nil }
func (failedRows) RawValues() [][]byte                          { return nil }
func (failedRows) Conn() *pgx.Conn                              { return nil }
func (failedRows) TypeMap() *pgtype.Map                         { return nil }
