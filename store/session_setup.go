package store

import (
	"context"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
)

// A sessionConfigurer applies the session settings to each new connection, in as few round trips as the server allows.
type sessionConfigurer struct {
	settings map[string]string
	// isDirect is true once a connection has reached Postgres without a pooler, which would reject settings in the
	// startup packet.
	isDirect atomic.Bool
	// isPoolerChecked is true once a connection has passed checkDedicatedSession.
	isPoolerChecked atomic.Bool
}

// newSessionConfigurer returns a configurer of sessionPlannerSettings, and of idleTimeout for idle transactions.
func newSessionConfigurer(idleTimeout time.Duration) *sessionConfigurer {
	settings := maps.Clone(sessionPlannerSettings)
	settings["idle_in_transaction_session_timeout"] = strconv.FormatInt(idleTimeout.Milliseconds(), 10)
	return &sessionConfigurer{settings: settings}
}

// addStartupSettings adds the settings to the startup packet of config if the server is known to accept them.
func (c *sessionConfigurer) addStartupSettings(config *pgx.ConnConfig) {
	if c.isDirect.Load() {
		maps.Copy(config.RuntimeParams, c.settings)
	}
}

// configureSession applies the settings to conn, unless its startup packet had them. It returns errTransactionPooling
// and changes no setting if conn has no dedicated backend process.
func (c *sessionConfigurer) configureSession(ctx context.Context, conn *pgx.Conn) error {
	if c.isDirect.Load() && c.hasStartupSettings(conn.Config()) {
		return nil
	}
	var calls []string
	for name, value := range c.settings {
		calls = append(calls, fmt.Sprintf(`set_config('%s', '%s', false)`, name, value))
	}
	settingsSQL := `SELECT ` + strings.Join(calls, ", ")
	if !c.isPoolerChecked.Load() {
		// A pooler sends its clients a synthetic process id at startup, so a matching id means a direct connection.
		tag, err := conn.Exec(ctx, fmt.Sprintf(`%s WHERE pg_backend_pid() = %d`, settingsSQL, conn.PgConn().PID()))
		if err != nil {
			return err
		}
		if tag.RowsAffected() == 1 {
			c.isDirect.Store(true)
			return nil
		}
		if err := checkDedicatedSession(ctx, conn); err != nil {
			return err
		}
		c.isPoolerChecked.Store(true)
	}
	_, err := conn.Exec(ctx, settingsSQL)
	return err
}

// hasStartupSettings reports whether the startup packet of config has all settings.
func (c *sessionConfigurer) hasStartupSettings(config *pgx.ConnConfig) bool {
	for name, value := range c.settings {
		if config.RuntimeParams[name] != value {
			return false
		}
	}
	return true
}
