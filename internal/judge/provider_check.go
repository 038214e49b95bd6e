package judge

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/llm"
	"github.com/checkup/checkup/rubric"
)

// maxCheckOutageTimeout is the maximum outage timeout of CheckProvider. It is short because the check is interactive.
const maxCheckOutageTimeout = 5 * time.Second

var errCheckAborted = errors.New("provider check aborted by a fatal provider error")

// CheckInput contains the parameters of CheckProvider.
type CheckInput struct {
	// ClientOptions describes the provider and the model.
	ClientOptions llm.Options
	// Shared may be nil.
	Shared        llm.SharedState
	RepairTimeout time.Duration
	Rubric        *rubric.Rubric
	// Conversations must be synthetic, because CheckResult.LastFailure may quote them.
	Conversations []*domain.Conversation
}

// A CheckResult summarizes the batch that CheckProvider sent.
type CheckResult struct {
	RowCount   int
	ValidCount int
	// RepairedCount is the number of valid rows that needed a repair.
	RepairedCount int
	// StopCode is set if the provider is unusable. FailureCode is the error code of the last FAILED row, if any.
	StopCode    domain.ErrorCode
	FailureCode domain.ErrorCode
	// LastFailure describes the last failed request, including the provider's message.
	LastFailure string
	OutputMode  string
	Usage       domain.Usage
}

// CheckProvider sends input.Conversations to the model as one batch and stores no result. A provider failure is
// reported in the CheckResult, not as an error.
func CheckProvider(ctx context.Context, input CheckInput) (CheckResult, error) {
	options := input.ClientOptions
	if options.OutageTimeout == 0 || options.OutageTimeout > maxCheckOutageTimeout {
		options.OutageTimeout = maxCheckOutageTimeout
	}
	client, err := llm.NewClient(ctx, options, input.Shared)
	if err != nil {
		return CheckResult{}, err
	}

	rows := make([]Row, len(input.Conversations))
	for i, conversation := range input.Conversations {
		rows[i] = Row{Key: int64(i), ID: FormatRowID(i), Conversation: conversation}
	}
	sink := &checkSink{result: CheckResult{RowCount: len(rows)}}
	runner := &Runner{
		Judge:         NewJudge(input.Rubric, client),
		Provider:      NewProvider(client),
		Sink:          sink,
		RequestSlots:  make(chan struct{}, max(options.Concurrency, 1)),
		Stop:          ctx.Done(),
		Timeout:       options.Timeout,
		RepairTimeout: input.RepairTimeout,
		OutageTimeout: options.OutageTimeout,
	}
	if err := runner.RunBatch(ctx, rows); err != nil && !errors.Is(err, errCheckAborted) {
		return CheckResult{}, err
	}

	result := sink.result
	result.OutputMode = client.GetOutputMode()
	result.LastFailure = client.DescribeLastFailure()
	return result, nil
}

// A checkSink is a ResultSink that accumulates a CheckResult.
type checkSink struct {
	mu     sync.Mutex
	result CheckResult
}

func (s *checkSink) SaveResults(_ context.Context, results []Result, usage domain.RequestUsage) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.result.Usage.AddUsage(usage.Usage)
	for _, result := range results {
		switch result.Status {
		case domain.RowFailed:
			s.result.FailureCode = result.ErrorCode
		case domain.RowDiagnosed:
			s.result.ValidCount++
			if len(result.FirstErrors) > 0 {
				s.result.RepairedCount++
			}
		}
	}
	return nil
}

func (s *checkSink) StopOnFatalError(_ context.Context, code domain.ErrorCode) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.result.StopCode = code
	return errCheckAborted
}
