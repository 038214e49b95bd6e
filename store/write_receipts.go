package store

import (
	"math"
	"math/rand/v2"
)

// A statement that adds to a counter is not idempotent, and is retried if the acknowledgement of its commit is lost.
// It therefore inserts a receipt with an id that all of its attempts share, and has no effect if that id exists.
const (
	// isFirstAttemptSQL is the condition that no earlier attempt of the statement has committed.
	isFirstAttemptSQL = `EXISTS (SELECT FROM receipt)`

	// deleteExpiredReceiptsSQL retains receipts far longer than Options.RetryTimeout, because a suspended process may
	// retry late.
	deleteExpiredReceiptsSQL = `
		DELETE FROM checkup.write_receipts WHERE id = ANY(ARRAY(
			SELECT id FROM checkup.write_receipts WHERE created_at < now() - interval '1 day'
			ORDER BY created_at LIMIT 1000 FOR UPDATE SKIP LOCKED))`
)

// buildReceiptSQL returns the WITH query that isFirstAttemptSQL reads. parameter is the placeholder of the id.
func buildReceiptSQL(parameter string) string {
	return `receipt AS (
		INSERT INTO checkup.write_receipts (id) VALUES (` + parameter + `) ON CONFLICT DO NOTHING RETURNING id)`
}

func generateReceiptID() int64 { return rand.Int64N(math.MaxInt64) }
