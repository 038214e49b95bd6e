package api

import (
	"context"

	"github.com/checkup/checkup/internal/domain"
)

type eraseConversationsRequest struct {
	Body erasureRequest
}

type erasureRequest struct {
	Agent           string            `json:"agent,omitzero" doc:"Absent for all agents."`
	Where           map[string]string `json:"where,omitzero" doc:"Metadata values that must all match."`
	ConversationIDs []string          `json:"conversationIds,omitzero" minItems:"1"`
	TaskID          int64             `json:"task,omitzero" minimum:"1" doc:"The task that imported or selected them."`
	IsConfirmed     bool              `json:"confirm,omitzero" doc:"Unless true, the response is a preview."`
}

type setRetentionRequest struct {
	AgentQuery
	Body retentionRequest
}

type retentionRequest struct {
	Days int `json:"days" example:"90"`
}

type removeRetentionRequest struct {
	AgentQuery
}

func (h *handler) registerErasureRoutes() {
	timeout := h.options.RequestTimeout
	h.registerOperation(newOperation("POST /erasures", "eraseConversations", "Preview or confirm an erasure"),
		h.options.LongRequestTimeout, h.eraseConversations)
	h.registerOperation(newOperation("GET /retention", "listRetentionPeriods", "List the agents' retention periods"),
		timeout, h.listRetentionPeriods)
	h.registerOperation(newOperation("PUT /retention", "setRetentionPeriod", "Set an agent's retention period"),
		timeout, h.setRetentionPeriod)
	h.registerOperation(
		newOperation("DELETE /retention", "removeRetentionPeriod", "Remove an agent's retention period"),
		timeout, h.removeRetentionPeriod)
}

func (h *handler) eraseConversations(
	ctx context.Context, request *eraseConversationsRequest,
) (*jsonResponse[domain.Erasure], error) {
	body := request.Body
	selection := domain.ErasureSelection{
		Agent:       body.Agent,
		Where:       body.Where,
		ExternalIDs: body.ConversationIDs,
		TaskID:      body.TaskID,
	}
	if !body.IsConfirmed {
		return wrapResponse(h.app.PreviewErasure(ctx, selection))
	}
	return wrapResponse(h.app.EraseConversations(ctx, selection))
}

func (h *handler) listRetentionPeriods(
	ctx context.Context, _ *struct{},
) (*jsonResponse[domain.RetentionPeriodList], error) {
	return wrapResponse(h.app.ListRetentionPeriods(ctx))
}

func (h *handler) setRetentionPeriod(
	ctx context.Context, request *setRetentionRequest,
) (*jsonResponse[domain.RetentionPeriod], error) {
	return wrapResponse(h.app.SetRetentionPeriod(ctx, request.Agent, request.Body.Days))
}

func (h *handler) removeRetentionPeriod(ctx context.Context, request *removeRetentionRequest) (*struct{}, error) {
	return nil, h.app.RemoveRetentionPeriod(ctx, request.Agent)
}
