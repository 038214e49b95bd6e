package pipelined

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/checkup/checkup/internal/testutil"
	"github.com/checkup/checkup/internal/testutil/pgtest"
)

func TestMain(m *testing.M) { pgtest.RunTests(m) }

const insertSQL = `INSERT INTO numbers VALUES ($1)`

// A countingConn increments writeCount for each write, which starts one round trip.
type countingConn struct {
	net.Conn
	writeCount *atomic.Int64
}

func (c countingConn) Write(data []byte) (int, error) {
	c.writeCount.Add(1)
	return c.Conn.Write(data)
}

// A fixture is a Pool of one connection to a database with the empty table "numbers".
type fixture struct {
	*Pool
	t          *testing.T
	writeCount atomic.Int64
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	f := &fixture{t: t}
	config, err := pgxpool.ParseConfig(pgtest.CreateDatabase(t))
	testutil.RequireNoError(t, err)
	config.MaxConns = 1
	config.ShouldPing = func(context.Context, pgxpool.ShouldPingParams) bool { return false }
	config.ConnConfig.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, address)
		return countingConn{conn, &f.writeCount}, err
	}
	pool, err := pgxpool.NewWithConfig(t.Context(), config)
	testutil.RequireNoError(t, err)
	t.Cleanup(pool.Close)
	f.Pool = NewPool(pool)
	_, err = f.Exec(t.Context(), `SET DateStyle = German; CREATE TABLE numbers (value int PRIMARY KEY)`)
	testutil.RequireNoError(t, err)
	f.writeCount.Store(0)
	return f
}

func (f *fixture) queryText(sql string, args ...any) (value string) {
	f.t.Helper()
	testutil.RequireNoError(f.t, f.QueryRow(f.t.Context(), sql, args...).Scan(&value))
	return value
}

func (f *fixture) listNumbers() string {
	return f.queryText(`SELECT coalesce(string_agg(value::text, ' ' ORDER BY value), '') FROM numbers`)
}

func TestPool_PreparesOnlyRepeatedStatements(t *testing.T) {
	f := newFixture(t)
	const sql = `SELECT $1::text`
	for range maxUnpreparedExecutions {
		f.queryText(sql, "a")
	}
	testutil.AssertEqual(t, "round trips", maxUnpreparedExecutions, f.writeCount.Load())
	const listSQL = `SELECT coalesce(string_agg(statement, ', '), '') FROM pg_prepared_statements`
	testutil.AssertEqual(t, "prepared statements", "", f.queryText(listSQL))
	f.queryText(sql, "a")
	testutil.AssertEqual(t, "prepared statements after another execution", sql, f.queryText(listSQL))
}

type (
	namedText  string
	namedLevel int
)

func (namedLevel) String() string { return "level" }

func TestPool_EncodesArgumentsAsPreparedStatementsDo(t *testing.T) {
	f := newFixture(t)
	fragments := []string{"", "NULL", `"`, `\`, "'", "{", "}", ",", " ", "\n", "耳", "$1"}
	fragments = append(fragments, "null", "\t", "\r", "\v", "\f", "\x01", "\u0085", "\u00a0")
	var texts []string
	for _, prefix := range fragments {
		for _, suffix := range fragments {
			texts = append(texts, prefix+suffix)
		}
	}
	instant := time.Date(2026, 3, 4, 23, 30, 0, 123456000, time.FixedZone("", -7*3600))
	boundaryTimes := []time.Time{
		time.Unix(-1, 999_999_999), time.Unix(1, 999_999_999),
		instant.AddDate(-2026, 0, 0), instant.AddDate(9000, 0, 0),
	}
	idRange := pgtype.Range[int64]{Lower: 3, LowerType: pgtype.Inclusive, UpperType: pgtype.Unbounded, Valid: true}
	argsByType := map[string][]any{
		"text":            {"", `a'\"`, namedText("b"), new("c"), (*string)(nil), nil},
		"text[]":          {texts, []string{}, []string(nil), []namedText{"a"}, []*string{nil, new("")}},
		"int":             {-5, int16(6), new(int64(7)), namedLevel(8)},
		"int8[]":          {[]int64{1 << 62}, []int{}, []namedLevel{2}},
		"float8":          {0.1, 1e-300, math.MaxFloat64, math.Inf(1), math.NaN()},
		"bool[]":          {[]bool{true, false}},
		"timestamptz":     {instant, time.Time{}, &instant},
		"timestamptz[]":   {[]time.Time{instant}, boundaryTimes, []*time.Time{nil, &instant}},
		"interval":        {-90 * time.Minute, 49 * time.Hour, time.Duration(0), -1500 * time.Nanosecond},
		"bytea":           {[]byte("\\x00\x00")},
		"bytea[]":         {[][]byte{nil, {}, []byte("\\x\x00\"")}},
		"json[]":          {[][]byte{nil, []byte(`{"a": "\u0000\\"}`), []byte(`null`)}, []string{`"a"`}},
		"jsonb":           {[]byte(`[1]`), []string{"a"}, `{"a":1}`, map[string]string(nil), []byte(nil)},
		"pg_catalog.json": {struct{ Name string }{`"`}, map[string]string{"a": "b"}},
		"int8multirange":  {pgtype.Multirange[pgtype.Range[int64]]{idRange}, pgtype.Multirange[pgtype.Range[int64]]{}},
	}
	for typeName, args := range argsByType {
		sql := fmt.Sprintf(`SELECT coalesce($1::%s::text, 'is null')`, typeName)
		for _, arg := range args {
			var expected string
			testutil.RequireNoError(t, f.Pool.Pool.QueryRow(t.Context(), sql, arg).Scan(&expected))
			testutil.AssertEqual(t, fmt.Sprintf("%T as %s", arg, typeName), expected, f.queryText(sql, arg))
		}
	}
	var actual time.Time
	row := f.QueryRow(t.Context(), `SELECT @instant::timestamptz`, pgx.NamedArgs{"instant": instant})
	testutil.RequireNoError(t, row.Scan(&actual))
	testutil.AssertEqual(t, "scanned time", instant.UnixMicro(), actual.UnixMicro())
}

func TestPool_RejectsInvalidTextAsPreparedStatementsDo(t *testing.T) {
	f := newFixture(t)
	for _, text := range []string{"a\x00b", "a\xffb"} {
		for sql, arg := range map[string]any{`SELECT $1::text`: text, `SELECT $1::text[]`: []string{text}} {
			_, err := f.Pool.Pool.Exec(t.Context(), sql, arg)
			assertSQLState(t, "22021", err)
			_, err = f.Exec(t.Context(), sql, arg)
			assertSQLState(t, "22021", err)
		}
	}
}

func TestPool_ReturnsErrorsOfRowsAndOfImplicitCommit(t *testing.T) {
	f := newFixture(t)
	ctx := t.Context()
	_, err := f.Exec(ctx, `CREATE TABLE children (parent int REFERENCES numbers INITIALLY DEFERRED)`)
	testutil.RequireNoError(t, err)
	for range maxUnpreparedExecutions + 1 {
		var value int
		err = f.QueryRow(ctx, `INSERT INTO children VALUES ($1) RETURNING parent`, 1).Scan(&value)
		assertSQLState(t, "23503", err)
		rows, _ := f.Query(ctx, `SELECT 1 / (2 - n) FROM generate_series(1, $1::int) n`, 3)
		_, err = pgx.CollectRows(rows, pgx.RowTo[int])
		assertSQLState(t, "22012", err)
		err = f.QueryRow(ctx, `SELECT value FROM numbers`).Scan(&value)
		testutil.AssertEqual(t, "error is ErrNoRows", true, errors.Is(err, pgx.ErrNoRows))
	}
}

func assertSQLState(t *testing.T, expected string, err error) {
	t.Helper()
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); !ok || pgErr.Code != expected {
		t.Errorf("expected SQLSTATE %s, actual error %v", expected, err)
	}
}

func TestRunTx_SendsBeginAndCommitWithStatements(t *testing.T) {
	f := newFixture(t)
	ctx := t.Context()
	err := f.RunTx(ctx, func(tx pgx.Tx) error {
		testutil.RequireNoError(t, DeferStatement(ctx, tx, insertSQL, 1))
		var rowCount int
		testutil.RequireNoError(t, tx.QueryRow(ctx, `SELECT count(*) FROM numbers`).Scan(&rowCount))
		return DeferStatement(ctx, tx, insertSQL, rowCount+1)
	})
	testutil.RequireNoError(t, err)
	testutil.AssertEqual(t, "round trips", 2, f.writeCount.Load())
	testutil.AssertEqual(t, "rows", "1 2", f.listNumbers())
}

func TestRunTx_IsAtomic(t *testing.T) {
	ctx := t.Context()
	errAborted := errors.New("aborted")
	transactions := map[string]func(pgx.Tx) error{
		"failed deferred statement": func(tx pgx.Tx) error {
			_, err := tx.Exec(ctx, insertSQL, 1)
			return errors.Join(err, DeferStatement(ctx, tx, insertSQL, 1))
		},
		"ignored error": func(tx pgx.Tx) error {
			_, _ = tx.Exec(ctx, insertSQL, 1)
			_, _ = tx.Exec(ctx, insertSQL, 1)
			return nil
		},
		"ignored syntax error in the first statement": func(tx pgx.Tx) error {
			_, _ = tx.Exec(ctx, `SELEC $1`, []byte{1})
			return DeferStatement(ctx, tx, insertSQL, 1)
		},
		"error after COPY": func(tx pgx.Tx) error {
			_, _ = tx.CopyFrom(ctx, pgx.Identifier{"numbers"}, []string{"value"}, pgx.CopyFromRows([][]any{{1}}))
			return errAborted
		},
		"error after a statement without arguments": func(tx pgx.Tx) error {
			_, _ = tx.Exec(ctx, `INSERT INTO numbers VALUES (1)`)
			return errAborted
		},
		"error after a statement on Conn": func(tx pgx.Tx) error {
			_, _ = tx.Conn().Exec(ctx, insertSQL, 1)
			return errAborted
		},
	}
	f := newFixture(t)
	for range maxUnpreparedExecutions + 1 {
		for name, runStatements := range transactions {
			if err := f.RunTx(ctx, runStatements); err == nil {
				t.Fatalf("%s: expected an error, actual nil", name)
			}
			testutil.AssertEqual(t, name+": rows", "", f.listNumbers())
		}
	}
	testutil.AssertEqual(t, "opened connections", 1, f.Stat().NewConnsCount())
}
