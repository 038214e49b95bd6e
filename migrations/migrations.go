// Package migrations creates and upgrades the checkup schema, including River's tables.
package migrations

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"log/slog"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"
)

// Schema is the Postgres schema that contains all of checkup's tables.
const Schema = "checkup"

const (
	versionTable = Schema + ".schema_version"
	// riverSchemaVersion is the version of River's schema. It is pinned, because package riverops runs SQL on River's
	// tables.
	riverSchemaVersion = 8
	// minServerVersion is the minimum Postgres version, in the format of server_version_num.
	minServerVersion       = 140000
	sqlStateUndefinedTable = "42P01"
)

//go:embed *.sql
var sqlFiles embed.FS

// ApplyMigrations runs the pending migrations on pool under an advisory lock. It returns an error if a newer version of
// checkup has migrated the database.
func ApplyMigrations(ctx context.Context, pool *pgxpool.Pool) error {
	db := stdlib.OpenDBFromPool(pool)
	defer db.Close()

	provider, err := newProvider(db, pool)
	if err != nil {
		return fmt.Errorf("load migrations: %w", err)
	}
	sources := provider.ListSources()
	latestVersion := sources[len(sources)-1].Version
	isCurrent, err := checkSchemaVersion(ctx, pool, latestVersion)
	if err != nil || isCurrent {
		return err
	}

	// The lock must also cover CREATE SCHEMA, which runs before goose would acquire its own lock.
	pooledConn, err := pool.Acquire(ctx)
	if err != nil {
		return fmt.Errorf("acquire migration connection: %w", err)
	}
	conn := pooledConn.Hijack()
	defer conn.Close(ctx)
	if _, err := conn.Exec(ctx, `SELECT pg_advisory_lock(hashtextextended('checkup migrations', 0))`); err != nil {
		return fmt.Errorf("acquire migration lock: %w", err)
	}
	if err := prepareSchema(ctx, conn); err != nil {
		return err
	}
	if _, err := provider.Up(ctx); err != nil {
		return fmt.Errorf("migrate the database: %w", err)
	}
	// A newer version of checkup may have migrated the database while this process waited for the lock.
	_, err = checkSchemaVersion(ctx, pool, latestVersion)
	return err
}

// newProvider returns a provider for db with River's migrations, which run on pool, as version 1, followed by the
// embedded SQL files.
func newProvider(db *sql.DB, pool *pgxpool.Pool) (*goose.Provider, error) {
	migrateUp := &goose.GoFunc{RunDB: func(ctx context.Context, _ *sql.DB) error { return migrateRiver(ctx, pool) }}
	migrations := []*goose.Migration{goose.NewGoMigration(1, migrateUp, nil)}
	entries, err := sqlFiles.ReadDir(".")
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		migration, err := newFileMigration(entry.Name())
		if err != nil {
			return nil, err
		}
		migrations = append(migrations, migration)
	}
	return goose.NewProvider(goose.DialectPostgres, db, nil,
		goose.WithTableName(versionTable),
		goose.WithGoMigrations(migrations...),
		goose.WithDisableGlobalRegistry(true))
}

// newFileMigration returns a migration that sends the embedded file called name as one query. goose would need a round
// trip for each statement.
func newFileMigration(name string) (*goose.Migration, error) {
	version, err := goose.NumericComponent(name)
	if err != nil {
		return nil, err
	}
	execFile := func(ctx context.Context, tx *sql.Tx) error {
		statements, err := sqlFiles.ReadFile(name)
		if err == nil {
			_, err = tx.ExecContext(ctx, string(statements))
		}
		return err
	}
	return goose.NewGoMigration(version, &goose.GoFunc{RunTx: execFile}, nil), nil
}

// prepareSchema checks the server version of conn and creates Schema if it does not exist.
func prepareSchema(ctx context.Context, conn *pgx.Conn) error {
	var serverVersion int
	var hasSchema bool
	err := conn.QueryRow(ctx, `SELECT current_setting('server_version_num')::int, to_regnamespace($1) IS NOT NULL`,
		Schema).Scan(&serverVersion, &hasSchema)
	if err != nil {
		return fmt.Errorf("read server version: %w", err)
	}
	if serverVersion < minServerVersion {
		return fmt.Errorf("the server runs Postgres %d; use version %d or later",
			serverVersion/10000, minServerVersion/10000)
	}
	// CREATE SCHEMA IF NOT EXISTS requires the CREATE privilege even if the schema exists.
	if hasSchema {
		return nil
	}
	if _, err := conn.Exec(ctx, `CREATE SCHEMA `+Schema); err != nil {
		return fmt.Errorf("create the schema %q (grant CREATE on the database, or create it for this user): %w",
			Schema, err)
	}
	return nil
}

// checkSchemaVersion reports whether the database of pool is at latestVersion. It returns an error for a later version.
func checkSchemaVersion(ctx context.Context, pool *pgxpool.Pool, latestVersion int64) (isCurrent bool, err error) {
	var version int64
	// QueryExecModeExec saves the round trip that would prepare the statement.
	err = pool.QueryRow(ctx, `SELECT coalesce(max(version_id), 0) FROM `+versionTable, pgx.QueryExecModeExec).
		Scan(&version)
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); ok && pgErr.Code == sqlStateUndefinedTable {
		return false, nil
	}
	if err != nil {
		return false, fmt.Errorf("read schema version: %w", err)
	}
	if version > latestVersion {
		return false, fmt.Errorf(
			"the database is from a newer checkup (schema version %d; this version supports up to %d): upgrade checkup",
			version, latestVersion)
	}
	return version == latestVersion, nil
}

func migrateRiver(ctx context.Context, pool *pgxpool.Pool) error {
	config := &rivermigrate.Config{Schema: Schema, Logger: slog.New(slog.DiscardHandler)}
	migrator, err := rivermigrate.New(riverpgxv5.New(pool), config)
	if err != nil {
		return fmt.Errorf("create River migrator: %w", err)
	}
	options := &rivermigrate.MigrateOpts{TargetVersion: riverSchemaVersion}
	if _, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, options); err != nil {
		return fmt.Errorf("migrate River's tables: %w", err)
	}
	return nil
}
