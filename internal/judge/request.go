package judge

import (
	"cmp"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/llm"
	"github.com/checkup/checkup/internal/prompt"
	"github.com/checkup/checkup/repair"
)

// A PreparedRequest is a request that fits the context window.
type PreparedRequest struct {
	// Request has no timeout, stop channel or budget; the sender sets them.
	Request llm.Request
	// State is the value to pass to ApplyResponse with the response.
	State RequestState
}

// BuildRequest builds the request for state. It does no I/O and does not modify state.
//
// If the rows do not fit the context window, BuildRequest returns nil and the actions to execute instead: several
// rows are split, a single conversation is divided, and an excerpt fails.
func (j *Judge) BuildRequest(state RequestState) (*PreparedRequest, Actions) {
	if len(state.Rows) == 1 {
		return j.buildSingleRowRequest(state)
	}

	promptRows := convertToPromptRows(state.Rows)
	rowCount := len(promptRows)
	message := j.format.RenderBatch(promptRows)
	for rowCount > 1 && !fitsTokenLimit(message, j.getMaxUserTokens(rowCount)) {
		rowCount--
		message = j.format.RenderBatch(promptRows[:rowCount])
	}
	if rowCount < len(promptRows) {
		return nil, splitRows(state.Rows, rowCount)
	}
	return j.newPreparedRequest(state, message), Actions{}
}

// RebuildRequest returns the first request that BuildRequest has returned for rows, also if the known context window
// has since become too small for it.
func (j *Judge) RebuildRequest(rows []Row) *PreparedRequest {
	state := RequestState{Rows: rows}
	if len(rows) == 1 {
		return j.newPreparedRequest(state, j.renderRow(rows[0], false))
	}
	return j.newPreparedRequest(state, j.format.RenderBatch(convertToPromptRows(rows)))
}

func (j *Judge) buildSingleRowRequest(state RequestState) (*PreparedRequest, Actions) {
	row := state.Rows[0]
	maxTokens := j.getMaxUserTokens(1)
	if state.SizeErrorCode != "" && state.UserTokens <= maxTokens {
		// The rejection did not lower the known context window, so the limit is unknown. Halve the maximum size of the
		// user message.
		row.MaxUserTokens = state.UserTokens / 2
	}
	if row.MaxUserTokens > 0 {
		maxTokens = min(maxTokens, row.MaxUserTokens)
	}

	message := j.renderRow(row, state.IsRepair)
	if !fitsTokenLimit(message, maxTokens) {
		if row.Excerpt != nil {
			return nil, markRowFailed(row, state.IsRepair, cmp.Or(state.SizeErrorCode, domain.CodeTooLong))
		}
		row.MaxUserTokens = maxTokens
		state.Rows = []Row{row}
		return nil, Actions{Divide: &state}
	}

	state.Rows = []Row{row}
	state.UserTokens = domain.EstimateTokens(message)
	state.SizeErrorCode = ""
	return j.newPreparedRequest(state, message), Actions{}
}

// renderRow returns the user message for row alone, as a repair request if isRepair is true.
func (j *Judge) renderRow(row Row, isRepair bool) string {
	excerpt := cmp.Or(row.Excerpt, &Excerpt{Conversation: row.Conversation})
	message := j.format.RenderBatch([]prompt.Row{{ID: row.ID, Conversation: excerpt.Conversation}}) +
		excerpt.Instructions
	if isRepair {
		return repair.BuildMessage(message, row.ID, row.Raw, row.FirstErrors)
	}
	return message
}

func (j *Judge) newPreparedRequest(state RequestState, userMessage string) *PreparedRequest {
	request := llm.Request{
		System:       j.rubric.GetSystemPrompt(),
		User:         userMessage,
		Schema:       j.rubric.GetReplySchema(),
		Grammar:      j.rubric.Grammar,
		OutputTokens: len(state.Rows) * j.rowTokens,
	}
	return &PreparedRequest{Request: request, State: state}
}

// fitsTokenLimit reports whether message has at most maxTokens tokens. A token is at least one byte long, so the
// length comparison avoids the estimate for most messages.
func fitsTokenLimit(message string, maxTokens int) bool {
	return len(message) <= maxTokens || domain.EstimateTokens(message) <= maxTokens
}
