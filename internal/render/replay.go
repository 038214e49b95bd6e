package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/text"
)

// FormatReplay returns the summary of result for a terminal.
func FormatReplay(result *domain.Replay) string {
	lines := []string{result.Headline, describeReplayDifference(result)}
	for _, pair := range result.Controls {
		if pair.IsCompared() && !pair.Before.Verdict.IsMatch && pair.After.Verdict.IsMatch {
			lines = append(lines, fmt.Sprintf("Broken control %s: %s", pair.ConversationID, pair.After.Verdict.Reason))
		}
	}
	if count := result.ControlCounts.Before; count > 0 {
		lines = append(lines, fmt.Sprintf("Under the old prompt, the judge already rejects %d of %s.",
			count, text.FormatCount(result.ControlCounts.Compared, "control")))
	}
	if len(result.Controls) == 0 {
		lines = append(lines, "No successful conversation of the agent could serve as a control.")
	}
	lines = slices.Concat(lines, describeFailedPairs("Case", result.Cases),
		describeFailedPairs("Control", result.Controls), DescribeSkippedCases(result.Skipped))
	hasInferredTools := func(pair domain.ReplayPair) bool { return pair.HasInferredTools }
	if slices.ContainsFunc(slices.Concat(result.Cases, result.Controls), hasInferredTools) {
		lines = append(lines, "Where the log has no tool list, one was inferred from the conversation's tool calls.")
	}
	lines = append(lines, describeReplayUsage("Agent", result.AgentModel, result.AgentUsage),
		describeReplayUsage("Judge", result.JudgeModel, result.JudgeUsage))

	var summary strings.Builder
	for _, line := range lines {
		summary.WriteString(text.SanitizeLine(line) + "\n")
	}
	return summary.String()
}

func describeReplayDifference(result *domain.Replay) string {
	counts := result.CaseCounts
	statistic := fmt.Sprintf("%d fixed, %d newly defective; p = %.2g, McNemar's exact test",
		counts.Fixed, counts.Broken, result.PValue)
	switch {
	case counts.Compared == 0:
		return "No case has a verdict under both prompts."
	case result.IsSignificant && counts.After < counts.Before:
		return "The improvement is beyond chance (" + statistic + ")."
	case result.IsSignificant:
		return "The new prompt is worse beyond chance (" + statistic + ")."
	case counts.Before == 0:
		return "The old prompt did not reproduce the defect, so this replay cannot show a fix."
	}
	return "The difference is within chance (" + statistic + ")."
}

// describeFailedPairs returns one line, prefixed with kind, for each of pairs that has an error.
func describeFailedPairs(kind string, pairs []domain.ReplayPair) []string {
	verbByStep := map[string]string{domain.StepAgent: "replayed", domain.StepJudge: "judged"}
	var lines []string
	for _, pair := range pairs {
		if failure := cmp.Or(pair.Before.Error, pair.After.Error); failure != nil {
			line := fmt.Sprintf("%s %s could not be %s (%s).",
				kind, pair.ConversationID, verbByStep[failure.Step], failure.Code)
			lines = append(lines, domain.AppendReason(line, failure.Reason))
		}
	}
	return lines
}

func describeReplayUsage(role, model string, usage domain.Usage) string {
	return fmt.Sprintf("%s %s: %s, %s in, %s out.", role, model, text.FormatCount(usage.Calls, "request"),
		text.FormatCount(usage.PromptTokens, "token"), text.FormatNumber(usage.CompletionTokens))
}

// DescribeSkippedCases returns one sentence for each cause in skipped.
func DescribeSkippedCases(skipped domain.SkippedCases) []string {
	var lines []string
	appendLine := func(count int, cause string) {
		if count > 0 {
			lines = append(lines, fmt.Sprintf("Skipped %s: %s.", text.FormatCount(count, "conversation"), cause))
		}
	}
	appendLine(skipped.Pruned, "the text was pruned")
	appendLine(skipped.NoUserTurn, "no user turn precedes the faulty turn")
	appendLine(skipped.EditNotApplicable, "the proposed edit does not apply to the system prompt")
	return lines
}
