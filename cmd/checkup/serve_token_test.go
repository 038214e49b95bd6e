package main_test

import (
	"net/http"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/checkup/checkup/internal/testutil"
	"github.com/checkup/checkup/internal/testutil/fakellm"
)

func TestServe_GeneratesTokenAndDoesNotLogIt(t *testing.T) {
	homeDirectory := t.TempDir()
	f := newFixture(t, fakellm.Options{}, "CHECKUP_HOME="+homeDirectory, "CHECKUP_TOKEN=")
	var token string
	for startIndex := range 2 {
		server, baseURL := f.startServer("serve", "--no-worker")
		if startIndex == 0 {
			token = strings.TrimSpace(f.RunProcess(exitSuccess, "serve", "--print-token").GetStdout())
		}
		for _, path := range []string{apiPrefix + "/tasks", "/metrics"} {
			f.requireResponse(http.StatusUnauthorized, http.MethodGet, baseURL+path, "", "Authorization: ")
			f.requireResponse(http.StatusOK, http.MethodGet, baseURL+path, "", "Authorization: Bearer "+token)
		}
		f.requireResponse(http.StatusSeeOther, http.MethodGet, baseURL+"/sign-in?token="+token, "")
		server.SendSignal(syscall.SIGTERM)
		server.RequireExit(exitSuccess).RequireOutput(filepath.Join(homeDirectory, "token"))
		testutil.AssertNotContains(t, "output", server.GetStdout()+server.GetStderr(), token)
	}
}
