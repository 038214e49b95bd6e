package server

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/checkup/checkup/internal/server/api"
	"github.com/checkup/checkup/internal/server/auth"
	"github.com/checkup/checkup/internal/testutil"
	"github.com/checkup/checkup/internal/testutil/fakellm"
)

// noTokenHeader replaces the default bearer token of sendRequest.
const noTokenHeader = "Authorization: "

func (s *testServer) submitSignIn(token, nextURL string) testResponse {
	s.t.Helper()
	form := url.Values{"token": {token}, "next": {nextURL}}
	return s.sendRequest("POST /sign-in", form.Encode(),
		noTokenHeader, "Content-Type: application/x-www-form-urlencoded")
}

func (s *testServer) sendRequestWithSession(route, sessionID string) testResponse {
	s.t.Helper()
	return s.sendRequest(route, "", noTokenHeader, "Cookie: "+auth.SessionCookieName+"="+sessionID)
}

func (r testResponse) parseCookie() *http.Cookie {
	r.t.Helper()
	cookie, err := http.ParseSetCookie(r.header.Get("Set-Cookie"))
	testutil.RequireNoError(r.t, err)
	return cookie
}

func TestAuth_BearerToken(t *testing.T) {
	s := startServer(t, fakellm.Options{})
	routes := []string{"GET /api/v1/tasks", "POST /api/v1/conversations", "GET " + api.OpenAPIPath, "GET /metrics"}
	for _, route := range routes {
		for _, credentials := range []string{"", "Bearer ", "Bearer " + testToken[1:], "Basic " + testToken} {
			s.sendRequest(route, "", "Authorization: "+credentials).requireStatus(http.StatusUnauthorized, "Bearer")
		}
	}
	s.callAPI("POST /tasks", `{}`, "Authorization: bearer "+testToken, "Host: checkup.example").
		requireStatus(http.StatusCreated)
	s.sendRequest("GET /healthz", "", noTokenHeader).requireStatus(http.StatusOK)
	s.sendRequest("GET /static/app.css", "", noTokenHeader).requireStatus(http.StatusOK)
}

func TestAuth_SessionCookie(t *testing.T) {
	s := startServer(t, fakellm.Options{})
	s.sendRequest("GET /tasks/1", "", noTokenHeader).requireRedirect("/sign-in?next=%2Ftasks%2F1")
	s.sendRequest("POST /tasks/1/pause", "", noTokenHeader).requireRedirect("/sign-in")
	s.submitSignIn("invalid", "/").requireStatus(http.StatusForbidden, "token is invalid")
	externalURLs := []string{"https://other.example", "//other.example", `/\other.example`, "/\t/other.example"}
	for _, externalURL := range externalURLs {
		s.submitSignIn(testToken, externalURL).requireRedirect("/")
	}

	cookie := s.submitSignIn(testToken, "/tasks/1").requireRedirect("/tasks/1").parseCookie()
	testutil.AssertEqual(t, "HttpOnly", true, cookie.HttpOnly)
	testutil.AssertEqual(t, "SameSite", http.SameSiteLaxMode, cookie.SameSite)
	testutil.AssertEqual(t, "rows that contain the cookie's value", 0,
		s.QueryValue[int](`SELECT count(*) FROM checkup.sessions WHERE position($1 IN hash) > 0`, []byte(cookie.Value)))
	s.sendRequestWithSession("GET /", cookie.Value).requireStatus(http.StatusOK,
		"Sign out").assertNotContains(testToken)
	s.sendRequestWithSession("GET /sign-in?next=/tasks", cookie.Value).requireRedirect("/tasks")
	s.sendRequestWithSession("GET /", "9"+cookie.Value).requireRedirect("/sign-in")

	s.ExecSQL(`UPDATE checkup.sessions SET expires_at = now()`)
	s.sendRequestWithSession("GET /", cookie.Value).requireRedirect("/sign-in")
	s.submitSignIn(testToken, "/")
	testutil.AssertEqual(t, "session count", 1, s.QueryValue[int](`SELECT count(*) FROM checkup.sessions`))
}

func TestAuth_SignOutAndNewTokenEndSessions(t *testing.T) {
	first := startServer(t, fakellm.Options{})
	second := startServerInEnv(t, first.Env, Options{})
	endedSessionID := first.submitSignIn(testToken, "/").parseCookie().Value
	activeSessionID := first.submitSignIn(testToken, "/").parseCookie().Value
	second.sendRequestWithSession("GET /", endedSessionID).requireStatus(http.StatusOK)

	first.sendRequestWithSession("POST /sign-out", endedSessionID).requireRedirect("/sign-in")
	second.sendRequestWithSession("GET /", endedSessionID).requireRedirect("/sign-in")
	second.sendRequestWithSession("GET /", activeSessionID).requireStatus(http.StatusOK)

	first.Environ = append(first.Environ, "CHECKUP_TOKEN=new-token")
	startServerInEnv(t, first.Env, Options{}).sendRequestWithSession("GET /",
		activeSessionID).requireRedirect("/sign-in")
}

func TestAuth_ThrottlesInvalidTokens(t *testing.T) {
	for token, expectedStatus := range map[string]int{
		testToken:               http.StatusTooManyRequests,
		strings.Repeat("x", 32): http.StatusOK,
	} {
		t.Run(token, func(t *testing.T) {
			s := startServer(t, fakellm.Options{}, "CHECKUP_TOKEN="+token)
			sessionID := s.submitSignIn(token, "/").parseCookie().Value
			var response testResponse
			s.WaitUntil("HTTP 429", func() bool {
				response = s.callAPI("GET /tasks", "", "Authorization: Bearer invalid")
				return response.statusCode == http.StatusTooManyRequests
			})
			testutil.AssertEqual(t, "Retry-After", "10", response.header.Get("Retry-After"))
			s.submitSignIn("invalid", "/").requireStatus(http.StatusTooManyRequests, "Too many")
			s.sendRequest("GET /sign-in?token=invalid", "", noTokenHeader).requireRedirect("/sign-in?error=throttled")
			s.callAPI("GET /tasks", "", "Authorization: Bearer "+token).requireStatus(expectedStatus)
			s.sendRequestWithSession("GET /", sessionID).requireStatus(http.StatusOK)
		})
	}
}
