package domain

// Signals is a bit set of failure indicators that screening detects without a model.
type Signals int32

// The bit values are stored in the database, so new signals must be appended.
const (
	SignalToolError Signals = 1 << iota
	SignalRepeatedCall
	SignalRepeatedReply
	SignalCallWithoutResult
	SignalStateChange
	SignalUnverifiedCompletion
	SignalUserRepeats
	SignalHandoffRequest
	SignalUnanswered
	SignalLeakedInternals
	SignalLowRating
	SignalAddressesJudge
)

// signalNames holds the documented name of each signal, indexed by bit position.
var signalNames = []string{
	"tool_error", "repeated_call", "repeated_reply", "call_without_result", "state_change", "unbacked_done",
	"user_repeats", "asks_for_person", "unanswered", "leaked_internals", "low_rating", "addresses_judge",
}

// ListNames returns the names of the signals in s, in bit order.
func (s Signals) ListNames() []string {
	var names []string
	for bit, name := range signalNames {
		if s&(1<<bit) != 0 {
			names = append(names, name)
		}
	}
	return names
}

// ContentFlags is a bit set of the kinds of content that a conversation has, or that a rubric requires.
type ContentFlags int16

// The bit values are stored in the database, so new flags must be appended.
const (
	ContentMessages ContentFlags = 1 << iota
	ContentUserTurn
	ContentAgentTurn
	// ContentRedacted means that a logging tool has replaced all text of the user or of the agent.
	ContentRedacted
	// ContentTruncated means that a logging tool has removed a part of the text.
	ContentTruncated
)

// Keys of Screening.Excluded.
const (
	ReasonNoAgentTurn = "no_agent_turn"
	ReasonRedacted    = "redacted_text"
)

// exclusionReasons holds the screening reason for each missing content flag, indexed by bit position.
var exclusionReasons = []string{"no_messages", "no_user_turn", ReasonNoAgentTurn}

// FindMissingRequirement returns the exclusion reason for the first flag of required that f lacks, or "".
func (f ContentFlags) FindMissingRequirement(required ContentFlags) string {
	missing := required &^ f
	for bit, reason := range exclusionReasons {
		if missing&(1<<bit) != 0 {
			return reason
		}
	}
	return ""
}
