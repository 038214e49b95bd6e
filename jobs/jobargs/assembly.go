package jobargs

import "github.com/riverqueue/river"

// AssemblyQueue is the queue of Assembly jobs.
const AssemblyQueue = "assembly"

// Assembly holds the arguments of a job that imports staged spans. At most one such job is unfinished.
type Assembly struct{}

// Kind implements river.JobArgs.
func (Assembly) Kind() string { return "assemble" }

// InsertOpts implements river.JobArgsWithInsertOpts.
func (Assembly) InsertOpts() river.InsertOpts { return river.InsertOpts{Queue: AssemblyQueue} }
