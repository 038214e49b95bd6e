package api

import (
	"context"
	"net/http"

	"github.com/checkup/checkup/internal/app"
	"github.com/checkup/checkup/internal/domain"
)

type schedulePath struct {
	Name string `path:"name"`
}

type createScheduleRequest struct {
	Body scheduleRequest
}

type scheduleRequest struct {
	Name string `json:"name" example:"nightly"`
	Cron string `json:"cron" doc:"Five cron fields, @hourly, @daily, @weekly or @every 10m." example:"0 6 * * *"`
	Zone string `json:"tz,omitzero" doc:"The time zone of cron. The default is UTC." example:"Europe/Berlin"`
	TaskRequest
}

type scheduleList struct {
	Schedules []domain.Schedule `json:"schedules"`
}

type scheduleRunResult struct {
	TaskID int64  `json:"taskId,omitzero" doc:"Absent if there was no new conversation."`
	Note   string `json:"note"`
}

type scheduleResponse = jsonResponse[domain.Schedule]

func (h *handler) registerScheduleRoutes() {
	createOperation := newOperation("POST /schedules", "createSchedule", "Diagnose new conversations periodically")
	createOperation.DefaultStatus = http.StatusCreated
	h.registerOperation(createOperation, h.options.RequestTimeout, h.createSchedule)
	h.registerOperation(newOperation("GET /schedules", "listSchedules", "List the schedules, sorted by name"),
		h.options.RequestTimeout, h.listSchedules)
	h.registerOperation(newOperation("GET /schedules/{name}", "getSchedule", "Get a schedule and its latest run"),
		h.options.RequestTimeout, h.getSchedule)
	h.registerOperation(
		newOperation("DELETE /schedules/{name}", "removeSchedule", "Delete a schedule and keep its tasks"),
		h.options.RequestTimeout, h.removeSchedule)
	h.registerOperation(newOperation("POST /schedules/{name}/pause", "pauseSchedule", "Pause a schedule"),
		h.options.RequestTimeout, h.pauseSchedule)
	h.registerOperation(newOperation("POST /schedules/{name}/resume", "resumeSchedule", "Resume a paused schedule"),
		h.options.RequestTimeout, h.resumeSchedule)
	h.registerOperation(newOperation("POST /schedules/{name}/run", "runSchedule", "Run a schedule now"),
		h.options.LongRequestTimeout, h.runSchedule)
}

func (h *handler) createSchedule(ctx context.Context, request *createScheduleRequest) (*scheduleResponse, error) {
	body := request.Body
	taskSpec, err := h.app.BuildTaskSpec(ctx, body.buildTaskInput())
	if err != nil {
		return nil, err
	}
	spec := app.ScheduleSpec{TaskSpec: taskSpec, Name: body.Name, Cron: body.Cron, Zone: body.Zone}
	return wrapResponse(h.app.AddSchedule(ctx, spec))
}

func (h *handler) listSchedules(ctx context.Context, _ *struct{}) (*jsonResponse[scheduleList], error) {
	schedules, err := h.app.ListSchedules(ctx)
	return wrapResponse(scheduleList{Schedules: schedules}, err)
}

func (h *handler) getSchedule(ctx context.Context, request *schedulePath) (*scheduleResponse, error) {
	return wrapResponse(h.app.GetSchedule(ctx, request.Name))
}

func (h *handler) removeSchedule(ctx context.Context, request *schedulePath) (*struct{}, error) {
	return nil, h.app.RemoveSchedule(ctx, request.Name)
}

func (h *handler) pauseSchedule(ctx context.Context, request *schedulePath) (*scheduleResponse, error) {
	return wrapResponse(h.app.SetSchedulePaused(ctx, request.Name, true))
}

func (h *handler) resumeSchedule(ctx context.Context, request *schedulePath) (*scheduleResponse, error) {
	return wrapResponse(h.app.SetSchedulePaused(ctx, request.Name, false))
}

func (h *handler) runSchedule(ctx context.Context, request *schedulePath) (*jsonResponse[scheduleRunResult], error) {
	schedule, taskID, err := h.app.RunSchedule(ctx, request.Name)
	return wrapResponse(scheduleRunResult{TaskID: taskID, Note: schedule.LastRunNote}, err)
}
