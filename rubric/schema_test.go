package rubric

import (
	"strings"
	"testing"

	"github.com/checkup/checkup/internal/testutil"
)

// orderRubric is an extraction rubric with nested, optional and nullable fields, references and choices.
const orderRubric = `instructions: Extract the order.
schema:
  type: object
  required: [lines, from, until, body, code, size]
  $defs:
    day: {type: string, format: date}
  properties:
    lines:
      type: array
      minItems: 1
      items:
        properties:
          count: {type: integer, minimum: 1}
          unit: {type: [string, null], enum: [kg, piece]}
    from: {$ref: "#/$defs/day", description: the first day}
    until: {anyOf: [{$ref: "#/$defs/day"}, {type: "null"}]}
    body: {type: string, format: latex}
    code: {oneOf: [{type: integer}, {type: string, pattern: "^[A-Z]+$"}, {type: null}]}
    size: {enum: [1, 2]}
    remark: {type: string, maxLength: 5}
aliases:
  lines.unit: {pcs: piece}
rules:
  - then: {from: ltefield=until}
    message: from is not after until.
`

func TestCheckReply_ExtractionSchema(t *testing.T) {
	rubric := mustParseRubric(t, orderRubric)
	const validFields = `"lines":[{"count":2,"unit":"kg"}],"from":"2026-01-05","until":"2026-02-01","body":"Text",` +
		`"code":"AB","size":1,"remark":"ok"`
	for _, test := range []struct {
		old         string
		replacement string
		expected    string
	}{
		{old: "", replacement: "", expected: "valid"},
		{old: `"kg"`, replacement: "null", expected: "valid"},
		{old: `"kg"`, replacement: `"PCS"`, expected: "valid alias"},
		{old: `"2026-02-01"`, replacement: "null", expected: "valid"},
		{old: `,"remark":"ok"`, replacement: "", expected: "valid"},
		{old: `"ok"`, replacement: "null", expected: "valid"},
		{old: `"AB"`, replacement: "7", expected: "valid"},
		{old: `"AB"`, replacement: "null", expected: "valid"},
		{old: `"Text"`, replacement: `"Text \\write18{ls}"`, expected: "valid latex"},
		{old: `"Text"`, replacement: `"$\frac{1}{2}$"`, expected: "invalid syntax"},
		{old: `"Text"`, replacement: `"\textbf{A}"`, expected: "invalid syntax"},
		{old: `"Text"`, replacement: `"A\r\n\textra \\frac{1}{2}"`, expected: "valid"},
		{old: `"count":2`, replacement: `"count":2.5`, expected: "invalid wrong_type"},
		{old: `"count":2`, replacement: `"count":"2"`, expected: "invalid wrong_type"},
		{old: `"count":2`, replacement: `"count":0`, expected: "invalid limit"},
		{old: `"count":2`, replacement: `"count":2,"count":2`, expected: "invalid repeated_key"},
		{old: `"count":2`, replacement: `"count":2,"price":1`, expected: "invalid unknown_key"},
		{old: `{"count":2,"unit":"kg"}`, replacement: "", expected: "invalid limit"},
		{old: "2026-01-05", replacement: "2026-01-32", expected: "invalid limit"},
		{old: "2026-01-05", replacement: "2026-03-01", expected: "invalid rule"},
		{old: `"AB"`, replacement: `"ab"`, expected: "invalid limit"},
		{old: `"AB"`, replacement: "true", expected: "invalid wrong_type"},
		{old: `"size":1`, replacement: `"size":3`, expected: "invalid limit"},
		{old: `"ok"`, replacement: `"too long"`, expected: "invalid limit"},
	} {
		fields := strings.Replace(validFields, test.old, test.replacement, 1)
		result := checkExtractionRow(rubric, fields)
		testutil.AssertEqual(t, "result of "+fields, test.expected, summarizeResult(result))
		testutil.AssertNotContains(t, "stored value", string(result.Value), "write18")
	}
}

func TestGetReplySchema_OnlyProviderKeywords(t *testing.T) {
	schema := string(mustParseRubric(t, orderRubric).GetReplySchema())
	testutil.AssertNotContains(t, "reply schema", schema,
		"$ref", "$defs", "minimum", "minItems", "maxLength", "format", "pattern", "oneOf")
	testutil.AssertContains(t, "reply schema", schema,
		`"required":["rowId","lines","from","until","body","code","size","remark"],"additionalProperties":false`)
}

func TestGetSystemPrompt_NestedFieldLimits(t *testing.T) {
	systemPrompt := mustParseRubric(t, orderRubric).GetSystemPrompt()
	testutil.AssertContains(t, "system prompt", systemPrompt, "\n  count (an integer; minimum 1)\n")
}
