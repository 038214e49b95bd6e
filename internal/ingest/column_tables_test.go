package ingest

import "testing"

func TestReadConversations_ColumnTables(t *testing.T) {
	separate := []string{"u:Q1 | a:A1", "u:Q2 | a:A2"}
	runReadCases(t, []readCase{
		{
			name:        "pandas",
			input:       `{"chat_id":{"0":"a","1":"b"},"question":{"0":"Q1","1":"Q2"},"answer":{"0":"A1","1":"A2"}}`,
			expected:    separate,
			expectedIDs: []string{"a", "b"},
		},
		{
			name:     "pandas without ids",
			input:    `{"question":{"3":"Q1","7":"Q2"},"answer":{"3":"A1","7":"A2"}}`,
			expected: separate,
		},
		{name: "lists", input: `{"question":["Q1","Q2"],"answer":["A1","A2"]}`, expected: separate},
		{
			name:     "message rows",
			input:    `{"chat_id":[1,1,2,2],"role":["user","bot","user","bot"],"text":["Q1","A1","Q2","A2"]}`,
			expected: separate,
		},
		{
			name:               "empty row",
			input:              `{"question":["Q1","Q2",null],"answer":["A1","A2",null]}`,
			expected:           separate,
			expectedRejections: []string{"in, line 1, item 3…empty"},
		},
		{
			name:     "message ids",
			input:    `{"id":["m1","m2"],"messages":[{"role":"user","content":"Q1"},{"role":"bot","content":"A1"}]}`,
			expected: separate[:1],
		},
		{
			name:     "history column",
			input:    `{"id":["a","b"],"history":[[],[]],"question":["Q1","Q2"],"answer":["A1","A2"]}`,
			expected: separate,
		},
		{
			name:     "history column with pairs",
			input:    `{"id":["a"],"history":[[["Q1","A1"]]],"question":["Q2"],"answer":["A2"]}`,
			expected: []string{"u:Q1 | a:A1 | u:Q2 | a:A2"},
		},
		{name: "message pairs", input: `{"id":[1,2],"messages":[["user","Q1"],["bot","A1"]]}`, expected: separate[:1]},
		{
			name: "two tables without ids",
			input: `{"role":["user","bot"],"content":["Q1","A1"]}` + "\n" +
				`{"role":["user","bot"],"content":["Q2","A2"]}`,
			expected: separate,
		},
		{name: "payloads", input: `{"input":{"text":"Q1"},"output":{"text":"A1"}}`, expected: separate[:1]},
		{
			name:     "lines of one turn",
			input:    `{"user_messages":["Q1","Q2"],"bot_responses":["A1","A2"]}`,
			expected: []string{"u:Q1\nQ2 | a:A1\nA2"},
		},
	})
}
