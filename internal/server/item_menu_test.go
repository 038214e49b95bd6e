package server

import (
	"net/http"
	"strings"
	"testing"

	"github.com/checkup/checkup/internal/testutil"
	"github.com/checkup/checkup/internal/testutil/fakellm"
)

func TestItemPage_MenusWithManyItems(t *testing.T) {
	s := startServerWithWorker(t, fakellm.Options{Hook: writeHistoryReply})
	s.runHistoryTask(historyAgent, 0, 1)
	item := s.getItemDetail(computeHistoryItemID(historyAgent, "A"))
	path := "/items/" + item.ID
	s.getPage(path).assertNotContains(`name="into-id"`)

	s.ExecSQL(`
		INSERT INTO checkup.items (id, agent, scope, definition)
		SELECT 'item' || number, $1, 'finding', CASE number WHEN 3000 THEN $2 ELSE md5(number::text) END
		FROM generate_series(1, 3000) number`,
		historyAgent, item.Definition)
	page := s.getPage(path)
	page.assertContains("most similar</option>\n"+`<option value="item3000"`, `name="into-id"`, `name="to-id"`)
	testutil.AssertEqual(t, "option count of both menus", 2*51, strings.Count(page.body, "<option"))

	s.postForm(path, "operation=move&to-id=item2998&finding="+item.Cases[0].FormatReference()).
		requireStatus(http.StatusSeeOther)
	testutil.AssertEqual(t, "count after the move", 1, s.getItemDetail("item2998").Count)
	s.postForm(path, "operation=merge&into-id=unknown").requireStatus(http.StatusNotFound, `value="unknown"`)
	s.postForm(path, "operation=merge&into-id=+item2999").requireRedirect("/items/item2999?done=merge#top")
}
