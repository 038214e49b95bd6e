package domain

import (
	"errors"
	"time"
)

// ErasedPlaceholder replaces an erased word or value in retained text.
const ErasedPlaceholder = "[erased]"

// ErrConcurrentErasure means that a write was discarded, because an erasure has committed since its input was read.
var ErrConcurrentErasure = errors.New("conversations were erased after the input of this write was read")

// An ErasureSelection selects the conversations that satisfy all of its non-zero fields, with all their versions.
type ErasureSelection struct {
	Agent string
	Where map[string]string
	// ExternalIDs also match the ids that have a collision suffix, and the session that contains a trace id.
	ExternalIDs []string
	TaskID      int64
	// StoredIDs, unless nil, holds the stored conversations that were found in input files.
	StoredIDs IDSet
}

// An Erasure is the preview or the receipt of an erasure. It contains no value of the selection.
type Erasure struct {
	// ID and ErasedAt are zero in a preview, and if the selection matched nothing.
	ID       int64     `json:"id,omitzero"`
	ErasedAt time.Time `json:"erasedAt,omitzero"`
	// IsPreview is true if nothing was changed.
	IsPreview bool `json:"preview"`

	ConversationCount int64 `json:"conversations"`
	VersionCount      int64 `json:"versions"`
	// ResultCount is the number of rows of the conversations in all tasks.
	ResultCount     int64 `json:"results"`
	ReviewNoteCount int64 `json:"reviewNotes"`
	StagedSpanCount int64 `json:"stagedSpans"`
	TaskCount       int64 `json:"tasks"`
	// ScheduleCount is the number of schedules that are removed, because they store the selection's metadata values.
	ScheduleCount int64 `json:"schedules"`
	// SampleIDs is a bounded prefix of the list of the conversations' ids. It is set only in a preview.
	SampleIDs []string `json:"sampleIds,omitempty"`
	// UnsearchableCount is the number of pruned conversations, which have no metadata for the selection to match.
	UnsearchableCount int64 `json:"prunedWithoutMetadata"`
	// Warnings describes the parts of the selection that are probably misspelled.
	Warnings []string `json:"warnings,omitempty"`
	// NotReached describes the copies of the data that are outside the scope of an erasure.
	NotReached []string `json:"notReached"`
}

// IsEmpty reports whether the selection matched nothing.
func (e Erasure) IsEmpty() bool { return e.VersionCount+e.StagedSpanCount+e.ScheduleCount == 0 }

// A RetentionPeriod is the age at which workers prune the conversations of an agent.
type RetentionPeriod struct {
	Agent string `json:"agent"`
	Days  int    `json:"days"`
	// AppliedAt is the time at which a worker last finished pruning, or zero.
	AppliedAt time.Time `json:"appliedAt,omitzero"`
}

// A RetentionPeriodList is the output of `retention list --json`.
type RetentionPeriodList struct {
	Periods []RetentionPeriod `json:"retentionPeriods"`
}
