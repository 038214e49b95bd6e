package tex

import (
	"testing"

	"github.com/checkup/checkup/internal/testutil"
)

func TestRepairDocument_MasksRequest(t *testing.T) {
	const source = "Write to ann@example.com about card 4111 1111 1111 1111.\n"
	document := openTestDocument(t, createDirectory(t, map[string]string{"a.tex": source}), "a.tex")
	original := &Result{Findings: []Finding{{Kind: KindError, Log: "Error at: ann@example.com"}}}
	completer := &stubCompleter{completion: Completion{Text: "Write to MASKEDEMAIL7X about card MASKEDCARD2X."}}
	_, _, err := RepairDocument(t.Context(), completer, document, original, Options{})
	testutil.RequireErrorContains(t, err, "alters the placeholder")
	testutil.AssertContains(t, "user message", completer.request.User,
		"Error at: MASKEDEMAIL1X", "Write to MASKEDEMAIL1X about card MASKEDCARD2X.")
}
