package server

import (
	"io"
	"net/http"

	"github.com/checkup/checkup/internal/server/problem"
)

const healthPath = "/healthz"

func (s *Server) serveHealth(w http.ResponseWriter, r *http.Request) {
	if err := problem.CheckDatabase(r.Context(), s.app); err != nil {
		s.writeError(w, r, err)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = io.WriteString(w, `{"status":"ok"}`+"\n") // fails only if the client has disconnected
}
