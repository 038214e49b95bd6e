package app

import (
	"context"
	"net/url"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/text"
)

const (
	maxItemLineRunes = 400
	maxItemTextRunes = 10_000
	maxMovedFindings = 1000
	// maxResolutionLeadTime is the maximum offset of a resolution time into the future. A date is parsed as UTC, so the
	// current date of another time zone starts up to 14 hours in the future.
	maxResolutionLeadTime = 14 * time.Hour
)

// ResolveItem marks the item with itemID as fixed, starting at resolution.At or at a metadata value, and evaluates the
// item's state. The zero resolution means the current time.
func (a *App) ResolveItem(ctx context.Context, itemID string, resolution domain.Resolution) error {
	hasMetadata := resolution.Key != "" || resolution.Value != ""
	switch {
	case hasMetadata && !resolution.At.IsZero():
		return newInvalidError("at and where exclude each other: give the time of the fix or its metadata value")
	case hasMetadata && (resolution.Key == "" || resolution.Value == ""):
		return newInvalidError("where must be KEY=VALUE with both parts, such as version=2.1")
	case time.Until(resolution.At) > maxResolutionLeadTime:
		return newInvalidError("at must not be in the future, got %s: resolve the item after the fix is deployed",
			resolution.At.Format(time.RFC3339))
	case !hasMetadata && resolution.At.IsZero():
		resolution.At = time.Now()
	}
	if err := validateText("where", resolution.Key+resolution.Value, maxItemLineRunes); err != nil {
		return err
	}
	item, err := a.setItemState(ctx, itemID, domain.ItemResolved, resolution)
	if err != nil {
		return err
	}
	items, err := a.store.ListTrackedItems(ctx, item.Agent, item.ID)
	if err != nil {
		return err
	}
	return a.analyzer.EvaluateStates(ctx, items, 0)
}

// IgnoreItem sets the state of the item with itemID to IGNORED.
func (a *App) IgnoreItem(ctx context.Context, itemID string) error {
	_, err := a.setItemState(ctx, itemID, domain.ItemIgnored, domain.Resolution{})
	return err
}

// ReopenItem sets the state of the item with itemID to OPEN.
func (a *App) ReopenItem(ctx context.Context, itemID string) error {
	_, err := a.setItemState(ctx, itemID, domain.ItemOpen, domain.Resolution{})
	return err
}

func (a *App) setItemState(
	ctx context.Context, itemID string, state domain.ItemState, resolution domain.Resolution,
) (domain.Item, error) {
	item, err := a.findItem(ctx, itemID)
	if err != nil {
		return item, err
	}
	return item, a.store.SetItemState(ctx, item, state, resolution)
}

// EditItem applies edit to the text or the ticket link of the item with itemID.
func (a *App) EditItem(ctx context.Context, itemID string, edit domain.ItemEdit) error {
	if edit == (domain.ItemEdit{}) {
		return newInvalidError("nothing to change: give a title, cause, fix or ticket")
	}
	fields := []struct {
		name     string
		value    *string
		maxRunes int
	}{
		{"title", edit.Title, maxItemLineRunes},
		{"cause", edit.Cause, maxItemTextRunes},
		{"fix", edit.Fix, maxItemTextRunes},
		{"ticket", edit.TicketURL, maxItemTextRunes},
	}
	for _, field := range fields {
		if field.value == nil {
			continue
		}
		if err := validateText(field.name, *field.value, field.maxRunes); err != nil {
			return err
		}
	}
	if edit.TicketURL != nil && *edit.TicketURL != "" && !isHTTPURL(*edit.TicketURL) {
		return newInvalidError("ticket must be an http or https URL without spaces or credentials")
	}
	item, err := a.findItem(ctx, itemID)
	if err != nil {
		return err
	}
	return a.store.EditItem(ctx, item.ID, edit)
}

func isHTTPURL(value string) bool {
	parsed, err := url.Parse(value)
	return err == nil && (parsed.Scheme == "http" || parsed.Scheme == "https") && parsed.Hostname() != "" &&
		parsed.User == nil && !strings.Contains(value, " ") && text.SanitizeLine(value) == value
}

// MergeItem merges the item with sourceID into the item with targetID, whose text and state are unchanged.
func (a *App) MergeItem(ctx context.Context, sourceID, targetID string) error {
	source, err := a.findItem(ctx, sourceID)
	if err != nil {
		return err
	}
	target, err := a.findItem(ctx, targetID)
	switch {
	case err != nil:
		return err
	case source.ID == target.ID:
		return domain.Errorf(domain.CodeConflict, "%s and %s are already one item", sourceID, targetID)
	case source.Agent != target.Agent:
		return domain.Errorf(domain.CodeConflict, "item %s belongs to agent %q and item %s to %q, so they cannot merge",
			source.ID, source.Agent, target.ID, target.Agent)
	}
	if err := a.store.MergeItem(ctx, source, target); err != nil {
		return err
	}
	return a.rebuildDerivedData(ctx)
}

// SplitItem moves findings of the item with sourceID to a new item with definition, and returns the new id.
func (a *App) SplitItem(ctx context.Context, sourceID, definition string, findings []domain.FindingID) (string, error) {
	if err := validateText("definition", definition, maxItemLineRunes); err != nil {
		return "", err
	}
	definition = text.SanitizeLine(definition)
	if definition == "" {
		return "", newInvalidError("definition is empty: describe the new item in one sentence")
	}
	if err := validateFindingCount(findings); err != nil {
		return "", err
	}
	source, err := a.findItem(ctx, sourceID)
	if err != nil {
		return "", err
	}
	newItem := domain.Item{
		ID:         domain.ComputeItemID(source.Agent, domain.ScopeFinding, definition),
		Agent:      source.Agent,
		Definition: definition,
	}
	if err := a.store.SplitItem(ctx, source.ID, newItem, findings); err != nil {
		return "", err
	}
	return newItem.ID, a.rebuildDerivedData(ctx)
}

// MoveFindings moves findings, and all findings with the same text, to the item with targetID.
func (a *App) MoveFindings(ctx context.Context, targetID string, findings []domain.FindingID) error {
	if err := validateFindingCount(findings); err != nil {
		return err
	}
	target, err := a.findItem(ctx, targetID)
	if err != nil {
		return err
	}
	if err := a.store.MoveFindings(ctx, target, findings); err != nil {
		return err
	}
	return a.rebuildDerivedData(ctx)
}

// rebuildDerivedData recomputes and stores the daily counts and the reports that a change of findings has invalidated.
func (a *App) rebuildDerivedData(ctx context.Context) error {
	if err := a.store.RefreshDailyCounts(ctx); err != nil {
		return err
	}
	return a.analyzer.RebuildReports(ctx)
}

// ParseFindingIDs parses references in the format TASK:INSTANCE:INDEX. A missing INDEX is 0.
func ParseFindingIDs(references []string) ([]domain.FindingID, error) {
	findings := make([]domain.FindingID, len(references))
	for index, reference := range references {
		var numbers [3]uint64
		parts := strings.SplitN(reference, ":", len(numbers))
		for partIndex, part := range parts {
			var err error
			if numbers[partIndex], err = strconv.ParseUint(part, 10, strconv.IntSize-1); err != nil || len(parts) < 2 {
				return nil, newInvalidError(
					"a finding must be TASK:INSTANCE:INDEX as `checkup item show` prints it, got %q",
					text.TruncateRunes(reference, maxQuotedRunes))
			}
		}
		findings[index] = domain.FindingID{
			TaskID:     int64(numbers[0]),
			InstanceID: int64(numbers[1]),
			Index:      int(numbers[2]),
		}
	}
	return findings, nil
}

func validateFindingCount(findings []domain.FindingID) error {
	if len(findings) == 0 || len(findings) > maxMovedFindings {
		return newInvalidError("findings must have 1 to %d elements, got %d", maxMovedFindings, len(findings))
	}
	return nil
}

// validateText returns an error if value is longer than maxRunes or Postgres cannot store it. Error messages include
// parameter.
func validateText(parameter, value string, maxRunes int) error {
	if !utf8.ValidString(value) || strings.Contains(value, "\x00") {
		return newInvalidError("%s must be UTF-8 text without NUL characters", parameter)
	}
	if runeCount := utf8.RuneCountInString(value); runeCount > maxRunes {
		return newInvalidError("%s has %d characters, and the limit is %d", parameter, runeCount, maxRunes)
	}
	return nil
}

// ParseResolutionPair parses pair, which has the format KEY=VALUE, into the Key and Value of a domain.Resolution.
func ParseResolutionPair(pair string) (key, value string, err error) {
	key, value, _ = strings.Cut(pair, "=")
	key, value = strings.TrimSpace(key), strings.TrimSpace(value)
	if key == "" || value == "" {
		return "", "", newInvalidError("where must be KEY=VALUE, such as version=2.1, got %q",
			text.TruncateRunes(pair, maxQuotedRunes))
	}
	if _, err := ParseWherePairs("where", []string{pair}); err != nil {
		return "", "", err
	}
	return key, value, nil
}
