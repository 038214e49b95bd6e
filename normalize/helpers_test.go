package normalize

import (
	"strings"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"
)

var testShape = &Shape{Types: Object, Fields: []*Shape{
	{Key: IDKey, Path: IDKey, Types: String},
	{Key: "note", Path: "note", Types: String},
	{
		Key:     "level",
		Path:    "level",
		Types:   String,
		Enum:    []string{"LOW", "high"},
		Aliases: map[string]string{"low": "LOW", "high": "high", "minor": "LOW"},
	},
	{Key: "tags", Path: "tags", Types: List, Item: &Shape{Path: "tags[]", Types: String}},
}}

// specialTextGenerator generates text from tokens that the scanner or the row normalizer treats specially.
var specialTextGenerator = rapid.Custom(func(t *rapid.T) string {
	tokens := []string{
		`"`, `\`, "{", "}", "[", "]", ",", ",]", ":", "//", "/*", "*/", "#", "```", "```json", "<think>", "</think>",
		"\n", "\t", " ", "退款", "low", "Minor", ".", `["a"]`, `{"rows":[]}`, `"rowId":"r9"`, "é", "😀",
	}
	return strings.Join(rapid.SliceOfN(rapid.SampledFrom(tokens), 0, 6).Draw(t, "tokens"), "")
})

func newStringMember(key, text string) Value {
	return Value{Type: String, Key: key, Text: text}
}

// drawValidRow returns the JSON of a random row that conforms to testShape.
func drawValidRow(t *rapid.T) string {
	tags := Value{Type: List, Key: "tags"}
	for _, tag := range rapid.SliceOfN(specialTextGenerator, 0, 3).Draw(t, "tags") {
		tags.Items = append(tags.Items, newStringMember("", tag))
	}
	members := []Value{
		newStringMember(IDKey, "r1"),
		newStringMember("note", specialTextGenerator.Draw(t, "note")),
		newStringMember("level", rapid.SampledFrom([]string{"LOW", "high"}).Draw(t, "level")),
		tags,
	}
	row := Value{Type: Object, Items: rapid.Permutation(members).Draw(t, "order")}
	return string(row.AppendJSON(nil))
}

func requireRows(t rapid.TB, text string, truncated bool) Reply {
	t.Helper()
	reply, err := ExtractRows(text, truncated)
	if err != nil {
		t.Fatalf("ExtractRows(%q): %v", text, err)
	}
	return reply
}

func requireEqual[T any](t rapid.TB, name string, expected, actual T) {
	t.Helper()
	if diff := cmp.Diff(expected, actual, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("%s (-expected +actual):\n%s", name, diff)
	}
}

// requireUnchangedRow fails unless NormalizeRow leaves rawRow unchanged and reports no change.
func requireUnchangedRow(t rapid.TB, rawRow string) {
	t.Helper()
	row, err := ParseJSON(rawRow)
	if err != nil {
		t.Fatalf("ParseJSON(%q): %v", rawRow, err)
	}
	requireEqual(t, "changes to "+rawRow, nil, NormalizeRow(&row, testShape))
	requireEqual(t, "normalized row", rawRow, string(row.AppendJSON(nil)))
}

// requireIdempotentNormalization normalizes each row of text and fails if a second normalization changes the result.
func requireIdempotentNormalization(t rapid.TB, text string) {
	t.Helper()
	reply, _ := ExtractRows(text, false)
	for _, rawRow := range reply.Rows {
		row, err := ParseJSON(rawRow)
		if err != nil || row.GetMember(IDKey) == nil {
			continue
		}
		NormalizeRow(&row, testShape)
		normalized := string(row.AppendJSON(nil))
		secondReply := requireRows(t, `{"rows":[`+normalized+`]}`, false)
		requireEqual(t, "second reply", Reply{Rows: []string{normalized}, Complete: true}, secondReply)
		requireUnchangedRow(t, normalized)
	}
}
