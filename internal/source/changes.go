package source

import (
	"context"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/ingest"
)

// Changes holds the inputs of a source that must be read, and the checkpoint that results from reading them.
type Changes struct {
	// Paths is empty if no file has changed.
	Paths []string
	// Checkpoint holds each file's fingerprint from before the read. Save it only after ReadInputs has returned.
	Checkpoint domain.FileStates
	// Warnings describes the files that could not be read completely.
	Warnings []string

	previousCheckpoint domain.FileStates
	options            domain.InputOptions
}

// ReadInputs reads c.Paths into sink as one import, and completes c.Checkpoint. It returns only the error of ctx. Any
// other error becomes a warning and restores the previous checkpoint, so that the next run reads the files again.
func (c *Changes) ReadInputs(ctx context.Context, sink ingest.Sink) error {
	if len(c.Paths) == 0 {
		return nil
	}
	options := ingest.Options{InputOptions: c.options}
	options.Growing = true
	err := ingest.ReadFiles(ctx, c.Paths, nil, options, checkpointSink{Sink: sink, checkpoint: c.Checkpoint})
	if err != nil {
		c.Checkpoint = c.previousCheckpoint
		c.Warnings = append(c.Warnings, err.Error())
	}
	return ctx.Err()
}

// A checkpointSink records in checkpoint which files contain fragments and which contain rejected records.
type checkpointSink struct {
	ingest.Sink
	checkpoint domain.FileStates
}

var _ ingest.FragmentSink = checkpointSink{}

func (s checkpointSink) MarkFileFragmented(path string) {
	state := s.checkpoint[path]
	state.HasFragments = true
	s.checkpoint[path] = state
}

func (s checkpointSink) AddRejection(rejection domain.Rejection) {
	if state, ok := s.checkpoint[rejection.Path]; ok {
		state.HasRejections = true
		s.checkpoint[rejection.Path] = state
	}
	s.Sink.AddRejection(rejection)
}
