//go:build e2e

package server

import (
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/checkup/checkup/internal/testutil"
	"github.com/checkup/checkup/internal/testutil/fakellm"
)

func (b *testBrowser) signOut() {
	b.server.t.Helper()
	b.clickElement(`form[action="/sign-out"] button`)
	b.waitForText("h1", "Sign in")
}

func TestBrowser_SignInLink(t *testing.T) {
	s := startServer(t, fakellm.Options{})
	browser := s.startBrowser()
	testutil.AssertEqual(t, "URL after a valid link", s.baseURL+"/", browser.evaluateScript("location.href"))
	testutil.AssertEqual(t, "referrer", "", browser.evaluateScript("document.referrer"))

	browser.signOut()
	testutil.AssertEqual(t, "session count", 0, s.QueryValue[int](`SELECT count(*) FROM checkup.sessions`))
	browser.openPage(FormatSignInPath("outdated"))
	browser.waitForText(".notice", "token is invalid")
	testutil.AssertNotContains(t, "URL after an invalid link", browser.evaluateScript("location.href"), "outdated")
}

func TestBrowser_SignInForm(t *testing.T) {
	s := startServer(t, fakellm.Options{})
	browser := s.startBrowser()
	s.callAPI("POST /tasks", `{}`).requireStatus(http.StatusCreated)
	browser.signOut()
	browser.openPage("/tasks/1")
	browser.typeText("[name=token]", "invalid"+kb.Enter)
	browser.waitForText(".notice", "token is invalid")
	browser.checkPageLayout("sign-in")
	browser.typeText("[name=token]", testToken+kb.Enter)
	browser.waitForText("h1", "Task 1")

	browser.openPage("/tasks/2")
	browser.waitForText("main", "no task 2")
	browser.checkPageLayout("not-found")
}

func TestBrowser_Throttling(t *testing.T) {
	s := startServer(t, fakellm.Options{})
	browser := s.startBrowser()
	s.WaitUntil("HTTP 429", func() bool {
		return s.submitSignIn("invalid", "/").statusCode == http.StatusTooManyRequests
	})
	browser.openPage("/")
	browser.signOut()

	// The throttle's leaky bucket drains while the browser runs, so one attempt may not trigger throttling.
	s.WaitUntil("the throttling notice", func() bool {
		browser.openPage("/sign-in")
		browser.typeText("[name=token]", "x"+kb.Enter)
		browser.waitForText(".notice", "token")
		return strings.Contains(browser.evaluateScript("document.body.innerText"), "Too many invalid tokens")
	})
	browser.checkPageLayout("sign-in-throttled")
}
