package judge

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/llm"
	"github.com/checkup/checkup/internal/testutil"
	"github.com/checkup/checkup/rubric"
)

// newWindowClient returns a client with a context window of contextTokens. The tests send no request through it.
func newWindowClient(t *testing.T, contextTokens int) *llm.Client {
	t.Helper()
	options := llm.Options{BaseURL: "http://127.0.0.1/v1", Model: "m", ContextTokens: contextTokens}
	client, err := llm.NewClient(t.Context(), options, nil)
	testutil.RequireNoError(t, err)
	return client
}

// drawCandidates returns candidates whose IDs are their indexes.
func drawCandidates(t *rapid.T) []domain.Candidate {
	candidates := make([]domain.Candidate, rapid.IntRange(0, 60).Draw(t, "candidateCount"))
	for i := range candidates {
		agentContextID := rapid.IntRange(0, 3).Draw(t, "agentContextID")
		signals := rapid.SampledFrom([]domain.Signals{0, 0, 0, domain.SignalAddressesJudge}).Draw(t, "signals")
		candidates[i] = domain.Candidate{
			ID:                 int64(i),
			AgentContextID:     int64(agentContextID),
			AgentContextTokens: 1000 * agentContextID,
			Tokens:             rapid.IntRange(1, 20_000).Draw(t, "tokens"),
			Signals:            signals,
		}
	}
	return candidates
}

func TestPackBatches_Invariants(t *testing.T) {
	diagnosisRubric, err := rubric.LoadRubric("")
	testutil.RequireNoError(t, err)
	j := NewJudge(diagnosisRubric, newWindowClient(t, 16_000))
	if actual := j.getMaxUserTokens(1); actual < 5000 || actual > 16_000 {
		t.Fatalf("maximum user message size: expected 5000 to 16000 tokens, actual %d", actual)
	}
	rapid.Check(t, func(t *rapid.T) {
		candidates := drawCandidates(t)
		batchSize := rapid.IntRange(1, 10).Draw(t, "batchSize")
		var expectedIDs, actualIDs []int64
		for _, candidate := range candidates {
			expectedIDs = append(expectedIDs, candidate.ID)
		}
		for _, batch := range j.PackBatches(candidates, batchSize) {
			if len(batch) == 0 || len(batch) > batchSize {
				t.Fatalf("row count: expected 1 to %d, actual %d", batchSize, len(batch))
			}
			maxTokens := j.getMaxUserTokens(len(batch))
			if actual := domain.EstimateBatchTokens(batch); len(batch) > 1 && actual > maxTokens {
				t.Fatalf("batch size: expected at most %d tokens, actual %d", maxTokens, actual)
			}
			for _, candidate := range batch {
				actualIDs = append(actualIDs, candidate.ID)
				if candidate.Signals != 0 && len(batch) > 1 {
					t.Fatalf("row count of a batch with SignalAddressesJudge: expected 1, actual %d", len(batch))
				}
			}
		}
		slices.Sort(actualIDs)
		if !slices.Equal(expectedIDs, actualIDs) {
			t.Fatalf("packed IDs: expected %v, actual %v", expectedIDs, actualIDs)
		}
	})
}
