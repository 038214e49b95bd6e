package api

import (
	"cmp"
	"context"
	"net/http"

	"github.com/checkup/checkup/internal/app"
	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/render"
)

// ItemPath identifies an item. The id of a merged item resolves to the item that it was merged into.
type ItemPath struct {
	ItemID string `path:"id"`
}

// AgentQuery identifies an agent.
type AgentQuery struct {
	Agent string `query:"agent" doc:"Absent for conversations that were imported without an agent."`
}

type listItemsRequest struct {
	AgentQuery
	IncludeAll bool `query:"all" doc:"Include the VERIFIED and IGNORED items."`
}

type itemActionRequest[T any] struct {
	ItemPath
	Body T
}

type resolveOptions struct {
	At    string `json:"at,omitzero" doc:"A date or an RFC 3339 time. The default is now." example:"2027-01-31"`
	Where string `json:"where,omitzero" doc:"The first metadata value with the fix." example:"version=2.1"`
}

type mergeOptions struct {
	TargetID string `json:"into" doc:"The item that remains."`
}

type splitOptions struct {
	Definition string             `json:"definition"`
	Findings   []domain.FindingID `json:"findings"`
}

type moveOptions struct {
	Findings []domain.FindingID `json:"findings"`
}

type agentList struct {
	Agents []domain.AgentTrend `json:"agents"`
}

type itemList struct {
	Items []domain.TrackedItem `json:"items"`
}

type itemBrief struct {
	Markdown string `json:"markdown"`
}

type itemResponse = jsonResponse[*domain.ItemDetail]

func (h *handler) registerItemRoutes() {
	timeout, longTimeout := h.options.RequestTimeout, h.options.LongRequestTimeout
	h.registerOperation(newOperation("GET /agents", "listAgents", "List the agents with their recent failure rates"),
		timeout, h.listAgents)
	h.registerOperation(newOperation("GET /trend", "getTrend", "Get an agent's daily failure rate"),
		timeout, h.getTrend)
	h.registerOperation(newOperation("GET /items", "listItems", "List an agent's items"), timeout, h.listItems)
	h.registerOperation(newOperation("GET /items/{id}", "getItem", "Get an item with its cases"), timeout, h.getItem)
	h.registerOperation(newOperation("GET /items/{id}/brief", "getItemBrief", "Get a brief for a coding assistant"),
		timeout, h.getItemBrief)
	h.registerOperation(newOperation("PATCH /items/{id}", "editItem", "Change an item's text or ticket"),
		timeout, h.editItem)
	h.registerOperation(newOperation("POST /items/{id}/resolve", "resolveItem", "Record that an item is fixed"),
		longTimeout, h.resolveItem)
	h.registerOperation(newOperation("POST /items/{id}/ignore", "ignoreItem", "Ignore an item"), timeout, h.ignoreItem)
	h.registerOperation(newOperation("POST /items/{id}/reopen", "reopenItem", "Reopen an item"), timeout, h.reopenItem)
	h.registerOperation(newOperation("POST /items/{id}/merge", "mergeItem", "Merge an item into another"),
		longTimeout, h.mergeItem)
	splitOperation := newOperation("POST /items/{id}/split", "splitItem", "Move findings to a new item")
	splitOperation.DefaultStatus = http.StatusCreated
	h.registerOperation(splitOperation, longTimeout, h.splitItem)
	h.registerOperation(newOperation("POST /items/{id}/move", "moveFindings", "Move findings to this item"),
		longTimeout, h.moveFindings)
}

func (h *handler) listAgents(ctx context.Context, _ *struct{}) (*jsonResponse[agentList], error) {
	agents, err := h.app.ListAgents(ctx)
	return wrapResponse(agentList{Agents: agents}, err)
}

func (h *handler) getTrend(ctx context.Context, request *AgentQuery) (*jsonResponse[domain.AgentTrend], error) {
	return wrapResponse(h.app.GetAgentTrend(ctx, request.Agent))
}

func (h *handler) listItems(ctx context.Context, request *listItemsRequest) (*jsonResponse[itemList], error) {
	items, err := h.app.ListItems(ctx, request.Agent, request.IncludeAll)
	return wrapResponse(itemList{Items: items}, err)
}

func (h *handler) getItem(ctx context.Context, request *ItemPath) (*itemResponse, error) {
	return wrapResponse(h.app.GetItemDetail(ctx, request.ItemID))
}

func (h *handler) getItemBrief(ctx context.Context, request *ItemPath) (*jsonResponse[itemBrief], error) {
	item, err := h.app.GetItemDetail(ctx, request.ItemID)
	if err != nil {
		return nil, err
	}
	return wrapResponse(itemBrief{Markdown: render.FormatItemBrief(item)}, nil)
}

// buildItemResponse returns actionErr if it is not nil, and otherwise the item with itemID.
func (h *handler) buildItemResponse(ctx context.Context, itemID string, actionErr error) (*itemResponse, error) {
	if actionErr != nil {
		return nil, actionErr
	}
	return wrapResponse(h.app.GetItemDetail(ctx, itemID))
}

func (h *handler) editItem(ctx context.Context, request *itemActionRequest[domain.ItemEdit]) (*itemResponse, error) {
	return h.buildItemResponse(ctx, request.ItemID, h.app.EditItem(ctx, request.ItemID, request.Body))
}

func (h *handler) resolveItem(ctx context.Context, request *itemActionRequest[*resolveOptions]) (*itemResponse, error) {
	options := cmp.Or(request.Body, &resolveOptions{})
	resolvedAt, err := app.ParseTime("at", options.At)
	if err != nil {
		return nil, err
	}
	resolution := domain.Resolution{At: resolvedAt}
	if options.Where != "" {
		if resolution.Key, resolution.Value, err = app.ParseResolutionPair(options.Where); err != nil {
			return nil, err
		}
	}
	return h.buildItemResponse(ctx, request.ItemID, h.app.ResolveItem(ctx, request.ItemID, resolution))
}

func (h *handler) ignoreItem(ctx context.Context, request *ItemPath) (*itemResponse, error) {
	return h.buildItemResponse(ctx, request.ItemID, h.app.IgnoreItem(ctx, request.ItemID))
}

func (h *handler) reopenItem(ctx context.Context, request *ItemPath) (*itemResponse, error) {
	return h.buildItemResponse(ctx, request.ItemID, h.app.ReopenItem(ctx, request.ItemID))
}

func (h *handler) mergeItem(ctx context.Context, request *itemActionRequest[mergeOptions]) (*itemResponse, error) {
	return h.buildItemResponse(ctx, request.ItemID, h.app.MergeItem(ctx, request.ItemID, request.Body.TargetID))
}

func (h *handler) splitItem(ctx context.Context, request *itemActionRequest[splitOptions]) (*itemResponse, error) {
	newItemID, err := h.app.SplitItem(ctx, request.ItemID, request.Body.Definition, request.Body.Findings)
	return h.buildItemResponse(ctx, newItemID, err)
}

func (h *handler) moveFindings(ctx context.Context, request *itemActionRequest[moveOptions]) (*itemResponse, error) {
	return h.buildItemResponse(ctx, request.ItemID, h.app.MoveFindings(ctx, request.ItemID, request.Body.Findings))
}
