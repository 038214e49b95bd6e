package judge

import (
	"math"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/prompt"
	"github.com/checkup/checkup/rubric"
)

// A ContextWindow reports the maximum prompt size of a model. *llm.Client implements it.
type ContextWindow interface {
	// GetMaxPromptTokens returns the maximum estimated size of a prompt whose reply has outputTokens tokens.
	GetMaxPromptTokens(outputTokens int) int
}

// A Judge builds requests and applies responses for one rubric. It is safe for concurrent use.
type Judge struct {
	rubric *rubric.Rubric
	window ContextWindow
	format Format
	// fixedTokens is the estimated token count of the system prompt and the schema, which every request contains.
	fixedTokens int
	// rowTokens is the result of rubric.EstimateRowTokens.
	rowTokens int
}

// NewJudge returns a Judge for r whose requests fit window. A nil window means that requests have no size limit.
func NewJudge(r *rubric.Rubric, window ContextWindow) *Judge {
	systemTokens := domain.EstimateTokens(r.GetSystemPrompt())
	schemaTokens := domain.EstimateTokens([]byte(r.GetReplySchema()))
	return &Judge{
		rubric:      r,
		window:      window,
		format:      Format{RenderBatch: prompt.RenderBatch},
		fixedTokens: systemTokens + schemaTokens,
		rowTokens:   r.EstimateRowTokens(),
	}
}

// GetRubric returns the rubric that was passed to NewJudge.
func (j *Judge) GetRubric() *rubric.Rubric {
	return j.rubric
}

// getMaxUserTokens returns the maximum estimated token count of a user message that requests rowCount rows.
func (j *Judge) getMaxUserTokens(rowCount int) int {
	if j.window == nil {
		return math.MaxInt
	}
	return j.window.GetMaxPromptTokens(rowCount*j.rowTokens) - j.fixedTokens
}
