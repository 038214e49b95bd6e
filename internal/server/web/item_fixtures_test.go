package web

import (
	"net/url"
	"slices"
	"time"

	"github.com/checkup/checkup/internal/app"
	"github.com/checkup/checkup/internal/domain"
)

var firstFixtureDay = time.Date(2027, time.January, 1, 0, 0, 0, 0, time.UTC)

// buildDayFixtures returns dayCount consecutive days. The judge changes on the second day, and the third
// day is sampled.
func buildDayFixtures(dayCount int) []domain.DailyRate {
	days := make([]domain.DailyRate, dayCount)
	for index := range days {
		days[index] = domain.DailyRate{
			Day:            firstFixtureDay.AddDate(0, 0, index),
			Rate:           domain.Rate{Estimate: 0.1, Low: 0.05, High: 0.2},
			IsJudgeChanged: index == 1,
			IsSampled:      index == 2,
		}
	}
	return days
}

func buildTrackedItemFixture() domain.TrackedItem {
	rate := &domain.Rate{Estimate: 0.1, High: 0.2}
	return domain.TrackedItem{
		ID:          "item",
		Definition:  "The agent confirms a refund that failed.",
		Title:       "False confirmation",
		Cause:       "It ignores the tool result.",
		Fix:         "Check the result.",
		FixLocation: "prompt",
		PolicyQuote: "Promise only what a tool has done.",
		PromptEdit:  &domain.PromptEdit{Find: "Be brief.", Replace: "Be exact."},
		State:       domain.ItemRegressed,
		Rate:        rate,
		Days:        buildDayFixtures(3),
		Resolution:  &domain.Resolution{At: firstFixtureDay, Before: rate, After: rate},
		TicketURL:   "https://tickets.example/1",

		IsCountEstimated: true,
	}
}

func buildAgentViews() []view {
	items := slices.Repeat([]domain.TrackedItem{{State: domain.ItemOpen, FixLocation: "tool"}}, maxGroupItems+1)
	page := agentPage{
		Days:        buildDayFixtures(3),
		Groups:      groupItems(append(items, buildTrackedItemFixture()), ""),
		Ungrouped:   []domain.UngroupedCount{{TaskID: 1, Count: 2}},
		RecentTasks: app.TaskPage{Tasks: buildTaskFixtures(), NextCursor: 1},
		Sources: []domain.Source{{Name: "new"},
			{Name: "failing", LastSyncAt: firstFixtureDay, LastError: "HTTP 500"}},
	}
	return []view{{Template: "agent", Page: agentPage{}}, {Template: "agent", Page: page}}
}

func buildItemViews() []view {
	item := &domain.ItemDetail{
		TrackedItem:    buildTrackedItemFixture(),
		Cases:          slices.Repeat([]domain.ItemCase{{StartedAt: firstFixtureDay, Quotes: []string{"Done."}}}, 6),
		MergeProposals: []domain.Item{{ID: "other"}},
		Concentrations: []domain.Concentration{{Key: "plan", Value: "pro"}},
	}
	pages := []itemPage{
		{ItemDetail: &domain.ItemDetail{State: domain.ItemOpen}, Confirmation: "Saved.", Warning: "Missing key."},
		{ItemDetail: &domain.ItemDetail{Fix: "Retry.", Resolution: &domain.Resolution{Key: "release"}}},
		{ItemDetail: &domain.ItemDetail{Resolution: &domain.Resolution{Key: "release", At: firstFixtureDay}}},
	}
	for operation := range itemOperations {
		pages = append(pages, itemPage{
			ItemDetail:       item,
			OtherItems:       []domain.Item{{ID: "other"}},
			HasUnlistedItems: operation == "merge",
			Submitted:        url.Values{"operation": {operation}, "to": {"other"}, "finding": {"0:0:0"}},
			Problem:          newProblemFixture(),
		})
	}
	views := []view{
		{Template: "results", Page: resultsPage{Item: &item.Item}},
		{Template: "results", Page: resultsPage{Item: &domain.Item{ID: "bucket"}}},
	}
	for _, page := range pages {
		views = append(views, view{Template: "item", Page: page})
	}
	return views
}
