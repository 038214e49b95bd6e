package ingest

import (
	"strings"
	"testing"
	"time"

	"github.com/checkup/checkup/internal/testutil"
)

func TestReadConversations_TimeColumnNames(t *testing.T) {
	// Each @ is replaced with the minute of a row.
	const utcCells = "2025-03-14 09:0@"
	cases := []struct {
		columns, cells string
		options        Options
	}{
		{columns: "Created On", cells: utcCells},
		{columns: "created_date", cells: utcCells},
		{columns: "inserted_at", cells: utcCells},
		{columns: "event_timestamp", cells: utcCells},
		{columns: "creation_time", cells: utcCells},
		{columns: "logged_at", cells: utcCells},
		{columns: "Time (ms)", cells: "174194280@000"},
		{columns: "request_time", cells: utcCells},
		{columns: "request_time,logged_at", cells: "0.123," + utcCells},
		{columns: "Date Sent", cells: utcCells},
		{columns: "created_date,created_time", cells: "2025-03-14,09:0@"},
		{columns: "created_at,message_time", cells: "2025-03-14 08:00," + utcCells},
		{columns: "started_at,message_created_at", cells: "2025-03-14 08:00," + utcCells},
		{columns: "session_created_at,logged_at", cells: "2025-03-14 08:00," + utcCells},
		{columns: "timestamp,inserted_at", cells: utcCells + ",2025-04-01 08:00"},
		{columns: "created_at,message_time", cells: utcCells + ",12.5"},
		{columns: "Timestamp (PST)", cells: "2025-03-14 01:0@"},
		{columns: "created_at_jst", cells: "2025-03-14 18:0@"},
		{columns: "Time (UTC+5:30)", cells: "2025-03-14 14:3@"},
		{columns: "Sent At [Europe/Berlin]", cells: "2025-03-14 10:0@"},
		{columns: "Date,Time (PST)", cells: "2025-03-14,01:0@"},
		{columns: "Timestamp (CST)", cells: "2025-03-14T09:0@:00Z"},
		{columns: "Timestamp (CST)", cells: "2025-03-14 17:0@", options: Options{Zone: "Asia/Shanghai"}},
		{columns: "At (PST)", cells: "2025-03-14 01:0@", options: Options{Map: map[string]string{"time": "At (PST)"}}},
	}
	formatTable := func(columns, cells string) string {
		return "chat_id,role,content," + columns + "\nc,assistant,A," + strings.ReplaceAll(cells, "@", "1") +
			"\nc,user,Q," + strings.ReplaceAll(cells, "@", "0") + "\n"
	}
	for _, testCase := range cases {
		t.Run(testCase.columns, func(t *testing.T) {
			actual := readString(t, formatTable(testCase.columns, testCase.cells), testCase.options)
			testutil.RequireEqual(t, "conversations", []string{"u:Q | a:A"}, actual.listSummaries())
			actualStart := actual.conversations[0].StartedAt.Format(time.RFC3339)
			testutil.AssertEqual(t, "start", "2025-03-14T09:00:00Z", actualStart)
		})
	}
	fileOrder := []string{"a:A | u:Q"}
	runReadCases(t, []readCase{
		{
			name:               "ambiguous zone",
			input:              formatTable("Time (CST)", utcCells),
			expectedRejections: []string{"in, line 2…CST is ambiguous", "in, line 3…CST is ambiguous"},
		},
		{
			name:               "unknown zone",
			input:              formatTable("Time (local)", utcCells),
			expectedRejections: []string{"in, line 2…is unknown", "in, line 3…is unknown"},
		},
		{name: "duration", input: formatTable("chat_time", "31@"), expected: fileOrder},
		{name: "other date", input: formatTable("Date (delivery)", utcCells), expected: fileOrder},
		{
			name:     "disabled",
			input:    formatTable("logged_at", utcCells),
			options:  Options{Map: map[string]string{"time": ""}},
			expected: fileOrder,
		},
	})
}

func TestContinueConversation_OtherTimeColumn(t *testing.T) {
	const header = "chat_id,created_at,message_time,role,content\n"
	formatRows := func(hour string) string {
		return "c,2025-03-14 08:00,2025-03-14 " + hour + ":01,assistant,A\n" +
			"c,2025-03-14 08:00,2025-03-14 " + hour + ":00,user,Q\n"
	}
	continueRows := func(storedOptions Options, importedHour string) []string {
		stored := readString(t, header+formatRows("09"), storedOptions).conversations[0]
		imported := readString(t, header+formatRows(importedHour), Options{}).conversations[0]
		continuation, err := ContinueConversation(imported, []StoredConversation{{Conversation: stored}}, false)
		testutil.RequireNoError(t, err)
		return (&recordingSink{conversations: continuation.Conversations}).listSummaries()
	}
	byCreationTime := Options{Map: map[string]string{"time": "created_at"}}
	testutil.AssertEqual(t, "same rows", []string{"u:Q | a:A"}, continueRows(byCreationTime, "09"))
	testutil.AssertEqual(t, "repeated turn", []string{"u:Q | a:A | u:Q | a:A"}, continueRows(Options{}, "10"))
}

func TestReadConversations_DurationsAreNotStartTimes(t *testing.T) {
	durations := []string{"0.123", "45210", "125000", "120ms"}
	otherValues := []string{"0.123", "45210", "125000", "2025-03-14 09:00", "soon"}
	valuesByColumn := map[string][]string{
		"Time (ms)":    {"45210", "45210.5", "125000", "20250314", "1500000000"},
		"time_ns":      {"1500000000"},
		"request_time": durations,
		"session_time": append([]string{"5 minutes", "PT5M", "00:05:00"}, durations...),
	}
	for column := range strings.FieldsSeq(
		"response_time handle_time wait_time updated_at closed_at birth_date order_date due_date") {
		valuesByColumn[column] = otherValues
	}
	for column, values := range valuesByColumn {
		for _, value := range values {
			t.Run(column+"="+value, func(t *testing.T) {
				actual := readString(t, "question,answer,"+column+"\nQ,A,"+value+"\n", Options{})
				testutil.RequireEqual(t, "conversations", []string{"u:Q | a:A"}, actual.listSummaries())
				testutil.AssertEqual(t, "start is zero", true, actual.conversations[0].StartedAt.IsZero())
			})
		}
	}
}
