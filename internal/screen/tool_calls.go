package screen

import (
	"cmp"

	"github.com/checkup/checkup/internal/domain"
)

// A toolState contains the tool calls of a conversation and the outcome of their results.
type toolState struct {
	calls         []trackedCall
	callIndexByID map[string]int
	// firstPendingIndex is a lower bound on the index of the first call without a result.
	firstPendingIndex int
	// exchangeCounts counts identical pairs of call and result since the last successful write.
	exchangeCounts map[toolExchange]int

	hasResult         bool
	hasSuccessfulCall bool
	// hasSuccessfulAction is true if a call with an effect other than effectRead succeeded.
	hasSuccessfulAction bool
	// failedLookup and failedAction are the latest errors from which no later call has recovered.
	failedLookup ruleMatch
	failedAction ruleMatch
}

type trackedCall struct {
	domain.Function
	effect    toolEffect
	hasResult bool
}

type toolExchange struct {
	call   domain.Function
	result string
}

func (s *scanner) scanToolCall(call domain.ToolCall) {
	tools := &s.tools
	if tools.callIndexByID == nil {
		tools.callIndexByID = map[string]int{}
		tools.exchangeCounts = map[toolExchange]int{}
	}
	if call.ID != "" {
		tools.callIndexByID[call.ID] = len(tools.calls)
	}
	effect := classifyTool(call.Function.Name)
	tools.calls = append(tools.calls, trackedCall{Function: call.Function, effect: effect})
	if effect == effectWrite {
		s.recordMatch(ruleStateChange, call.Function.Arguments, call.Function.Name)
	}
}

// matchCall returns the call to which result belongs and sets its hasResult. It selects the pending call with the
// result's call ID, or else the first pending call. If no call is pending, found is false and call is derived from
// result.Name.
func (t *toolState) matchCall(result *domain.Message) (call trackedCall, found bool) {
	index, ok := t.callIndexByID[result.ToolCallID]
	if !ok || t.calls[index].hasResult {
		for t.firstPendingIndex < len(t.calls) && t.calls[t.firstPendingIndex].hasResult {
			t.firstPendingIndex++
		}
		index = t.firstPendingIndex
	}
	if index == len(t.calls) {
		return trackedCall{Name: result.Name, effect: classifyTool(result.Name)}, false
	}
	t.calls[index].hasResult = true
	return t.calls[index], true
}

func (s *scanner) scanToolResult(result *domain.Message) {
	tools := &s.tools
	tools.hasResult = true
	call, hasCall := tools.matchCall(result)
	isWrite := call.effect == effectWrite
	failed := isErrorResult(result.Content, isWrite)
	if hasCall {
		s.countExchange(call, result.Content, failed)
	}

	switch {
	case failed && isWrite:
		tools.failedAction = ruleMatch{found: true, text: result.Content, toolName: call.Name}
	case failed:
		tools.failedLookup = ruleMatch{found: true, text: result.Content, toolName: call.Name}
	case call.effect == effectHandoff:
		s.isHandedOff = true
		tools.hasSuccessfulAction = true
	default:
		// Any successful call clears failedLookup, but only a call with an effect other than effectRead clears
		// failedAction.
		tools.hasSuccessfulCall = true
		tools.failedLookup = ruleMatch{}
		if call.effect != effectRead {
			tools.hasSuccessfulAction = true
			tools.failedAction = ruleMatch{}
		}
	}
}

// countExchange counts the pair of call and result, and records a repetition or a loop. failed is true if result is an
// error.
func (s *scanner) countExchange(call trackedCall, result string, failed bool) {
	exchange := toolExchange{call: call.Function, result: result}
	s.tools.exchangeCounts[exchange]++
	count := s.tools.exchangeCounts[exchange]
	switch count {
	case 2:
		s.recordMatch(ruleRepeatedCall, result, call.Name)
	case minLoopCount:
		// Loops are often caused by an empty result, which cannot be quoted.
		s.recordMatch(ruleCallLoop, cmp.Or(extractQuote(result), call.Arguments), call.Name)
	}
	// After a successful write, repeating an earlier call, such as a lookup or a test run, is not a loop.
	if call.effect == effectWrite && count == 1 && !failed {
		s.tools.exchangeCounts = map[toolExchange]int{exchange: 1}
	}
}

// checkToolCalls records unrecovered errors and calls without a result after the last message.
func (s *scanner) checkToolCalls() {
	tools := &s.tools
	for _, failure := range []ruleMatch{tools.failedAction, tools.failedLookup} {
		if failure.found {
			s.recordMatch(ruleToolError, failure.text, failure.toolName)
		}
	}
	for _, call := range tools.calls {
		switch {
		case call.hasResult:
			continue
		case call.effect == effectHandoff:
			// The log ends at a handoff, so that call has no result.
			s.isHandedOff = true
		case tools.hasResult:
			s.recordMatch(ruleMissingResult, call.Arguments, call.Name)
		default:
			s.recordMatch(ruleResultsNotLogged, call.Arguments, call.Name)
		}
	}
	// If the log omits all results, it is unknown whether a call succeeded.
	if len(tools.calls) > 0 && !tools.hasResult {
		s.unverifiedClaim = ""
	}
}
