package stats

import (
	"math"
	"testing"
)

func TestComputeFisherPValue(t *testing.T) {
	cases := []struct {
		higher, lower EffectiveSample
		expected      float64
	}{
		// The probabilities of 3 and 4 matches among the first four of eight rows are 16/70 and 1/70.
		{EffectiveSample{3, 4}, EffectiveSample{1, 4}, 9.0 / 70},
		{EffectiveSample{4, 4}, EffectiveSample{0, 4}, 0.5 / 70},
		{EffectiveSample{0, 4}, EffectiveSample{4, 4}, 69.5 / 70},
		{EffectiveSample{300_000, 1_000_000}, EffectiveSample{300_000, 1_000_000}, 0.5},
		{EffectiveSample{1000, 1_000_000}, EffectiveSample{300_000, 1_000_000}, 1},
	}
	for _, c := range cases {
		if actual := ComputeFisherPValue(c.higher, c.lower); math.Abs(actual-c.expected) > 1e-6 {
			t.Errorf("%v against %v: expected %v, actual %v", c.higher, c.lower, c.expected, actual)
		}
	}
}
