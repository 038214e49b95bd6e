package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/jobs/jobargs"
	"github.com/checkup/checkup/status"
)

// ForEachConversationPage calls visit for each page of the conversations of the task with taskID, as GetScreeningPage
// returns them.
func (s *Store) ForEachConversationPage(ctx context.Context, taskID int64, visit func([]domain.Candidate) error) error {
	var cursor int64
	for {
		page, err := s.listTaskConversations(ctx, taskID, cursor)
		if err != nil {
			return err
		}
		if err := visit(page); err != nil || len(page) < screeningPageSize {
			return err
		}
		cursor = page[len(page)-1].ID
	}
}

// RestartScreening returns the task of job to the SCREENING stage with screening, whose sample extends the current
// sample. The existing instances remain.
func (s *Store) RestartScreening(ctx context.Context, job jobargs.Stage, screening domain.Screening) error {
	err := s.runStageTx(ctx, job, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, `UPDATE checkup.tasks SET screening = $2 WHERE id = $1`, job.TaskID, screening)
		if err != nil {
			return err
		}
		return s.advanceStage(ctx, tx, jobargs.Stage{TaskID: job.TaskID, Stage: status.Screening})
	})
	return wrapError("restart screening", err)
}

// findInstanceIDs returns the set of the ids in page, which is ordered by id, that are instances of the task with
// taskID.
func (s *Store) findInstanceIDs(ctx context.Context, taskID int64, page []domain.Candidate) (map[int64]bool, error) {
	if len(page) == 0 {
		return nil, nil
	}
	ids, err := s.queryRows(ctx, pgx.RowTo[int64], `
		SELECT conversation_id FROM checkup.instances WHERE task_id = $1 AND conversation_id BETWEEN $2 AND $3`,
		taskID, page[0].ID, page[len(page)-1].ID)
	isInstance := make(map[int64]bool, len(ids))
	for _, id := range ids {
		isInstance[id] = true
	}
	return isInstance, wrapError("list instance ids", err)
}
