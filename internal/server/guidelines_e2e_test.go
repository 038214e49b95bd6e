//go:build e2e

package server

import "testing"

func TestBrowser_Guidelines(t *testing.T) {
	release := make(chan struct{})
	browser := startReviewedServer(t, release).startBrowser()
	browser.openPage("/agent?name=support")
	browser.clickElement(`a[href^="/guidelines"]`)
	browser.typeText("[name=text]", "Handing off to a person is a success.")
	browser.clickElement("#add-guideline button")
	browser.waitForText("#active .badge", "Version 1")

	browser.typeText("[name=models]", "small=0.25/2")
	browser.clickElement("#start-calibration button")
	browser.waitForText("#calibration [role=status]", "Judged 40 of")
	browser.typeText("[name=text]", "An unfinished sentence")
	close(release)
	browser.waitForText("#conclusion", "Paired change")
	browser.waitUntilTrue(`document.querySelector("[name=text]").value === "An unfinished sentence"`)
	browser.waitForText("#proposals", secondProposal)
	browser.checkPageLayout("guidelines")

	browser.clickElement("#proposals li:last-child input")
	browser.clickElement("#proposals .primary")
	browser.waitForText("#active", firstProposal)
	browser.clickElement("#proposals [formaction]")
	browser.waitUntilTrue(`document.querySelector("#start-calibration") && !document.querySelector("#proposals")`)
	browser.clickElement("#active li:first-child button")
	browser.waitForText("#active .badge", "Version 3")
	browser.clickElement("#history summary")
	browser.waitForText("#history", "Removed: Handing off")
}
