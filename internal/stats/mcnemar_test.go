package stats

import (
	"math"
	"testing"
)

func TestComputeMcNemarPValue(t *testing.T) {
	for _, test := range []struct {
		improvedCount, worsenedCount int
		expected                     float64
	}{{0, 0, 1}, {3, 3, 1}, {5, 0, 2.0 / 32}, {0, 6, 2.0 / 64}, {9, 1, 22.0 / 1024}, {2000, 2000, 1}} {
		actual := ComputeMcNemarPValue(test.improvedCount, test.worsenedCount)
		if !(math.Abs(actual-test.expected) < 1e-9) {
			t.Errorf("%+v: actual %v", test, actual)
		}
	}
}
