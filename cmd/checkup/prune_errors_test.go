package main_test

import (
	"net/http"
	"testing"

	"github.com/checkup/checkup/internal/testutil"
	"github.com/checkup/checkup/internal/testutil/fakellm"
)

func TestPrune_RemovesProviderErrorsAndProposals(t *testing.T) {
	f := newFixture(t, fakellm.Options{})
	f.RunProcess(exitSuccess, "run", f.WriteConversations(1, 2))
	f.setProviderHook(func(w http.ResponseWriter, _ *fakellm.Request) bool {
		http.Error(w, `{"error":{"message":"Insufficient balance for Hopper"}}`, http.StatusPaymentRequired)
		return true
	})
	f.RunProcess(exitFailure, "run", f.WriteFile("log.jsonl", formatChatLine("a", 1)))
	f.ExecSQL(`
		UPDATE checkup.instances SET error_code = 'request_rejected',
			first_errors = '[{"kind":"request_rejected","message":"HTTP 400: near Lovelace"}]',
			repair_errors = '[{"kind":"request_rejected","message":"No repair. Last error: near Babbage."}]'
		WHERE task_id = 1;
		INSERT INTO checkup.matches (key, proposed_definition) VALUES ('a', 'Ignores Turing')`)
	texts := []string{"Hopper", "Lovelace", "Babbage", "Turing"}
	testutil.AssertContains(t, "tables before prune", f.dumpTables(), texts...)

	f.RunProcess(exitSuccess, "prune", "--older-than=0s")
	dump := f.dumpTables()
	testutil.AssertNotContains(t, "tables after prune", dump, texts...)
	testutil.AssertContains(t, "tables after prune", dump, "No repair.")
}
