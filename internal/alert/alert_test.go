package alert

import (
	"strings"
	"testing"

	"github.com/checkup/checkup/config"
	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/testutil"
)

// testSecret is part of every password and secret URL in these tests.
const testSecret = "s3cr3t"

var partialEvent = domain.AlertEvent{
	TaskID:         7,
	Agent:          "support",
	Headline:       "partial (97% coverage)",
	Status:         "PARTIAL",
	CandidateCount: 1200,
	DiagnosedCount: 1170,
	FailedCount:    30,
	NewItemCount:   2,
	WorseItemCount: 1,
	Link:           "https://checkup.example.com/tasks/7",
}

const partialMessage = `checkup task 7 (support): partial (97% coverage)
Diagnosed 1,170 of 1,200 conversations. 30 could not be judged.
Improvement items: 2 new or back, 1 worse.
https://checkup.example.com/tasks/7`

// requireRedactedError checks that err contains substring, and contains neither testSecret nor a server address.
func requireRedactedError(t *testing.T, err error, substring string) {
	t.Helper()
	testutil.RequireErrorContains(t, err, substring)
	testutil.AssertNotContains(t, "error", err.Error(), testSecret, "127.0.0.1")
}

func TestListChannels(t *testing.T) {
	testutil.AssertEqual(t, "channels without a URL", nil, ListChannels(config.Alerts{WebhookSecret: "x"}))
	cfg := config.Alerts{WebhookURL: "https://example.com", SMTPURL: "smtp://example.com"}
	testutil.AssertEqual(t, "channels", []string{"webhook", "email"}, ListChannels(cfg))
}

func TestSendAlert_UnknownChannel(t *testing.T) {
	requireRedactedError(t, SendAlert(t.Context(), config.Alerts{}, "pager", partialEvent), "pager")
}

func TestFormatMessage_CommandWithoutLink(t *testing.T) {
	for status, expected := range map[string]string{"FAILED": "checkup status 3", "PARTIAL": "checkup report 3"} {
		actual := formatMessage(domain.AlertEvent{TaskID: 3, Status: status})
		if !strings.HasSuffix(actual, expected) {
			t.Errorf("message for %s: expected the suffix %q, actual %q", status, expected, actual)
		}
	}
}
