package lifecycle

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/testutil"
)

func newCount(count int64, weight float64) domain.WeightedCount {
	totalWeight := float64(count) * weight
	return domain.WeightedCount{Count: count, Weight: totalWeight, SquaredWeight: totalWeight * weight}
}

func newSample(matchCount, totalCount, unknownCount int64) Sample {
	sample := Sample{Unknown: newCount(unknownCount, 1)}
	sample.Matches = newCount(matchCount, 1)
	sample.Total = newCount(totalCount, 1)
	return sample
}

func TestComputeNextState(t *testing.T) {
	const resolved, verified, regressed = domain.ItemResolved, domain.ItemVerified, domain.ItemRegressed
	defective, fixed := newSample(120, 2000, 0), newSample(0, 2000, 0)
	cases := []struct {
		name            string
		state, expected domain.ItemState
		before, after   []Sample
	}{
		{"no data", resolved, resolved, nil, nil},
		{"no baseline from this judge", resolved, resolved, nil, []Sample{fixed}},
		{"too few conversations", resolved, resolved, []Sample{defective}, []Sample{newSample(0, 20, 0)}},
		{"fix", resolved, verified, []Sample{defective}, []Sample{fixed}},
		{"new defect", resolved, verified, []Sample{fixed, fixed, fixed, defective}, []Sample{newSample(2, 200, 0)}},
		{"rows blocked by a filter", resolved, resolved, []Sample{defective}, []Sample{newSample(0, 1880, 120)}},
		{"FAILED rows", resolved, verified, []Sample{newSample(120, 2000, 200)}, []Sample{newSample(0, 2000, 200)}},
		{"no effect", resolved, regressed, []Sample{defective, defective}, []Sample{defective, defective}},
		{"fix and regression in one task", resolved, regressed, []Sample{defective}, []Sample{fixed, fixed, defective}},
		{"regression", verified, regressed, []Sample{defective}, []Sample{fixed, defective}},
		{"new judge", verified, regressed, []Sample{defective, defective}, []Sample{defective, defective}},
		{"single false alarm", verified, verified, nil, []Sample{newSample(0, 1e6, 0), newSample(1, 1, 0)}},
		{"filter removed", verified, verified, nil, []Sample{newSample(0, 1880, 120), defective}},
		{"open", domain.ItemOpen, domain.ItemOpen, []Sample{defective}, []Sample{fixed}},
		{"regressed", regressed, regressed, []Sample{defective}, []Sample{fixed}},
	}
	for _, c := range cases {
		actual := ComputeNextState(c.state, History{Before: c.before, After: c.after})
		testutil.AssertEqual(t, c.name, c.expected, actual)
	}
}

// A simulation generates the verdicts of a judge that misses 10% of the defects and reports the item in 5% of the other
// conversations. With sampleRate below 1, 20% of the conversations are flagged and the others are sampled.
type simulation struct {
	random      *rand.Rand
	dailyVolume int
	sampleRate  float64
}

// drawBinomial returns the number of successes in trialCount trials that each succeed with probability. It sums
// geometrically distributed gaps between successes.
func (s simulation) drawBinomial(trialCount int64, probability float64) (successCount int64) {
	for position := 0.0; ; successCount++ {
		position += math.Floor(s.random.ExpFloat64()/-math.Log1p(-probability)) + 1
		if position > float64(trialCount) {
			return successCount
		}
	}
}

func (s simulation) drawSample(conversationCount int, defectRate float64) (sample Sample) {
	matchRate := 0.9*defectRate + 0.05*(1-defectRate)
	flaggedCount := int64(conversationCount / 5)
	unflaggedCount := int64(float64(int64(conversationCount)-flaggedCount) * s.sampleRate)
	sample.Total = newCount(flaggedCount, 1)
	sample.Total.AddCount(newCount(unflaggedCount, 1/s.sampleRate))
	sample.Matches = newCount(s.drawBinomial(flaggedCount, matchRate), 1)
	sample.Matches.AddCount(newCount(s.drawBinomial(unflaggedCount, matchRate), 1/s.sampleRate))
	return sample
}

// simulateDays appends dayCount days with defectRate to history, with two evaluations on each, starting from state. It
// returns all states that occurred.
func (s simulation) simulateDays(
	state domain.ItemState, history *History, dayCount int, defectRate float64,
) map[domain.ItemState]bool {
	occurred := map[domain.ItemState]bool{}
	for range dayCount {
		history.After = append(history.After, Sample{})
		for range 2 {
			history.After[len(history.After)-1].addSample(s.drawSample(s.dailyVolume/2, defectRate))
			state = ComputeNextState(state, *history)
			occurred[state] = true
		}
	}
	return occurred
}

func TestComputeNextState_Simulation(t *testing.T) {
	const runCount = 400
	for _, design := range []simulation{{nil, 50, 1}, {nil, 200, 1}, {nil, 1000, 1}, {nil, 3000, 1}, {nil, 2000, 0.1}} {
		for _, defectRate := range []float64{0.02, 0.06, 0.2} {
			design.random = rand.New(rand.NewPCG(uint64(design.dailyVolume), uint64(100*defectRate)))
			counts := map[string]float64{}
			addOutcome := func(name string, hasOccurred bool) {
				if hasOccurred {
					counts[name] += 100.0 / runCount
				}
			}
			for range runCount {
				var before []Sample
				for range 21 {
					before = append(before, design.drawSample(design.dailyVolume, defectRate))
				}
				states := design.simulateDays(domain.ItemResolved, &History{Before: before}, 30, defectRate)
				addOutcome("false verification", states[domain.ItemVerified])
				addOutcome("no effect found", states[domain.ItemRegressed])
				history := &History{Before: before}
				states = design.simulateDays(domain.ItemResolved, history, 30, 0)
				addOutcome("false regression", states[domain.ItemRegressed])
				addOutcome("fix verified", states[domain.ItemVerified])
				states = design.simulateDays(domain.ItemVerified, history, 14, defectRate)
				addOutcome("regression found", states[domain.ItemRegressed])
			}
			name := fmt.Sprintf("%d a day, sample %g, rate %g", design.dailyVolume, design.sampleRate, defectRate)
			t.Logf("%s: percentages %v", name, counts)
			if max(counts["false verification"], counts["false regression"]) >= 5 {
				t.Errorf("%s: expected under 5%% false state changes, actual %v", name, counts)
			}
			isDetectable := defectRate >= 0.06 && design.dailyVolume >= 200 || defectRate >= 0.2
			if isDetectable && min(counts["fix verified"], counts["regression found"]) < 90 {
				t.Errorf("%s: expected a power of at least 90%%, actual %v", name, counts)
			}
		}
	}
}
