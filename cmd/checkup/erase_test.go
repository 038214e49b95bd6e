package main_test

import (
	"encoding/json/v2"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/testutil"
	"github.com/checkup/checkup/internal/testutil/fakellm"
	"github.com/checkup/checkup/internal/testutil/testenv"
)

// erasureMarker is a word that only the data of the erased customer contains.
const erasureMarker = "Zebulon"

// formatCustomerConversations returns the generated conversations numbered first to last. Even-numbered conversations
// have erasureMarker as their customer, and contain it in their ids, system prompts and first messages.
func formatCustomerConversations(t *testing.T, first, last int) string {
	var lines strings.Builder
	for number := first; number <= last; number++ {
		conversation := fakellm.NewConversation(number, 1)
		conversation.Metadata = []byte(`{"customer":"Other"}`)
		if number%2 == 0 {
			conversation.ID = fmt.Sprintf("%s-%d", erasureMarker, number)
			conversation.Metadata = fmt.Appendf(nil, `{"customer":%q}`, erasureMarker)
			conversation.Messages[0].Content = "Serve " + erasureMarker + ". " + conversation.Messages[0].Content
			conversation.Messages[1].Content += "\n" + erasureMarker
		}
		line, err := json.Marshal(conversation)
		testutil.RequireNoError(t, err)
		lines.WriteString(string(line) + "\n")
	}
	return lines.String()
}

func listErasedTexts(last int) []string {
	texts := []string{erasureMarker}
	for number := 2; number <= last; number += 2 {
		texts = append(texts, fmt.Sprintf("TKT-%07d", number))
	}
	return texts
}

// formatSpanRequest returns an OTLP request of the agent "shop" with one span, whose ids are derived from traceNumber
// and spanNumber. attributes alternates keys and values.
func formatSpanRequest(traceNumber, spanNumber int, attributes ...string) string {
	var members []string
	for index := 0; index < len(attributes); index += 2 {
		members = append(members,
			fmt.Sprintf(`{"key":%q,"value":{"stringValue":%q}}`, attributes[index], attributes[index+1]))
	}
	return fmt.Sprintf(`{"resourceSpans":[{
		"resource":{"attributes":[{"key":"service.name","value":{"stringValue":"shop"}}]},
		"scopeSpans":[{"spans":[{"traceId":"%032x","spanId":"%016x","name":"span","attributes":[%s],
			"startTimeUnixNano":"%d000000000","endTimeUnixNano":"%[4]d500000000"}]}]}]}`,
		traceNumber, spanNumber, strings.Join(members, ","), 1_790_000_000+spanNumber)
}

func formatChatSpanRequest(traceNumber, spanNumber int, attributes ...string) string {
	return formatSpanRequest(traceNumber, spanNumber, append(attributes, "gen_ai.operation.name", "chat",
		"gen_ai.input.messages", `[{"role":"user","parts":[{"type":"text","content":"I am `+erasureMarker+`"}]}]`,
		"gen_ai.output.messages", `[{"role":"assistant","parts":[{"type":"text","content":"Hello"}]}]`)...)
}

func formatToolSpanRequest(traceNumber, spanNumber int, attributes ...string) string {
	return formatSpanRequest(traceNumber, spanNumber, append(attributes, "gen_ai.operation.name", "execute_tool",
		"gen_ai.tool.name", "find", "gen_ai.tool.call.result", erasureMarker)...)
}

func (f *fixture) eraseConversations(args ...string) domain.Erasure {
	f.t.Helper()
	return f.RunProcess(exitSuccess, append([]string{"erase", "--yes", "--json"}, args...)...).
		DecodeStdout[domain.Erasure]()
}

// listTablesContaining returns the tables that have value in any column, in alphabetical order.
func (f *fixture) listTablesContaining(value string) []string {
	return f.QueryValue[[]string](`
		SELECT array_agg(tablename::text ORDER BY tablename) FROM pg_tables, set_config('bytea_output', 'escape', true)
		WHERE schemaname = 'checkup' AND strpos(
			query_to_xml('SELECT t::text FROM checkup.' || tablename || ' t', false, false, '')::text, $1) > 0`,
		value)
}

// insertMarkerSQL writes erasureMarker to the columns in which the scripted provider's replies do not store that
// marker. The test erases conversation 2.
var insertMarkerSQL = strings.ReplaceAll(`
	UPDATE checkup.instances SET scenario = 'MARKER', raw = 'MARKER', repair_raw = 'MARKER',
		normalizations = '[{"message":"MARKER"}]', first_errors = '[{"kind":"type","value":"MARKER"}]',
		repair_errors = '[{"kind":"type","value":"MARKER"}]'
	WHERE conversation_id = 2;
	INSERT INTO checkup.part_rows VALUES (1, 2, '', '{"summary":"MARKER"}');
	INSERT INTO checkup.matches (key, proposed_definition) VALUES ('key', 'Ignores MARKER.');
	UPDATE checkup.items SET definition = definition || ' For MARKER.';
	UPDATE checkup.items SET title = 'MARKER', cause = 'MARKER', fix = 'MARKER', policy_quote = 'MARKER',
		prompt_edit = '{"find":"MARKER"}', is_edited = true, resolved_key = 'customer', resolved_value = 'MARKER'
	WHERE scope = 'finding';
	UPDATE checkup.tasks SET stop_reason = 'MARKER', import_summary = import_summary ||
		'{"collisionIds":["MARKER-2"],"rejections":[{"place":"MARKER.jsonl","reason":"invalid"}]}';
	UPDATE checkup.tasks SET idempotency_key = 'MARKER' WHERE is_filtered;
	UPDATE checkup.schedules SET last_run_note = 'nothing new; cannot read MARKER.jsonl';
	INSERT INTO checkup.session_traces VALUES (2, 'MARKER-trace', 'shop');
	INSERT INTO checkup.staged_spans (span_count, has_content, state, agent, trace_id, session_id, metadata, fragments)
	VALUES (1, false, 'WAITING', 'shop', 'MARKER-trace', NULL, NULL, 'MARKER'),
		(1, false, 'WAITING', 'shop', 't1', 's1', '{"customer":"MARKER"}', ''),
		(1, false, 'WAITING', 'shop', 't2', 's1', NULL, ''), (1, false, 'FAILED', 'shop', 't2', NULL, NULL, 'MARKER'),
		(1, false, 'WAITING', 'shop', 't3', NULL, NULL, 'unrelated');
	INSERT INTO checkup.reviews (content_hash, reviewer, outcome, failure_mode, note, agent, task_id, conversation_id)
	VALUES ('', '', 'FAILURE', '', 'MARKER complained', 'shop', 1, 2);
	INSERT INTO checkup.calibrations (agent, total_count, result)
	VALUES ('shop', 1, '{"proposals":[{"text":"Refund MARKER."}]}');
	INSERT INTO checkup.guidelines (agent, text, state, review_ids)
	VALUES ('shop', 'Refund MARKER.', 'PROPOSED', '{1}');
	UPDATE checkup.judges SET guidelines = '{Refund MARKER.}';
	INSERT INTO checkup.stale_counts VALUES ('{[1,100)}');
	ANALYZE`, "MARKER", erasureMarker)

func TestErase_RemovesMarkerFromAllTables(t *testing.T) {
	f := newFixture(t, fakellm.Options{Seed: 3, RowFaultRate: 0.3})
	const where = "customer=" + erasureMarker
	input := f.WriteFile("log.jsonl", formatCustomerConversations(t, 1, 120))
	before := f.runTaskCommand(exitPartial, "run", "--agent", "shop", input)
	f.RunProcess(exitSuccess, "run", "--offline", "--where", where)
	f.RunProcess(exitSuccess, "schedule", "add", "customer", "--cron", yearlyCron, "--offline", "--where", where)
	f.RunProcess(exitSuccess, "schedule", "add", "all", "--cron", yearlyCron, "--offline")
	// Only the second version of this conversation has the metadata key "customer".
	f.RunProcess(exitSuccess, "import", "--agent", "shop", f.WriteFile("1.jsonl", formatChatLine(erasureMarker, 1)))
	f.RunProcess(exitSuccess, "import", "--agent", "shop",
		f.WriteFile("2.jsonl", formatChatLine(erasureMarker, 2, `"customer":"`+erasureMarker+`"`)))
	f.ExecSQL(insertMarkerSQL)
	f.RunProcess(exitSuccess, "items", "--agent", "shop")
	expectedTables := []string{
		"agent_contexts", "block_counts", "calibrations", "conversations", "daily_counts", "guidelines", "instances",
		"items", "judges", "matches", "part_rows", "reports", "reviews", "schedules", "session_traces", "staged_spans",
		"tasks",
	}
	testutil.AssertEqual(t, "tables with the marker", expectedTables, f.listTablesContaining(erasureMarker))

	receipt := f.eraseConversations("--where", where)
	testutil.AssertEqual(t, "conversations, versions, results, notes, spans and schedules",
		[]int64{61, 62, 120, 1, 4, 1},
		[]int64{
			receipt.ConversationCount, receipt.VersionCount, receipt.ResultCount, receipt.ReviewNoteCount,
			receipt.StagedSpanCount, receipt.ScheduleCount,
		})
	testutil.AssertEqual(t, "tables with the marker", nil, f.listTablesContaining(erasureMarker))
	statistics := f.QueryValue[string](`SELECT string_agg(s::text, '') FROM pg_stats s WHERE schemaname = 'checkup'`)
	testutil.AssertNotContains(t, "planner statistics", statistics, erasureMarker)

	grownInput := f.WriteFile("3.jsonl", formatChatLine(erasureMarker, 3))
	counts := f.RunProcess(exitSuccess, "import", "--json", "--agent", "shop", input, grownInput).
		DecodeStdout[domain.Import]()
	testutil.AssertEqual(t, "second import", domain.Import{Duplicates: 60, Erased: 61}, counts)
	dump := f.dumpTables()
	testutil.AssertNotContains(t, "tables", dump, listErasedTexts(120)...)
	testutil.AssertContains(t, "tables", dump, "TKT-0000001", "unrelated", "CAUSE-A. For [erased].", "Refund [erased].")
	testutil.AssertEqual(t, "diagnosed count", before.Diagnosed, f.getTask(1).Diagnosed)
	testutil.AssertEqual(t, "failure rate", before.FailureRate, f.getReport(1).FailureRate)
	testutil.AssertEqual(t, "stored report count", 2, f.QueryValue[int](`SELECT count(*) FROM checkup.reports`))
	testutil.AssertEqual(t, "count of a second erasure", 0, f.eraseConversations("--where", where).ConversationCount)
}

func TestErase_DiscardsDiagnosesInFlight(t *testing.T) {
	f := newFixture(t, fakellm.Options{})
	blocker := f.BlockRequests(func(request *fakellm.Request) bool { return len(request.Rows) > 0 })
	process := f.StartProcess("run", f.WriteFile("log.jsonl", formatCustomerConversations(t, 1, 40)))
	f.WaitUntil("a blocked request", func() bool { return blocker.CountBlockedRequests() > 0 })

	f.eraseConversations("--where", "customer="+erasureMarker)
	blocker.ReleaseRequests()
	process.RequireExit(exitPartial)

	testutil.AssertNotContains(t, "tables", f.dumpTables(), listErasedTexts(40)...)
	task := f.getTask(1)
	testutil.AssertEqual(t, "diagnosed and failed counts", []int64{20, 20}, []int64{task.Diagnosed, task.Failed})
	testutil.AssertEqual(t, "error code", domain.CodeErased, requireRowError(t, f.listResults(1)[1]).Code)
}

func TestErase_DoesNotSendLoadedConversations(t *testing.T) {
	f := newFixture(t, fakellm.Options{}, "CHECKUP_BATCH_SIZE=1")
	var erasedRequestCount atomic.Int32
	var isErased atomic.Bool
	blocker := f.BlockRequests(func(request *fakellm.Request) bool {
		if len(request.Rows) == 0 {
			return false
		}
		if isErased.Load() && request.Rows[0].ConversationNumber%2 == 1 {
			erasedRequestCount.Add(1)
		}
		return true
	})
	process := f.StartProcess("run", f.WriteFile("log.jsonl", formatCustomerConversations(t, 1, 80)))
	blocker.WaitUntilBlocked(testenv.Concurrency)
	// The jobs beyond the concurrency have loaded their rows, which are checked again if they are over a second old.
	f.WaitUntilSQL(`
		SELECT count(*) = 12 FROM checkup.river_job
		WHERE kind = 'batch' AND state = 'running' AND attempted_at < now() - interval '3 seconds'`)

	f.eraseConversations("--where", "customer=Other")
	isErased.Store(true)
	blocker.ReleaseRequests()
	process.RequireExit(exitPartial)

	testutil.AssertEqual(t, "requests for erased conversations", 0, erasedRequestCount.Load())
	testutil.AssertEqual(t, "diagnosed count", 40, f.getTask(1).Diagnosed)
}

func TestErase_DiscardsDefinitionsAndSummariesInFlight(t *testing.T) {
	rowByKind := map[string]string{
		"itemId": `{"rowId":"r1","itemId":"","definition":"Ignores MARKER."}`,
		"fixLocation": `{"rowId":"r1","title":"MARKER","cause":"Ignores MARKER.","fix":"Help MARKER.",` +
			`"fixLocation":"tool","promptFind":"","promptReplace":""}`,
	}
	for kind, row := range rowByKind {
		t.Run(kind, func(t *testing.T) {
			f := newFixture(t, fakellm.Options{Seed: 3})
			blocked := make(chan struct{}, 1)
			erased := make(chan struct{})
			f.setProviderHook(func(w http.ResponseWriter, request *fakellm.Request) bool {
				select {
				case <-erased:
					return false
				default:
				}
				if len(request.Rows) > 0 || !strings.Contains(string(request.Body), kind) {
					return false
				}
				select {
				case blocked <- struct{}{}:
				default:
				}
				select {
				case <-erased:
					request.WriteReply(w, formatReply(strings.ReplaceAll(row, "MARKER", erasureMarker)), "stop")
				case <-request.Done:
				}
				return true
			})
			process := f.StartProcess("run", f.WriteFile("log.jsonl", formatCustomerConversations(t, 1, 60)))
			f.WaitUntil("a blocked request", func() bool { return len(blocked) > 0 })

			f.eraseConversations("--where", "customer="+erasureMarker)
			close(erased)
			process.RequireExit(exitSuccess)

			testutil.AssertNotContains(t, "tables", f.dumpTables(), listErasedTexts(60)...)
			testutil.AssertEqual(t, "has summaries", true,
				f.QueryValue[bool](`SELECT bool_or(summary_source = 'model') FROM checkup.items`))
		})
	}
}

func TestErase_AsksFirstAndSelectsByIDFileAndTask(t *testing.T) {
	f := newFixture(t, fakellm.Options{})
	first := f.WriteFile("first.jsonl", formatChatLine("a", 1)+formatChatLine("b", 1))
	const otherLine = `{"id":"a","messages":[{"role":"user","content":"%s"},{"role":"assistant","content":"Hi"}]}`
	f.RunProcess(exitSuccess, "import", first, f.WriteFile("collision.jsonl", fmt.Sprintf(otherLine, "Second")))
	f.RunProcess(exitSuccess, "run", "--offline", f.WriteFile("task.jsonl", formatChatLine("c", 1)))
	f.RunProcess(exitSuccess, "import", f.WriteFile("last.jsonl", formatChatLine("d", 1)))

	f.RunProcess(exitUsage, "erase", "--yes")
	f.RunProcess(exitUsage, "erase", "--yes", "--where", "customer=")
	f.RunProcess(exitUsage, "erase", "--yes", "--task", "1", "--where", "")
	preview := f.RunProcess(exitSuccess, "erase", "--conversation", "a", "--dry-run").GetStdout()
	testutil.AssertContains(t, "preview", preview, `Would erase 2 conversations (such as "a", "a~`)
	f.StartProcessWithStdin(strings.NewReader("n\n"), "erase", "--from", first).RequireExit(exitFailure)
	testutil.AssertContains(t, "tables", f.dumpTables(), "Question 0 of a")

	process := f.StartProcessWithStdin(strings.NewReader("y\n"), "erase", "--from", first).RequireExit(exitSuccess)
	testutil.AssertContains(t, "receipt", process.GetStdout(), "Receipt 1: erased 2 conversations", "WAL", "provider")
	testutil.AssertEqual(t, "count for --task", 1, f.eraseConversations("--task", "1").ConversationCount)
	testutil.AssertEqual(t, "count for another agent", 0,
		f.eraseConversations("--conversation", "d", "--agent", "other").ConversationCount)
	testutil.AssertEqual(t, "count for --conversation", 1,
		f.eraseConversations("--conversation", "d").ConversationCount)

	// A tombstone applies to any agent, but not to another conversation with the same id.
	output := f.RunProcess(exitSuccess, "import", "--agent", "other", first).GetStdout()
	testutil.AssertContains(t, "stdout", output, "2 skipped as erased")
	f.RunProcess(exitSuccess, "import", f.WriteFile("reuse.jsonl", fmt.Sprintf(otherLine, "Third")))
	dump := f.dumpTables()
	testutil.AssertNotContains(t, "tables", dump, "Question")
	testutil.AssertContains(t, "tables", dump, "Second", "Third")
}

func TestErase_MatchesTableCellsAndReportsOtherSpellings(t *testing.T) {
	f := newFixture(t, fakellm.Options{})
	f.RunProcess(exitSuccess, "import", f.WriteFile("customers.csv", `conversation_id,role,content,Customer ID,email,app
k1,user,First question,4711,Ann@example.com,1.2.0
k2,user,Second question,4711.0,ann@example.com,1.2
k3,user,Third question, 4711 ,bob@example.com,1.2.0
k4,user,Fourth question,47110,eve@example.com,1.2.0
k5,user,Fifth question,5,eve@example.com,1.2.0
k5,user,Forwarded question, 4711.0,eve@example.com,1.2.0
`))
	preview := f.eraseConversations("--dry-run", "--where=email=ann@example.com")
	testutil.AssertEqual(t, "conversations with the address", []string{"k2"}, preview.SampleIDs)
	testutil.AssertContains(t, "warnings", strings.Join(preview.Warnings, "\n"), `["Ann@example.com"]`)
	preview = f.eraseConversations("--dry-run", "--where=Customer ID=4711.0")
	testutil.AssertContains(t, "warnings", strings.Join(preview.Warnings, "\n"), `["4711"]`)
	preview = f.eraseConversations("--dry-run", "--where=app=1.2")
	testutil.AssertEqual(t, "conversations with the version", []string{"k2"}, preview.SampleIDs)
	f.RunProcess(exitSuccess, "erase", "--yes", "--where=customer_id=4711").RequireOutput(`include ["Customer ID"`)
	f.RunProcess(exitSuccess, "erase", "--yes", "--where=app=1.2", "--agent=shpo").RequireOutput(`"shpo" has no`)
	f.RunProcess(exitSuccess, "erase", "--dry-run", "--conversation=k1", "--conversation=k9").
		RequireOutput("positions [2]")
	receiptWarnings := strings.Join(f.eraseConversations("--where=email=ANN@example.com").Warnings, "\n")
	testutil.AssertContains(t, "warnings of the receipt", receiptWarnings, "other spellings")
	testutil.AssertNotContains(t, "warnings of the receipt", receiptWarnings, "example.com")

	testutil.AssertEqual(t, "erased count", 4, f.eraseConversations("--where=Customer ID=4711").ConversationCount)
	testutil.AssertEqual(t, "remaining ids", "k4",
		f.QueryValue[string](`SELECT string_agg(external_id, ' ') FROM checkup.conversations WHERE NOT is_erased`))
}

func TestErase_DryRunOmitsErasedConversations(t *testing.T) {
	f := newFixture(t, fakellm.Options{})
	input := f.WriteFile("log.jsonl", formatChatLine("a", 1)+formatChatLine("b", 1)+formatChatLine("c", 1))
	f.RunProcess(exitSuccess, "import", "--agent", "shop", input)
	f.eraseConversations("--conversation", "a")
	grownInput := f.WriteFile("grown.jsonl", formatChatLine("a", 2))
	output := f.RunProcess(exitSuccess, "run", "--dry-run", "--agent", "shop", input, grownInput).GetStdout()
	testutil.AssertContains(t, "estimate", output, "of 2 conversations")
	output = f.RunProcess(exitSuccess, "run", "--dry-run", "--agent", "shop", grownInput).GetStdout()
	testutil.AssertContains(t, "estimate", output, "of 0 conversations")
}

func TestErase_RemovesWordsOfReviewNotesFromGuidelines(t *testing.T) {
	f := newFixture(t, fakellm.Options{})
	input := formatChatLine("a", 1) + formatChatLine("b", 1, formatEndedAt(40*day)) + formatChatLine("c", 1)
	f.RunProcess(exitSuccess, "run", "--offline", "--agent", "shop", f.WriteFile("log.jsonl", input))
	f.ExecSQL(`
		INSERT INTO checkup.reviews (
			content_hash, reviewer, outcome, failure_mode, note, agent, task_id, conversation_id)
		SELECT content_hash, '', 'FAILURE', '', note, agent, 1, id FROM checkup.conversations
			JOIN (VALUES ('a', 'Question Zebulon'), ('b', 'Question Yorick')) v (external_id, note) USING (external_id)
		ORDER BY external_id;
		INSERT INTO checkup.guidelines (agent, text, state, review_ids) VALUES
			('shop', 'Never ignore Zebulon.', 'PROPOSED', '{1}'),
			('shop', 'Question Zebulon politely.', 'PROPOSED', '{}'),
			('shop', 'Question Yorick.', 'PROPOSED', '{2}'),
			('shop', 'Be brief.', 'PROPOSED', '{}')`)
	f.RunProcess(exitSuccess, "prune", "--older-than", "30d")

	f.eraseConversations("--conversation", "a")
	f.eraseConversations("--conversation", "b")
	testutil.AssertEqual(t, "guidelines",
		[]string{"Never ignore [erased].", "Question [erased] politely.", "Question [erased].", "Be brief."},
		f.QueryValue[[]string](`SELECT array_agg(text ORDER BY id) FROM checkup.guidelines`))
}

func TestErase_APIErasesSessionAndDropsLateSpans(t *testing.T) {
	f := newFixture(t, fakellm.Options{})
	_, baseURL := f.startServer("serve")
	sendSpans := func(requests ...string) {
		for _, request := range requests {
			f.requireResponse(http.StatusOK, http.MethodPost, baseURL+"/v1/traces", request,
				"Content-Type: application/json")
		}
		f.WaitUntilSQL(`SELECT NOT EXISTS (SELECT FROM checkup.staged_spans WHERE state = 'READY')`)
	}
	// The trace is imported as a conversation before any of its spans has a session id.
	sendSpans(formatChatSpanRequest(1, 1))
	sendSpans(formatChatSpanRequest(1, 2, "session.id", erasureMarker))
	sendSpans(formatChatSpanRequest(2, 3, "session.id", erasureMarker))

	erasuresURL := baseURL + apiPrefix + "/erasures"
	const selection = `"conversationIds":["` + erasureMarker + `"]`
	f.requireResponse(http.StatusUnprocessableEntity, http.MethodPost, erasuresURL, `{"confirm":true}`)
	preview := f.requireResponse(http.StatusOK, http.MethodPost, erasuresURL, `{`+selection+`}`)
	testutil.AssertContains(t, "preview", preview, `"preview":true`, `"conversations":1`)
	testutil.AssertContains(t, "tables", f.dumpTables(), erasureMarker)
	receipt := f.requireResponse(http.StatusOK, http.MethodPost, erasuresURL, `{"confirm":true,`+selection+`}`)
	testutil.AssertContains(t, "receipt", receipt, `"id":1`, `"preview":false`, `"conversations":1`)

	sendSpans(formatToolSpanRequest(2, 4))
	sendSpans(formatChatSpanRequest(1, 5), formatChatSpanRequest(3, 6, "session.id", erasureMarker))
	testutil.AssertEqual(t, "tables with the marker", nil, f.listTablesContaining(erasureMarker))
}

func TestRetention_WorkerPrunesOnlyExpiredConversationsOfAgent(t *testing.T) {
	f := newFixture(t, fakellm.Options{})
	f.RunProcess(exitSuccess, "run", "--offline", "--agent", "shop", f.WriteFile("shop.jsonl",
		formatChatLine("expired", 1, formatEndedAt(40*day))+formatChatLine("recent", 1, formatEndedAt(20*day))))
	f.RunProcess(exitSuccess, "import", f.WriteFile("other.jsonl", formatChatLine("other", 1, formatEndedAt(40*day))))
	f.RunProcess(exitSuccess, "retention", "set", "9d", "--agent", "shpo").RequireOutput(`"shpo" has no conversation`)
	f.RunProcess(exitSuccess, "retention", "remove", "--agent", "shpo")
	f.RunProcess(exitUsage, "retention", "set", "12h", "--agent", "shop")
	f.RunProcess(exitUsage, "retention", "set", "0d", "--agent", "shop")
	f.RunProcess(exitSuccess, "retention", "set", "30d", "--agent", "shop")

	_, baseURL := f.startServer("serve")
	f.WaitUntilSQL(`SELECT applied_at IS NOT NULL FROM checkup.retention_periods`)
	dump := f.dumpTables()
	testutil.AssertNotContains(t, "tables", dump, "Question 0 of expired")
	testutil.AssertContains(t, "tables", dump, "Question 0 of recent", "Question 0 of other")

	retentionURL := baseURL + apiPrefix + "/retention"
	f.requireResponse(http.StatusOK, http.MethodPut, retentionURL+"?agent=shop", `{"days":10}`)
	f.WaitUntilSQL(`SELECT body IS NULL FROM checkup.conversations WHERE external_id = 'recent'`)
	testutil.AssertContains(t, "list", f.RunProcess(exitSuccess, "retention", "list").GetStdout(), "shop   10")
	f.requireResponse(http.StatusNoContent, http.MethodDelete, retentionURL+"?agent=shop", "")
	testutil.AssertContains(t, "list", f.requireResponse(http.StatusOK, http.MethodGet, retentionURL, ""), "[]")
}
