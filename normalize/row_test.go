package normalize

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestNormalizeRow_ValidRowsUnchanged(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var rows []string
		for range rapid.IntRange(0, 4).Draw(t, "rowCount") {
			rows = append(rows, drawValidRow(t))
		}
		reply := requireRows(t, `{"rows":[`+strings.Join(rows, ",\n")+"]}", false)
		requireEqual(t, "reply", Reply{Rows: rows, Complete: true}, reply)
		for _, row := range rows {
			requireUnchangedRow(t, row)
		}
	})
}

func TestNormalizeRow_Idempotent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		row := Value{Type: Object}
		for _, key := range []string{IDKey, "note", "level", "tags", "ex\x00tra"} {
			prefix := rapid.SampledFrom([]string{"", "\x00"}).Draw(t, "prefix")
			row.Items = append(row.Items, newStringMember(key, prefix+specialTextGenerator.Draw(t, key)))
		}
		requireIdempotentNormalization(t, "```\n["+string(row.AppendJSON(nil))+",]\n```")
	})
}
