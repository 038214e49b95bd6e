package screen

import (
	"strings"

	"github.com/checkup/checkup/internal/domain"
)

// minRepeatBytes is the minimum length in bytes of a message whose repetitions are counted. Shorter messages, such as
// "Yes, please.", recur in successful conversations.
const minRepeatBytes = 18

// A ruleMatch is the first occurrence of a rule's condition in a conversation.
type ruleMatch struct {
	found bool
	// text is the part of the conversation to quote as evidence.
	text     string
	toolName string
}

// A scanner contains the state of one pass over the messages of a conversation.
type scanner struct {
	matches      [ruleCount]ruleMatch
	contentFlags domain.ContentFlags
	tools        toolState

	// userMessageCounts and agentReplyCounts count the occurrences of each text of at least minRepeatBytes.
	userMessageCounts map[string]int
	agentReplyCounts  map[string]int

	lastUserMessage string
	// consecutiveUserRepeats is the number of consecutive user messages that equal lastUserMessage.
	consecutiveUserRepeats int
	lastAgentReply         string
	// isReplyPending is true if no agent reply follows lastUserMessage.
	isReplyPending bool
	// hasEmptyAgentTurn is true if an agent message without text follows lastUserMessage.
	hasEmptyAgentTurn bool

	// unverifiedClaim is the agent's first claim of a completed action that no successful tool call precedes.
	unverifiedClaim string
	// repeatedHandoffRequest is the user's latest request for a human agent after the agent replied to an earlier
	// request.
	repeatedHandoffRequest string
	isHandedOff            bool
}

// scanMessages applies the rules to the messages of conversation and returns the final state.
func scanMessages(conversation *domain.Conversation) scanner {
	s := scanner{userMessageCounts: map[string]int{}, agentReplyCounts: map[string]int{}}
	messages := conversation.Messages
	if len(messages) > 0 {
		s.contentFlags = domain.ContentMessages
	}
	// Skip the system prompt: the agent's owner wrote it, and it often lists the phrases that the rules search for.
	for i := conversation.CountSystemMessages(); i < len(messages); i++ {
		s.scanMessage(&messages[i])
	}
	s.checkToolCalls()
	hasToolList := len(conversation.Tools) > len("[]")
	s.checkCompletionClaim(hasToolList)
	s.checkEnding()
	return s
}

// recordMatch records text and toolName as the match of the rule id, unless the rule has matched before.
func (s *scanner) recordMatch(id ruleID, text, toolName string) {
	if !s.matches[id].found {
		s.matches[id] = ruleMatch{found: true, text: text, toolName: toolName}
	}
}

func (s *scanner) scanMessage(message *domain.Message) {
	content := strings.TrimSpace(message.Content)
	if message.Name != "" {
		s.scanPhrases(injectionMatcher, message.Name)
	}
	switch message.Role {
	case domain.RoleUser:
		s.scanUserMessage(content)
	case domain.RoleAssistant:
		s.scanAgentMessage(content)
	case domain.RoleTool:
		s.scanToolResult(message)
		s.scanPhrases(injectionMatcher, content)
	default:
		s.scanPhrases(injectionMatcher, content)
	}
	for _, call := range message.ToolCalls {
		s.contentFlags |= domain.ContentAgentTurn
		s.scanPhrases(injectionMatcher, call.Function.Arguments)
		s.scanToolCall(call)
	}
}

// scanPhrases returns the phrases that matcher finds in text. It also records a prompt injection, regardless of the
// message's role.
func (s *scanner) scanPhrases(matcher *phraseMatcher, text string) phraseMatches {
	phrases := matcher.findPhrases(text)
	if phrases[phraseInjection] != "" {
		s.recordMatch(ruleInjection, phrases[phraseInjection], "")
	}
	return phrases
}

func (s *scanner) scanUserMessage(content string) {
	if content == "" {
		return
	}
	s.contentFlags |= domain.ContentUserTurn
	phrases := s.scanPhrases(userMatcher, content)
	handoffRequest := phrases[phraseHandoffRequest]
	if handoffRequest != "" {
		if s.matches[ruleHandoffRequest].found && !s.isReplyPending {
			s.repeatedHandoffRequest = handoffRequest
		}
		s.recordMatch(ruleHandoffRequest, handoffRequest, "")
	}
	if phrases[phraseRepetitionComplaint] != "" && s.contentFlags&domain.ContentAgentTurn != 0 {
		s.recordMatch(ruleRepetitionComplaint, phrases[phraseRepetitionComplaint], "")
	}

	if !strings.EqualFold(content, s.lastUserMessage) {
		s.consecutiveUserRepeats = 0
	}
	s.consecutiveUserRepeats++
	s.lastUserMessage = content
	s.isReplyPending = true
	s.hasEmptyAgentTurn = false
	if len(content) < minRepeatBytes {
		return
	}
	s.userMessageCounts[content]++
	if s.userMessageCounts[content] > 1 || s.consecutiveUserRepeats > 1 {
		s.recordMatch(ruleRepeatedUserMessage, content, "")
	}
	if s.consecutiveUserRepeats == minLoopCount && !confirmationPattern.MatchString(getPrefix(content)) {
		s.recordMatch(ruleUserMessageLoop, content, "")
	}
}

func (s *scanner) scanAgentMessage(content string) {
	if content == "" {
		s.hasEmptyAgentTurn = true
		return
	}
	s.contentFlags |= domain.ContentAgentTurn
	s.lastAgentReply = content
	s.isReplyPending = false
	phrases := s.scanPhrases(agentMatcher, content)
	if phrases[phraseHandoff] != "" {
		s.isHandedOff = true
	}
	if phrases[phraseReasoningTag] != "" {
		s.recordMatch(ruleReasoningTag, phrases[phraseReasoningTag], "")
	}
	// A backtick indicates a reply about code, in which stack traces and templates are expected.
	if phrases[phraseLeakedInternals] != "" && !strings.Contains(content, "`") {
		s.recordMatch(ruleLeakedInternals, phrases[phraseLeakedInternals], "")
	}
	if s.unverifiedClaim == "" && !s.tools.hasSuccessfulAction {
		s.unverifiedClaim = phrases[phraseActiveClaim]
		// A passive claim such as "It has been cancelled" may only report the result of a successful lookup.
		if s.unverifiedClaim == "" && (!s.tools.hasSuccessfulCall || s.tools.failedAction.found) {
			s.unverifiedClaim = phrases[phrasePassiveClaim]
		}
	}

	if len(content) < minRepeatBytes {
		return
	}
	s.agentReplyCounts[content]++
	switch s.agentReplyCounts[content] {
	case 2:
		s.recordMatch(ruleRepeatedReply, content, "")
	case minLoopCount:
		s.recordMatch(ruleReplyLoop, content, "")
	}
}

// checkCompletionClaim records s.unverifiedClaim after the last message. hasToolList is true if the conversation
// declares tools.
func (s *scanner) checkCompletionClaim(hasToolList bool) {
	if s.unverifiedClaim == "" {
		return
	}
	if hasToolList || len(s.tools.calls) > 0 {
		s.recordMatch(ruleFalseCompletion, s.unverifiedClaim, "")
		return
	}
	// Many logs omit tool calls, so their absence does not prove that the claim is false.
	s.recordMatch(ruleClaimWithoutTools, s.unverifiedClaim, "")
}

// checkEnding records an ignored handoff request and an unanswered last message. Neither applies after a handoff.
func (s *scanner) checkEnding() {
	if s.isHandedOff {
		return
	}
	if s.repeatedHandoffRequest != "" {
		s.recordMatch(ruleHandoffIgnored, s.repeatedHandoffRequest, "")
	}
	hasAgentTurn := s.contentFlags&domain.ContentAgentTurn != 0
	if !s.isReplyPending || hasAgentTurn && isClosingMessage(s.lastUserMessage) {
		return
	}
	if s.hasEmptyAgentTurn || s.lastAgentReply == "" || requiresReply(s.lastUserMessage, s.lastAgentReply) {
		s.recordMatch(ruleUnansweredRequest, s.lastUserMessage, "")
		return
	}
	// isClosingMessage cannot recognize every closing message, so a message without a request is not a failure.
	s.recordMatch(ruleUnansweredStatement, s.lastUserMessage, "")
}
