package migrations

import (
	"crypto/rand"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/errgroup"

	"github.com/checkup/checkup/internal/testutil"
	"github.com/checkup/checkup/internal/testutil/pgtest"
)

func TestMain(m *testing.M) { pgtest.RunTests(m) }

func openPool(t *testing.T, url string) *pgxpool.Pool {
	t.Helper()
	pool, err := pgxpool.New(t.Context(), url)
	testutil.RequireNoError(t, err)
	t.Cleanup(pool.Close)
	return pool
}

func execSQL(t *testing.T, pool *pgxpool.Pool, sql string) {
	t.Helper()
	_, err := pool.Exec(t.Context(), sql)
	testutil.RequireNoError(t, err)
}

func TestApplyMigrations_ConcurrentCalls(t *testing.T) {
	t.Parallel()
	url := pgtest.CreateDatabase(t)
	adminPool := openPool(t, url)
	execSQL(t, adminPool, `CREATE TABLE public.tasks (id int)`)

	var group errgroup.Group
	for range 6 {
		pool := openPool(t, url)
		group.Go(func() error { return ApplyMigrations(t.Context(), pool) })
	}
	testutil.RequireNoError(t, group.Wait())

	var repeatedCount, publicRelationCount int
	err := adminPool.QueryRow(t.Context(), `
		SELECT count(*) - count(DISTINCT version_id),
			(SELECT count(*) FROM pg_class WHERE relnamespace = 'public'::regnamespace)
		FROM `+versionTable).Scan(&repeatedCount, &publicRelationCount)
	testutil.RequireNoError(t, err)
	testutil.AssertEqual(t, "repeated migrations", 0, repeatedCount)
	testutil.AssertEqual(t, "relations in the public schema", 1, publicRelationCount)
}

func TestApplyMigrations_RoleWithoutCreatePrivilege(t *testing.T) {
	t.Parallel()
	url := pgtest.CreateDatabase(t)
	adminPool := openPool(t, url)
	role := "tenant_" + strings.ToLower(rand.Text()) // roles are shared by all databases of the server
	execSQL(t, adminPool, `CREATE ROLE `+role)
	tenantPool := openPool(t, url+"&role="+role)
	testutil.RequireErrorContains(t, ApplyMigrations(t.Context(), tenantPool), "grant CREATE")

	execSQL(t, adminPool, `CREATE SCHEMA checkup AUTHORIZATION `+role)
	testutil.RequireNoError(t, ApplyMigrations(t.Context(), tenantPool))
}
