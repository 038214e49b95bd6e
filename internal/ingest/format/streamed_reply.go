package format

import (
	"cmp"
	"strings"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/ingest/assemble"
	"github.com/checkup/checkup/internal/ingest/record"
)

// A streamedCall is a tool call whose arguments arrive in chunks.
type streamedCall struct {
	id        string
	name      string
	arguments []byte
}

// readStreamedReply concatenates chunks and appends the resulting reply. chunks are the events of Anthropic's Messages
// API, of Bedrock's Converse API or of Chat Completions, or are plain text.
func (r *messageReader) readStreamedReply(chunks *record.Node) {
	var text strings.Builder
	var calls []streamedCall
	addCallPiece := func(id, name, arguments *record.Node) {
		if name != nil {
			calls = append(calls, streamedCall{id: id.GetScalar(), name: name.GetScalar()})
		}
		if len(calls) > 0 {
			call := &calls[len(calls)-1]
			call.arguments = append(call.arguments, arguments.GetText()...)
		}
	}
	for chunk := range chunks.YieldChildren {
		choice := chunk.GetMember("choices").GetItem(0)
		delta := cmp.Or(chunk.GetMember("contentblockdelta"), choice, chunk).GetMember("delta", "message")
		plainText := cmp.Or(findCompletionText(chunk), chunk.GetMember("completion", "text"))
		piece := cmp.Or(delta.GetMember("text", "content"), plainText)
		if piece.IsString() {
			text.WriteString(piece.GetText())
		}
		converseStart := chunk.GetMember("contentblockstart").GetMember("start").GetMember("tooluse")
		start := cmp.Or(chunk.GetMember("contentblock"), converseStart)
		arguments := cmp.Or(delta.GetMember("partialjson"), delta.GetMember("tooluse").GetMember("input"))
		addCallPiece(start.GetListedMember(callIDKeys), start.GetMember("name"), arguments)
		for call := range delta.GetMember("toolcalls").YieldChildren {
			function := call.GetMember("function")
			addCallPiece(call.GetMember("id"), function.GetMember("name"), function.GetMember("arguments"))
		}
	}
	reply := domain.Message{Role: domain.RoleAssistant, Content: text.String()}
	for _, call := range calls {
		reply.ToolCalls = append(reply.ToolCalls, assemble.NewToolCall(call.id, call.name, string(call.arguments)))
	}
	if reply.Content != "" || len(calls) > 0 {
		r.appendMessages(reply)
	}
}
