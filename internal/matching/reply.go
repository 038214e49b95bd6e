package matching

import (
	"context"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/judge"
)

// A reply contains the final answers in one response of the model.
type reply struct {
	answers []indexedMatch
	usage   domain.RequestUsage
	// itemCount is the number of items that existed when the request was built.
	itemCount int
}

// An indexedMatch is the answer for the content at index of a batch. The Key of match is not set.
type indexedMatch struct {
	index int
	match domain.Match
}

func (r *reply) countFailures() int {
	failedCount := 0
	for _, answer := range r.answers {
		if answer.match.ItemID == "" && answer.match.ProposedDefinition == "" {
			failedCount++
		}
	}
	return failedCount
}

// sendBatch obtains a final answer for each of contents, and passes each reply to saveReply, possibly concurrently.
func (m *Matcher) sendBatch(
	ctx context.Context, contents []string, saveReply func(context.Context, *reply) error,
) error {
	rows := make([]judge.Row, len(contents))
	for index, content := range contents {
		rows[index] = newRow(index, content)
	}
	sink := &replySink{matcher: m, request: m.catalog.buildRequest(contents), saveReply: saveReply}
	return m.NewRunner(sink.request.newJudge(m.buildInstructions(), m.Window), sink).RunBatch(ctx, rows)
}

// A replySink is a judge.ResultSink that converts the results of one request to a reply.
type replySink struct {
	matcher   *Matcher
	request   *request
	saveReply func(context.Context, *reply) error
}

func (s *replySink) SaveResults(ctx context.Context, results []judge.Result, usage domain.RequestUsage) error {
	converted := &reply{usage: usage, itemCount: len(s.matcher.catalog.items)}
	for _, result := range results {
		if result.Status != domain.RowPending {
			answer := indexedMatch{index: int(result.Key), match: s.convertResult(result)}
			converted.answers = append(converted.answers, answer)
		}
	}
	return s.saveReply(ctx, converted)
}

func (s *replySink) convertResult(result judge.Result) domain.Match {
	if result.Status == domain.RowFailed {
		return domain.Match{}
	}
	parsed := parseAnswer(result.Value)
	if parsed.ItemID != "" {
		return domain.Match{ItemID: s.request.itemIDByAlias[parsed.ItemID]}
	}
	if itemID, exists := s.matcher.catalog.itemIDByDefinition[foldDefinition(parsed.Definition)]; exists {
		return domain.Match{ItemID: itemID}
	}
	return domain.Match{ProposedDefinition: parsed.Definition}
}

func (s *replySink) StopOnFatalError(ctx context.Context, code domain.ErrorCode) error {
	return s.matcher.StopOnFatalError(ctx, code)
}
