package report

import "github.com/checkup/checkup/internal/domain"

// A Transcript is one result with its masked conversation.
type Transcript struct {
	TaskID           int64         `json:"task"`
	JudgeDescription string        `json:"judged"`
	Result           domain.Result `json:"result"`
	// Conversation has no messages if it was pruned.
	Conversation *domain.Conversation `json:"conversation"`
}
