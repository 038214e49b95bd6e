package rubric

import "strings"

// WithSystemPrompt returns a copy of r that sends systemPrompt, for rows that are not conversations. systemPrompt must
// describe the reply format, because some providers do not show the schema to the model.
func (r *Rubric) WithSystemPrompt(systemPrompt string) *Rubric {
	custom := *r
	custom.systemPrompt = systemPrompt
	return &custom
}

// GetInstructions returns the part of the system prompt that precedes the descriptions of the input and the output.
func (r *Rubric) GetInstructions() string {
	instructions, _, _ := strings.Cut(r.systemPrompt, inputInstructions)
	return strings.TrimSpace(instructions)
}
