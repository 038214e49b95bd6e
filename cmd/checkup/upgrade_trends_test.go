package main_test

import (
	"encoding/json/v2"
	"net/http"
	"testing"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/testutil"
)

func TestUpgrade_TrendsOmitFilteredTasks(t *testing.T) {
	// The first release stores this request hash for `run --agent=shop`, with the pairs of --where inside map[].
	formatRequestUpdate := func(pairs string) string {
		return `UPDATE checkup.tasks SET schedule = '', request_hash =
			'1 {shop 0001-01-01 00:00:00 +0000 UTC 0001-01-01 00:00:00 +0000 UTC map[` + pairs +
			`]} {1 0 false {0 0} {0 0 0}}' WHERE id = 1`
	}
	cases := []struct {
		name, sql        string
		expectedDayCount int
	}{
		{"task without where", formatRequestUpdate(""), 1},
		{"task with where and consecutive conversations", formatRequestUpdate("version:2"), 0},
		{"schedule without where", `SELECT`, 1},
		{"schedule with where", `UPDATE checkup.schedules SET plan = jsonb_set(plan, '{selection,where}', '{"a":"b"}')`,
			0},
		{"removed schedule", `DELETE FROM checkup.schedules`, 1},
		{
			"removed schedule that skipped conversations",
			`DELETE FROM checkup.schedules; UPDATE checkup.tasks SET conversations = '{[1,4),[6,17)}' WHERE id = 1`,
			0,
		},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			f := newUpgradeFixture(t)
			f.ExecSQL(c.sql)
			_, baseURL := f.startServer("serve", "--no-worker")
			var response struct {
				Agents []domain.AgentTrend `json:"agents"`
			}
			body := f.requireResponse(http.StatusOK, http.MethodGet, baseURL+apiPrefix+"/agents", "")
			testutil.RequireNoError(t, json.Unmarshal([]byte(body), &response))
			dayCount := 0
			for _, trend := range response.Agents {
				dayCount += len(trend.Days)
			}
			testutil.AssertEqual(t, "day count", c.expectedDayCount, dayCount)
		})
	}
}
