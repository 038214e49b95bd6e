package app

import (
	"context"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/importer"
	"github.com/checkup/checkup/internal/judge"
	"github.com/checkup/checkup/internal/llm"
)

// An Estimate is the expected size and cost of a task, without repairs.
type Estimate = judge.Estimate

// EstimateTask estimates the requests and cost of spec on the inputs of source, or on the stored conversations if
// source is nil. It sends no request, and stores no conversation and no task.
func (a *App) EstimateTask(ctx context.Context, spec TaskSpec, source *ImportRequest) (Estimate, error) {
	if source == nil {
		return a.estimateInput(ctx, spec, nil, importer.DryRunOptions{})
	}
	return a.estimateInput(ctx, spec, source.ReadInputs, importer.DryRunOptions{OnRejection: source.OnRejection})
}

// estimateInput is like EstimateTask for spec and the conversations that read produces with the options in dryRun, or
// the stored conversations if read is nil.
func (a *App) estimateInput(
	ctx context.Context, spec TaskSpec, read importer.ReadFunc, dryRun importer.DryRunOptions,
) (Estimate, error) {
	taskJudge, err := a.resolveJudge(ctx, &spec, read == nil)
	if err != nil {
		return Estimate{}, err
	}
	input := judge.EstimateInput{
		Rubric:  judge.ApplyGuidelines(spec.Rubric, taskJudge.Guidelines, taskJudge.Redact),
		Judge:   taskJudge,
		Options: spec.Options,
		ForEachCandidate: func(visit func(domain.Candidate) error) error {
			if read == nil {
				return a.store.ForEachCandidate(ctx, spec.Selection, visit)
			}
			return importer.ForEachCandidate(ctx, a.store, spec.Selection, read, dryRun, visit)
		},
		FindReusable: func(page []domain.Candidate) ([]bool, error) {
			return a.store.FindReusableDiagnoses(ctx, taskJudge.ID, 0, page)
		},
	}
	if !taskJudge.IsOffline() {
		input.Client, err = llm.NewClient(ctx, llm.Options(a.Config.GetLLMOptions(taskJudge.Model)), a.store)
		if err != nil {
			return Estimate{}, err
		}
	}
	estimate, err := judge.EstimateTask(input)
	if err == nil && taskJudge.IsQuestion() {
		addGroupingEstimate(&estimate, spec)
	}
	return estimate, err
}
