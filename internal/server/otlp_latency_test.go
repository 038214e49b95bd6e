package server

import (
	"net/http"
	"testing"
	"time"

	rpcstatus "google.golang.org/genproto/googleapis/rpc/status"

	"github.com/checkup/checkup/internal/testutil"
	"github.com/checkup/checkup/internal/testutil/fakellm"
	"github.com/checkup/checkup/internal/testutil/otlptest"
	"github.com/checkup/checkup/internal/testutil/testenv"
)

func TestOTLP_ConversationIsUsableWithinFiveSeconds(t *testing.T) {
	const maxDelay = 5 * time.Second
	// The test is not parallel, because the other tests would add to the delay.
	s := startServerInEnv(t, testenv.NewEnv(t, fakellm.Options{}), Options{})
	s.startWorker()
	// The first turn creates the conversation, and the second turn continues it.
	for turn := range 2 {
		body := otlptest.EncodeRequest(otlptest.NewRequest("shop", otlptest.NewTurnSpans(0, turn)...), false)
		response := s.postOTLP("/v1/traces", body, new(rpcstatus.Status), otlpProtobufHeader)
		testutil.RequireEqual(t, "status", http.StatusOK, response.StatusCode)
		acknowledgedAt := time.Now()
		_, _, answer := otlptest.FormatTurnTexts(0, turn)
		testutil.WaitUntilTimeout(t, maxDelay, "the conversation contains the turn", func() bool {
			return s.QueryValue[bool](`
				SELECT count(*) = 1 FROM checkup.conversations
				WHERE NOT superseded AND strpos(convert_from(body, 'UTF8'), $1) > 0`, answer)
		})
		t.Logf("turn %d was usable after %s", turn, time.Since(acknowledgedAt))
	}
}
