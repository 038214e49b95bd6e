package domain

import (
	"encoding/json/jsontext"
	"errors"
)

// ErrTaskStopped means that a job's task is PAUSED or FAILED, so the job must wait until the task is resumed.
var ErrTaskStopped = errors.New("task is stopped")

// An Instance is one conversation within one task, as a worker loads and saves it.
type Instance struct {
	// ID is the id of the stored conversation.
	ID int64
	// Conversation has no messages if it was pruned.
	Conversation *Conversation
	Status       RowStatus

	// Value is the validated row of a DIAGNOSED instance.
	Value     jsontext.Value
	Facets    Facets
	Citations []Citation
	// Normalizations lists the format corrections that were applied to the model's row.
	Normalizations []ValidationMessage
	// Divided is true if the conversation exceeded the context window and was sent in parts.
	Divided bool

	// FirstErrors holds the validation errors of the first response. A PENDING instance with such errors needs a repair
	// request.
	FirstErrors []ValidationMessage
	// RepairErrors holds the validation errors of the repair response.
	RepairErrors []ValidationMessage
	// Raw and RepairRaw are the model's unparsed output in the first response and in the repair response.
	Raw       string
	RepairRaw string
	// ErrorCode is the cause of a FAILED instance.
	ErrorCode ErrorCode
}
