package ingest

import (
	"fmt"
	"strconv"
	"testing"
)

func TestReadConversations_NullMarkerIsMissingID(t *testing.T) {
	const exchanges = "%[1]s,question,answer,turn\n%[2]s,Q1,A1,1\n%[2]s,Q2,A2,2\n"
	separate := []string{"u:Q1 | a:A1", "u:Q2 | a:A2"}
	formatLines := func(template, marker string) string {
		quoted := strconv.Quote(marker)
		return fmt.Sprintf(template, quoted, 1) + "\n" + fmt.Sprintf(template, quoted, 2)
	}
	for _, marker := range []string{"NULL", "N/A", `\N`, "-", "None", "nan"} {
		t.Run(marker, func(t *testing.T) {
			runReadCases(t, []readCase{
				{name: "session column", input: fmt.Sprintf(exchanges, "session_id", marker), expected: separate},
				{name: "id column", input: fmt.Sprintf(exchanges, "id", marker), expected: separate},
				{
					name:     "session in metadata",
					input:    formatLines(`{"metadata":{"chat_id":%s},"query":"Q%d","answer":"A%[2]d"}`, marker),
					expected: separate,
				},
				{
					name:        "second session column",
					input:       formatLines(`{"conv_id":%s,"chat_id":"c","query":"Q%d","reply":"A%[2]d"}`, marker),
					expected:    []string{"u:Q1 | a:A1 | u:Q2 | a:A2"},
					expectedIDs: []string{"c"},
				},
				{
					name: "spans",
					input: formatLines(`{"sessionId":%s,"id":"s%d","traceId":"t%[2]d","type":"GENERATION",`+
						`"input":"Q%[2]d","output":"A%[2]d"}`, marker),
					expected: separate,
				},
				{
					name: "message rows after a valid conversation",
					input: "id,role,content\ns1,user,Q1\ns1,assistant,A1\n" + marker + ",user,Q\n" +
						marker + ",assistant,A\ns2,user,Q2\ns2,assistant,A2\n",
					expected:           separate,
					expectedRejections: []string{"in, line 4…null marker " + marker, "in, line 5…null marker"},
				},
				{
					name:               "message row",
					input:              "chat_id,role,content\n" + marker + ",user,Q1\nc,user,Q2\nc,assistant,A2\n",
					expected:           separate[1:],
					expectedRejections: []string{"in, line 2…null marker"},
				},
			})
		})
	}
	assertReadResult(t, readCase{
		input:       fmt.Sprintf(exchanges, "session_id", "null-7"),
		expected:    []string{"u:Q1 | a:A1 | u:Q2 | a:A2"},
		expectedIDs: []string{"null-7"},
	})
}
