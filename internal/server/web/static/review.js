// @ts-check
// Adds keyboard shortcuts, quote navigation and double-press protection to the conversation and review pages.
"use strict";

/** The minimum time from the display of a page to an accepted submission. */
const DEBOUNCE_MS = 600;
/** The time after which a submitted form accepts another submission, in case the navigation was canceled. */
const SUBMISSION_TIMEOUT_MS = 10_000;

let unlockTimer = 0;

/**
 * Makes the review form reject submissions for durationMS.
 * @param {number} durationMS
 */
function lockReviewForm(durationMS) {
  const form = document.getElementById("review-form");
  form?.removeAttribute("data-ready");
  clearTimeout(unlockTimer);
  unlockTimer = setTimeout(() => form?.setAttribute("data-ready", ""), durationMS);
}

/**
 * Cancels the second half of a double key press or click, which would otherwise decide the next row unseen.
 * @param {SubmitEvent} event
 */
function debounceSubmission(event) {
  if (document.querySelector("#review-form[data-ready]")) {
    lockReviewForm(SUBMISSION_TIMEOUT_MS);
  } else {
    event.preventDefault();
  }
}

/**
 * Focuses or clicks the control whose data-key attribute is the pressed key. Within a form field, only Escape applies,
 * and Enter in the failure mode menu.
 * @param {KeyboardEvent} event
 */
function handleShortcut(event) {
  // Key repeat is ignored, because holding a key would otherwise decide several rows.
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat || event.isComposing) return;
  const target = event.target;
  let key = event.key.toLowerCase();
  if (target instanceof HTMLElement && target.matches("input, select, textarea")) {
    if (key === "escape") target.blur();
    if (key !== "enter" || target.id !== "failure-mode") return;
    key = "f";
  }
  const control = document.querySelector(`[data-key="${CSS.escape(key)}"]`);
  if (!(control instanceof HTMLElement)) return;
  event.preventDefault();
  if (control.matches("select, textarea")) {
    control.focus();
  } else {
    control.click();
  }
}

/**
 * Scrolls to the element with elementID and makes it the :target. It adds no history entry, so Back leaves the page.
 * @param {string} elementID
 */
function showElement(elementID) {
  location.replace(`#${elementID}`);
  const marks = [...document.querySelectorAll(".transcript mark")];
  const markNumber = marks.findIndex((mark) => mark.id === elementID) + 1;
  const counter = document.getElementById("quote-counter");
  if (counter && markNumber > 0) counter.textContent = `${markNumber} of ${marks.length}`;
}

/**
 * Shows the mark after or before the current one, and wraps around at both ends.
 * @param {1 | -1} step
 */
function showAdjacentQuote(step) {
  const marks = [...document.querySelectorAll(".transcript mark")];
  const currentIndex = marks.findIndex((mark) => mark.matches(":target"));
  const nextIndex = currentIndex < 0 && step < 0 ? -1 : (currentIndex + step) % marks.length;
  const mark = marks.at(nextIndex);
  if (mark) showElement(mark.id);
}

for (const link of document.querySelectorAll(".conversation-layout a[href^='#']")) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    showElement(link.getAttribute("href")?.slice(1) ?? "");
  });
}
document.getElementById("next-quote")?.addEventListener("click", () => showAdjacentQuote(1));
document.getElementById("previous-quote")?.addEventListener("click", () => showAdjacentQuote(-1));
document.getElementById("review-form")?.addEventListener("submit", debounceSubmission);
document.addEventListener("keydown", handleShortcut);
// A page from the back/forward cache would not show the review that was submitted from it.
window.addEventListener("pageshow", (event) => {
  if (event.persisted) location.reload();
});
lockReviewForm(DEBOUNCE_MS);
