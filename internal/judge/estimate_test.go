package judge

import (
	"testing"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/testutil"
)

func TestEstimateTask(t *testing.T) {
	r := parseTestRubric(t)
	onlineJudge := domain.Judge{Endpoint: "127.0.0.1", BatchSize: 2}
	// The first candidate is reusable, and the last exceeds the context window. The last candidate requires two part
	// requests and one merge request.
	candidateTokens := []int{100, 100, 100, 20_000}
	type counts struct{ Candidates, Reused, TooLong, Calls int64 }
	tests := []struct {
		name     string
		judge    domain.Judge
		options  domain.Options
		expected counts
	}{
		{
			name:     "reuse",
			judge:    onlineJudge,
			options:  domain.Options{Sample: 1},
			expected: counts{Candidates: 4, Reused: 1, TooLong: 1, Calls: 4},
		},
		{
			name:     "fresh",
			judge:    onlineJudge,
			options:  domain.Options{Sample: 1, Fresh: true},
			expected: counts{Candidates: 4, TooLong: 1, Calls: 5},
		},
		{
			name:     "limit",
			judge:    onlineJudge,
			options:  domain.Options{Sample: 1, Limit: 2},
			expected: counts{Candidates: 2, Reused: 1, Calls: 1},
		},
		{
			name:     "offline judge",
			judge:    domain.Judge{BatchSize: 2},
			options:  domain.Options{Sample: 1},
			expected: counts{Candidates: 4, Reused: 1},
		},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			input := EstimateInput{Rubric: r, Judge: test.judge, Options: test.options}
			if !test.judge.IsOffline() {
				input.Client = newWindowClient(t, 16_000)
			}
			input.ForEachCandidate = func(visit func(domain.Candidate) error) error {
				for _, tokens := range candidateTokens {
					testutil.RequireNoError(t, visit(domain.Candidate{Tokens: tokens, ContentFlags: r.Requires}))
				}
				return nil
			}
			input.FindReusable = func(page []domain.Candidate) ([]bool, error) {
				isReusable := make([]bool, len(page))
				isReusable[0] = true
				return isReusable, nil
			}
			estimate, err := EstimateTask(input)
			testutil.RequireNoError(t, err)
			testutil.AssertEqual(t, "counts", test.expected, counts{
				Candidates: estimate.Candidates,
				Reused:     estimate.Reused,
				TooLong:    estimate.TooLong,
				Calls:      estimate.Usage.Calls,
			})
		})
	}
}
