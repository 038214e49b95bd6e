package calibration

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/testutil"
)

func TestSplitCases_Properties(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for seed := range uint64(100) {
		cases := make([]Case, 10+random.IntN(100))
		unlearnedCount := 0
		for index := range cases {
			cases[index].Candidate.Hash = []byte{byte(index)}
			cases[index].Review.Outcome = []domain.Outcome{domain.OutcomeSuccess, domain.OutcomeFailure}[random.IntN(2)]
			cases[index].IsLearned = random.IntN(4) == 0
			if !cases[index].IsLearned {
				unlearnedCount++
			}
		}
		training, test := SplitCases(cases, seed)
		testutil.RequireEqual(t, "case count", len(cases), len(training)+len(test))
		testutil.RequireEqual(t, "test count", unlearnedCount/2, len(test))
		hasLearnedCase := slices.ContainsFunc(test, func(current Case) bool { return current.IsLearned })
		testutil.RequireEqual(t, "test has a learned case", false, hasLearnedCase)
		slices.Reverse(cases)
		_, actual := SplitCases(cases, seed)
		testutil.RequireEqual(t, "test cases of the reversed input", test, actual)
	}
}

func FuzzParseDrafts(f *testing.F) {
	f.Add(`{"rows":[{"guideline":" A\nrule. "},{"guideline":1},{"guideline":"\u0000"},{"guideline":"cut`, true)
	f.Fuzz(func(t *testing.T, reply string, isTruncated bool) {
		drafts, _ := parseDrafts(reply, isTruncated)
		for _, draft := range drafts {
			normalized, err := domain.NormalizeGuideline(draft)
			testutil.RequireNoError(t, err)
			testutil.RequireEqual(t, "draft", normalized, draft)
		}
	})
}
