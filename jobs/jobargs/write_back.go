package jobargs

import "github.com/riverqueue/river"

// WriteBackQueue is the queue of WriteBack jobs.
const WriteBackQueue = "write_backs"

// WriteBack is the job that posts the verdicts of a finished task to the traces of its sources.
type WriteBack struct {
	TaskID int64 `json:"task"`
}

// Kind implements river.JobArgs.
func (WriteBack) Kind() string { return "write_back" }

// InsertOpts implements river.JobArgsWithInsertOpts.
func (WriteBack) InsertOpts() river.InsertOpts { return river.InsertOpts{Queue: WriteBackQueue} }
