package alert

import (
	"fmt"
	"strings"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/text"
	"github.com/checkup/checkup/status"
)

const maxAgentNameRunes = 80

// formatSubject returns the single-line subject for event. It sanitizes event.Agent, which is the only untrusted text
// in an alert.
func formatSubject(event domain.AlertEvent) string {
	agentSuffix := ""
	if event.Agent != "" {
		agentSuffix = " (" + text.TruncateRunes(text.SanitizeLine(event.Agent), maxAgentNameRunes) + ")"
	}
	return fmt.Sprintf("checkup task %d%s: %s", event.TaskID, agentSuffix, event.Headline)
}

// formatMessage returns the text of the alert for event. The Webhook-Id header is a hash of this text.
func formatMessage(event domain.AlertEvent) string {
	counts := fmt.Sprintf("Diagnosed %s of %s",
		text.FormatNumber(event.DiagnosedCount), text.FormatCount(event.CandidateCount, "conversation"))
	if event.PopulationSize > 0 {
		counts += ", sampled from " + text.FormatNumber(event.PopulationSize)
	}
	counts += "."
	if event.FailedCount > 0 {
		counts += " " + text.FormatNumber(event.FailedCount) + " could not be judged."
	}
	lines := []string{formatSubject(event), counts}
	if event.NewItemCount > 0 || event.WorseItemCount > 0 {
		lines = append(lines,
			fmt.Sprintf("Improvement items: %d new or back, %d worse.", event.NewItemCount, event.WorseItemCount))
	}
	if event.RegressedItemCount > 0 {
		lines = append(lines, "Regressed after a fix: "+text.FormatCount(event.RegressedItemCount, "item")+".")
	}
	if question := event.Question; question != nil {
		lines = append(lines, fmt.Sprintf(
			"Question %s applies to %.1f%% (95%% interval %.1f%% to %.1f%%), above its threshold of %.4g%%.",
			question.Name, 100*question.Rate.Estimate, 100*question.Rate.Low, 100*question.Rate.High,
			100*question.Threshold))
	}
	switch {
	case event.Link != "":
		lines = append(lines, event.Link)
	case status.Status(event.Status) == status.Failed:
		lines = append(lines, fmt.Sprintf("For the cause, run: checkup status %d", event.TaskID))
	default:
		lines = append(lines, fmt.Sprintf("For the report, run: checkup report %d", event.TaskID))
	}
	return strings.Join(lines, "\n")
}
