package importer

import (
	"encoding/hex"
	"testing"
	"time"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/testutil"
)

// Existing databases contain these values. If they change, imports no longer detect duplicates or reuse diagnoses.
func TestEncodeConversation_StoredValues(t *testing.T) {
	call := domain.ToolCall{ID: "1", Type: "function", Function: domain.Function{Name: "refund", Arguments: `{"id":7}`}}
	conversation := &domain.Conversation{
		ID: "a",
		Messages: []domain.Message{
			{Role: domain.RoleSystem, Name: "rules", Content: "Be brief."},
			{Role: domain.RoleUser, Content: "Refund <order> 7, 谢谢"},
			{Role: domain.RoleAssistant, ToolCalls: []domain.ToolCall{call}},
		},
		Tools:     []byte(`[{"name":"refund"}]`),
		StartedAt: time.Unix(1_700_000_000, 0),
		Metadata:  []byte(`{"channel":"web"}`),
	}
	encoded, err := new(encoder).encodeConversation(conversation)
	testutil.RequireNoError(t, err)

	testutil.AssertEqual(t, "content hash", "5c33e9c88edecbe55b049e62d016c51e", hex.EncodeToString(encoded.ContentHash))
	testutil.AssertEqual(t, "first message hash", 5521636541708512032, encoded.FirstMessageHash)
	testutil.AssertEqual(t, "attributes hash", 5622480574333288873, encoded.AttributesHash)
	testutil.AssertEqual(t, "tokens", 20, encoded.Tokens)

	agentContext := encoded.agentContext
	const expectedBody = `{"messages":[{"role":"system","content":"Be brief.","name":"rules"}],` +
		`"tools":[{"name":"refund"}]}`
	testutil.AssertEqual(t, "context body", expectedBody, string(agentContext.Body))
	testutil.AssertEqual(t, "context hash", "04f7f8a92112ec4c24739da29aa59ddc", hex.EncodeToString(agentContext.Hash))
	testutil.AssertEqual(t, "context tokens", 9, agentContext.Tokens)
}
