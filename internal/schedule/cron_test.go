package schedule

import (
	"fmt"
	"testing"
	"time"
	_ "time/tzdata"

	"pgregory.net/rapid"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/testutil"
)

func TestComputeNextRun(t *testing.T) {
	tests := []struct {
		name string
		plan domain.Plan
		// startUTC has the layout "2006-01-02 15:04", and expected has the day and the local time of each run.
		startUTC string
		expected []string
	}{
		{
			name:     "skipped time east of UTC",
			plan:     domain.Plan{Cron: "30 2 * * *", Zone: "Europe/Berlin"},
			startUTC: "2027-03-27 12:00",
			expected: []string{"28 03:30", "29 02:30"},
		},
		{
			name:     "skipped time west of UTC",
			plan:     domain.Plan{Cron: "30 2 * * *", Zone: "America/New_York"},
			startUTC: "2027-03-13 12:00",
			expected: []string{"14 03:30", "15 02:30"},
		},
		{
			name:     "skipped midnight",
			plan:     domain.Plan{Cron: "@daily", Zone: "America/Santiago"},
			startUTC: "2027-09-04 12:00",
			expected: []string{"05 01:00", "06 00:00"},
		},
		{
			name:     "repeated time",
			plan:     domain.Plan{Cron: "30 2 * * *", Zone: "Europe/Berlin"},
			startUTC: "2027-10-30 12:00",
			expected: []string{"31 02:30", "01 02:30"},
		},
		{
			name:     "repeated hour",
			plan:     domain.Plan{Cron: "@hourly", Zone: "Europe/Berlin"},
			startUTC: "2027-10-30 23:30",
			expected: []string{"31 02:00", "31 02:00", "31 03:00"},
		},
		{
			name:     "weekday 7",
			plan:     domain.Plan{Cron: "0 6 * * 7", Zone: "UTC"},
			startUTC: "2027-01-01 00:00",
			expected: []string{"03 06:00", "10 06:00"},
		},
		{
			name:     "weekday range ending in 7",
			plan:     domain.Plan{Cron: "0 6 * * 2,6-7", Zone: "UTC"},
			startUTC: "2027-01-01 00:00",
			expected: []string{"02 06:00", "03 06:00", "05 06:00"},
		},
		{
			name:     "stepped weekday range that includes 7",
			plan:     domain.Plan{Cron: "0 6 * * 1-7/2", Zone: "UTC"},
			startUTC: "2027-01-01 00:00",
			expected: []string{"01 06:00", "03 06:00", "04 06:00", "06 06:00", "08 06:00"},
		},
		{
			name:     "stepped weekday range that skips 7",
			plan:     domain.Plan{Cron: "0 6 * * TUE-7/2", Zone: "UTC"},
			startUTC: "2027-01-01 00:00",
			expected: []string{"02 06:00", "05 06:00", "07 06:00", "09 06:00"},
		},
		{
			name:     "fixed interval",
			plan:     domain.Plan{Cron: "@every 90m", Zone: "Asia/Kolkata"},
			startUTC: "2027-01-01 00:00",
			expected: []string{"01 07:00", "01 08:30"},
		},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			now, err := time.Parse("2006-01-02 15:04", test.startUTC)
			testutil.RequireNoError(t, err)
			zone, err := time.LoadLocation(test.plan.Zone)
			testutil.RequireNoError(t, err)
			var actual []string
			for range test.expected {
				now, err = ComputeNextRun(test.plan, now)
				testutil.RequireNoError(t, err)
				actual = append(actual, now.In(zone).Format("02 15:04"))
			}
			testutil.AssertEqual(t, "run times", test.expected, actual)
		})
	}
}

func TestComputeNextRun_InvalidPlan(t *testing.T) {
	expressions := []string{"0 0 30 2 *", "* * 31 4 *", "", "0 6 * *", "TZ=UTC", "0 6 * * 8", "@every 1ms"}
	for _, expression := range expressions {
		requireInvalidPlan(t, domain.Plan{Cron: expression}, fmt.Sprintf("invalid cron expression %q", expression))
	}
	for _, zone := range []string{"Local", "CEST"} {
		requireInvalidPlan(t, domain.Plan{Cron: "@daily", Zone: zone}, fmt.Sprintf("invalid time zone %q", zone))
	}
}

func requireInvalidPlan(t *testing.T, plan domain.Plan, expectedMessage string) {
	t.Helper()
	_, err := ComputeNextRun(plan, time.Now())
	testutil.RequireErrorContains(t, err, expectedMessage)
	testutil.AssertEqual(t, "error has CodeInvalid", true, domain.HasCode(err, domain.CodeInvalid))
}

// drawTimeBeforeOffsetChange returns a time in a random zone, one to three days before that zone's UTC offset changes.
func drawTimeBeforeOffsetChange(t *rapid.T) time.Time {
	zoneName := rapid.SampledFrom([]string{
		"Europe/Berlin", "Europe/London", "America/New_York", "America/Santiago", "America/Havana", "America/St_Johns",
		"Australia/Sydney", "Australia/Lord_Howe", "Pacific/Chatham", "Africa/Cairo", "Asia/Beirut", "Antarctica/Troll",
	}).Draw(t, "zone")
	zone, err := time.LoadLocation(zoneName)
	if err != nil {
		t.Fatalf("load time zone %q: %v", zoneName, err)
	}
	year := rapid.IntRange(2024, 2030).Draw(t, "year")
	month := rapid.SampledFrom([]time.Month{time.January, time.June}).Draw(t, "month")
	_, offsetChange := time.Date(year, month, 15, 0, 0, 0, 0, zone).ZoneBounds()
	minutesBefore := rapid.IntRange(24*60, 72*60).Draw(t, "minutesBefore")
	return offsetChange.Add(-time.Duration(minutesBefore) * time.Minute)
}

func requireNextRun(t *rapid.T, plan domain.Plan, now time.Time) time.Time {
	nextRun, err := ComputeNextRun(plan, now)
	if err != nil {
		t.Fatalf("compute the run after %v: %v", now, err)
	}
	return nextRun
}

func TestComputeNextRun_DailyAcrossOffsetChange(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		now := drawTimeBeforeOffsetChange(t)
		zone := now.Location()
		hour := rapid.IntRange(0, 23).Draw(t, "hour")
		minute := rapid.IntRange(0, 59).Draw(t, "minute")
		plan := domain.Plan{Cron: fmt.Sprintf("%d %d * * *", minute, hour), Zone: zone.String()}

		// expected and actual are local wall clock times, represented in UTC.
		firstRun := requireNextRun(t, plan, now).In(zone)
		expected := time.Date(firstRun.Year(), firstRun.Month(), firstRun.Day(), hour, minute, 0, 0, time.UTC)
		for range 6 {
			nextRun := requireNextRun(t, plan, now)
			actual := replaceLocation(nextRun.In(zone), time.UTC)
			var maxDelay time.Duration
			isSkippedTime := !replaceLocation(replaceLocation(expected, zone), time.UTC).Equal(expected)
			if isSkippedTime {
				maxDelay = 2 * time.Hour
			}
			if actual.Before(expected) || actual.Sub(expected) > maxDelay {
				t.Fatalf("run after %v: expected %v plus at most %v, actual %v", now, expected, maxDelay, actual)
			}
			expected = expected.AddDate(0, 0, 1)
			workerDelaySeconds := rapid.IntRange(0, 7200).Draw(t, "workerDelaySeconds")
			now = nextRun.Add(time.Duration(workerDelaySeconds) * time.Second)
		}
	})
}

func TestComputeNextRun_HourlyAcrossOffsetChange(t *testing.T) {
	// The offset of Australia/Lord_Howe changes by 30 minutes.
	const minInterval, maxInterval = 30 * time.Minute, 90 * time.Minute
	rapid.Check(t, func(t *rapid.T) {
		now := drawTimeBeforeOffsetChange(t)
		minute := rapid.IntRange(0, 59).Draw(t, "minute")
		plan := domain.Plan{Cron: fmt.Sprintf("%d * * * *", minute), Zone: now.Location().String()}
		for runIndex := range 80 {
			nextRun := requireNextRun(t, plan, now)
			interval := nextRun.Sub(now)
			isTooShort := interval <= 0 || (runIndex > 0 && interval < minInterval)
			if isTooShort || interval > maxInterval {
				t.Fatalf("interval after %v: expected %v to %v, actual %v", now, minInterval, maxInterval, interval)
			}
			now = nextRun
		}
	})
}
