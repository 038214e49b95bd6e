package server

import (
	"net/http"
	"strings"
	"testing"

	"github.com/checkup/checkup/internal/testutil"
	"github.com/checkup/checkup/internal/testutil/fakellm"
)

func TestMiddleware_CrossOriginRequests(t *testing.T) {
	s := startServer(t, fakellm.Options{})
	writeRoutes := []string{
		"POST /tasks", "POST /tasks/1/pause",
		"POST /api/v1/tasks", "POST /api/v1/conversations", "DELETE /api/v1/schedules/a",
	}
	crossOriginHeaders := []string{
		"Origin: https://other.example", "Origin: null", "Sec-Fetch-Site: cross-site", "Sec-Fetch-Site: same-site",
	}
	for _, route := range writeRoutes {
		for _, header := range crossOriginHeaders {
			s.sendRequest(route, `{}`, header).requireStatus(http.StatusForbidden, "cross-origin")
		}
	}
	s.callAPI("POST /tasks", `{}`, "Origin: "+s.baseURL).requireStatus(http.StatusCreated, `{"id":1,`)
	// Following the link in an alert is a cross-site GET request.
	s.sendRequest("GET /tasks/1", "", "Sec-Fetch-Site: cross-site").requireStatus(http.StatusOK)
}

func TestMiddleware_SecurityHeaders(t *testing.T) {
	s := startServer(t, fakellm.Options{})
	paths := []string{"/", "/nothing", "/api/v1/tasks", "/api/v1/tasks/9", "/static/app.js", "/static/icon.svg"}
	for _, path := range paths {
		header := s.sendRequest("GET "+path, "").header
		policy := header.Get("Content-Security-Policy")
		firstDirective, _, _ := strings.Cut(policy, ";")
		testutil.AssertEqual(t, "first policy directive of "+path, "default-src 'none'", firstDirective)
		testutil.AssertNotContains(t, "policy of "+path, policy, "unsafe")
		testutil.AssertEqual(t, "X-Content-Type-Options of "+path, "nosniff", header.Get("X-Content-Type-Options"))
	}
}
