// Package jobargs defines the arguments and queues of checkup's River jobs. Job kinds and JSON field names are stored
// in the database, so they must not change.
package jobargs

import (
	"strconv"

	"github.com/riverqueue/river"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/status"
)

// MaxAttempts is the number of times that a job may fail or crash its worker before River discards it.
const MaxAttempts = 8

// maxAlertAttempts is the attempt limit of an alert job. With River's default backoff, it covers several hours of
// receiver downtime.
const maxAlertAttempts = 12

// Names of the queues.
const (
	ScheduleQueue = "schedules"
	AlertQueue    = "alerts"
	// TaskQueuePrefix followed by a task id is the name of that task's queue.
	TaskQueuePrefix = "task_"
)

// GetTaskQueue returns the queue name of the task with taskID. Each task has its own queue, so that a worker subscribes
// only to the tasks of its endpoint, and a large task does not delay other tasks.
func GetTaskQueue(taskID int64) string { return TaskQueuePrefix + strconv.FormatInt(taskID, 10) }

// Stage holds the arguments of a job that runs the next step of a task's stage.
type Stage struct {
	TaskID int64        `json:"task"`
	Stage  status.Stage `json:"stage"`
	// Cursor is the task's stage cursor when the job was enqueued. The job has no effect if the cursor has changed.
	Cursor int64 `json:"after"`
}

// Kind implements river.JobArgs.
func (Stage) Kind() string { return "stage" }

// InsertOpts implements river.JobArgsWithInsertOpts.
func (s Stage) InsertOpts() river.InsertOpts { return river.InsertOpts{Queue: GetTaskQueue(s.TaskID)} }

// Batch holds the arguments of a job that sends instances to the judge until each is DIAGNOSED or FAILED.
type Batch struct {
	TaskID      int64   `json:"task"`
	InstanceIDs []int64 `json:"instances"`
	// Tokens is the estimated size of the conversations and of their distinct agent contexts.
	Tokens int64 `json:"tokens"`
}

// Kind implements river.JobArgs.
func (Batch) Kind() string { return "batch" }

// InsertOpts implements river.JobArgsWithInsertOpts.
func (b Batch) InsertOpts() river.InsertOpts { return river.InsertOpts{Queue: GetTaskQueue(b.TaskID)} }

// ScheduleRun holds the arguments of a job that runs a schedule once.
type ScheduleRun struct {
	ScheduleID int64 `json:"schedule"`
}

// Kind implements river.JobArgs.
func (ScheduleRun) Kind() string { return "fire" }

// InsertOpts implements river.JobArgsWithInsertOpts.
func (ScheduleRun) InsertOpts() river.InsertOpts { return river.InsertOpts{Queue: ScheduleQueue} }

// Alert holds the arguments of a job that sends one event to one alert channel.
type Alert struct {
	Channel string            `json:"channel"`
	Event   domain.AlertEvent `json:"event"`
}

// Kind implements river.JobArgs.
func (Alert) Kind() string { return "alert" }

// InsertOpts implements river.JobArgsWithInsertOpts.
func (Alert) InsertOpts() river.InsertOpts {
	return river.InsertOpts{Queue: AlertQueue, MaxAttempts: maxAlertAttempts}
}
