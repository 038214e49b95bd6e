package api

import (
	"context"
	"net/http"

	"github.com/checkup/checkup/internal/app"
	"github.com/checkup/checkup/internal/domain"
)

type calibrationPath struct {
	ID int64 `path:"id"`
}

type startCalibrationRequest struct {
	Body calibrationRequest
}

type calibrationRequest struct {
	Agent       string   `json:"agent,omitzero" doc:"Absent for tasks without an agent."`
	Models      []string `json:"models,omitzero" doc:"Each is NAME, or NAME=INPUT/OUTPUT prices per million tokens."`
	CompareOnly bool     `json:"compareOnly,omitzero" doc:"Measure the models, and draft no guideline."`
	Seed        uint64   `json:"seed,omitzero" doc:"Selects the split into training and test reviews."`
	Limit       int      `json:"limit,omitzero" doc:"The number of the latest reviews to use. The default is 400."`
}

type calibrationList struct {
	Calibrations []domain.Calibration `json:"calibrations"`
}

type calibrationResponse = jsonResponse[domain.Calibration]

func (h *handler) registerCalibrationRoutes() {
	timeout := h.options.RequestTimeout
	startOperation := newOperation("POST /calibrations", "startCalibration", "Propose guidelines and compare models")
	startOperation.DefaultStatus = http.StatusAccepted
	h.registerOperation(startOperation, timeout, h.startCalibration)
	h.registerOperation(newOperation("GET /calibrations", "listCalibrations", "List an agent's latest calibrations"),
		timeout, h.listCalibrations)
	h.registerOperation(newOperation("GET /calibrations/{id}", "getCalibration", "Get a calibration and its result"),
		timeout, h.getCalibration)
}

func (h *handler) startCalibration(
	ctx context.Context, request *startCalibrationRequest,
) (*calibrationResponse, error) {
	return wrapResponse(h.app.StartCalibration(ctx, app.CalibrationRequest(request.Body)))
}

func (h *handler) listCalibrations(ctx context.Context, request *AgentQuery) (*jsonResponse[calibrationList], error) {
	calibrations, err := h.app.ListCalibrations(ctx, request.Agent)
	return wrapResponse(calibrationList{Calibrations: calibrations}, err)
}

func (h *handler) getCalibration(ctx context.Context, request *calibrationPath) (*calibrationResponse, error) {
	return wrapResponse(h.app.GetCalibration(ctx, request.ID))
}
