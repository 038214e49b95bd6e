package calibration

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/checkup/checkup/internal/domain"
)

// A Case is a reviewed conversation.
type Case struct {
	domain.ReviewedConversation
	Candidate domain.Candidate
}

// SplitCases divides cases at random into two halves, stratified by reviewed outcome. The result depends on seed, and
// not on the order of cases. A case from which a guideline was derived is always a training case.
func SplitCases(cases []Case, seed uint64) (training, test []Case) {
	type keyedCase struct {
		Case
		key []byte
	}
	keyed := make([]keyedCase, len(cases))
	for index, current := range cases {
		key := sha256.Sum256(fmt.Appendf(nil, "%d %x", seed, current.Candidate.Hash))
		keyed[index] = keyedCase{Case: current, key: key[:]}
	}
	slices.SortFunc(keyed, func(a, b keyedCase) int {
		return cmp.Or(cmp.Compare(a.Review.Outcome, b.Review.Outcome), bytes.Compare(a.key, b.key))
	})
	isTestNext := false
	for _, current := range keyed {
		if isTestNext && !current.IsLearned {
			test = append(test, current.Case)
		} else {
			training = append(training, current.Case)
		}
		if !current.IsLearned {
			isTestNext = !isTestNext
		}
	}
	return training, test
}
