package store

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// poolerProbeCount is the number of backend PID comparisons in checkDedicatedSession. Under load from other clients, a
// single comparison may not detect a pooler.
const poolerProbeCount = 10

var errTransactionPooling = errors.New("a connection pooler such as PgBouncer is in transaction or statement mode, " +
	"but checkup's locks need session mode: set pool_mode=session for this database, or connect to Postgres directly")

// checkDedicatedSession returns errTransactionPooling unless conn has a dedicated backend process. It changes no
// session state, which a pooler in transaction mode would leak to its other clients.
func checkDedicatedSession(ctx context.Context, conn *pgx.Conn) error {
	expectedPID, err := queryBackendPID(ctx, conn.PgConn())
	if err != nil {
		return err
	}
	otherConn, err := pgconn.ConnectConfig(ctx, &conn.Config().Config)
	if err != nil {
		return err
	}
	defer otherConn.Close(ctx)
	// A pooler either assigns its most recently used server connection to otherConn, or rotates its server connections,
	// which changes the backend PID of conn.
	for range poolerProbeCount {
		actualPID, err := queryBackendPID(ctx, conn.PgConn())
		if err != nil {
			return err
		}
		otherPID, err := queryBackendPID(ctx, otherConn)
		if err != nil {
			return err
		}
		if actualPID != expectedPID || otherPID == expectedPID {
			return errTransactionPooling
		}
	}
	return nil
}

// queryBackendPID returns the backend process id of conn. It uses the simple protocol, which prepares no statement.
func queryBackendPID(ctx context.Context, conn *pgconn.PgConn) (string, error) {
	results, err := conn.Exec(ctx, `SELECT pg_backend_pid()`).ReadAll()
	if err != nil {
		return "", err
	}
	return string(results[0].Rows[0][0]), nil
}
