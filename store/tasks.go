package store

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/status"
)

// counterSumsSQL sums rows of task_counters into the columns of a counterRow.
const counterSumsSQL = `
	coalesce(sum(diagnosed), 0)::bigint diagnosed,
	coalesce(sum(failed), 0)::bigint failed,
	coalesce(sum(reused), 0)::bigint reused,
	coalesce(sum(normalised), 0)::bigint normalised,
	coalesce(sum(repaired), 0)::bigint repaired,
	coalesce(sum(calls), 0)::bigint calls,
	coalesce(sum(prompt_tokens), 0)::bigint prompt_tokens,
	coalesce(sum(cached_tokens), 0)::bigint cached_tokens,
	coalesce(sum(cache_write_tokens), 0)::bigint cache_write_tokens,
	coalesce(sum(completion_tokens), 0)::bigint completion_tokens,
	coalesce(sum(latency_millis), 0)::bigint latency_millis`

// selectTasksSQL selects the columns of a taskRow for tasks t. It reads no instance, so its cost does not depend on
// the size of a task.
var selectTasksSQL = `
	SELECT t.id task_id, t.stage, t.status, t.stop_code, t.agent, t.schedule_name, t.options, t.import_summary,
		t.stop_reason, t.reply_models, t.previous_reply_model, t.batch_usage, t.batch_wait_reason, t.is_filtered,
		t.screening, t.candidates, t.failure_rate, t.created_at, t.finished_at, ` + judgeColumnsSQL + `, counters.*,
		(
			SELECT max(w.wait_reason) FROM checkup.workers w
			WHERE t.stage <> 'DONE' AND ` + hasRecentHeartbeatSQL + ` AND w.task_id IN (0, t.id)
				AND ` + buildCanRunSQL("w.endpoint", "w.settings_hash") + `
		) worker_wait_reason,
		EXISTS (
			SELECT FROM checkup.workers w
			WHERE t.stage <> 'DONE' AND ` + hasRecentHeartbeatSQL + ` AND w.task_id = 0 AND w.endpoint = j.endpoint
		) has_endpoint_worker
	FROM checkup.tasks t JOIN checkup.judges j ON j.id = t.judge_id,
		LATERAL (SELECT ` + counterSumsSQL + ` FROM checkup.task_counters WHERE task_id = t.id) counters `

type counterRow struct {
	Diagnosed  int64
	Failed     int64
	Reused     int64
	Normalised int64
	Repaired   int64
	domain.Usage
}

func (r *counterRow) copyCounts(task *domain.Task) {
	task.Diagnosed = r.Diagnosed
	task.Failed = r.Failed
	task.Reused = r.Reused
	task.Normalised = r.Normalised
	task.Repaired = r.Repaired
	task.Usage = r.Usage
}

type taskRow struct {
	TaskID        int64
	Stage         status.Stage
	Status        status.Status
	StopCode      domain.ErrorCode
	StopReason    string
	Agent         string
	ScheduleName  string
	Options       domain.Options
	ImportSummary domain.Import
	Screening     domain.Screening
	Candidates    int64
	FailureRate   *domain.Rate
	CreatedAt     time.Time
	FinishedAt    *time.Time
	// WorkerWaitReason is nil if no live worker can run the task.
	WorkerWaitReason *string
	// HasEndpointWorker is true if a live worker has the task's endpoint, regardless of its other settings.
	HasEndpointWorker  bool
	ReplyModels        []string
	PreviousReplyModel string
	BatchUsage         domain.Usage
	BatchWaitReason    string
	IsFiltered         bool
	domain.Judge
	counterRow
}

func scanTask(row pgx.CollectableRow) (domain.Task, error) {
	stored, err := pgx.RowToStructByName[taskRow](row)
	if err != nil {
		return domain.Task{}, err
	}
	task := domain.Task{
		ID:          stored.TaskID,
		Stage:       stored.Stage,
		Status:      stored.Status,
		Candidates:  stored.Candidates,
		FailureRate: stored.FailureRate,
		Agent:       stored.Agent,
		Schedule:    stored.ScheduleName,
		Judge:       stored.Judge,
		Options:     stored.Options,
		Import:      stored.ImportSummary,
		Screening:   stored.Screening,
		CreatedAt:   stored.CreatedAt.UTC(),
		FinishedAt:  decodeNullableTime(stored.FinishedAt),
	}
	task.ReplyModels = stored.ReplyModels
	task.PreviousReplyModel = stored.PreviousReplyModel
	task.BatchUsage = stored.BatchUsage
	task.IsFiltered = stored.IsFiltered
	stored.copyCounts(&task)
	task.ComputeDerivedFields()
	switch {
	case task.Status.IsResumable():
		task.Stopped = new(stored.StopCode.GetHelp())
		task.Stopped.Message = domain.AppendReason(task.Stopped.Message, stored.StopReason)
	case task.Status.IsActive() && stored.WorkerWaitReason == nil:
		task.SetWaitingForWorker(stored.HasEndpointWorker)
	case task.Status.IsActive():
		task.SetWaitingFor(*stored.WorkerWaitReason)
	}
	task.SetWaitingForBatchAPI(stored.BatchWaitReason, stored.WorkerWaitReason != nil)
	return task, nil
}

// GetTask returns the task with taskID, or if taskID is 0, the latest task that is not a scheduled run of a saved
// question. It returns a CodeNotFound error if there is none.
func (s *Store) GetTask(ctx context.Context, taskID int64) (domain.Task, error) {
	task, err := s.queryRow(ctx, scanTask, selectTasksSQL+`
		WHERE t.id = coalesce($1, (
			SELECT id FROM checkup.tasks
			WHERE schedule_name = '' OR (SELECT question = '' FROM checkup.judges WHERE id = judge_id)
			ORDER BY id DESC LIMIT 1))`,
		encodeNullableValue(taskID))
	switch {
	case !errors.Is(err, pgx.ErrNoRows):
		return task, wrapError("get task", err)
	case taskID == 0:
		return domain.Task{}, domain.Errorf(domain.CodeNotFound, "there is no task yet")
	}
	return domain.Task{}, newTaskNotFoundError(taskID)
}

// ListTasks returns the tasks that match filter, newest first.
func (s *Store) ListTasks(ctx context.Context, filter domain.TaskFilter) ([]domain.Task, error) {
	tasks, err := s.queryRows(ctx, scanTask, selectTasksSQL+`
		WHERE (t.agent = $1 OR $1 = '' AND NOT $4) AND t.id < coalesce($2, 9223372036854775807)
		ORDER BY t.id DESC LIMIT $3`,
		filter.Agent, encodeNullableValue(filter.BeforeID), encodeNullableValue(filter.Limit), filter.IsAgentExact)
	return tasks, wrapError("list tasks", err)
}

// ListRunnableTasks returns up to limit active tasks that a worker with settings can run, in ascending order of their
// pending row count. Tasks that wait for a Batch API are last. If onlyTaskID is not 0, it returns no other task.
func (s *Store) ListRunnableTasks(
	ctx context.Context, settings domain.ProviderSettings, onlyTaskID int64, limit int,
) ([]domain.Task, error) {
	tasks, err := s.queryRows(ctx, scanTask, selectTasksSQL+`
		WHERE t.stage <> 'DONE' AND t.status IN ('PENDING', 'RUNNING') AND `+buildCanRunSQL("$1", "$4")+`
			AND $2::bigint IN (0, t.id) AND NOT `+buildHasWithdrawnSQL("$5")+`
		ORDER BY t.batch_wait_reason <> '', t.candidates - counters.diagnosed - counters.failed, t.id LIMIT $3`,
		settings.Endpoint, onlyTaskID, limit, settings.SettingsHash, s.processID)
	return tasks, wrapError("list runnable tasks", err)
}

// ListMismatchedTaskIDs returns the active tasks that have the endpoint in settings, but a different settings hash.
func (s *Store) ListMismatchedTaskIDs(ctx context.Context, settings domain.ProviderSettings) ([]int64, error) {
	taskIDs, err := s.queryRows(ctx, pgx.RowTo[int64], `
		SELECT t.id FROM checkup.tasks t JOIN checkup.judges j ON j.id = t.judge_id
		WHERE t.stage <> 'DONE' AND t.status IN ('PENDING', 'RUNNING') AND j.endpoint = $1
			AND NOT `+buildCanRunSQL("$1", "$2"),
		settings.Endpoint, settings.SettingsHash)
	return taskIDs, wrapError("list tasks with other settings", err)
}

// GetMetricTotals returns the sums of the counts and usage of all tasks, and the number of tasks with each status.
func (s *Store) GetMetricTotals(ctx context.Context) (totals domain.Task, countByStatus map[status.Status]int64,
	err error) {
	type totalsRow struct {
		counterRow
		Candidates    int64
		CountByStatus map[status.Status]int64
	}
	rows, _ := s.pool.Query(ctx, `
		SELECT counters.*,
			(SELECT coalesce(sum(candidates), 0)::bigint FROM checkup.tasks) candidates,
			(
				SELECT coalesce(json_object_agg(status, count), '{}')
				FROM (SELECT status, count(*) FROM checkup.tasks GROUP BY 1) statuses
			) count_by_status
		FROM (SELECT `+counterSumsSQL+` FROM checkup.task_counters) counters`)
	stored, err := pgx.CollectExactlyOneRow(rows, pgx.RowToStructByName[totalsRow])
	if err != nil {
		return domain.Task{}, nil, wrapError("get task totals", err)
	}
	totals.Candidates = stored.Candidates
	stored.copyCounts(&totals)
	totals.ComputeDerivedFields()
	return totals, stored.CountByStatus, nil
}
