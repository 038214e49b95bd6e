package domain

// A Candidate holds the properties of a conversation that screening and batch packing use.
type Candidate struct {
	// ID is the id of the stored conversation, or 0 if the conversation is not stored.
	ID int64
	// AgentContextID is equal for conversations with the same system messages and tool list.
	AgentContextID int64
	// Tokens is the estimated size of the messages, excluding the agent context.
	Tokens int
	// AgentContextTokens is the estimated size of the system messages and the tool list.
	AgentContextTokens int
	Signals            Signals
	ContentFlags       ContentFlags
	// Pruned is true if the conversation's text was removed.
	Pruned bool
	// Hash is the content hash of the agent context and the messages.
	Hash []byte
	// ExternalID is the conversation's id in the user's logs.
	ExternalID string
}

// IsUnanswered reports whether c has a user turn and no agent turn.
func (c Candidate) IsUnanswered() bool {
	return c.ContentFlags&(ContentUserTurn|ContentAgentTurn) == ContentUserTurn
}

// AcceptMissingAgentTurn makes an unanswered conversation satisfy the agent turn requirement, and flags it. It applies
// if another conversation of the task has an agent turn: the log then includes agent replies, so the user of c received
// no reply.
func (c *Candidate) AcceptMissingAgentTurn() {
	if c.IsUnanswered() {
		c.ContentFlags |= ContentAgentTurn
		c.Signals |= SignalUnanswered
	}
}

// EstimateBatchTokens returns the estimated token count of the user message for batch, which must be sorted by agent
// context.
func EstimateBatchTokens(batch []Candidate) int {
	tokens := 0
	for i, candidate := range batch {
		tokens += candidate.Tokens
		if i == 0 || candidate.AgentContextID != batch[i-1].AgentContextID {
			tokens += candidate.AgentContextTokens
		}
	}
	return tokens
}
