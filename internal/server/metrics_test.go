package server

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/checkup/checkup/internal/testutil/fakellm"
)

func TestMetrics_TaskTotals(t *testing.T) {
	s := startServerWithWorker(t, rowFaultOptions)
	task := s.importAndRunTask(fakellm.FormatConversations(1, 60), `{}`)
	s.sendRequest("GET /healthz", "").requireStatus(http.StatusOK, `{"status":"ok"}`)
	s.sendRequest("GET /metrics", "").requireStatus(http.StatusOK,
		`checkup_tasks{status="PARTIAL"} 1`,
		"\ncheckup_queue_age_seconds ",
		"\ncheckup_provider_latency_seconds ",
		fmt.Sprintf("checkup_rows{end=\"failed\"} %d\n", task.Failed),
		fmt.Sprintf("checkup_rows_repaired %d\n", task.Repaired),
		fmt.Sprintf("checkup_rows_normalised %d\n", task.Normalised),
		fmt.Sprintf("checkup_tokens{kind=\"prompt\"} %d\n", task.Usage.PromptTokens),
	)
}
