package judge

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json/jsontext"
	"errors"

	"golang.org/x/sync/errgroup"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/prompt"
)

const (
	// maxPartCount is the maximum number of parts of one conversation.
	maxPartCount = 2000
	// maxConcurrentParts is the maximum number of parts of one conversation that are in memory at a time.
	maxConcurrentParts = 8
)

// A PartStore stores the valid rows for the parts of a divided conversation, so that they are not requested and billed
// again after a restart. key is the Row's Key, and digest identifies the part's request.
type PartStore interface {
	// FindPartRow returns nil if no row is stored.
	FindPartRow(ctx context.Context, key int64, digest []byte) (jsontext.Value, error)
	SavePartRow(ctx context.Context, key int64, digest []byte, value jsontext.Value) error
}

// A partError wraps the FAILED result of a part, which becomes the result of its conversation.
type partError struct{ result Result }

func (e *partError) Error() string { return "part failed with " + string(e.result.ErrorCode) }

// executeDividedRow obtains a row for each part of the conversation in state, and then requests the final row, which
// merges them. If the provider rejects a part as too large, it starts again with smaller parts.
func (b *batchRun) executeDividedRow(ctx context.Context, state RequestState) error {
	row := state.Rows[0]
	failure := markRowFailed(row, state.IsRepair, cmp.Or(state.SizeErrorCode, domain.CodeTooLong))
	failure = addErrorReason(failure, state.SizeErrorReason)
	for retryCount := 0; b.Parts != nil && retryCount <= maxSizeRetries; retryCount++ {
		partition := prompt.NewPartition(row.Conversation, row.MaxUserTokens)
		if partition == nil || partition.CountParts() > maxPartCount {
			break
		}
		merged, err := b.buildMergeRow(ctx, row, partition)
		if err == nil {
			return b.executeRequest(ctx, RequestState{Rows: []Row{merged}, IsRepair: state.IsRepair})
		}
		failedPart, isPartError := errors.AsType[*partError](err)
		if !isPartError {
			return err
		}
		failure = Actions{Save: []Result{failedPart.result}}
		if !isSizeError(failedPart.result.ErrorCode) {
			break
		}
		row.MaxUserTokens = min(row.MaxUserTokens/2, b.Judge.getMaxUserTokens(1))
	}
	return b.executeActions(ctx, failure)
}

// buildMergeRow obtains the rows of all parts of partition, and returns row with an excerpt that merges them. Rows that
// do not fit one request are first merged in groups.
func (b *batchRun) buildMergeRow(ctx context.Context, row Row, partition *prompt.Partition) (Row, error) {
	partRows, err := b.requestPartRows(ctx, partition.CountParts(), func(index int) Row {
		part, instructions := partition.BuildPart(index)
		return Row{Key: row.Key, ID: row.ID, Conversation: part, Excerpt: &Excerpt{part, instructions}}
	})
	frame := partition.BuildFrame()
	for err == nil {
		// Half of the tokens that remain after the frame are reserved for the rejected output in a repair request.
		frameTokens := domain.EstimateTokens(b.Judge.renderRow(Row{ID: row.ID, Conversation: frame}, false))
		groups := groupPartRows(partRows, (row.MaxUserTokens-frameTokens)/2)
		buildExcerpt := func(index int) *Excerpt {
			return &Excerpt{frame, prompt.BuildMergeInstructions(row.ID, groups[index])}
		}
		if len(groups) == 1 {
			row.Excerpt = buildExcerpt(0)
			return row, nil
		}
		partRows, err = b.requestPartRows(ctx, len(groups), func(index int) Row {
			return Row{Key: row.Key, ID: row.ID, Conversation: row.Conversation, Excerpt: buildExcerpt(index)}
		})
	}
	return row, err
}

// groupPartRows groups consecutive elements of partRows. A group has at most maxTokens tokens, unless it has fewer than
// three rows, so each merge iteration at least halves the number of rows.
func groupPartRows(partRows []string, maxTokens int) [][]string {
	var groups [][]string
	start, tokens := 0, 0
	for index, partRow := range partRows {
		rowTokens := domain.EstimateTokens(partRow)
		if tokens+rowTokens > maxTokens && index-start >= 2 {
			groups = append(groups, partRows[start:index])
			start, tokens = index, 0
		}
		tokens += rowTokens
	}
	return append(groups, partRows[start:])
}

// requestPartRows returns the valid row for each of partCount parts, whose input rows buildRow returns. After an error
// it starts no further request, and waits for the requests in flight, because they are billed regardless.
func (b *batchRun) requestPartRows(ctx context.Context, partCount int, buildRow func(index int) Row) ([]string, error) {
	partRows := make([]string, partCount)
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(maxConcurrentParts)
	for index := range partCount {
		group.Go(func() error {
			if groupCtx.Err() != nil {
				return groupCtx.Err()
			}
			value, err := b.requestPartRow(ctx, buildRow(index))
			partRows[index] = string(value)
			return err
		})
	}
	return partRows, group.Wait()
}

// requestPartRow returns the stored row for part, or runs part as a single-row batch and stores the resulting row.
func (b *batchRun) requestPartRow(ctx context.Context, part Row) (jsontext.Value, error) {
	digest := sha256.Sum256([]byte(b.Judge.renderRow(part, false)))
	value, err := b.Parts.FindPartRow(ctx, part.Key, digest[:])
	if err != nil || value != nil {
		return value, err
	}

	sink := &partSink{ResultSink: b.Sink, store: b.Parts, digest: digest[:]}
	runner := *b.Runner
	runner.Sink = sink
	partRun := &batchRun{Runner: &runner, breakerBatch: b.breakerBatch}
	if err := partRun.executeActions(ctx, PlanBatch([]Row{part})); err != nil {
		return nil, err
	}
	if sink.result.Status != domain.RowDiagnosed {
		return nil, &partError{result: sink.result}
	}
	return sink.result.Value, nil
}

// A partSink stores the latest result of one part, and passes only the usage to the ResultSink. The requests of one
// part are sequential.
type partSink struct {
	ResultSink
	store  PartStore
	digest []byte
	result Result
}

func (s *partSink) SaveResults(ctx context.Context, results []Result, usage domain.RequestUsage) error {
	if err := s.ResultSink.SaveResults(ctx, nil, usage); err != nil || len(results) == 0 {
		return err
	}
	s.result = results[0]
	if s.result.Status != domain.RowDiagnosed {
		return nil
	}
	return s.store.SavePartRow(ctx, s.result.Key, s.digest, s.result.Value)
}
