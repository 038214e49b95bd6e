package langsmith

import (
	"context"
	"net/http"

	"golang.org/x/sync/errgroup"

	"github.com/checkup/checkup/internal/source/tracing"
)

const (
	feedbackPath          = "/api/v1/feedback"
	maxConcurrentRequests = 4
)

func (s *service) PostScores(ctx context.Context, scores []tracing.Score) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(maxConcurrentRequests)
	for _, score := range scores {
		group.Go(func() error { return s.upsertFeedback(ctx, score) })
	}
	return group.Wait()
}

func (s *service) upsertFeedback(ctx context.Context, score tracing.Score) error {
	if score.IsUpdate {
		if err := s.updateFeedback(ctx, score); !tracing.HasStatus(err, http.StatusNotFound) {
			return err
		}
	}
	err := s.createFeedback(ctx, score)
	if tracing.HasStatus(err, http.StatusConflict) {
		return s.updateFeedback(ctx, score)
	}
	if tracing.HasStatus(err, http.StatusNotFound) {
		return nil // the trace has expired or was deleted
	}
	return err
}

func (s *service) createFeedback(ctx context.Context, score tracing.Score) error {
	body := map[string]any{
		"id":              score.ID,
		"session_id":      s.projectID,
		"trace_id":        score.TraceID,
		"run_id":          score.TraceID,
		"key":             score.Name,
		"value":           score.Value,
		"comment":         score.Comment,
		"feedback_source": map[string]string{"type": "model"},
		// By default, feedback moves its trace to the more expensive retention tier.
		"extend_trace_retention": false,
	}
	return s.client.SendRequest(ctx, tracing.Request{Method: http.MethodPost, Path: feedbackPath, Body: body}, nil)
}

func (s *service) updateFeedback(ctx context.Context, score tracing.Score) error {
	body := map[string]string{"value": score.Value, "comment": score.Comment}
	request := tracing.Request{Method: http.MethodPatch, Path: feedbackPath, ID: score.ID.String(), Body: body}
	return s.client.SendRequest(ctx, request, nil)
}
