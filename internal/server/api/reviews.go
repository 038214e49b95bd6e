package api

import (
	"context"

	"github.com/checkup/checkup/internal/domain"
)

type reviewResultRequest struct {
	InstancePath
	Body domain.Review
}

type drawSampleOptions struct {
	Size int `json:"size" minimum:"1" maximum:"10000"`
}

type drawSampleRequest struct {
	TaskPath
	Body drawSampleOptions
}

type undoReviewOptions struct {
	Reviewer string `json:"reviewer,omitzero"`
	ReviewID int64  `json:"review" minimum:"1" doc:"The id of the review, from the conversation's history."`
}

type undoReviewRequest struct {
	TaskPath
	Body undoReviewOptions
}

type undoneReview struct {
	InstanceID int64 `json:"instance"`
}

type reviewSample struct {
	Rows []domain.SampleRow `json:"rows" doc:"The next unreviewed rows, to be reviewed in this order."`
}

type reviewHistory struct {
	Reviews []domain.ReviewRecord `json:"reviews" doc:"Newest first."`
}

func (h *handler) registerReviewRoutes() {
	longTimeout := h.options.LongRequestTimeout
	h.registerOperation(
		newOperation("PUT /tasks/{id}/results/{instance}/review", "reviewResult", "Store a reviewer's verdict"),
		longTimeout, h.reviewResult)
	h.registerOperation(
		newOperation("GET /tasks/{id}/results/{instance}/reviews", "listReviews", "List a conversation's reviews"),
		h.options.RequestTimeout, h.listReviews)
	h.registerOperation(
		newOperation("POST /tasks/{id}/reviews/sample", "drawReviewSample", "Draw a random sample to review"),
		longTimeout, h.drawReviewSample)
	h.registerOperation(
		newOperation("POST /tasks/{id}/reviews/undo", "undoReview", "Delete a review that was made in a task"),
		longTimeout, h.undoReview)
}

func (h *handler) reviewResult(ctx context.Context, request *reviewResultRequest) (*struct{}, error) {
	task, err := h.app.GetTask(ctx, request.TaskID)
	if err != nil {
		return nil, err
	}
	return nil, h.app.SaveReview(ctx, task, request.InstanceID, request.Body)
}

func (h *handler) listReviews(ctx context.Context, request *InstancePath) (*jsonResponse[reviewHistory], error) {
	task, err := h.app.GetTask(ctx, request.TaskID)
	if err != nil {
		return nil, err
	}
	reviews, err := h.app.ListReviewHistory(ctx, task, request.InstanceID)
	return wrapResponse(reviewHistory{Reviews: reviews}, err)
}

func (h *handler) drawReviewSample(
	ctx context.Context, request *drawSampleRequest,
) (*jsonResponse[reviewSample], error) {
	task, err := h.app.GetTask(ctx, request.TaskID)
	if err != nil {
		return nil, err
	}
	rows, err := h.app.DrawReviewSample(ctx, task, request.Body.Size)
	return wrapResponse(reviewSample{Rows: rows}, err)
}

func (h *handler) undoReview(ctx context.Context, request *undoReviewRequest) (*jsonResponse[undoneReview], error) {
	task, err := h.app.GetTask(ctx, request.TaskID)
	if err != nil {
		return nil, err
	}
	instanceID, err := h.app.UndoReview(ctx, task, request.Body.Reviewer, request.Body.ReviewID)
	return wrapResponse(undoneReview{InstanceID: instanceID}, err)
}
