package server

import (
	"fmt"
	"html"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/testutil"
	"github.com/checkup/checkup/internal/testutil/fakellm"
)

func (s *testServer) getItemDetail(itemID string) *domain.ItemDetail {
	s.t.Helper()
	item, err := s.app.GetItemDetail(s.t.Context(), itemID)
	testutil.RequireNoError(s.t, err)
	return item
}

func TestAgentPage_AnyName(t *testing.T) {
	s := startServerWithWorker(t, fakellm.Options{Hook: writeHistoryReply})
	agents := []string{"", "..", "a/b?c=d&e#f +%2F 客服", untrustedMarkup}
	for index, agent := range agents {
		s.runHistoryTask(agent, index, index+1)
	}
	home := html.UnescapeString(s.getPage("/").body)
	for index, agent := range agents {
		path := "/agent?name=" + strings.ReplaceAll(url.QueryEscape(agent), "+", "%20")
		testutil.AssertContains(t, "home page", home, `href="`+path+`"`)
		itemPath := "/items/" + computeHistoryItemID(agent, "A")
		s.getPage(path).
			assertContains(itemPath, fmt.Sprintf(">Task %d<", index+1), fmt.Sprintf("rate on %d Nov 2026", index+1)).
			assertNotContains(fmt.Sprintf(">Task %d<", (index+1)%len(agents)+1), "<img src=x", "<script>")
		s.getPage(itemPath).assertNotContains("<img src=x", "<script>")
	}
	s.sendRequest("GET /agent?name=unknown", "").requireStatus(http.StatusNotFound)
	s.sendRequest("GET /items/unknown", "").requireStatus(http.StatusNotFound)
}

func TestAgentPage_OnlyOfflineTasks(t *testing.T) {
	s := startServerWithWorker(t, fakellm.Options{})
	s.importConversations(historyAgent, 1, 3)
	s.runTask(`{"agent": "shop", "offline": true}`)
	s.getPage("/tasks/1").assertContains(`href="/agent?name=shop"`)
	s.getPage("/agent?name=shop").assertContains("No failure rate yet", "No item yet", ">Task 1<")
}

func TestTaskPages_NameItems(t *testing.T) {
	s := startServerWithWorker(t, fakellm.Options{Hook: writeHistoryReply})
	s.runHistoryTask(historyAgent, 0, 1)
	item := s.getItemDetail(computeHistoryItemID(historyAgent, "A"))
	conversationPath := fmt.Sprintf("/tasks/1/results/%d", item.Cases[0].InstanceID)
	for _, path := range []string{"/tasks/1", "/tasks/1/results?item=" + item.ID, conversationPath} {
		s.getPage(path).assertContains(`href="/items/`+item.ID+`"`, scriptedSummaries["A"]["title"])
	}
	s.getPage("/items/" + item.ID).assertContains(`href="` + conversationPath + `"`)
	s.getPage("/agent?name=shop").assertNotContains("Ungrouped findings")
}

func TestAgentPage_UngroupedFindings(t *testing.T) {
	rejectMatching := func(w http.ResponseWriter, r *fakellm.Request) bool {
		if !r.IsMatchingRequest() {
			return writeHistoryReply(w, r)
		}
		r.WriteReply(w, `{"rows": []}`, "stop")
		return true
	}
	s := startServerWithWorker(t, fakellm.Options{Hook: rejectMatching})
	s.runHistoryTask(historyAgent, 0, 1)
	failureCount := len(s.listResults("outcome=FAILURE"))
	s.getPage("/agent?name=shop").assertContains(fmt.Sprintf(">%d findings in task 1<", failureCount))
	s.getPage("/tasks/1/results?item=ungrouped").assertContains("Ungrouped findings</a>")
}

func TestItemPage_Operations(t *testing.T) {
	s := startServerWithWorker(t, fakellm.Options{Hook: writeHistoryReply})
	s.runHistoryTask(historyAgent, 0, 2)
	before := s.getItemDetail(computeHistoryItemID(historyAgent, "A"))
	path := "/items/" + before.ID
	finding := "&finding=" + before.Cases[0].FormatReference()
	expectedByForm := map[string][]string{
		"operation=resolve&at=2026-11-02T09:00&where=a%3Db": {"Both a time and a version", `value="a=b"`},
		"operation=resolve&at=yesterday":                    {"The time must be"},
		"operation=resolve&where=2.4":                       {"KEY=VALUE", `value="2.4"`},
		"operation=edit&title=Draft&ticket=PROJ-1":          {"http or https URL", ">Draft</textarea>"},
		"operation=merge":                                   {"No item is selected"},
		"operation=move" + finding:                          {"No item is selected", " checked"},
		"operation=split&definition=Draft":                  {"No case is selected", ">Draft</textarea>"},
		"operation=split" + finding:                         {"Definition is empty"},
	}
	for form, expected := range expectedByForm {
		s.postForm(path, form).requireStatus(http.StatusUnprocessableEntity, expected...).assertContains(before.Title)
	}
	s.postForm(path, "operation=merge&into="+before.ID).requireStatus(http.StatusConflict, "already one item")
	s.postForm(path, "operation=delete").requireStatus(http.StatusUnprocessableEntity, "is unknown")
	testutil.AssertEqual(t, "item after rejected forms", before, s.getItemDetail(before.ID))

	s.postForm(path, "operation=resolve&at=2026-11-02T09:30").requireRedirect(path + "?done=resolve#top")
	expectedTime := time.Date(2026, time.November, 2, 9, 30, 0, 0, time.UTC)
	testutil.AssertEqual(t, "time of the fix", expectedTime, s.getItemDetail(before.ID).Resolution.At)

	ticketForm := url.Values{"operation": {"edit"}, "title": {before.Title}, "ticket": {"https://tickets.example/1"}}
	s.postForm(path, ticketForm.Encode()).requireStatus(http.StatusSeeOther)
	s.getPage(path).assertContains(`href="https://tickets.example/1"`)
	isEdited := s.QueryValue[bool](`SELECT is_edited FROM checkup.items WHERE id = $1`, before.ID)
	testutil.AssertEqual(t, "is_edited after an unchanged title", false, isEdited)

	proposalID := computeHistoryItemID(historyAgent, "B")
	s.postForm(path, "operation=accept-proposal&proposal="+proposalID).requireStatus(http.StatusSeeOther)
	s.sendRequest("GET /items/"+proposalID, "").requireRedirect(path + "?done=merge")
}

func TestItemPage_StaleFormKeepsLaterEdit(t *testing.T) {
	s := startServerWithWorker(t, fakellm.Options{Hook: writeHistoryReply})
	s.runHistoryTask(historyAgent, 0, 1)
	itemID := computeHistoryItemID(historyAgent, "A")
	path := "/items/" + itemID
	s.postForm(path, "operation=edit&fix=First%0D%0Afix").requireStatus(http.StatusSeeOther)
	s.getPage(path).assertContains("name=\"rendered-fix\" value=\"First\nfix\"")
	s.postForm(path, "operation=edit&fix=Second").requireStatus(http.StatusSeeOther)

	const staleForm = "operation=edit&fix=First%0D%0Afix&rendered-fix=First%0D%0Afix&rendered-ticket=&ticket="
	s.postForm(path, staleForm+"invalid").requireStatus(http.StatusUnprocessableEntity, `"rendered-fix" value="First`)
	s.postForm(path, staleForm+"https://tickets.example/1").requireStatus(http.StatusSeeOther)
	item := s.getItemDetail(itemID)
	testutil.AssertEqual(t, "fix", "Second", item.Fix)
	testutil.AssertEqual(t, "ticket URL", "https://tickets.example/1", item.TicketURL)
}

func TestResolveItem_ValidatesMetadataKey(t *testing.T) {
	s := startServerWithWorker(t, fakellm.Options{Hook: writeHistoryReply})
	s.runHistoryTask(historyAgent, 0, 1)
	path := "/items/" + computeHistoryItemID(historyAgent, "A")
	for _, pair := range []string{"version>=2.1", "version <= 2.1", "version!=2.1"} {
		s.postForm(path, "operation=resolve&where="+url.QueryEscape(pair)).
			requireStatus(http.StatusUnprocessableEntity, "got the operator")
		s.callAPI("POST "+path+"/resolve", fmt.Sprintf(`{"where": %q}`, pair)).
			requireStatus(http.StatusUnprocessableEntity, "got the operator")
	}
	s.postForm(path, "operation=resolve&where=verison%3D2.1").requireRedirect(path + "?done=resolve#top")
	s.getPage(path + "?done=resolve").assertContains("No conversation has a value for the metadata key")
}
