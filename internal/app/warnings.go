package app

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/checkup/checkup/internal/analysis"
	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/text"
)

// The warnings in this file report a name that nothing stored has. It is not an error, because the conversations may be
// imported later.

// DescribeUnknownAgent returns a warning if agent is not "" and has no conversation, and "" otherwise.
func (a *App) DescribeUnknownAgent(ctx context.Context, agent string) (string, error) {
	if agent == "" {
		return "", nil
	}
	hasConversations, err := a.store.HasAgentConversations(ctx, agent)
	if err != nil || hasConversations {
		return "", err
	}
	return fmt.Sprintf("the agent %q has no conversation yet: check the spelling", agent), nil
}

// DescribeInactiveGates returns a warning if gates tests for regressed items and the agent of task has no item that was
// resolved, and "" otherwise.
func (a *App) DescribeInactiveGates(ctx context.Context, gates ItemGates, task GatedTask) (string, error) {
	if !gates.Regressed || task.Agent == nil {
		return "", nil
	}
	items, err := a.store.ListTrackedItems(ctx, *task.Agent, "")
	if err != nil || slices.ContainsFunc(items, func(item domain.TrackedItem) bool { return item.Resolution != nil }) {
		return "", err
	}
	return fmt.Sprintf("--fail-on regressed cannot fail, because the agent %q has no resolved item: check --agent",
		*task.Agent), nil
}

// DescribeMissingItemKey returns a warning if no conversation of the agent of the item with itemID has a value for the
// metadata key, and "" otherwise.
func (a *App) DescribeMissingItemKey(ctx context.Context, itemID, key string) (string, error) {
	item, err := a.findItem(ctx, itemID)
	if err != nil {
		return "", err
	}
	return a.DescribeMissingKey(ctx, item.Agent, key)
}

// DescribeMissingKey is DescribeMissingItemKey for the conversations of agent, or of all agents if it is "".
func (a *App) DescribeMissingKey(ctx context.Context, agent, key string) (string, error) {
	isMissing, existingKeys, err := a.store.CheckMetadataKey(ctx, nil, domain.Selection{Agent: agent}, key)
	if err != nil || !isMissing {
		return "", err
	}
	return fmt.Sprintf("no conversation has a value for the metadata key %q: %s",
		text.TruncateRunes(key, maxQuotedRunes), analysis.DescribeMetadataKeys(existingKeys, true)), nil
}

// listErasureWarnings returns the value of erasure.Warnings for selection. unknownIDPositions is the result of
// store.FindUnknownIDs before the erasure.
func (a *App) listErasureWarnings(
	ctx context.Context, selection domain.ErasureSelection, erasure domain.Erasure, unknownIDPositions []int64,
) ([]string, error) {
	var warnings []string
	var errs []error
	addWarning := func(warning string, err error) {
		if errs = append(errs, err); warning != "" {
			warnings = append(warnings, warning)
		}
	}
	if len(unknownIDPositions) > 0 {
		addWarning(fmt.Sprintf("no conversation has the ids at the positions %d of the list, counted from 1",
			unknownIDPositions), nil)
	}
	if erasure.IsEmpty() {
		addWarning(a.DescribeUnknownAgent(ctx, selection.Agent))
	}
	for _, key := range slices.Sorted(maps.Keys(selection.Where)) {
		addWarning(a.describeOtherSpellings(ctx, selection, key, erasure.IsPreview))
		if erasure.IsEmpty() {
			addWarning(a.DescribeMissingKey(ctx, selection.Agent, key))
		}
	}
	return warnings, errors.Join(errs...)
}

// describeOtherSpellings returns a warning if the value of key in selection.Where is also stored in a spelling that
// does not match, and "" otherwise. Such a value is not erased, because it may identify another customer. The warning
// contains the values only if isPreview is true, because a receipt is retained.
func (a *App) describeOtherSpellings(
	ctx context.Context, selection domain.ErasureSelection, key string, isPreview bool,
) (string, error) {
	spellings, err := a.store.ListOtherSpellings(ctx, selection.Agent, key, selection.Where[key])
	if err != nil || len(spellings) == 0 {
		return "", err
	}
	examples := "which a preview (--dry-run) lists"
	if isPreview {
		examples = fmt.Sprintf("such as %q", spellings)
	}
	return fmt.Sprintf("the value of the metadata key %q has other spellings that do not match, %s: "+
		"erase each if it is the same customer", key, examples), nil
}
