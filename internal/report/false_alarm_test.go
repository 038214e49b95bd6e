package report_test

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/report"
)

// simulateSampledReport returns the report of a sample of sampleSize among 600 conversations of m, drawn with random.
// Each failure has one of itemCount equally likely items.
func (m stratifiedTraffic) simulateSampledReport(random *rand.Rand, sampleSize int64, itemCount int) *report.Report {
	task, rows := m.drawSimulatedSample(random, domain.Options{Sample: 1, SampleSize: sampleSize}, 600)
	unitCounts := []domain.StratumCounts{{Flagged: 1}, {Flagged: 1, StateChange: 1}, {Unflagged: 1}}
	counts := make([]domain.ResultCount, len(rows))
	for index, row := range rows {
		counts[index] = domain.ResultCount{Status: domain.RowDiagnosed, Count: unitCounts[row.stratum]}
		if row.isFailure {
			counts[index].Outcome = domain.OutcomeFailure
			counts[index].FailureMode = strconv.Itoa(random.IntN(itemCount))
		}
	}
	return report.BuildReport(task, counts)
}

// simulateChangeRates returns the fractions of trialCount comparisons of two reports from buildPair that mark an item,
// and that mark the failure rate.
func simulateChangeRates(trialCount int, buildPair func() (a, b *report.Report)) (itemRate, failureRate float64) {
	for range trialCount {
		before, after := buildPair()
		comparison := report.CompareReports(before, after, nil, nil)
		if comparison.FailureRate.Change != "" {
			failureRate += 1 / float64(trialCount)
		}
		for _, item := range comparison.Items {
			if item.Change != "" {
				itemRate += 1 / float64(trialCount)
				break
			}
		}
	}
	return itemRate, failureRate
}

func TestCompareReports_FalseAlarmRateOfSmallSamples(t *testing.T) {
	// maxRate is 5% plus two standard errors of trialCount trials.
	const trialCount, maxRate = 400, 0.072
	models := map[string]stratifiedTraffic{
		"mostly flagged":   {shares: [...]float64{0.15, 0.8, 0.05}, failureRates: [...]float64{0.8, 0.3, 0.1}},
		"mostly unflagged": {shares: [...]float64{0.1, 0.1, 0.8}, failureRates: [...]float64{0.6, 0.1, 0.02}},
		"rare failures":    {shares: [...]float64{0.1, 0.1, 0.8}, failureRates: [...]float64{0.1, 0.1, 0.1}},
	}
	for name, model := range models {
		for _, sizes := range [][2]int64{{600, 1}, {600, 5}, {20, 600}, {2, 40}, {100, 100}} {
			t.Run(fmt.Sprint(name, sizes), func(t *testing.T) {
				t.Parallel()
				random := rand.New(rand.NewPCG(3, 5))
				itemRate, failureRate := simulateChangeRates(trialCount, func() (a, b *report.Report) {
					return model.simulateSampledReport(random, sizes[0], 20),
						model.simulateSampledReport(random, sizes[1], 20)
				})
				t.Logf("false alarms: %.3f for items, %.3f for the failure rate", itemRate, failureRate)
				if max(itemRate, failureRate) > maxRate {
					t.Errorf("expected false alarm rates of at most %v", maxRate)
				}
			})
		}
	}
}

func TestCompareReports_DetectsChangeInSample(t *testing.T) {
	before := stratifiedTraffic{shares: [...]float64{0.1, 0.1, 0.8}, failureRates: [...]float64{0.2, 0.1, 0.02}}
	after := stratifiedTraffic{shares: before.shares, failureRates: [...]float64{0.8, 0.4, 0.15}}
	random := rand.New(rand.NewPCG(3, 5))
	itemRate, failureRate := simulateChangeRates(200, func() (a, b *report.Report) {
		return before.simulateSampledReport(random, 150, 2), after.simulateSampledReport(random, 150, 2)
	})
	t.Logf("power: %.3f for items, %.3f for the failure rate", itemRate, failureRate)
	if min(itemRate, failureRate) < 0.8 {
		t.Error("expected a power of at least 0.8")
	}
}
