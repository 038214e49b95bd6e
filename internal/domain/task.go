package domain

import (
	"time"

	"github.com/checkup/checkup/status"
)

// Values of Judge.RubricKind.
const (
	KindDiagnosis  = "diagnosis"
	KindExtraction = "extraction"
)

// OfflineModel is the model name of the rule-based judge, which has no endpoint.
const OfflineModel = "rules"

// A Judge is the configuration that determines a diagnosis. It never contains an API key.
type Judge struct {
	ID         int64  `json:"-"`
	Rubric     string `json:"rubric"`
	RubricKind string `json:"rubricKind"`
	RubricHash string `json:"rubricHash"`
	Model      string `json:"model"`
	Endpoint   string `json:"endpoint,omitzero"`
	// SettingsHash identifies the extra body and the query of the base URL. It is "" if both are empty.
	SettingsHash string `json:"-"`
	BatchSize    int    `json:"batchSize"`
	// Redact is true if e-mail addresses and phone numbers are masked in addition to secrets.
	Redact bool `json:"redact"`
	// MaskingVersion is the value of the constant MaskingVersion when the judge was created.
	MaskingVersion int `json:"-"`
	// Guidelines holds the texts of the agent's guidelines at the time when the judge was created.
	Guidelines []string `json:"guidelines,omitempty"`
	// Question is the masked question from which the rubric was built, or "". RubricKind is then KindExtraction.
	Question string `json:"question,omitzero"`
}

// UsesGuidelines reports whether an agent's guidelines apply to j.
func (j Judge) UsesGuidelines() bool { return !j.IsOffline() && j.RubricKind == KindDiagnosis }

// IsOffline reports whether j uses the built-in rules instead of a model.
func (j Judge) IsOffline() bool { return j.Endpoint == "" }

// A Selection filters stored conversations. The zero value matches all of them.
type Selection struct {
	Agent string            `json:"agent,omitzero"`
	Since time.Time         `json:"since,omitzero"`
	Until time.Time         `json:"until,omitzero"`
	Where map[string]string `json:"where,omitempty"`
}

// Options control a task's sampling, reuse and spending.
type Options struct {
	// Sample is the fraction of unflagged conversations that become candidates.
	Sample float64 `json:"sample"`
	// SampleSize is the maximum size of a random sample of the candidates; 0 means no bound.
	SampleSize int64 `json:"sampleSize,omitzero"`
	// IsUniform selects equal inclusion probabilities for a bounded sample, which is otherwise stratified.
	IsUniform bool `json:"uniform,omitzero"`
	// Limit is the maximum number of candidates; 0 means no limit.
	Limit int64 `json:"limit,omitzero"`
	// BatchAPI sends first requests through the provider's Batch API.
	BatchAPI bool `json:"batchApi,omitzero"`
	// Fresh disables the reuse of stored diagnoses.
	Fresh  bool   `json:"fresh,omitzero"`
	Budget Budget `json:"budget,omitzero"`
	Prices Prices `json:"prices,omitzero"`
}

// Screening holds the counts of a task's SCREENING stage.
type Screening struct {
	Conversations int64 `json:"conversations"`
	// Excluded counts the conversations that cannot be judged, by reason.
	Excluded map[string]int64 `json:"setAside,omitempty"`
	// Flagged and Unflagged count the other conversations with and without a signal, whether sampled or not.
	Flagged   int64 `json:"flagged"`
	Unflagged int64 `json:"unflagged"`
	// Truncated counts the flagged and unflagged conversations from which a logging tool has removed text.
	Truncated int64 `json:"truncatedAtSource,omitzero"`
	// Sample is nil unless the task has a bounded sample.
	Sample *SamplePlan `json:"sample,omitzero"`
}

// CountValidConversations returns the number of conversations that can be judged.
func (s Screening) CountValidConversations() int64 { return s.Flagged + s.Unflagged }

// A Task is one run of a judge over a set of conversations, as `status --json` prints it.
type Task struct {
	ID     int64         `json:"id"`
	Stage  status.Stage  `json:"stage"`
	Status status.Status `json:"status"`
	// Headline is the status formatted for display, such as "partial (97% coverage)".
	Headline string `json:"headline"`
	// WaitingFor names the condition that blocks an unfinished task, or is "".
	WaitingFor string `json:"waitingFor,omitzero"`
	// Stopped is the cause of a FAILED or PAUSED status.
	Stopped *ErrorHelp `json:"stopped,omitzero"`

	Candidates int64   `json:"candidateInstances"`
	Diagnosed  int64   `json:"diagnosedInstances"`
	Failed     int64   `json:"failedInstances"`
	Pending    int64   `json:"pendingInstances"`
	Coverage   float64 `json:"coverage"`
	// InputCoverage is the fraction of input records that were neither rejected nor excluded by screening.
	InputCoverage float64 `json:"inputCoverage"`
	// Reused, Normalised and Repaired count subsets of Diagnosed.
	Reused     int64 `json:"reusedInstances"`
	Normalised int64 `json:"normalisedInstances"`
	Repaired   int64 `json:"repairedInstances"`

	// FailureRate is nil until the report of a diagnosis task is stored.
	FailureRate *Rate `json:"failureRate,omitzero"`

	// ReplyModels holds the model names in the provider's replies, in order of first occurrence.
	ReplyModels []string `json:"replyModels,omitempty"`
	// PreviousReplyModel is the model name in the replies of the judge's earlier tasks, if it differs from this task's.
	PreviousReplyModel string `json:"previousReplyModel,omitzero"`

	Agent     string    `json:"agent,omitzero"`
	Schedule  string    `json:"schedule,omitzero"`
	Judge     Judge     `json:"judge"`
	Options   Options   `json:"options"`
	Import    Import    `json:"import,omitzero"`
	Screening Screening `json:"screening"`
	Usage     Usage     `json:"usage"`
	// BatchUsage is the part of Usage that has the price of the Batch API.
	BatchUsage Usage `json:"batchUsage,omitzero"`
	// Cost is in the currency of Options.Prices, or nil if no prices are set.
	Cost *float64 `json:"cost,omitzero"`

	CreatedAt  time.Time `json:"createdAt"`
	FinishedAt time.Time `json:"finishedAt,omitzero"`
	// IsFiltered is true if the task selected its conversations by metadata.
	IsFiltered bool `json:"-"`
}

// GetCounts returns the counts from which status and progress are computed.
func (t *Task) GetCounts() status.Counts {
	return status.Counts{
		Accepted:   t.Import.Imported + t.Import.Duplicates,
		Rejected:   t.Import.Rejected,
		Excluded:   t.Screening.Conversations - t.Screening.CountValidConversations(),
		Valid:      t.Screening.CountValidConversations(),
		Candidates: t.Candidates,
		Diagnosed:  t.Diagnosed,
		Failed:     t.Failed,
	}
}

// GetBadgeStatus returns the status that determines the badge color of t. A task whose input is not fully covered is
// displayed like a PARTIAL task.
func (t Task) GetBadgeStatus() status.Status {
	if t.Status == status.Completed && t.InputCoverage < 1 {
		return status.Partial
	}
	return t.Status
}

// ComputeDerivedFields sets Pending, Coverage, InputCoverage, Headline and Cost from the stored fields.
func (t *Task) ComputeDerivedFields() {
	counts := t.GetCounts()
	t.Pending = counts.CountPendingRows()
	t.Coverage = counts.ComputeCoverage()
	t.InputCoverage = counts.ComputeInputCoverage()
	t.Headline = status.FormatHeadline(t.Stage, t.Status, counts)
	if t.Options.Prices != (Prices{}) {
		t.Cost = new(t.Options.Prices.ComputeCost(t.Usage) - t.Options.Prices.ComputeBatchDiscount(t.BatchUsage))
	}
}

// A Rate is a proportion with its 95% confidence interval.
type Rate struct {
	Estimate float64 `json:"estimate"`
	Low      float64 `json:"low"`
	High     float64 `json:"high"`
}
