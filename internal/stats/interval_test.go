package stats

import (
	"testing"

	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/testutil"
)

// The expected values are from Newcombe's two papers in Statistics in Medicine 17 (1998).
func TestIntervals_PublishedValues(t *testing.T) {
	tests := []struct {
		name     string
		actual   domain.Rate
		expected domain.Rate
	}{
		{
			name:     "Wilson 81/263",
			actual:   ComputeWilsonInterval(81, 263, Z95),
			expected: domain.Rate{Estimate: 0.3080, Low: 0.2553, High: 0.3662},
		},
		{
			name:     "Wilson 15/148",
			actual:   ComputeWilsonInterval(15, 148, Z95),
			expected: domain.Rate{Estimate: 0.1014, Low: 0.0624, High: 0.1605},
		},
		{
			name:     "Wilson 0/20",
			actual:   ComputeWilsonInterval(0, 20, Z95),
			expected: domain.Rate{Estimate: 0, Low: 0, High: 0.1611},
		},
		{
			name:     "Newcombe 56/70 - 48/80",
			actual:   ComputeDifference(ComputeWilsonInterval(48, 80, Z95), ComputeWilsonInterval(56, 70, Z95)),
			expected: domain.Rate{Estimate: 0.2, Low: 0.0524, High: 0.3339},
		},
	}
	for _, test := range tests {
		testutil.AssertEqual(t, test.name, test.expected, test.actual, cmpopts.EquateApprox(0, 0.00006))
	}
}
