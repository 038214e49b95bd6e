package store

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/jobs/jobargs"
	"github.com/checkup/checkup/store/riverops"
)

// isDueSQL is the condition that schedule s must run now. A schedule remains due while its previous run is unfinished.
// The condition is false for a saved question that has a parent schedule.
var isDueSQL = `NOT s.paused AND s.next_run_at <= now() AND NOT EXISTS (` + parentScheduleSQL + `)
	AND NOT ` + riverops.BuildScheduleRunningSQL("s.id")

const (
	// isReplacedSQL is the condition that the run did not import the deferred conversation c, but imported a later row
	// with the same external id that covers its time range. This occurs if a span arrives late and precedes the stored
	// spans.
	isReplacedSQL = `(
		@imported_ids::int8multirange IS NOT NULL AND NOT c.id <@ @imported_ids::int8multirange AND EXISTS (
			SELECT FROM checkup.conversations newer
			WHERE newer.external_id = c.external_id AND newer.id > c.id AND newer.id <@ @imported_ids::int8multirange
				AND newer.started_at <= c.started_at AND newer.ended_at >= c.ended_at` + optimizationFence + `))`

	// isActiveSQL is the condition that conversation c may still continue. The check of imported_at limits the effect
	// of a timestamp in the future.
	isActiveSQL = `coalesce(
		coalesce(c.ended_at, c.started_at) > now() - @min_idle_time::interval
			AND c.imported_at > now() - @min_idle_time::interval,
		false)`
)

// A DueSchedule is a schedule whose next run time has passed.
type DueSchedule struct {
	ID   int64
	Plan domain.Plan
	// Now is the database's current time, from which the caller computes the next run time.
	Now time.Time
}

// ListDueSchedules returns the schedules that are due, not paused and not running.
func (s *Store) ListDueSchedules(ctx context.Context) ([]DueSchedule, error) {
	schedules, err := s.queryRows(ctx, pgx.RowToStructByName[DueSchedule], `
		SELECT id, plan, now() FROM checkup.schedules s WHERE `+isDueSQL)
	return schedules, wrapError("list due schedules", err)
}

// EnqueueScheduleRun enqueues one run of the schedule with scheduleID, regardless of the number of missed runs, and
// stores nextRunAt. It does nothing if the schedule is no longer due or another transaction has locked it.
func (s *Store) EnqueueScheduleRun(ctx context.Context, scheduleID int64, nextRunAt time.Time) error {
	err := s.runTx(ctx, func(tx pgx.Tx) error {
		tag, err := tx.Exec(ctx, `
			UPDATE checkup.schedules SET next_run_at = $2
			WHERE id = (SELECT id FROM checkup.schedules s WHERE id = $1 AND `+isDueSQL+` FOR UPDATE SKIP LOCKED)`,
			scheduleID, nextRunAt)
		if err != nil || tag.RowsAffected() == 0 {
			return err
		}
		return riverops.InsertJobs(ctx, tx, jobargs.ScheduleRun{ScheduleID: scheduleID})
	})
	return wrapError("enqueue scheduled run", err)
}

// SaveScheduleRun creates a task from the conversations that run.Schedule has not processed, and marks them as
// processed in the same transaction. It returns 0 if there is no such conversation or the schedule was removed.
func (s *Store) SaveScheduleRun(ctx context.Context, run domain.ScheduleRun) (taskID int64, err error) {
	var importedIDs idRanges
	if run.ImportResult != nil {
		importedIDs = encodeIDSet(run.ImportResult.IDs)
	}
	err = s.runTx(ctx, func(tx pgx.Tx) error {
		taskID = 0
		unprocessedIDs, err := lockUnprocessedIDs(ctx, tx, run.Schedule.ID, importedIDs)
		if errors.Is(err, pgx.ErrNoRows) {
			return nil
		}
		if err != nil {
			return err
		}
		partition, err := partitionConversations(ctx, tx, run, unprocessedIDs, importedIDs)
		if err != nil {
			return err
		}
		selectedCount := partition.selected.CountIDs()
		if selectedCount > 0 {
			agent, err := findGuidelineAgent(ctx, tx, run.Schedule.Selection, encodeIDSet(partition.selected))
			if err != nil {
				return err
			}
			judgeID, err := updateScheduleJudge(ctx, tx, run.Schedule, agent)
			if err != nil {
				return err
			}
			task := NewTask{
				JudgeID:      judgeID,
				ImportResult: run.ImportResult,
				Selection:    run.Schedule.Selection,
				Options:      run.Schedule.Options,
			}
			taskID, err = s.insertTask(ctx, tx, task, encodeIDSet(partition.selected), run.Schedule.Name)
			if err != nil {
				return err
			}
		}
		_, err = tx.Exec(ctx, `
			WITH task AS (UPDATE checkup.tasks SET schedule_id = $1 WHERE id = $7)
			UPDATE checkup.schedules SET
				processed_ids = processed_ids + ($2::int8multirange - $3::int8multirange),
				deferred_ids = $4,
				file_states = coalesce($5, file_states),
				last_run_at = now(),
				last_run_note = $6,
				last_task_id = coalesce($7, last_task_id)
			WHERE id = $1`,
			run.Schedule.ID, unprocessedIDs, encodeIDSet(partition.skipped), encodeIDSet(partition.deferred),
			run.Files, run.FormatNote(selectedCount, partition.deferred.CountIDs()), encodeNullableValue(taskID))
		return err
	})
	return taskID, wrapError("save scheduled run", err)
}

// lockUnprocessedIDs locks the schedule with scheduleID and returns the conversation ids that the schedule has not
// processed. It considers importedIDs, the schedule's deferred ids and the ids from its agent's sources, or all stored
// ids if importedIDs is nil. It returns pgx.ErrNoRows for a removed schedule.
func lockUnprocessedIDs(
	ctx context.Context, tx pgx.Tx, scheduleID int64, importedIDs idRanges,
) (unprocessedIDs idRanges, err error) {
	// Conversation ids commit in ascending order, so no id below max(id) can appear later.
	err = tx.QueryRow(ctx, `
		SELECT coalesce(
			$2::int8multirange + deferred_ids + (
				SELECT coalesce(range_agg(r), '{}') FROM checkup.sources, unnest(conversation_ids) r
				WHERE coalesce(plan #>> '{selection,agent}', '') IN ('', agent)),
			int8multirange(int8range(1, (SELECT coalesce(max(id), 0) + 1 FROM checkup.conversations)))
		) - processed_ids
		FROM checkup.schedules WHERE id = $1 FOR UPDATE`,
		scheduleID, importedIDs).Scan(&unprocessedIDs)
	return unprocessedIDs, err
}

// A conversationPartition classifies the current conversations in a schedule's agent and time range.
type conversationPartition struct {
	// selected holds the conversations of the new task.
	selected domain.IDSet
	// skipped holds the other conversations, which remain unprocessed. A conversation whose metadata does not match may
	// match later, for example when a rating is added.
	skipped domain.IDSet
	// deferred holds the skipped conversations that match but are still active.
	deferred domain.IDSet
}

func partitionConversations(
	ctx context.Context, tx pgx.Tx, run domain.ScheduleRun, unprocessedIDs, importedIDs idRanges,
) (conversationPartition, error) {
	args := buildSelectionArgs(run.Schedule.Selection)
	args["ids"] = unprocessedIDs
	args["imported_ids"] = importedIDs
	args["min_idle_time"] = run.MinIdleTime
	rows, _ := tx.Query(ctx, `
		SELECT c.id, `+matchesMetadataSQL+`, `+isActiveSQL+` FROM `+conversationsInRangesSQL+`
		WHERE `+matchesAgentAndTimeSQL+` AND `+isCurrentSQL+` AND NOT `+isReplacedSQL,
		args)

	partition := conversationPartition{selected: domain.IDSet{}, skipped: domain.IDSet{}, deferred: domain.IDSet{}}
	var id int64
	var matchesMetadata, isActive bool
	_, err := pgx.ForEachRow(rows, []any{&id, &matchesMetadata, &isActive}, func() error {
		switch {
		case !matchesMetadata:
			partition.skipped.AddID(id)
		case isActive:
			partition.skipped.AddID(id)
			partition.deferred.AddID(id)
		default:
			partition.selected.AddID(id)
		}
		return nil
	})
	return partition, err
}
