package store

import (
	"testing"

	"github.com/checkup/checkup/internal/testutil"
)

func TestOpenStore_ConfiguresEachConnection(t *testing.T) {
	f := newFixture(t)
	for range 4 {
		conn, err := f.pool.Acquire(t.Context())
		testutil.RequireNoError(t, err)
		t.Cleanup(conn.Release)
		var settings string
		err = conn.QueryRow(t.Context(), `
			SELECT current_setting('enable_seqscan') || ' ' || current_setting('idle_in_transaction_session_timeout')`).
			Scan(&settings)
		testutil.RequireNoError(t, err)
		testutil.AssertEqual(t, "settings", "off 20s", settings)
	}
}
