package store

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/status"
)

const (
	// hasCalibrationHeartbeatSQL is the condition that the process of a RUNNING calibration is alive.
	hasCalibrationHeartbeatSQL = `(updated_at > now() - interval '30 seconds')`

	selectCalibrationsSQL = `
		SELECT id, agent, status, error, judged_count, total_count, result, created_at,
			` + hasCalibrationHeartbeatSQL + `
		FROM checkup.calibrations `
)

func scanCalibration(row pgx.CollectableRow) (c domain.Calibration, err error) {
	var hasHeartbeat bool
	err = row.Scan(&c.ID, &c.Agent, &c.Status, &c.Error, &c.JudgedCount, &c.TotalCount, &c.Result, &c.CreatedAt,
		&hasHeartbeat)
	c.CreatedAt = c.CreatedAt.UTC()
	if c.Status == status.Running && !hasHeartbeat {
		c.Status = status.Failed
		c.Error = "the process that ran the calibration has stopped: start a new one"
	}
	return c, err
}

// GetCalibration returns the calibration with id, or a CodeNotFound error.
func (s *Store) GetCalibration(ctx context.Context, id int64) (domain.Calibration, error) {
	calibration, err := s.queryRow(ctx, scanCalibration, selectCalibrationsSQL+`WHERE id = $1`, id)
	if errors.Is(err, pgx.ErrNoRows) {
		return calibration, domain.Errorf(domain.CodeNotFound, "there is no calibration %d", id)
	}
	return calibration, wrapError("get calibration", err)
}

// ListCalibrations returns the latest limit calibrations of agent, newest first.
func (s *Store) ListCalibrations(ctx context.Context, agent string, limit int) ([]domain.Calibration, error) {
	calibrations, err := s.queryRows(ctx, scanCalibration,
		selectCalibrationsSQL+`WHERE agent = $1 ORDER BY id DESC LIMIT $2`, agent, limit)
	return calibrations, wrapError("list calibrations", err)
}

// CreateCalibration stores a RUNNING calibration with totalCount and returns its id. It returns a CodeConflict error if
// agent already has a RUNNING calibration.
func (s *Store) CreateCalibration(ctx context.Context, agent string, totalCount int) (id int64, err error) {
	err = s.runGuidelinesTx(ctx, func(tx pgx.Tx) error {
		return tx.QueryRow(ctx, `
			INSERT INTO checkup.calibrations (agent, total_count) SELECT $1, $2
			WHERE NOT EXISTS (
				SELECT FROM checkup.calibrations
				WHERE agent = $1 AND status = 'RUNNING' AND `+hasCalibrationHeartbeatSQL+`)
			RETURNING id`,
			agent, totalCount).Scan(&id)
	})
	if errors.Is(err, pgx.ErrNoRows) {
		return 0, domain.Errorf(domain.CodeConflict, "a calibration of agent %q is running: wait for its result", agent)
	}
	return id, wrapError("create calibration", err)
}

// SaveCalibrationProgress stores judgedCount for the calibration with id, and updates the calibration's heartbeat.
func (s *Store) SaveCalibrationProgress(ctx context.Context, id, judgedCount int64) error {
	_, err := s.execStatement(ctx,
		`UPDATE checkup.calibrations SET judged_count = $2, updated_at = now() WHERE id = $1 AND status = 'RUNNING'`,
		id, judgedCount)
	return wrapError("save calibration progress", err)
}

// FailCalibration sets the status of the calibration with id to FAILED, with message as the cause.
func (s *Store) FailCalibration(ctx context.Context, id int64, message string) error {
	_, err := s.execStatement(ctx,
		`UPDATE checkup.calibrations SET status = 'FAILED', error = $2 WHERE id = $1`, id, message)
	return wrapError("save calibration error", err)
}

// CompleteCalibration stores result and its proposals for calibration, and links the proposals to the reviews with
// reviewIDs. It sets the ID of each proposal.
func (s *Store) CompleteCalibration(
	ctx context.Context, calibration domain.Calibration, result *domain.CalibrationResult, reviewIDs []int64,
) error {
	err := s.runGuidelinesTx(ctx, func(tx pgx.Tx) (err error) {
		for index := range result.Proposals {
			proposal := &result.Proposals[index]
			proposal.ID, err = proposeGuideline(ctx, tx, calibration.Agent, proposal.Text, calibration.ID, reviewIDs)
			if err != nil {
				return err
			}
		}
		_, err = tx.Exec(ctx, `
			UPDATE checkup.calibrations SET status = 'COMPLETED', judged_count = $2, result = $3 WHERE id = $1`,
			calibration.ID, calibration.JudgedCount, result)
		return err
	})
	return wrapError("save calibration", err)
}

// ListCandidates returns the stored conversations with ids, in that order.
func (s *Store) ListCandidates(ctx context.Context, ids []int64) ([]domain.Candidate, error) {
	candidates, err := s.queryCandidates(ctx, scanCandidate, `
		SELECT `+candidateColumnsSQL+`
		FROM unnest($1::bigint[]) WITH ORDINALITY u (id, ordinal),
			LATERAL (SELECT * FROM checkup.conversations WHERE id = u.id`+optimizationFence+`) c
		ORDER BY u.ordinal`,
		ids)
	return candidates, wrapError("list candidates", err)
}
