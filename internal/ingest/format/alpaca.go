package format

import (
	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/ingest/record"
)

// readAlpacaInstruction appends the instruction and the input of an Alpaca record as one user message, and reports
// whether node has an instruction that is separate from input.
func (r *messageReader) readAlpacaInstruction(node, input *record.Node) bool {
	instruction := node.ConsumeMember("instruction")
	if !instruction.IsString() || instruction == input {
		return false
	}
	r.appendText(domain.RoleUser, instruction.GetText()+"\n"+input.GetText())
	return true
}
