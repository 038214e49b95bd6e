package web

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/testutil"
)

func TestBuildRateChart_Layout(t *testing.T) {
	days := buildDayFixtures(4)
	days[3].Day = firstFixtureDay.AddDate(0, 0, 9)
	chart := buildRateChart(days, &domain.Resolution{At: firstFixtureDay.AddDate(0, 0, 5)})
	testutil.AssertEqual(t, "fix", &chartLabel{Position: 50, Text: "Fix, 6 Jan"}, chart.Fix)
	testutil.AssertEqual(t, "segment count", 2, len(chart.Segments))
	testutil.AssertEqual(t, "second segment", "15.00,50.0 25.00,50.0 95.00,50.0", chart.Segments[1].EstimatePoints)
	testutil.AssertEqual(t, "judge change", 10, chart.ListJudgeChanges()[0].Left)
	testutil.AssertEqual(t, "fix without a time", nil, buildRateChart(days, &domain.Resolution{Key: "release"}).Fix)
}

func TestBuildRateChart_StaysInPlotArea(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		days := buildDayFixtures(1 + random.IntN(20))
		scale := []float64{0, 1e-6, 0.02, 0.3, 5}[random.IntN(5)]
		for index := range days {
			estimate := min(scale*random.Float64(), 1)
			days[index].Rate = domain.Rate{Estimate: estimate, Low: estimate / 2, High: min(3*estimate, 1)}
			days[index].Day = days[max(index-1, 0)].Day.AddDate(0, 0, 1+random.IntN(3)*random.IntN(60))
		}
		chart := buildRateChart(days, nil)
		for _, point := range chart.Points {
			if !(point.X > 0 && point.X < 100 && point.Y >= 0 && point.Rate.Estimate <= chart.maxRate) {
				t.Fatalf("expected %+v inside a chart with the scale %v", point, chart.maxRate)
			}
		}
		for _, segment := range chart.Segments {
			testutil.AssertEqual(t, "has NaN", false, strings.Contains(segment.IntervalPoints, "NaN"))
		}
	}
}
