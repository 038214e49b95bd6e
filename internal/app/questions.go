package app

import (
	"cmp"
	"context"
	"unicode/utf8"

	"github.com/checkup/checkup/config"
	"github.com/checkup/checkup/internal/analysis"
	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/matching"
	"github.com/checkup/checkup/internal/redact"
	"github.com/checkup/checkup/internal/report"
	"github.com/checkup/checkup/internal/text"
	"github.com/checkup/checkup/rubric"
)

// DefaultQuestionSampleSize is the default number of conversations that are sampled for a question.
const DefaultQuestionSampleSize = 1000

// MaxQuestionRunes is the maximum length of a question in runes.
const MaxQuestionRunes = 2000

// A QuestionInput is an unparsed question about the stored conversations, from a remote client.
type QuestionInput struct {
	Question            string
	Agent, Since, Until string
	Where               map[string]string
	// SampleSize is the size of the random sample; 0 selects DefaultQuestionSampleSize.
	SampleSize int64
	// All disables sampling.
	All    bool
	Fresh  bool
	Budget string
}

// BuildQuestionSpec parses and validates input. The result masks e-mail addresses and phone numbers.
func (a *App) BuildQuestionSpec(input QuestionInput) (TaskSpec, error) {
	selection, budget, err := parseSelectionAndBudget(input.Agent, input.Since, input.Until, input.Where, input.Budget)
	if err != nil {
		return TaskSpec{}, err
	}
	spec := TaskSpec{
		Redact:    true,
		Selection: selection,
		Options:   domain.Options{Sample: 1, SampleSize: input.SampleSize, Fresh: input.Fresh, Budget: budget},
	}
	if a.Config.RequireProvider() != nil {
		return TaskSpec{}, newInvalidError(
			"a question needs a model: start checkup with OPENAI_BASE_URL and OPENAI_MODEL set")
	}
	return spec.WithQuestion(a.Config, input.Question, input.All)
}

// WithQuestion returns a validated copy of s whose rubric answers question. Unless readsAll is true or s has a sampling
// rate or a limit, the copy selects a uniform sample of s.Options.SampleSize conversations, by default
// DefaultQuestionSampleSize.
func (s TaskSpec) WithQuestion(cfg config.Config, question string, readsAll bool) (TaskSpec, error) {
	options := &s.Options
	question = text.SanitizeLine(question)
	switch runeCount := utf8.RuneCountInString(question); {
	case report.FoldName(question) == "":
		return s, newInvalidError(`question is empty: write one such as "How often do users ask for a human?"`)
	case runeCount > MaxQuestionRunes:
		return s, newInvalidError("question must have at most %d characters, got %d: use a rubric for longer "+
			"instructions", MaxQuestionRunes, runeCount)
	case readsAll && (options.SampleSize != 0 || options.Sample != 1 || options.Limit != 0):
		return s, newInvalidError("all reads every selected conversation: remove it, or the sample or limit")
	}
	// A scheduled run with a budget may draw a sample even if readsAll is true.
	options.IsUniform = options.Sample == 1 && options.Limit == 0
	if options.IsUniform && !readsAll {
		options.SampleSize = cmp.Or(options.SampleSize, DefaultQuestionSampleSize)
	}
	if err := cfg.RequireProvider(); err != nil {
		return s, err
	}
	s.Question = redact.MaskText(question, s.Redact)
	var err error
	s.Rubric, err = rubric.BuildQuestionRubric(s.Question)
	if err != nil {
		return s, err
	}
	return s, s.ValidateSpec(cfg)
}

// addGroupingEstimate adds to estimate the cost of grouping the reasons of spec, if half of the new answers match.
func addGroupingEstimate(estimate *Estimate, spec TaskSpec) {
	matchCount := (estimate.Candidates - estimate.Reused + 1) / 2
	usage := matching.EstimateReasonUsage(spec.Question, matchCount)
	estimate.Usage.AddUsage(usage)
	if estimate.Cost != nil {
		*estimate.Cost += spec.Options.Prices.ComputeCost(usage)
	}
}

// validateBreakdownKeys returns a CodeInvalid error if submission selects conversations, and none of them has a value
// for an element of submission.BreakdownKeys.
func (a *App) validateBreakdownKeys(ctx context.Context, submission Submission) error {
	for _, key := range submission.BreakdownKeys {
		isMissing, existingKeys, err := a.store.CheckMetadataKey(ctx, submission.Source, submission.Selection, key)
		if err != nil {
			return err
		}
		if isMissing {
			return newInvalidError("no selected conversation has a value for the metadata key %q: %s",
				text.TruncateRunes(key, maxQuotedRunes), analysis.DescribeMetadataKeys(existingKeys, submission.Redact))
		}
	}
	return nil
}

// GetAnswer returns the answer of the question task, grouped by each metadata key in breakdownKeys. The answer of an
// unfinished task is built from its current rows and marked as provisional.
func (a *App) GetAnswer(ctx context.Context, task domain.Task, breakdownKeys ...string) (*report.Answer, error) {
	return a.analyzer.GetAnswer(ctx, task, breakdownKeys...)
}

// GetLatestReportTask returns the latest task that is not a question, or the latest question if there is no other task.
func (a *App) GetLatestReportTask(ctx context.Context) (domain.Task, error) {
	return a.store.GetLatestReportTask(ctx)
}
