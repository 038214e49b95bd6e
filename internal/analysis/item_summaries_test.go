package analysis

import (
	"testing"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/testutil"
)

func TestVerifyPromptEdit(t *testing.T) {
	const systemPrompt = "Be kind.\nConfirm each\n  change (all of them).\nBe kind."
	for name, test := range map[string]struct {
		find, replace string
		expected      *domain.PromptEdit
	}{
		"other white space": {
			"Confirm each change (all of them).", "Check first.",
			&domain.PromptEdit{Find: "Confirm each\n  change (all of them).", Replace: "Check first."},
		},
		"append":        {" ", "Check first.", &domain.PromptEdit{Replace: "Check first."}},
		"not in prompt": {"Refund everything.", "Check first.", nil},
		"ambiguous":     {"Be kind.", "Check first.", nil},
		"no change":     {"Confirm", "Confirm", nil},
		"empty":         {"", "", nil},
	} {
		testutil.AssertEqual(t, name, test.expected, verifyPromptEdit(systemPrompt, test.find, test.replace))
	}
}
