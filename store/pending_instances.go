package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/checkup/checkup/internal/domain"
)

// pendingInstancesSQL is a FROM clause that joins the ids in $2, as u, to the PENDING instances i of task $1.
const pendingInstancesSQL = `
	unnest($2::bigint[]) WITH ORDINALITY u (id, ordinal),
	LATERAL (
		SELECT * FROM checkup.instances
		WHERE task_id = $1 AND conversation_id = u.id AND status = 'PENDING'` + optimizationFence + `) i`

// A pendingRow is a PENDING instance whose conversation is not decoded yet.
type pendingRow struct {
	instance       *domain.Instance
	agentContextID int64
	agentContext   *AgentContext
	body           []byte
	isTaskRunning  bool
	// batchIndex is the index of the instance's batch in the arguments of readPendingRows.
	batchIndex int
}

// ListPendingInstances returns the PENDING instances among instanceIDs in the task with taskID, with their
// conversations. It returns domain.ErrTaskStopped if an instance is PENDING and the task is not RUNNING.
func (s *Store) ListPendingInstances(
	ctx context.Context, taskID int64, instanceIDs []int64,
) ([]*domain.Instance, error) {
	const operation = "list pending instances"
	rows, err := s.pendingReader.submitCall(ctx, taskID, instanceIDs)
	if err != nil || len(rows) == 0 {
		return nil, wrapError(operation, err)
	}
	if !rows[0].isTaskRunning {
		return nil, domain.ErrTaskStopped
	}
	return decodePendingRows(rows)
}

// decodePendingRows returns the instances of rows, with their conversations.
func decodePendingRows(rows []pendingRow) ([]*domain.Instance, error) {
	instances := make([]*domain.Instance, len(rows))
	for index, row := range rows {
		if err := decodeMessages(row.instance.Conversation, row.agentContext, row.body); err != nil {
			return nil, wrapError("decode pending instances", err)
		}
		instances[index] = row.instance
	}
	return instances, nil
}

// readPendingRows returns the PENDING instances of the task with taskID for each list of ids in batches. It is the
// query of Store.pendingReader.
func (s *Store) readPendingRows(ctx context.Context, taskID int64, batches [][]int64) ([][]pendingRow, error) {
	var instanceIDs []int64
	var batchIndexes []int32
	for batchIndex, batch := range batches {
		for _, instanceID := range batch {
			instanceIDs = append(instanceIDs, instanceID)
			batchIndexes = append(batchIndexes, int32(batchIndex))
		}
	}
	rows, err := s.queryRows(ctx, scanPendingRow, `
		SELECT ($3::int[])[u.ordinal], u.id, i.first_errors, coalesce(i.raw, ''), c.agent_context_id, c.body,
			(SELECT status = 'RUNNING' FROM checkup.tasks WHERE id = $1)
		FROM `+pendingInstancesSQL+`,
			LATERAL (SELECT agent_context_id, body FROM checkup.conversations WHERE id = u.id`+optimizationFence+`) c`,
		taskID, instanceIDs, batchIndexes)
	if err != nil {
		return nil, err
	}
	agentContextIDs := extractColumn(rows, func(row pendingRow) int64 { return row.agentContextID })
	agentContexts, err := s.loadAgentContexts(ctx, agentContextIDs...)
	if err != nil {
		return nil, err
	}
	rowsByBatch := make([][]pendingRow, len(batches))
	for _, row := range rows {
		row.agentContext = agentContexts[row.agentContextID]
		rowsByBatch[row.batchIndex] = append(rowsByBatch[row.batchIndex], row)
	}
	return rowsByBatch, nil
}

func scanPendingRow(row pgx.CollectableRow) (pendingRow, error) {
	instance := &domain.Instance{Status: domain.RowPending, Conversation: &domain.Conversation{}}
	pending := pendingRow{instance: instance}
	var firstErrors []byte
	err := row.Scan(&pending.batchIndex, &instance.ID, &firstErrors, &instance.Raw, &pending.agentContextID,
		&pending.body, &pending.isTaskRunning)
	if err != nil {
		return pendingRow{}, err
	}
	return pending, decodeJSONColumn(firstErrors, &instance.FirstErrors)
}

// CountPendingInstances returns the number of PENDING instances among instanceIDs in the task with taskID.
func (s *Store) CountPendingInstances(ctx context.Context, taskID int64, instanceIDs []int64) (int, error) {
	count, err := s.queryRow(ctx, pgx.RowTo[int], `SELECT count(*) FROM `+pendingInstancesSQL, taskID, instanceIDs)
	return count, wrapError("count pending instances", err)
}
