package judge

import (
	"cmp"
	"slices"

	"github.com/checkup/checkup/internal/domain"
)

// BatchesPerPage is the number of full batches in one page of candidates. A task packs and enqueues one page at a
// time, and EstimateTask uses the same pages so that it predicts the same batches.
const BatchesPerPage = 512

// PackBatches groups candidates into batches of at most batchSize rows that fit the context window. It sorts
// candidates in place by agent context, because a request contains each distinct context only once.
//
// A candidate is packed alone if it exceeds the window, or if it has SignalAddressesJudge, so that a prompt
// injection cannot affect the results of other rows.
func (j *Judge) PackBatches(candidates []domain.Candidate, batchSize int) [][]domain.Candidate {
	slices.SortStableFunc(candidates, func(a, b domain.Candidate) int {
		return cmp.Compare(a.AgentContextID, b.AgentContextID)
	})
	maxTokensByRowCount := make([]int, batchSize+1)
	for rowCount := range maxTokensByRowCount {
		maxTokensByRowCount[rowCount] = j.getMaxUserTokens(rowCount)
	}

	var batches [][]domain.Candidate
	var current []domain.Candidate
	for _, candidate := range candidates {
		isOversized := candidate.Tokens+candidate.AgentContextTokens > maxTokensByRowCount[1]
		if isOversized || candidate.Signals&domain.SignalAddressesJudge != 0 {
			batches = append(batches, []domain.Candidate{candidate})
			continue
		}
		current = append(current, candidate)
		if len(current) > batchSize || domain.EstimateBatchTokens(current) > maxTokensByRowCount[len(current)] {
			batches = append(batches, current[:len(current)-1])
			current = []domain.Candidate{candidate}
		}
	}
	if len(current) > 0 {
		batches = append(batches, current)
	}
	return batches
}
