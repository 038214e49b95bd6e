package app

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/checkup/checkup/config"
	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/text"
	"github.com/checkup/checkup/rubric"
)

const maxAgentNameBytes = 200

// A TaskSpec defines which conversations a task or a schedule judges, and with which settings.
type TaskSpec struct {
	Rubric *rubric.Rubric
	// Question is set by WithQuestion, together with Rubric.
	Question  string
	Offline   bool
	Redact    bool
	Selection domain.Selection
	// Options.Sample must be set; 1 selects every conversation. Options.Prices is taken from the configuration.
	Options domain.Options
}

// IsExtraction reports whether the rubric extracts fields from documents instead of diagnosing conversations.
func (s TaskSpec) IsExtraction() bool { return s.Rubric.Kind == domain.KindExtraction }

// ValidateSpec checks s against cfg without accessing the database.
func (s TaskSpec) ValidateSpec(cfg config.Config) error {
	switch {
	case !(s.Options.Sample >= 0 && s.Options.Sample <= 1):
		return newInvalidError("sample must be between 0 and 1, got %g", s.Options.Sample)
	case s.Options.SampleSize < 0 || s.Options.SampleSize > domain.MaxSampleSize:
		return newInvalidError("sample size must be from 1 to %d, got %d: omit it to judge every conversation",
			domain.MaxSampleSize, s.Options.SampleSize)
	case s.Options.SampleSize > 0 && s.Options.Limit > 0:
		return newInvalidError("sample size %d draws at random, and limit %d takes the first candidates: set only one",
			s.Options.SampleSize, s.Options.Limit)
	case s.Options.Limit < 0:
		return newInvalidError("limit must be a positive number of conversations, got %d", s.Options.Limit)
	case s.Offline && s.Options.BatchAPI:
		return newInvalidError("the offline judge sends no request, so it cannot use the Batch API: choose only one")
	case s.Offline && !isDefaultRubric(s.Rubric):
		return newInvalidError("the offline judge supports only the default rubric, got %s: use a model", s.Rubric.Name)
	}
	if err := validateSelection(s.Selection); err != nil {
		return err
	}
	if err := validateBudget(s.Options.Budget, getPrices(cfg)); err != nil {
		return err
	}
	if s.Offline {
		return nil
	}
	if err := cfg.RequireProvider(); err != nil {
		return fmt.Errorf("%w; or add --offline to judge by built-in rules", err)
	}
	return nil
}

func isDefaultRubric(r *rubric.Rubric) bool {
	defaultRubric, err := rubric.LoadRubric("")
	return err == nil && defaultRubric.Hash == r.Hash
}

func validateSelection(selection domain.Selection) error {
	since, until := selection.Since, selection.Until
	if !since.IsZero() && !until.IsZero() && !since.Before(until) {
		return newInvalidError("since must be earlier than until, got %s and %s",
			since.Format(time.RFC3339), until.Format(time.RFC3339))
	}
	for key, value := range selection.Where {
		if key == "" || strings.ContainsRune(key+value, 0) {
			return newInvalidError("where needs a non-empty key and no NUL character, such as plan=pro, got %q",
				text.TruncateRunes(key+"="+value, maxQuotedRunes))
		}
	}
	return ValidateAgentName(selection.Agent)
}

// ValidateAgentName returns an error if name exceeds maxAgentNameBytes or is not a single line of plain text.
func ValidateAgentName(name string) error {
	if name != text.SanitizeLine(name) || len(name) > maxAgentNameBytes {
		return newInvalidError("agent must be one line of plain text of at most %d bytes, got %q",
			maxAgentNameBytes, text.TruncateRunes(name, maxQuotedRunes))
	}
	return nil
}

func validateBudget(budget domain.Budget, prices domain.Prices) error {
	switch {
	case budget.Tokens < 0, budget.Money < 0, budget.Tokens > 0 && budget.Money > 0:
		return newInvalidError("budget must be one positive amount, got %d tokens and %g in money",
			budget.Tokens, budget.Money)
	case budget.Money > 0 && prices == domain.Prices{}:
		return newInvalidError(
			"a budget in money needs prices: set CHECKUP_PRICE_INPUT and CHECKUP_PRICE_OUTPUT, per million tokens")
	}
	return nil
}

func getPrices(cfg config.Config) domain.Prices {
	return domain.Prices{
		Input:      cfg.PriceInput,
		Cached:     cfg.PriceCached,
		CacheWrite: cfg.PriceCacheWrite,
		Output:     cfg.PriceOutput,
	}
}

// resolveJudge validates spec, sets spec.Options.Prices, and stores and returns the judge that spec defines.
// selectsStored is true if spec selects among all stored conversations. In that case, if spec names no agent, the
// selected conversations determine which agent's guidelines apply.
func (a *App) resolveJudge(ctx context.Context, spec *TaskSpec, selectsStored bool) (domain.Judge, error) {
	if err := spec.ValidateSpec(a.Config); err != nil {
		return domain.Judge{}, err
	}
	judge := domain.Judge{
		Rubric:         spec.Rubric.Name,
		RubricKind:     spec.Rubric.Kind,
		RubricHash:     spec.Rubric.Hash,
		Model:          domain.OfflineModel,
		BatchSize:      a.Config.BatchSize,
		Redact:         spec.Redact,
		MaskingVersion: domain.MaskingVersion,
		Question:       spec.Question,
	}
	if !spec.Offline {
		judge.Model = a.Config.Model
		judge.Endpoint = a.Config.GetEndpoint()
		judge.SettingsHash = a.Config.ComputeSettingsHash()
		spec.Options.Prices = getPrices(a.Config)
	}
	if judge.UsesGuidelines() {
		guidelines, err := a.listTaskGuidelines(ctx, spec.Selection, selectsStored)
		if err != nil {
			return domain.Judge{}, err
		}
		judge.Guidelines = guidelines
	}
	err := a.store.SaveJudge(ctx, &judge, spec.Rubric.Source)
	return judge, err
}

func (a *App) listTaskGuidelines(
	ctx context.Context, selection domain.Selection, selectsStored bool,
) ([]string, error) {
	if !selectsStored {
		return a.store.ListActiveGuidelineTexts(ctx, selection.Agent)
	}
	agent, err := a.store.FindGuidelineAgent(ctx, selection)
	if err != nil {
		return nil, err
	}
	return a.store.ListActiveGuidelineTexts(ctx, agent)
}

// A TaskInput is an unparsed TaskSpec from a remote client. It cannot specify a file or a provider.
type TaskInput struct {
	Agent, Since, Until string
	Where               map[string]string
	// Rubric is the name of a built-in or stored rubric; "" selects the default.
	Rubric string
	Budget string
	// Sample defaults to 1.
	Sample                 *float64
	SampleSize, Limit      int64
	Fresh, Redact, Offline bool
	BatchAPI               bool
}

// BuildTaskSpec parses and validates input.
func (a *App) BuildTaskSpec(ctx context.Context, input TaskInput) (TaskSpec, error) {
	taskRubric, err := a.findRubric(ctx, cmp.Or(input.Rubric, rubric.DefaultName))
	if err != nil {
		return TaskSpec{}, err
	}
	selection, budget, err := parseSelectionAndBudget(input.Agent, input.Since, input.Until, input.Where, input.Budget)
	if err != nil {
		return TaskSpec{}, err
	}
	if !input.Offline && a.Config.RequireProvider() != nil {
		return TaskSpec{}, newInvalidError("this server has no model: start it with OPENAI_BASE_URL and " +
			"OPENAI_MODEL set, or judge by built-in rules with `\"offline\": true`")
	}
	spec := TaskSpec{
		Rubric:    taskRubric,
		Offline:   input.Offline,
		Redact:    input.Redact,
		Selection: selection,
		Options: domain.Options{
			Sample:     *cmp.Or(input.Sample, new(1.0)),
			SampleSize: input.SampleSize,
			Limit:      input.Limit,
			Fresh:      input.Fresh,
			BatchAPI:   input.BatchAPI,
			Budget:     budget,
		},
	}
	return spec, spec.ValidateSpec(a.Config)
}

// parseSelectionAndBudget returns the selection of agent, since, until and where, and the budget in budgetText.
func parseSelectionAndBudget(
	agent, since, until string, where map[string]string, budgetText string,
) (selection domain.Selection, budget domain.Budget, err error) {
	selection = domain.Selection{Agent: agent, Where: where}
	if selection.Since, err = ParseTime("since", since); err != nil {
		return selection, budget, err
	}
	if selection.Until, err = ParseTime("until", until); err != nil {
		return selection, budget, err
	}
	budget, err = ParseOptionalBudget(budgetText)
	return selection, budget, err
}
