package pgtest_test

import (
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/checkup/checkup/internal/testutil"
	"github.com/checkup/checkup/internal/testutil/pgtest"
)

func TestMain(m *testing.M) { pgtest.RunTests(m) }

func TestCreateDatabase_Isolation(t *testing.T) {
	for _, name := range []string{"first", "second", "third"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			conn, err := pgx.Connect(t.Context(), pgtest.CreateDatabase(t))
			testutil.RequireNoError(t, err)
			defer conn.Close(t.Context())
			_, err = conn.Exec(t.Context(), "CREATE TABLE only_once ()")
			testutil.RequireNoError(t, err)
		})
	}
}
