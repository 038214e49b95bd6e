package app

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/report"
	"github.com/checkup/checkup/internal/text"
)

// ItemGates contains the conditions of --fail-on. The zero value has no condition.
type ItemGates struct {
	ItemIDs []string
	// Severities contains the severity thresholds. A finding at or above a threshold fails the gate.
	Severities []domain.Severity
	Regressed  bool
}

// AddConditions adds the comma-separated conditions item:ID, severity:NAME and regressed to g.
func (g *ItemGates) AddConditions(conditions string) error {
	for condition := range strings.SplitSeq(conditions, ",") {
		condition = strings.ToLower(strings.TrimSpace(condition))
		kind, value, _ := strings.Cut(condition, ":")
		severityIndex := slices.Index(report.Severities, strings.ToUpper(value))
		switch {
		case kind == "item" && value != "":
			g.ItemIDs = append(g.ItemIDs, value)
		case kind == "severity" && severityIndex >= 0:
			for _, severity := range report.Severities[:severityIndex+1] {
				g.Severities = append(g.Severities, domain.Severity(severity))
			}
		case condition == "regressed":
			g.Regressed = true
		default:
			return newInvalidError("expected item:ID, severity:low|medium|high|critical or regressed, got %q",
				text.TruncateRunes(condition, maxQuotedRunes))
		}
	}
	return nil
}

// IsEmpty reports whether g has no condition.
func (g ItemGates) IsEmpty() bool {
	return len(g.ItemIDs) == 0 && len(g.Severities) == 0 && !g.Regressed
}

// A GatedTask contains the properties of a task that determine whether ItemGates are applicable.
type GatedTask struct {
	IsOffline, IsExtraction bool
	// IsExcludedFromTrends is true if the task is not a weighted sample, so it changes no item's state.
	IsExcludedFromTrends bool
	// Agent is the agent of all conversations, or nil if the task is not restricted to one agent.
	Agent *string
}

// NewGatedTask returns the GatedTask of an existing task.
func NewGatedTask(task domain.Task) GatedTask {
	gated := GatedTask{IsOffline: task.Judge.IsOffline(), IsExtraction: task.Judge.RubricKind == domain.KindExtraction}
	gated.IsExcludedFromTrends = task.Options.Limit > 0 || task.Options.Sample == 0 || task.IsFiltered
	if task.Agent != "" {
		gated.Agent = &task.Agent
	}
	return gated
}

// GetGatedTask returns the GatedTask for a task created from s. hasFiles is true if the task imports its conversations
// from files.
func (s TaskSpec) GetGatedTask(hasFiles bool) GatedTask {
	gated := GatedTask{IsOffline: s.Offline, IsExtraction: s.IsExtraction()}
	gated.IsExcludedFromTrends = s.Options.Limit > 0 || s.Options.Sample == 0 || len(s.Selection.Where) > 0
	if hasFiles || s.Selection.Agent != "" {
		gated.Agent = &s.Selection.Agent
	}
	return gated
}

// ValidateItemGates rejects gates that task could never violate, such as a condition with an unknown item id.
func (a *App) ValidateItemGates(ctx context.Context, gates ItemGates, task GatedTask) error {
	switch {
	case task.IsExtraction && !gates.IsEmpty():
		return newInvalidError("--fail-on needs findings, which an extraction rubric does not have")
	case task.IsOffline && (gates.Regressed || len(gates.ItemIDs) > 0):
		return newInvalidError("--fail-on item:ID and regressed need a model: an offline task supports only severity")
	case task.IsExcludedFromTrends && gates.Regressed:
		return newInvalidError("--fail-on regressed tests daily rates, which leave out a task with --where, --limit " +
			"or --sample 0: use --sample-size instead, or --fail-on item:ID")
	}
	for _, itemID := range gates.ItemIDs {
		item, err := a.findItem(ctx, itemID)
		if err != nil {
			return fmt.Errorf("--fail-on: %w", err)
		}
		if task.Agent != nil && *task.Agent != item.Agent {
			return newInvalidError("--fail-on: item %s belongs to agent %q, but --agent is %q",
				itemID, item.Agent, *task.Agent)
		}
	}
	return nil
}

// findItemViolation describes the first of gates that the task of taskReport violates, or returns "".
func (a *App) findItemViolation(ctx context.Context, taskReport *report.Report, gates ItemGates) (string, error) {
	var itemIDs []string
	for _, itemID := range gates.ItemIDs {
		item, err := a.findItem(ctx, itemID)
		if err != nil {
			return "", err
		}
		itemIDs = append(itemIDs, item.ID)
	}
	if len(itemIDs) > 0 && !taskReport.HasRootCauses {
		return "the task's findings were not matched to items, so --fail-on item:ID cannot be checked", nil
	}
	isGatedSeverity := func(severity domain.Severity) bool { return slices.Contains(gates.Severities, severity) }
	for _, item := range taskReport.Items {
		conversations := text.FormatCount(item.CountDiagnoses(), "conversation")
		if item.IsCountEstimated() {
			conversations += " of the sample"
		}
		switch {
		case slices.Contains(itemIDs, item.ID):
			return fmt.Sprintf("item %s occurs in %s (--fail-on item)", item.ID, conversations), nil
		case gates.Regressed && item.State == domain.ItemRegressed:
			return fmt.Sprintf("item %s has regressed and occurs in %s (--fail-on regressed)",
				item.ID, conversations), nil
		case item.State != domain.ItemIgnored && isGatedSeverity(item.Severity):
			return fmt.Sprintf("item %s has a %s finding (--fail-on severity)", item.ID, item.Severity), nil
		case item.ID == domain.UngroupedItemID && len(itemIDs) > 0:
			return fmt.Sprintf("the findings of %s are ungrouped and may belong to the item of --fail-on: "+
				"`checkup retry %d` matches them again", conversations, taskReport.Task.ID), nil
		}
	}
	return "", nil
}
