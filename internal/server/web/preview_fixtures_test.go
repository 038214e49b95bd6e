package web

import (
	"net/url"
	"time"

	"github.com/checkup/checkup/internal/app"
	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/status"
)

var importFixture = domain.Import{
	Collisions:   2,
	CollisionIDs: []string{"1042", "1043"},
	UnknownTypes: domain.UnknownTypeCounts{"hologram": 1},
}

// buildFormViews returns the preview, the confirmation of a deletion, and the pages that follow a rejected form.
func buildFormViews() []view {
	activeTask := taskLayout{Task: domain.Task{Agent: "shop", Status: status.Running}}
	importedTask := taskLayout{Task: domain.Task{Agent: "shop", Status: status.Running, Import: importFixture}}
	views := []view{
		{Template: "task", Page: taskPage{taskLayout: importedTask}},
		{Template: "delete-task", Page: activeTask, FormError: &formError{Problem: newProblemFixture()}},
		{Template: "delete-task", Page: activeTask, FormError: &formError{PageURL: "/tasks/1/delete"}},
		signInPage{HasSessionEnded: true}.buildView(),
		signInPage{HasSessionEnded: true, IsResubmission: true, KeptFields: url.Values{"budget": {"2M"}}}.buildView(),
	}
	usage := domain.Usage{Calls: 1, PromptTokens: 100}
	uploadValues := url.Values{"dates": {"dmy"}, "column-role": {"=Who"}}
	pages := []previewPage{
		{Form: taskForm{Problem: newProblemFixture()}},
		{Digest: "digest", IsOffline: true},
		{Digest: "digest", Preview: app.ImportPreview{Estimate: app.Estimate{Usage: usage, Cost: new(0.5)}}},
		{Digest: "digest", IsUpload: true},
		{
			Digest:   "digest",
			IsUpload: true,
			Form:     taskForm{Values: uploadValues},
			Budget:   domain.Budget{Tokens: 1},
			Preview:  buildPreviewFixture(usage),
		},
	}
	for _, page := range pages {
		views = append(views, view{Template: "preview", Page: page})
	}
	return views
}

func buildPreviewFixture(usage domain.Usage) app.ImportPreview {
	start := time.Date(2027, time.January, 31, 9, 0, 0, 0, time.UTC)
	group := domain.RejectionGroup{
		Kind:               domain.RejectionUnknownSpeaker,
		Count:              3,
		Locations:          []string{"log.csv, line 2", "log.csv, line 4"},
		SkipsConversations: true,
	}
	rejections := domain.RejectionGroups{Groups: []domain.RejectionGroup{group}, Count: 4, UngroupedCount: 1}
	conversation := &domain.Conversation{
		StartedAt: start,
		Messages:  []domain.Message{{Role: domain.RoleUser, Content: "Where is my order?"}},
	}
	return app.ImportPreview{
		Estimate: app.Estimate{
			Screening:  domain.Screening{Conversations: 3, Excluded: map[string]int64{domain.ReasonNoAgentTurn: 1}},
			Candidates: 2,
			Reused:     1,
			TooLong:    1,
			Usage:      usage,
		},
		Files:               []*app.FilePreview{{Name: "log.csv", Rejections: rejections}},
		Samples:             []app.ConversationSample{{Conversation: conversation, OmittedMessageCount: 1}},
		UnknownSpeakers:     []string{"Ann"},
		OmittedSpeakerCount: 1,
		FirstStart:          start,
		LastStart:           start,
		Counts:              importFixture,
	}
}
