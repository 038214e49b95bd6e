package server

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/checkup/checkup/internal/testutil"
	"github.com/checkup/checkup/internal/testutil/fakellm"
)

var (
	digestPattern = regexp.MustCompile(`name="digest" value="(\w*)"`)
	flagPattern   = regexp.MustCompile(`--[a-z]+`)
)

// buildAmbiguousCSV returns 30 conversations with unknown columns, unknown speakers and ambiguous dates, and two
// malformed rows.
func buildAmbiguousCSV() string {
	var table strings.Builder
	table.WriteString("Ticket no.;Who said it?;What was said;date\n")
	customers := []string{"Smith, Ann", "tier=gold", "Dr. Jo van der Berg"}
	for index := range 30 {
		date := fmt.Sprintf("%02d/03/2026 09:00", index%12+1)
		fmt.Fprintf(&table, "T%d;%s;Refund order %[1]d to card 4111 1111 1111 1111, and mail ann@example.com.;%[3]s\n",
			index, customers[index%len(customers)], date)
		fmt.Fprintf(&table, "T%d;Helpy;Order %[1]d is refunded.;%s\n", index, date)
	}
	table.WriteString("T98;Helpy;one;two;01/03/2026 09:00\nT99;Helpy;one;two;three;01/03/2026 09:00\n")
	return table.String()
}

// requirePreviewURL returns the target of the redirect that follows the task form.
func (r testResponse) requirePreviewURL() string {
	r.t.Helper()
	return r.requireStatus(http.StatusSeeOther).header.Get("Location")
}

func (r testResponse) assertNoFlag() testResponse {
	r.t.Helper()
	testutil.AssertEqual(r.t, "flags in "+r.route, "", flagPattern.FindString(r.body))
	return r
}

// startPreviewedTask submits the form of the preview at previewURL with encodedForm and the preview's digest.
func (s *testServer) startPreviewedTask(previewURL, encodedForm string) testResponse {
	s.t.Helper()
	digest := digestPattern.FindStringSubmatch(s.getPage(previewURL).body)[1]
	actionURL, _, _ := strings.Cut(previewURL, "?")
	return s.postForm(actionURL, encodedForm+"&intent=start&digest="+digest)
}

// submitTask calls uploadFile with path, fileName, content and fields, and returns the response to starting the task
// from its preview.
func (s *testServer) submitTask(path, fileName, content string, fields ...string) testResponse {
	s.t.Helper()
	values := url.Values{}
	for _, field := range fields {
		name, value, _ := strings.Cut(field, "=")
		values.Set(name, value)
	}
	previewURL := s.uploadFile(path, fileName, content, fields...).requirePreviewURL()
	return s.startPreviewedTask(previewURL, values.Encode())
}

func (s *testServer) assertRowCount(table string, expected int) {
	s.t.Helper()
	testutil.AssertEqual(s.t, "rows of "+table, expected, s.QueryValue[int](`SELECT count(*) FROM checkup.`+table))
}

func TestUploadPreview_ResolvesAmbiguousCSV(t *testing.T) {
	s := startServer(t, fakellm.Options{}, "CHECKUP_PRICE_INPUT=100", "CHECKUP_PRICE_OUTPUT=100")
	form := "agent=shop&judge=model&redact=on"
	fields := strings.Split(form, "&")
	previewURL := s.uploadFile("/tasks", "tickets.csv", buildAmbiguousCSV(), fields...).requirePreviewURL()
	updatePreview := func(addedFields string) testResponse {
		form += "&" + addedFields
		s.postForm(previewURL, form).requireRedirect(previewURL)
		return s.getPage(previewURL).assertNoFlag()
	}
	s.getPage(previewURL).assertNoFlag().assertContains("No header row", `value="=Who said it?"`, " disabled>")
	s.startPreviewedTask(previewURL, form).requireStatus(http.StatusUnprocessableEntity, "no conversation can be read")

	page := updatePreview("column-session==Ticket+no.&column-role==Who+said+it%3F&column-content==What+was+said")
	page.assertContains("27 ×", "2 ×", `name="dates"`, "tickets.csv, line 2<")
	testutil.AssertEqual(t, "lines about dates", 1, strings.Count(page.body, "A date may be"))
	testutil.AssertEqual(t, "lines about cells", 1, strings.Count(page.body, "but the header has"))

	updatePreview("dates=dmy").assertContains(`name="speaker" value="Smith, Ann"`, `name="speaker" value="tier=gold"`,
		`name="speaker" value="Dr. Jo van der Berg"`, `name="speaker" value="Helpy"`)
	updatePreview("speaker=Smith,+Ann&role=user&speaker=tier%3Dgold&role=user&speaker=Helpy&role=assistant").
		assertContains("20 conversations")
	s.postForm(previewURL, form+"&zone=Mars&intent=start").assertNoFlag().
		requireStatus(http.StatusUnprocessableEntity, "Zone &#34;Mars&#34; is unknown", `value="Mars"`, "tier=gold")
	updatePreview("speaker=*&role=user&zone=Asia/Tokyo").
		assertContains("30 conversations, 2 rejections", "[CARD_1]", "[EMAIL_1]", "2026-03-01T00:00:00Z").
		assertNotContains("4111", "ann@example.com", "For a price")
	s.assertRowCount("conversations", 0)
	s.assertRowCount("tasks", 0)

	s.startPreviewedTask(previewURL, form+"&limit=5").requireStatus(http.StatusConflict, "settings have changed")
	updatePreview("budget=10").assertContains("exceeds the budget")
	s.startPreviewedTask(previewURL, form).requireRedirect("/tasks/1")
	s.postForm(previewURL, form+"&intent=start").requireRedirect("/tasks/1")
	s.assertRowCount("conversations", 30)
	s.assertRowCount("tasks", 1)
	s.getPage("/tasks/1").assertNoFlag().assertContains("2 ×")
	testutil.AssertEqual(t, "provider requests", 0, s.Provider.GetStats().Requests)
}

func TestUploadPreview_ListsTranscriptSpeakers(t *testing.T) {
	s := startServer(t, fakellm.Options{})
	const table = "id,transcript\n1,\"Ann: Hello.\nHelpy: Hi.\"\n2,\"Bob: Hello.\nHelpy: Hi.\"\n"
	s.getPage(s.uploadFile("/tasks", "a.csv", table).requirePreviewURL()).assertNoFlag().
		assertContains(`name="speaker" value="Ann"`, `name="speaker" value="Bob"`, `name="speaker" value="Helpy"`)
}

func TestUploadPreview_ExplainsUnreadableTimes(t *testing.T) {
	s := startServer(t, fakellm.Options{})
	const table = "id,input,output,timestamp\n1,a,b,2026-03-01 09:00 IST\n2,c,d,2026-13-45\n3,e,f,2026-14-45\n"
	previewURL := s.uploadFile("/tasks", "a.csv", table).requirePreviewURL()
	s.getPage(previewURL).assertNoFlag().assertContains("IST is ambiguous", `name="zone"`, "2 ×")
	s.postForm(previewURL, "zone=Asia/Kolkata").requireRedirect(previewURL)
	s.getPage(previewURL).assertContains("2026-03-01T03:30:00Z")
}

func TestUploadPreview_ShowsCollisions(t *testing.T) {
	s := startServer(t, fakellm.Options{})
	const trial = `{"id":"%s","system":"Prompt %[2]s","messages":[{"role":"user","content":"%[2]s"},{"type":"aside"}]}`
	s.submitTask("/tasks", "a.jsonl", fmt.Sprintf(trial, "T1", "a")).requireRedirect("/tasks/1")
	s.getPage("/tasks/1").assertNotContains("collision")

	const email = "ann@example.com"
	trials := fmt.Sprintf(trial, "T1", "b") + fmt.Sprintf(trial, email, "c") + fmt.Sprintf(trial, email, "d")
	previewURL := s.uploadFile("/tasks", "b.jsonl", trials, "redact=on").requirePreviewURL()
	notes := []string{"2 id collisions", "<code><bdi>T1<", "3 of the unknown type <code>aside"}
	s.getPage(previewURL).assertContains(notes...).assertNotContains(email)
	s.assertRowCount("conversations", 1)
	s.assertRowCount("agent_contexts", 1)
	s.startPreviewedTask(previewURL, "redact=on").requireRedirect("/tasks/2")
	s.getPage("/tasks/2").assertContains(notes...).assertNotContains(email)
}

func TestUploadPreview_EscapesMarkup(t *testing.T) {
	s := startServer(t, fakellm.Options{})
	const markup = "<img src=x>"
	table := strings.ReplaceAll("session_id,role,content,M\n1,M,a,\nM,user,M,\nM,assistant,M,\n", "M", markup)
	s.getPage(s.uploadFile("/tasks", markup+".csv", table).requirePreviewURL()).
		assertContains(`name="speaker" value="&lt;img src=x&gt;"`).assertNotContains(markup)
}

func TestUploadPreview_RemovedUploadKeepsSettings(t *testing.T) {
	s := startServer(t, fakellm.Options{})
	previewURL := s.uploadFile("/tasks", "a.jsonl", fakellm.FormatConversations(1, 1)).requirePreviewURL()
	for range 2 {
		s.postForm(previewURL, "intent=discard").requireRedirect("/tasks")
	}
	s.postForm(previewURL, "intent=start&agent=typed").
		requireStatus(http.StatusNotFound, "select them again", `value="typed"`)
	s.assertRowCount("conversations", 0)
}

func TestStoredPreview_SelectsDateRange(t *testing.T) {
	s := startServerWithWorker(t, fakellm.Options{})
	table := "id,input,output,timestamp\n"
	for index, start := range []string{"01 23:59", "02 00:00", "03 23:59", "04 00:00"} {
		table += fmt.Sprintf("c%d,Question %[1]d,Answer %[1]d,2026-03-%s\n", index, start)
	}
	s.callAPI("POST /conversations?agent=shop", table).requireStatus(http.StatusOK)
	previewURL := s.uploadFile("/tasks?stored", "", "", "agent=shop", "judge=model").requirePreviewURL()
	s.getPage(previewURL).assertContains(`"conversation-count">4<`, "1 request with")
	s.sendRequest("GET /tasks/stored?from=2026-03-03&to=2026-03-02", "").
		requireStatus(http.StatusUnprocessableEntity, "must not be after", `value="2026-03-03"`)
	s.sendRequest("GET /tasks/stored?to=yesterday", "").requireStatus(http.StatusUnprocessableEntity, "must be a date")

	const form = "agent=shop&judge=model&from=2026-03-02&to=2026-03-03"
	s.startPreviewedTask(previewURL, form).requireStatus(http.StatusConflict, `"conversation-count">2<`)
	s.assertRowCount("tasks", 0)
	s.startPreviewedTask(s.postForm("/tasks/stored", form).requirePreviewURL(), form).requireRedirect("/tasks/1")
	testutil.AssertEqual(t, "candidates", 2, s.waitForTask(1).Candidates)
}

func TestImport_AdvisesQueryParameters(t *testing.T) {
	s := startServer(t, fakellm.Options{})
	s.callAPI("POST /conversations", "session_id,role,content\n1,Ann,a\n2,user,b\n2,assistant,c\n").assertNoFlag().
		requireStatus(http.StatusOK, `"kind":"unknown_speaker"`, "query parameter role=NAME=user")
	s.callAPI("POST /conversations?dates=x", "{}").assertNoFlag().
		requireStatus(http.StatusUnprocessableEntity, `dates \"x\" is unknown`)
}

func TestStoredPreview_EstimatesSelectedJudge(t *testing.T) {
	s := startServerWithWorker(t, fakellm.Options{})
	s.importConversations("shop", 1, 3)
	for _, query := range []string{"", "?agent=shop"} {
		s.getPage("/tasks/stored"+query).assertContains(`value="model" checked`, "1 request with")
	}
	for _, query := range []string{"?judge=rules", "?judge=unknown"} {
		s.getPage("/tasks/stored" + query).assertContains(`value="rules" checked`).assertNotContains("request with")
	}
}
