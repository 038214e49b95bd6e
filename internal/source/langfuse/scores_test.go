package langfuse

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/checkup/checkup/internal/source/tracing"
	"github.com/checkup/checkup/internal/testutil"
)

func TestPostScores_IngestionFallbackReportsRejections(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/api/public/scores" {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		body, _ := io.ReadAll(r.Body) // a truncated body fails the assertion
		testutil.AssertContains(t, "body", string(body), `"score-create"`, `"environment":"production"`)
		w.WriteHeader(http.StatusMultiStatus)
		_, _ = io.WriteString(w, `{"successes": [], "errors": [{"id": "a", "status": 400}]}`)
	}))
	t.Cleanup(server.Close)
	client := &tracing.Client{Product: "Langfuse", BaseURL: server.URL, Header: http.Header{}}
	api := &observationsAPI{client: client, environment: "production"}
	err := api.PostScores(t.Context(), make([]tracing.Score, 2))
	testutil.RequireErrorContains(t, err, "/api/public/ingestion", "rejected 1 score")
}
