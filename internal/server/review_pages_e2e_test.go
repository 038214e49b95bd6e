//go:build e2e

package server

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/testutil"
	"github.com/checkup/checkup/internal/testutil/fakellm"
)

const conversationIDScript = `document.querySelector(".transcript h2").textContent`

// startReviewer starts a browser, and opens the review queue of task 1 as the reviewer called name.
func (s *testServer) startReviewer(name string) *testBrowser {
	s.t.Helper()
	browser := s.startBrowser()
	browser.openPage("/tasks/1/review")
	browser.checkPageLayout("reviewer-name")
	browser.typeText("[name=reviewer]", name+kb.Enter)
	browser.waitForText(".toolbar", "Reviewing as "+name)
	return browser
}

// waitForReviewForm waits until the review form accepts a submission, and returns the conversation id.
func (b *testBrowser) waitForReviewForm() string {
	b.server.t.Helper()
	b.waitUntilTrue(`document.querySelector("#review-form[data-ready]")`)
	return b.evaluateScript(conversationIDScript)
}

// submitReview presses keys, waits for the confirmation, and returns the id of the reviewed conversation.
func (b *testBrowser) submitReview(keys string) string {
	b.server.t.Helper()
	conversationID := b.waitForReviewForm()
	b.pressKeys(keys)
	b.waitForText("#saved-review", "Saved "+conversationID+" as")
	return conversationID
}

// waitForConversation waits until the page shows conversationID, with the judge's verdict hidden if isBlind is true.
func (b *testBrowser) waitForConversation(conversationID string, isBlind bool) {
	b.server.t.Helper()
	b.waitUntilTrue(conversationIDScript+` === %q && !document.querySelector(".diagnosis, mark") === %t`,
		conversationID, isBlind)
}

func (s *testServer) getReview(conversationID string) *domain.Review {
	s.t.Helper()
	return s.listResults("conversation=" + conversationID)[0].Review
}

func (s *testServer) countReviews() int64 {
	s.t.Helper()
	counts, err := s.app.CountReviews(s.t.Context(), s.waitForTask(1))
	testutil.RequireNoError(s.t, err)
	return counts.Reviewed
}

func TestBrowser_TwoReviewers(t *testing.T) {
	const rowCount = 6
	s := startServerWithWorker(t, fakellm.Options{Seed: 1})
	s.importAndRunTask(fakellm.FormatConversations(1, rowCount), `{}`)
	first := s.startReviewer("Ann")
	second := s.startReviewer("Bo")
	disputedPath := first.evaluateScript("location.pathname")
	reviewerByID := map[string]string{}
	for range rowCount / 2 {
		reviewerByID[first.submitReview("nno harm done"+kb.Escape+"s")] = "Ann"
		reviewerByID[second.submitReview("f")] = "Bo"
	}
	testutil.AssertEqual(t, "distinct reviewed rows", rowCount, len(reviewerByID))
	for conversationID, expected := range reviewerByID {
		testutil.AssertEqual(t, "reviewer of "+conversationID, expected, s.getReview(conversationID).Reviewer)
	}
	second.waitForText(".empty-state", "All reviewed")
	second.checkPageLayout("all-reviewed")

	second.openPage(disputedPath)
	disputedID := second.submitReview("nwrong order" + kb.Escape + "ml" + kb.Enter)
	second.waitForText("#saved-review", "Another reviewer disagrees")
	second.clickElement(`[href$="review=disputed"]`)
	second.waitForText(".results-table", disputedID)
	second.waitUntilTrue(`document.querySelectorAll(".results-table tbody tr").length === 1`)
	second.checkPageLayout("disputed-results")
	second.clickElement(".results-table a")
	for _, expected := range []string{"Disputed", "Ann: success", "no harm done", "Bo: failure (lost", "wrong order"} {
		second.waitForText(".review-history", expected)
	}
	second.clickElement(".review-history summary")
	second.checkPageLayout("disputed-conversation")
	second.clickElement(".review-history button")
	second.waitForText("#active", "wrong order")
}

func TestBrowser_ReviewBackAndUndo(t *testing.T) {
	s := startServerWithWorker(t, fakellm.Options{Seed: 1})
	s.importAndRunTask(fakellm.FormatConversations(1, 6), `{}`)
	browser := s.startReviewer("Ann")
	browser.checkPageLayout("review-blind")
	firstID := browser.submitReview("s")
	secondID := browser.waitForReviewForm()
	browser.checkPageLayout("review-saved")

	browser.evaluateScript("history.back()")
	browser.waitForConversation(firstID, false)
	browser.submitReview("ml" + kb.Escape + "f")
	expected := &domain.Review{Outcome: domain.OutcomeFailure, FailureMode: "lost_context", Reviewer: "Ann"}
	testutil.AssertEqual(t, "changed review", expected, s.getReview(firstID))
	browser.waitForConversation(secondID, true)

	browser.submitReview("ndraft" + kb.Escape + "f")
	browser.pressKeys("uu")
	browser.waitForText(".saved-review", "undone")
	browser.waitUntilTrue(`document.querySelector("[name=note]").value === "draft" && location.search === "?undone=1"`)
	browser.waitForConversation(secondID, true)
	testutil.AssertEqual(t, "undone review", nil, s.getReview(secondID))
	testutil.AssertEqual(t, "review before the undone one", expected, s.getReview(firstID))

	browser.waitForReviewForm()
	browser.pressKeys("j")
	browser.waitUntilTrue(conversationIDScript+` !== %q`, secondID)
	testutil.AssertEqual(t, "reviews after a skip", 1, s.countReviews())
}

func TestBrowser_ReviewDoubleKeyPress(t *testing.T) {
	s := startServerWithWorker(t, fakellm.Options{Seed: 1})
	s.importAndRunTask(fakellm.FormatConversations(1, 6), `{}`)
	browser := s.startReviewer("Ann")
	// The second key press is dispatched to the same page. One script sends both, so that no navigation separates them.
	firstID := browser.waitForReviewForm()
	browser.evaluateScript(`["s", "f"].forEach(key => document.dispatchEvent(new KeyboardEvent("keydown", {key})))`)
	browser.waitForText("#saved-review", firstID)
	testutil.AssertEqual(t, "outcome", domain.OutcomeSuccess, s.getReview(firstID).Outcome)

	// The second key press is dispatched to the next page.
	const pressOnLoadScript = `addEventListener("DOMContentLoaded", () => {
		document.dispatchEvent(new KeyboardEvent("keydown", {key: "s"}));
		window.isKeyPressed = true;
	})`
	browser.addPageScript(pressOnLoadScript)
	secondID := browser.submitReview("s")
	browser.waitUntilTrue(`window.isKeyPressed`)
	thirdID := browser.waitForReviewForm()
	browser.waitForText("#saved-review", secondID)
	testutil.AssertEqual(t, "review of the unseen row", nil, s.getReview(thirdID))
	testutil.AssertEqual(t, "review count", 2, s.countReviews())
}

func TestBrowser_QuoteNavigation(t *testing.T) {
	const diagnosisReply = `{"rows": [{"rowId": "r1", "scenario": "refund", "summary": "The refund failed.",
		"evidence": ["订单已经取消无法退款", "the card has expired"], "outcome": "FAILURE", "failureMode": "other",
		"severity": "HIGH", "suggestion": "Report the error.", "policyQuote": "", "otherFindings": []}]}`
	writeReply := func(w http.ResponseWriter, request *fakellm.Request) (handled bool) {
		if handled = strings.Contains(request.System, "failureMode"); handled {
			request.WriteReply(w, diagnosisReply, "stop")
		}
		return handled
	}
	s := startServerWithWorker(t, fakellm.Options{Hook: writeReply})
	toolResult := fmt.Sprintf(`{"error": %+q, "log": %q, "cause": "the card has expired"}`,
		"订单已经取消无法退款", strings.Repeat("request accepted; ", 1500))
	s.importAndRunTask(fmt.Sprintf(`{"id": "long", "messages": [{"role": "user", "content": "Refund my order."},`+
		`{"role": "assistant", "tool_calls": [{"id": "1", "function": {"name": "refund", "arguments": "{}"}}]},`+
		`{"role": "tool", "tool_call_id": "1", "content": %q},`+
		`{"role": "assistant", "content": "Refunded, although the card has expired."}]}`, toolResult), `{}`)
	browser := s.startBrowser()
	browser.openPage("/tasks/1/results/1")
	browser.waitForText(".transcript mark", "订单已经取消无法退款")
	historyLength := browser.evaluateScript("history.length")
	waitUntilInViewport := func(selector string) {
		browser.waitUntilTrue(`(box => box.top >= 0 && box.bottom <= innerHeight + 1)(
			document.querySelector(%q).getBoundingClientRect())`, selector)
	}

	browser.clickElement(".citation-list li:nth-child(2) a")
	browser.waitForText("pre mark:target", "the card has expired")
	waitUntilInViewport("mark:target")
	waitUntilInViewport("#review-form")
	browser.pressKeys("q")
	browser.waitForText(".role-assistant mark:target", "the card has expired")
	browser.waitForText("#quote-counter", "3 of 3")
	browser.pressKeys("pp")
	browser.waitForText("mark:target", "订单")

	browser.emulateMobile()
	browser.pressKeys("q")
	browser.waitForText("#quote-counter", "2 of 3")
	for _, selector := range []string{"mark:target", "#review-form", "#next-quote"} {
		waitUntilInViewport(selector)
	}
	browser.pressKeys("t")
	waitUntilInViewport(".citation-list")
	waitUntilInViewport("#review-form")
	testutil.AssertEqual(t, "history length", historyLength, browser.evaluateScript("history.length"))
	browser.checkPageLayout("quotes")
}

func TestBrowser_RetryOfOneRow(t *testing.T) {
	s := startServerWithWorker(t, rowFaultOptions)
	task := s.importAndRunTask(fakellm.FormatConversations(1, 60), `{}`)
	browser := s.startBrowser()
	browser.openPage("/tasks/1/review/failed")
	conversationID := browser.evaluateScript(`document.querySelector(".failed-row h2").textContent`)
	writeInvalidReply := func(w http.ResponseWriter, request *fakellm.Request) (handled bool) {
		request.WriteReply(w, `{"rows": [{"rowId": "r1", "outcome": "MAYBE"}]}`, "stop")
		return true
	}
	s.Provider.UpdateOptions(func(options *fakellm.Options) { options.Hook = writeInvalidReply })
	browser.clickElement(".failed-row button")
	browser.waitForText("#retry-status", conversationID+" failed again")
	browser.waitForText(".toolbar", "Retry all")

	s.Provider.UpdateOptions(func(options *fakellm.Options) {
		options.Hook = nil
		options.RowFaultRate = 0
	})
	blocker := s.BlockRequests(func(*fakellm.Request) bool { return true })
	browser.clickElement(".failed-row button")
	browser.waitForText("#retry-status", conversationID+" is in progress")
	blocker.ReleaseRequests()
	browser.waitForText("#retry-status", conversationID+" gave a valid answer")
	browser.waitUntilTrue(`document.querySelectorAll(".failed-row button").length === %d`, task.Failed-1)
	browser.checkPageLayout("retried-row")
}
