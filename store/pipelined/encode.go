package pipelined

import (
	"cmp"
	"context"
	"database/sql/driver"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
)

// binaryResultFormats requests the binary format for all columns, so that results do not depend on settings such as
// DateStyle.
var binaryResultFormats = []int16{pgx.BinaryFormatCode}

// arrayOIDs maps the type of an element to the type of its array.
var arrayOIDs = map[uint32]uint32{
	pgtype.TextOID:        pgtype.TextArrayOID,
	pgtype.BoolOID:        pgtype.BoolArrayOID,
	pgtype.Int8OID:        pgtype.Int8ArrayOID,
	pgtype.Float8OID:      pgtype.Float8ArrayOID,
	pgtype.TimestamptzOID: pgtype.TimestamptzArrayOID,
}

// castOIDs maps the names of the types that a []byte can represent, and of their arrays, to those types.
var castOIDs = map[string]uint32{
	"bytea":   pgtype.ByteaOID,
	"bytea[]": pgtype.ByteaArrayOID,
	"json":    pgtype.JSONOID,
	"json[]":  pgtype.JSONArrayOID,
	"jsonb":   pgtype.JSONBOID,
	"jsonb[]": pgtype.JSONBArrayOID,
}

// encodeUnpreparedBatch returns the statements of batch with their arguments as text, which Postgres parses as the
// parameter types that it infers. ok is false if an argument cannot be encoded without its parameter's type.
//
// pgx.QueryExecModeExec does the same, but it cannot be selected for one batch, and it returns text results.
func encodeUnpreparedBatch(ctx context.Context, conn *pgx.Conn, batch *pgx.Batch) (encoded *pgconn.Batch, ok bool) {
	encoded = &pgconn.Batch{}
	for _, query := range batch.QueuedQueries {
		sql, args, err := rewriteNamedArgs(ctx, conn, query)
		if err != nil {
			return nil, false
		}
		values := make([][]byte, len(args))
		for index, arg := range args {
			if values[index], ok = encodeArgument(conn.TypeMap(), sql, index+1, arg); !ok {
				return nil, false
			}
		}
		encoded.ExecParams(sql, values, nil, nil, binaryResultFormats)
	}
	return encoded, true
}

// rewriteNamedArgs returns the SQL and the arguments of query with positional parameters.
func rewriteNamedArgs(ctx context.Context, conn *pgx.Conn, query *pgx.QueuedQuery) (string, []any, error) {
	if len(query.Arguments) > 0 {
		if rewriter, ok := query.Arguments[0].(pgx.QueryRewriter); ok {
			return rewriter.RewriteQuery(ctx, conn, query.SQL, query.Arguments[1:])
		}
	}
	return query.SQL, query.Arguments, nil
}

// encodeArgument returns arg, the parameter of sql at the 1-based position, in the text format of typeMap, or nil for
// NULL. ok is false if neither the Go type of arg nor a cast in sql determines the text.
func encodeArgument(typeMap *pgtype.Map, sql string, position int, arg any) (value []byte, ok bool) {
	if arg == nil {
		return nil, true
	}
	oid := cmp.Or(findCastOID(sql, position), inferOID(reflect.TypeOf(arg)))
	if oid == 0 {
		return nil, false
	}
	// With a nil buffer, an empty string would be encoded as NULL.
	value, err := typeMap.Encode(oid, pgx.TextFormatCode, arg, []byte{})
	return value, err == nil
}

// findCastOID returns the type in castOIDs to which sql casts the parameter at position, or 0.
func findCastOID(sql string, position int) uint32 {
	_, suffix, _ := strings.Cut(sql, "$"+strconv.Itoa(position)+"::")
	return castOIDs[suffix[:len(suffix)-len(strings.TrimLeft(suffix, "abcdefghijklmnopqrstuvwxyz[]"))]]
}

// inferOID returns a Postgres type whose text format represents the values of goType, or 0 if there is none. A struct
// or a map is JSON, and a slice of scalars is an array. A []byte may be bytea or JSON, so its result is 0.
func inferOID(goType reflect.Type) uint32 {
	switch goType {
	case reflect.TypeFor[time.Time]():
		return pgtype.TimestamptzOID
	case reflect.TypeFor[time.Duration]():
		return pgtype.IntervalOID
	case reflect.TypeFor[pgtype.Multirange[pgtype.Range[int64]]]():
		return pgtype.Int8multirangeOID
	}
	kind := goType.Kind()
	switch {
	case kind == reflect.Pointer:
		return inferOID(goType.Elem())
	case goType.PkgPath() == reflect.TypeFor[pgtype.Map]().PkgPath(),
		goType.Implements(reflect.TypeFor[driver.Valuer]()):
		return 0
	case kind == reflect.Struct, kind == reflect.Map:
		return pgtype.JSONOID
	case kind == reflect.String:
		return pgtype.TextOID
	case goType.Implements(reflect.TypeFor[fmt.Stringer]()):
		return 0 // pgx would encode the result of String instead of the number
	}
	switch kind {
	case reflect.Bool:
		return pgtype.BoolOID
	case reflect.Int, reflect.Int16, reflect.Int32, reflect.Int64:
		return pgtype.Int8OID
	case reflect.Float32, reflect.Float64:
		return pgtype.Float8OID
	case reflect.Slice:
		return arrayOIDs[inferOID(goType.Elem())]
	default:
		return 0
	}
}
