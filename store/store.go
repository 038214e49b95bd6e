// Package store contains checkup's SQL and the code that scans its results. A method that changes a task's state
// commits the change in one transaction with the River jobs that it causes.
//
// An error that a user's request caused is a *domain.Error. Every other error is prefixed with its operation. Most
// methods retry while the database is unavailable, for up to Options.RetryTimeout.
package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"

	"github.com/checkup/checkup/migrations"
	"github.com/checkup/checkup/store/pipelined"
)

const (
	defaultIdleSessionTimeout = 20 * time.Second
	defaultRetryTimeout       = 5 * time.Minute
	defaultConnectTimeout     = 10 * time.Second
	defaultMaxConnections     = 16

	// processIDPrefix starts the application_name of every checkup connection.
	processIDPrefix = "checkup-"
)

// Options configure a Store. The zero value selects the defaults.
type Options struct {
	// BeforeConnect, if not nil, runs before each new connection, for example to restart a private server.
	BeforeConnect func(context.Context) error
	// OnDiskFull, if not nil, is called when writes start to fail because the disk is full.
	OnDiskFull func()
	// IdleSessionTimeout is the timeout after which the locks of a hung or disconnected process are released. The
	// default is 20 seconds.
	IdleSessionTimeout time.Duration
	// RetryTimeout is the maximum duration of a method's retries while the database is unavailable. The default is 5
	// minutes.
	RetryTimeout time.Duration
}

// A Store is one process's connection pool to checkup's database. It is safe for concurrent use.
type Store struct {
	pool    *pipelined.Pool
	options Options
	// processID is the worker id of this process and the application_name of its connections.
	processID     string
	agentContexts agentContextCache
	diskMonitor   diskMonitor

	pendingReader  *queryBatcher[[]int64, []pendingRow]
	instanceWriter *queryBatcher[saveRequest, struct{}]
	cancelBatchers context.CancelFunc
}

// OpenStore connects to the Postgres database at url with options and applies the pending migrations. The caller must
// call Close.
func OpenStore(ctx context.Context, url string, options Options) (*Store, error) {
	options.IdleSessionTimeout = cmp.Or(options.IdleSessionTimeout, defaultIdleSessionTimeout)
	options.RetryTimeout = cmp.Or(options.RetryTimeout, defaultRetryTimeout)
	s := &Store{options: options, processID: processIDPrefix + rand.Text()[:16]}
	s.diskMonitor.onDiskFull = options.OnDiskFull

	poolConfig, err := s.buildPoolConfig(url)
	if err != nil {
		return nil, err
	}
	pool, err := pgxpool.NewWithConfig(ctx, poolConfig)
	if err != nil {
		return nil, fmt.Errorf("create connection pool: %w", err)
	}
	s.pool = pipelined.NewPool(pool)
	if err := migrations.ApplyMigrations(ctx, pool); err != nil {
		s.pool.Close()
		return nil, addConnectionHint(err)
	}

	batcherCtx, cancel := context.WithCancel(WithDiskFullRetries(context.WithoutCancel(ctx)))
	s.cancelBatchers = cancel
	s.pendingReader = newQueryBatcher(batcherCtx, s.readPendingRows)
	s.instanceWriter = newQueryBatcher(batcherCtx, s.writeInstances)
	return s, nil
}

func (s *Store) buildPoolConfig(url string) (*pgxpool.Config, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		// pgx's error contains the URL, and pgx cannot mask the password in a URL that it cannot parse.
		return nil, errors.New("the value is not a Postgres URL: expected postgres://user:password@host:5432/database")
	}
	if !strings.Contains(url, "pool_max_conns") {
		config.MaxConns = defaultMaxConnections
	}
	config.ConnConfig.ConnectTimeout = cmp.Or(config.ConnConfig.ConnectTimeout, defaultConnectTimeout)
	config.ConnConfig.RuntimeParams["application_name"] = s.processID
	configurer := newSessionConfigurer(s.options.IdleSessionTimeout)
	config.AfterConnect = configurer.configureSession
	config.BeforeConnect = func(ctx context.Context, connConfig *pgx.ConnConfig) error {
		configurer.addStartupSettings(connConfig)
		if s.options.BeforeConnect == nil {
			return nil
		}
		err := s.options.BeforeConnect(ctx)
		s.diskMonitor.recordError(err)
		return err
	}
	defaultOnPgError := config.ConnConfig.OnPgError
	config.ConnConfig.OnPgError = func(conn *pgconn.PgConn, err *pgconn.PgError) (keepsConnection bool) {
		s.diskMonitor.recordError(err)
		return defaultOnPgError(conn, err)
	}
	return config, nil
}

// Close cancels the batched statements in progress and closes all connections.
func (s *Store) Close() {
	s.cancelBatchers()
	s.pool.Close()
}

// GetProcessID returns the worker id under which this process claims jobs.
func (s *Store) GetProcessID() string { return s.processID }

// NewRiverDriver returns a River driver that shares the store's connection pool.
func (s *Store) NewRiverDriver() riverdriver.Driver[pgx.Tx] { return riverpgxv5.New(s.pool.Pool) }

// GetServerVersion returns the Postgres version. It does not retry, so it can serve as a health check.
func (s *Store) GetServerVersion(ctx context.Context) (version string, err error) {
	err = s.pool.QueryRow(ctx, `SELECT current_setting('server_version')`).Scan(&version)
	return version, wrapError("get server version", err)
}
