package store

import (
	"context"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/jobs/jobargs"
	"github.com/checkup/checkup/status"
	"github.com/checkup/checkup/store/pipelined"
)

// screeningPageSize is the maximum number of conversations per screening job.
const screeningPageSize = 16384

const (
	// reuseKeySQL concatenates the judge id $2 and the content hash u.content_hash.
	reuseKeySQL = `(int8send($2::bigint) || u.content_hash)`
	// isReusableSQL is the condition that an instance has an unpruned diagnosis with the key reuseKeySQL, from the
	// model named in the judge's latest replies.
	isReusableSQL = `reuse_key = ` + reuseKeySQL + ` AND status = 'DIAGNOSED' AND diagnosis IS NOT NULL
		AND reply_model = (
			SELECT reply_model FROM checkup.judges
			WHERE id = $2 AND settings_hash <> '` + domain.UnknownSettingsHash + `')`

	reusedColumnsSQL = `
		outcome, failure_mode, severity, tool, scenario, diagnosis, citations,
		review_id, judge_outcome, judge_failure_mode, judge_severity`

	// insertInstancesWithReuseSQL copies the latest reusable diagnosis into each instance that has one.
	insertInstancesWithReuseSQL = `
		WITH inserted AS (
			INSERT INTO checkup.instances (
				task_id, conversation_id, agent_context_id, tokens, signals, reuse_key,
				reused, status, divided, reply_model, ` + reusedColumnsSQL + `)
			SELECT $1::bigint, u.id, u.agent_context_id, u.tokens, u.signals, ` + reuseKeySQL + `,
				previous.status IS NOT NULL, coalesce(previous.status, 'PENDING'),
				coalesce(previous.divided, false), coalesce(previous.reply_model, ''), ` + reusedColumnsSQL + `
			FROM unnest($3::bigint[], $4::bigint[], $5::int[], $6::int[], $7::bytea[])
				u (id, agent_context_id, tokens, signals, content_hash)
			LEFT JOIN LATERAL (
				SELECT * FROM checkup.instances WHERE ` + isReusableSQL + ` ORDER BY task_id DESC LIMIT 1
			) previous ON true
			RETURNING reused
		)
		UPDATE checkup.task_counters SET diagnosed = diagnosed + reused_count, reused = reused + reused_count
		FROM (SELECT count(*) reused_count FROM inserted WHERE reused) counts
		WHERE task_id = $1 AND shard = 0`
)

// A ScreeningPage is the input of one screening job.
type ScreeningPage struct {
	// Conversations is ordered by id. The caller must not modify it.
	Conversations []domain.Candidate
	// Screening holds the counts of the previous pages. The caller adds the counts of this page.
	Screening domain.Screening
	// CandidateCount is the number of candidates in the previous pages.
	CandidateCount int64
	// IsInstance holds the ids in Conversations that an earlier, smaller sample of the task has selected.
	IsInstance map[int64]bool
}

// GetScreeningPage returns the next conversations of a task after job.Cursor. It returns a CodeNotFound error if the
// task was deleted.
func (s *Store) GetScreeningPage(ctx context.Context, job jobargs.Stage) (*ScreeningPage, error) {
	page, err := s.queryRow(ctx, pgx.RowToAddrOfStructByNameLax[ScreeningPage], `
		SELECT screening, candidates candidate_count FROM checkup.tasks WHERE id = $1`, job.TaskID)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, newTaskNotFoundError(job.TaskID)
	}
	if err != nil {
		return nil, wrapError("get screening counts", err)
	}
	page.Conversations, err = s.listTaskConversations(ctx, job.TaskID, job.Cursor)
	if err == nil && page.Screening.Sample != nil {
		page.IsInstance, err = s.findInstanceIDs(ctx, job.TaskID, page.Conversations)
	}
	return page, err
}

// listTaskConversations returns up to screeningPageSize conversations of the task with taskID, after the id cursor.
func (s *Store) listTaskConversations(ctx context.Context, taskID, cursor int64) ([]domain.Candidate, error) {
	conversations, err := s.queryCandidates(ctx, scanCandidate, `
		SELECT `+candidateColumnsSQL+`
		FROM unnest((
				SELECT conversation_ids * int8multirange(int8range($2::bigint + 1, NULL))
				FROM checkup.tasks WHERE id = $1)) r,
			LATERAL (SELECT * FROM checkup.conversations WHERE id >= lower(r) AND id < upper(r) ORDER BY id LIMIT $3) c
		LIMIT $3`,
		taskID, cursor, screeningPageSize)
	if err != nil {
		return nil, wrapError("get screening page", err)
	}
	return conversations, s.acceptUnansweredCandidates(ctx, taskID, conversations)
}

// acceptUnansweredCandidates applies Candidate.AcceptMissingAgentTurn to candidates if the task with taskID diagnoses
// conversations and any of its conversations has an agent turn.
func (s *Store) acceptUnansweredCandidates(ctx context.Context, taskID int64, candidates []domain.Candidate) error {
	if !slices.ContainsFunc(candidates, domain.Candidate.IsUnanswered) {
		return nil
	}
	hasAgentTurn, err := s.queryRow(ctx, pgx.RowTo[bool], `
		SELECT EXISTS (
			SELECT FROM checkup.tasks t JOIN checkup.judges j ON j.id = t.judge_id, unnest(t.conversation_ids) r,
				LATERAL (
					SELECT FROM checkup.conversations
					WHERE id >= lower(r) AND id < upper(r) AND content_flags & $3 <> 0 ORDER BY id LIMIT 1) c
			WHERE t.id = $1 AND j.rubric_kind = $2)`,
		taskID, domain.KindDiagnosis, int16(domain.ContentAgentTurn))
	if err != nil || !hasAgentTurn {
		return wrapError("find an agent turn", err)
	}
	for index := range candidates {
		candidates[index].AcceptMissingAgentTurn()
	}
	return nil
}

// SaveScreeningPage creates an instance for each element of selected, stores page.Screening, and enqueues the job for
// the next page or the next stage. It does nothing if the task is no longer at job.Stage and job.Cursor.
func (s *Store) SaveScreeningPage(
	ctx context.Context, job jobargs.Stage, page *ScreeningPage, selected []domain.Candidate,
) error {
	nextJob := jobargs.Stage{TaskID: job.TaskID, Stage: status.Diagnosing}
	isLastPage := len(page.Conversations) < screeningPageSize
	if !isLastPage {
		nextJob.Stage = status.Screening
		nextJob.Cursor = page.Conversations[len(page.Conversations)-1].ID
	}
	candidateCount := page.CandidateCount + int64(len(selected))

	needsAnalyze := false
	err := s.runStageTx(ctx, job, func(tx pgx.Tx) error {
		if err := insertInstances(ctx, tx, job.TaskID, selected); err != nil {
			return err
		}
		err := pipelined.DeferStatement(ctx, tx,
			`UPDATE checkup.tasks SET screening = $2, candidates = $3 WHERE id = $1`,
			job.TaskID, page.Screening, candidateCount)
		if err != nil {
			return err
		}
		needsAnalyze = isLastPage && candidateCount >= screeningPageSize
		return s.advanceStage(ctx, tx, nextJob)
	})
	if err != nil || !needsAnalyze {
		return wrapError("save screening page", err)
	}
	// The statistics and cached plans predate this task's rows, and autovacuum may not run for another minute.
	_, err = s.execStatement(ctx, `ANALYZE (SKIP_LOCKED) checkup.instances (task_id, conversation_id, status)`)
	return wrapError("analyze instances", err)
}

// insertInstances creates an instance in the task with taskID for each element of candidates. It reuses stored
// diagnoses unless the task's options disable reuse.
func insertInstances(ctx context.Context, tx pgx.Tx, taskID int64, candidates []domain.Candidate) error {
	var judgeID int64
	var canReuse bool
	err := tx.QueryRow(ctx, `
		SELECT judge_id, NOT options @> '{"fresh": true}'
			AND EXISTS (SELECT FROM checkup.tasks WHERE judge_id = t.judge_id AND id <> t.id)
		FROM checkup.tasks t WHERE id = $1`,
		taskID).Scan(&judgeID, &canReuse)
	if err != nil {
		return err
	}
	if !canReuse {
		return copyPendingInstances(ctx, tx, taskID, judgeID, candidates)
	}
	_, err = tx.Exec(ctx, insertInstancesWithReuseSQL, taskID, judgeID,
		extractColumn(candidates, func(c domain.Candidate) int64 { return c.ID }),
		extractColumn(candidates, func(c domain.Candidate) int64 { return c.AgentContextID }),
		extractColumn(candidates, func(c domain.Candidate) int { return c.Tokens }),
		extractColumn(candidates, func(c domain.Candidate) int32 { return int32(c.Signals) }),
		extractColumn(candidates, func(c domain.Candidate) []byte { return c.Hash }))
	return err
}

// copyPendingInstances creates a PENDING instance for each element of candidates in the task with taskID, whose judge
// has judgeID.
func copyPendingInstances(ctx context.Context, tx pgx.Tx, taskID, judgeID int64, candidates []domain.Candidate) error {
	columns := []string{"task_id", "conversation_id", "agent_context_id", "tokens", "signals", "reuse_key"}
	keyPrefix := binary.BigEndian.AppendUint64(nil, uint64(judgeID))
	source := pgx.CopyFromSlice(len(candidates), func(index int) ([]any, error) {
		c := &candidates[index]
		return []any{taskID, c.ID, c.AgentContextID, c.Tokens, int32(c.Signals), slices.Concat(keyPrefix, c.Hash)}, nil
	})
	_, err := tx.CopyFrom(ctx, pgx.Identifier{"checkup", "instances"}, columns, source)
	return err
}

// FindReusableDiagnoses reports for each element of candidates whether the judge with judgeID has a stored diagnosis of
// its content, other than in the task with ownTaskID, which may be 0.
func (s *Store) FindReusableDiagnoses(
	ctx context.Context, judgeID, ownTaskID int64, candidates []domain.Candidate,
) ([]bool, error) {
	hashes := extractColumn(candidates, func(c domain.Candidate) []byte { return c.Hash })
	isReusable, err := s.queryRows(ctx, pgx.RowTo[bool], `
		SELECT EXISTS (SELECT FROM checkup.instances WHERE task_id <> $3 AND `+isReusableSQL+optimizationFence+`)
		FROM unnest($1::bytea[]) WITH ORDINALITY u (content_hash, ordinal) ORDER BY ordinal`,
		hashes, judgeID, ownTaskID)
	return isReusable, wrapError("find reusable diagnoses", err)
}
