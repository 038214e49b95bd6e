package judge

import (
	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/llm"
	"github.com/checkup/checkup/internal/prompt"
	"github.com/checkup/checkup/internal/screen"
	"github.com/checkup/checkup/rubric"
)

// questionRowTokens is the typical token count of a row that answers a question. It is below Rubric.EstimateRowTokens,
// because the instructions limit the length of the quotes and the reason.
const questionRowTokens = 70

// An Estimate is the predicted size and cost of a task, excluding repairs.
type Estimate struct {
	Screening  domain.Screening `json:"screening"`
	Candidates int64            `json:"candidateInstances"`
	Reused     int64            `json:"reusedInstances"`
	// TooLong is the number of candidates that exceed the context window and are sent in parts.
	TooLong int64        `json:"tooLongInstances"`
	Usage   domain.Usage `json:"usage"`
	// Cost is nil if no prices are set.
	Cost *float64 `json:"cost,omitzero"`
}

// ExceedsBudget reports whether a task with budget is expected to pause before it finishes.
func (e Estimate) ExceedsBudget(budget domain.Budget) bool {
	exceedsTokens := budget.Tokens > 0 && e.Usage.CountTokens() > budget.Tokens
	exceedsMoney := budget.Money > 0 && e.Cost != nil && *e.Cost > budget.Money
	return exceedsTokens || exceedsMoney
}

// EstimateInput contains the parameters of EstimateTask.
type EstimateInput struct {
	Rubric  *rubric.Rubric
	Judge   domain.Judge
	Options domain.Options
	// Client supplies the context window. It is nil for the offline judge.
	Client *llm.Client
	// ForEachCandidate calls visit for each conversation of the task, and returns the first error.
	ForEachCandidate func(visit func(domain.Candidate) error) error
	// FindReusable reports for each element of page whether Judge has a stored diagnosis of the same content.
	FindReusable func(page []domain.Candidate) ([]bool, error)
}

// EstimateTask screens and packs conversations exactly as a task does, and sends no request. It returns only errors of
// the callbacks in input.
func EstimateTask(input EstimateInput) (Estimate, error) {
	var window ContextWindow
	if input.Client != nil {
		window = input.Client
	}
	e := &estimator{input: input, judge: NewJudge(input.Rubric, window)}
	selectCandidate := screen.NewCandidateSelector(input.Rubric.Requires, input.Options)
	isDiagnosis := input.Rubric.Kind == domain.KindDiagnosis
	hasAgentTurn := false
	// strictScreening contains the counts for the case that no conversation has an agent turn.
	var strictScreening domain.Screening
	var sampler *screen.Sampler[domain.Candidate]
	if input.Options.SampleSize > 0 {
		sampler = screen.NewSampler[domain.Candidate](input.Options, input.Options.SampleSize)
	}
	err := input.ForEachCandidate(func(candidate domain.Candidate) error {
		hasAgentTurn = hasAgentTurn || candidate.ContentFlags&domain.ContentAgentTurn != 0
		if !hasAgentTurn {
			selectCandidate(candidate, &strictScreening, 0)
		}
		if isDiagnosis {
			candidate.AcceptMissingAgentTurn()
		}
		if sampler != nil {
			if screen.CountCandidate(candidate, input.Rubric.Requires, &e.estimate.Screening) {
				sampler.AddCandidate(candidate, candidate)
			}
			return nil
		}
		isSelected := selectCandidate(candidate, &e.estimate.Screening, e.estimate.Candidates)
		if !isSelected {
			return nil
		}
		return e.addCandidate(candidate)
	})
	if err == nil && sampler != nil {
		err = e.addSample(sampler)
	}
	if err != nil {
		return Estimate{}, err
	}
	if err := e.flushPage(); err != nil {
		return Estimate{}, err
	}
	if !hasAgentTurn && input.Rubric.Requires&domain.ContentAgentTurn != 0 {
		e.estimate = Estimate{Screening: strictScreening}
	}
	if input.Options.Prices != (domain.Prices{}) {
		e.estimate.Cost = new(input.Options.Prices.ComputeCost(e.estimate.Usage))
		requestedCount := e.estimate.Candidates - e.estimate.Reused
		if input.Options.BatchAPI && requestedCount > domain.ComputeMaxDirectRows(e.estimate.Candidates) {
			*e.estimate.Cost -= input.Options.Prices.ComputeBatchDiscount(e.undividedUsage)
		}
	}
	return e.estimate, nil
}

// EstimateRowUsage returns the share of candidate in the usage of a full batch of batchSize rows that have one agent
// context.
func (j *Judge) EstimateRowUsage(candidate domain.Candidate, batchSize int) domain.Usage {
	sharedTokens := j.fixedTokens + candidate.AgentContextTokens
	return domain.Usage{
		PromptTokens:     int64(candidate.Tokens + sharedTokens/batchSize),
		CompletionTokens: int64(j.rowTokens),
	}
}

// An estimator accumulates an Estimate one page of candidates at a time, so that its memory use is bounded.
type estimator struct {
	input    EstimateInput
	judge    *Judge
	page     []domain.Candidate
	estimate Estimate
	// undividedUsage is the usage of the rows that are not sent in parts.
	undividedUsage domain.Usage
}

func (e *estimator) estimateRowTokens() int {
	if e.input.Judge.IsQuestion() {
		return questionRowTokens
	}
	return e.input.Rubric.EstimateRowTokens()
}

func (e *estimator) addCandidate(candidate domain.Candidate) error {
	e.estimate.Candidates++
	e.page = append(e.page, candidate)
	if len(e.page) < e.input.Judge.BatchSize*BatchesPerPage {
		return nil
	}
	return e.flushPage()
}

func (e *estimator) addSample(sampler *screen.Sampler[domain.Candidate]) error {
	for entry := range sampler.YieldEntries() {
		if err := e.addCandidate(entry.Value); err != nil {
			return err
		}
	}
	return nil
}

func (e *estimator) flushPage() error {
	isReusable, err := e.input.FindReusable(e.page)
	if err != nil {
		return err
	}
	var requested []domain.Candidate
	for i, candidate := range e.page {
		if isReusable[i] && !e.input.Options.Fresh {
			e.estimate.Reused++
		} else if !e.input.Judge.IsOffline() {
			requested = append(requested, candidate)
		}
	}
	for _, batch := range e.judge.PackBatches(requested, e.input.Judge.BatchSize) {
		e.addBatch(batch)
	}
	e.page = e.page[:0]
	return nil
}

func (e *estimator) addBatch(batch []domain.Candidate) {
	userTokens := domain.EstimateBatchTokens(batch)
	maxUserTokens := e.judge.getMaxUserTokens(len(batch))
	if userTokens > maxUserTokens {
		// An oversized candidate is the only element of its batch.
		e.addDividedCandidate(batch[0], maxUserTokens)
		return
	}
	usage := domain.Usage{
		Calls:            1,
		PromptTokens:     int64(e.judge.fixedTokens + userTokens),
		CompletionTokens: int64(len(batch) * e.estimateRowTokens()),
	}
	e.estimate.Usage.AddUsage(usage)
	e.undividedUsage.AddUsage(usage)
}

// addDividedCandidate adds one request of the maximum size, maxUserTokens, for each part of candidate, and one request
// that merges their rows.
func (e *estimator) addDividedCandidate(candidate domain.Candidate, maxUserTokens int) {
	e.estimate.TooLong++
	partCount := prompt.EstimatePartCount(candidate.Tokens, maxUserTokens-candidate.AgentContextTokens)
	if partCount == 0 || partCount > maxPartCount {
		return
	}
	requestCount := int64(partCount + 1)
	e.estimate.Usage.AddUsage(domain.Usage{
		Calls:            requestCount,
		PromptTokens:     requestCount * int64(e.judge.fixedTokens+maxUserTokens),
		CompletionTokens: requestCount * int64(e.estimateRowTokens()),
	})
}
