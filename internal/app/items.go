package app

import (
	"context"
	"slices"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/matching"
)

const maxMergeProposals = 5

// ListAgents returns the trend of each agent over its latest 30 days with a diagnosis, most recently active first.
func (a *App) ListAgents(ctx context.Context) ([]domain.AgentTrend, error) {
	return a.analyzer.ListAgents(ctx)
}

// FindDefaultAgent returns the name of the only agent, or "" if the number of agents is not 1.
func (a *App) FindDefaultAgent(ctx context.Context) (string, error) {
	trends, err := a.ListAgents(ctx)
	if err != nil || len(trends) != 1 {
		return "", err
	}
	return trends[0].Agent, nil
}

// GetAgentTrend returns the daily failure rate of agent, or a CodeNotFound error.
func (a *App) GetAgentTrend(ctx context.Context, agent string) (domain.AgentTrend, error) {
	if err := validateText("agent", agent, maxItemTextRunes); err != nil {
		return domain.AgentTrend{}, err
	}
	return a.analyzer.GetAgentTrend(ctx, agent)
}

// ListItems returns the items of agent in the order of domain.ItemStates, and by descending rate within a state. It
// omits VERIFIED and IGNORED items unless includeAll is true.
func (a *App) ListItems(ctx context.Context, agent string, includeAll bool) ([]domain.TrackedItem, error) {
	if err := validateText("agent", agent, maxItemTextRunes); err != nil {
		return nil, err
	}
	items, err := a.analyzer.ListItems(ctx, agent)
	return slices.DeleteFunc(items, func(item domain.TrackedItem) bool {
		return !includeAll && (item.State == domain.ItemVerified || item.State == domain.ItemIgnored)
	}), err
}

// GetItemDetail returns the item with itemID, or its merge target if that item was merged.
func (a *App) GetItemDetail(ctx context.Context, itemID string) (*domain.ItemDetail, error) {
	item, err := a.findItem(ctx, itemID)
	if err != nil {
		return nil, err
	}
	detail, err := a.analyzer.GetItemDetail(ctx, item)
	if err != nil {
		return nil, err
	}
	detail.MergeProposals, _, err = a.listRankedItems(ctx, item, matching.FindNearDuplicates, maxMergeProposals)
	return detail, err
}

func (a *App) findItem(ctx context.Context, itemID string) (domain.Item, error) {
	const maxItemIDRunes = 64
	if err := validateText("item id", itemID, maxItemIDRunes); err != nil {
		return domain.Item{}, err
	}
	item, err := a.store.GetItem(ctx, itemID)
	if domain.HasCode(err, domain.CodeNotFound) {
		return item, domain.Errorf(domain.CodeNotFound, "%w: `checkup items --all` lists the ids", err)
	}
	return item, err
}

// ListSimilarItems returns at most limit other items of item's agent, most similar first, and whether more items exist.
func (a *App) ListSimilarItems(
	ctx context.Context, item domain.Item, limit int,
) (items []domain.Item, hasMore bool, err error) {
	return a.listRankedItems(ctx, item, matching.RankBySimilarity, limit)
}

// listRankedItems returns the first limit items that rankItems selects among the unmerged items of item's agent.
func (a *App) listRankedItems(
	ctx context.Context, item domain.Item, rankItems func([]domain.ItemDefinition, domain.ItemDefinition) []string,
	limit int,
) (items []domain.Item, hasMore bool, err error) {
	definitions, err := a.store.NewMatchStore(ctx, 0, item.Agent, domain.ScopeFinding).ListItems(ctx)
	if err != nil {
		return nil, false, err
	}
	isMerged := func(other domain.ItemDefinition) bool { return other.MergedInto != "" }
	definitions = slices.DeleteFunc(definitions, isMerged)
	itemIDs := rankItems(definitions, domain.ItemDefinition{ID: item.ID, Definition: item.Definition})
	items = make([]domain.Item, min(len(itemIDs), limit))
	itemByID, err := a.store.GetItemsByID(ctx, itemIDs[:len(items)])
	for index := range items {
		items[index] = itemByID[itemIDs[index]]
	}
	return items, len(itemIDs) > limit, err
}
