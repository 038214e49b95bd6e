package replay

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/judge"
	"github.com/checkup/checkup/internal/llm"
	"github.com/checkup/checkup/internal/stats"
	"github.com/checkup/checkup/internal/text"
)

const (
	significanceLevel = 0.05
	// turnTokens is the expected token count of an agent's turn. The client's output limit is about twice this value.
	turnTokens = 1750
)

// Options contains the models and the limits of a replay.
type Options struct {
	Agent, Judge                          judge.Client
	BatchSize, Concurrency                int
	Timeout, RepairTimeout, OutageTimeout time.Duration
}

// A trial is a case or a control with its results.
type trial struct {
	testCase  *Case
	pair      *domain.ReplayPair
	isControl bool
}

// RunReplay sends the cases and controls of item to the agent under their logged and their new system prompt, and sends
// each reply to the judge. It returns a *ProviderError if either model of options cannot be used.
func RunReplay(ctx context.Context, options Options, item domain.Item, cases, controls []Case) (*domain.Replay, error) {
	result := &domain.Replay{
		ItemID:   item.ID,
		Cases:    make([]domain.ReplayPair, len(cases)),
		Controls: make([]domain.ReplayPair, len(controls)),
	}
	trials := slices.Concat(newTrials(cases, result.Cases, false), newTrials(controls, result.Controls, true))
	agentSession := newSession(options.Agent, options)
	judgeSession := newSession(options.Judge, options)
	// The first trial runs alone, so that an unusable judge is found before the agent's other replies are billed.
	pilotCount := min(len(trials), 1)
	for _, group := range [][]trial{trials[:pilotCount], trials[pilotCount:]} {
		if err := requestReplies(ctx, agentSession, group); err != nil {
			return nil, addErrorStep(err, domain.StepAgent)
		}
		if err := requestVerdicts(ctx, judgeSession, item, group); err != nil {
			return nil, addErrorStep(err, domain.StepJudge)
		}
	}
	result.AgentUsage = agentSession.GetUsage()
	result.JudgeUsage = judgeSession.GetUsage()
	summarizeResult(result)
	return result, nil
}

func newTrials(cases []Case, pairs []domain.ReplayPair, isControl bool) []trial {
	trials := make([]trial, len(cases))
	for index := range cases {
		pairs[index].ConversationID = cases[index].Conversation.ID
		pairs[index].HasInferredTools = cases[index].HasInferredTools
		trials[index] = trial{testCase: &cases[index], pair: &pairs[index], isControl: isControl}
	}
	return trials
}

// requestReplies sends both attempts of each of trials to agent, and sets their Reply or Error.
func requestReplies(ctx context.Context, agent *session, trials []trial) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(agent.options.Concurrency)
	runner := agent.NewRunner(ctx, nil, nil)
	for _, current := range trials {
		startRequest := func(systemPrompt string, attempt *domain.ReplayAttempt) {
			group.Go(func() error { return requestReply(ctx, runner, current.testCase, systemPrompt, attempt) })
		}
		startRequest(current.testCase.Conversation.GetSystemPrompt(), &current.pair.Before)
		startRequest(current.testCase.NewSystemPrompt, &current.pair.After)
	}
	return group.Wait()
}

func requestReply(
	ctx context.Context, runner *judge.Runner, testCase *Case, systemPrompt string, attempt *domain.ReplayAttempt,
) error {
	response, err := runner.RunRequest(ctx, llm.Request{
		System:       systemPrompt,
		Turns:        testCase.getTurns(),
		Tools:        testCase.Tools,
		OutputTokens: turnTokens,
	})
	if err != nil {
		return err
	}
	switch {
	case response.ErrorCode != "":
		attempt.Error = &domain.ReplayError{Code: response.ErrorCode, Reason: response.ErrorReason}
	case response.Truncated:
		attempt.Error = &domain.ReplayError{Code: domain.CodeTruncatedReply}
	case response.Turn.Content == "" && len(response.Turn.ToolCalls) == 0:
		attempt.Error = &domain.ReplayError{Code: domain.CodeEmptyReply}
	default:
		attempt.Reply = new(testCase.maskReply(*response.Turn))
		return nil
	}
	attempt.Error.Step = domain.StepAgent
	return nil
}

func summarizeResult(result *domain.Replay) {
	cases := countPairs(result.Cases)
	controls := countPairs(result.Controls)
	result.CaseCounts = cases
	result.ControlCounts = controls
	result.PValue = stats.ComputeMcNemarPValue(cases.Fixed, cases.Broken)
	result.IsSignificant = result.PValue < significanceLevel

	caseSummary := "no case compared"
	if cases.Compared > 0 {
		caseSummary = fmt.Sprintf("defect in %d of %d before and %d of %d after",
			cases.Before, cases.Compared, cases.After, cases.Compared)
	}
	controlSummary := "no control compared"
	if controls.Compared > 0 {
		controlSummary = fmt.Sprintf("%d of %s broken", controls.Broken, text.FormatCount(controls.Compared, "control"))
	}
	result.Headline = caseSummary + "; " + controlSummary
}

func countPairs(pairs []domain.ReplayPair) domain.ReplayCounts {
	var counts domain.ReplayCounts
	for _, pair := range pairs {
		if !pair.IsCompared() {
			counts.Failed++
			continue
		}
		counts.Compared++
		switch isBefore, isAfter := pair.Before.Verdict.IsMatch, pair.After.Verdict.IsMatch; {
		case isBefore && isAfter:
			counts.Before++
			counts.After++
		case isBefore:
			counts.Before++
			counts.Fixed++
		case isAfter:
			counts.After++
			counts.Broken++
		}
	}
	return counts
}
