package normalize

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestExtractRows_WrappedRowUnchanged(t *testing.T) {
	templates := []string{
		"```json\n{\"rows\":[%]}\n```",
		`Sure [1]: {"rows":[%]} Bye {now}`,
		`<think>{"rows":[]}</think>[%]`,
		"a \"draft</think>\n{ // note\n\"rows\":[%,],}",
		`{"data":{"rows":[%]}}`,
		`[{"rows":[%]}]`,
		"%",
	}
	rapid.Check(t, func(t *rapid.T) {
		row := drawValidRow(t)
		template := rapid.SampledFrom(templates).Draw(t, "template")
		reply := requireRows(t, strings.Replace(template, "%", row, 1), false)
		requireEqual(t, "Rows", []string{row}, reply.Rows)
		requireEqual(t, "Complete", true, reply.Complete)
		if len(reply.Changes) == 0 {
			t.Fatal("Changes is empty, expected at least one")
		}
	})
}

func TestExtractRows_TruncatedReply(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := `{"rows":[`
		var rows []string
		var rowEnds []int
		for range 3 {
			row := drawValidRow(t)
			rows = append(rows, row)
			rowEnds = append(rowEnds, len(text)+len(row))
			text += row + ","
		}
		length := rapid.IntRange(rowEnds[0], len(text)).Draw(t, "length")
		completeRowCount, _ := slices.BinarySearch(rowEnds, length+1)

		reply := requireRows(t, text[:length], true)
		completeRows := slices.DeleteFunc(reply.Rows, func(row string) bool {
			_, err := ParseJSON(row)
			return errors.Is(err, ErrTruncatedJSON)
		})
		requireEqual(t, "complete rows", rows[:completeRowCount], completeRows)
		requireEqual(t, "Complete", false, reply.Complete)
	})
}

func TestExtractRows_IgnoresReasoning(t *testing.T) {
	const (
		finalRow = `{"rowId":"r1","note":"final"}`
		final    = `{"rows":[` + finalRow + `]}`
		draft    = `{"rows":[{"rowId":"r1","note":"draft"}]}`
	)
	testCases := map[string]struct {
		text        string
		truncated   bool
		expectedErr error
	}{
		"unterminated string in draft": {
			text: `Try {"rows":[{"rowId":"r1","note":"draft"},{"note":"hm </think>` + final,
		},
		"closing tag quoted in reasoning": {
			text: "<think>It wrote </think> itself. " + draft + "</think>" + final,
		},
		"think block after prose": {text: "Hello <think>" + draft, expectedErr: ErrUnfinishedReasoning},
		"truncated without opening tag": {
			text: "Let me see. " + draft + " But wait, the", truncated: true, expectedErr: ErrUnfinishedReasoning,
		},
		"no content after reasoning":   {text: draft + "</think>", expectedErr: ErrNoAnswer},
		"truncated answer after draft": {text: draft + "\n" + final[:34], truncated: true, expectedErr: ErrAmbiguous},
	}
	for name, testCase := range testCases {
		t.Run(name, func(t *testing.T) {
			reply, err := ExtractRows(testCase.text, testCase.truncated)
			if !errors.Is(err, testCase.expectedErr) {
				t.Fatalf("error = %v, expected %v", err, testCase.expectedErr)
			}
			if err == nil {
				requireEqual(t, "Rows", []string{finalRow}, reply.Rows)
			}
		})
	}
}

func TestExtractRows_HashAfterUnescapedQuote(t *testing.T) {
	reply := requireRows(t, `{"rows":[{"rowId":"r1","note":"Check order "#W12" first"`+"\n}]}", false)
	if row, err := ParseJSON(reply.Rows[0]); err == nil {
		t.Errorf("row = %s, expected a syntax error", row.AppendJSON(nil))
	}
}

func FuzzExtractRows(f *testing.F) {
	f.Add(`{"rows":[{"rowId":"r1","tags":"[\"a\"]","level":"Low."}]}`)
	f.Add("<think>{</think>```json\n[{\"rowId\":\"r\n1\",},/*x*/]")
	f.Add(`{"a":{"rows":"[{\"rowId\":\"r1\"}]"}}`)
	f.Add(`[[{"rowId":"r1","tags":"a\u0000"}]] # x`)
	f.Fuzz(func(t *testing.T, text string) {
		requireIdempotentNormalization(t, text)
	})
}

// BenchmarkExtractRows_RepeatedToken measures 1 MB replies that repeat one token. The running time must be linear in
// their size.
func BenchmarkExtractRows_RepeatedToken(b *testing.B) {
	const prefix = `x{"rows":[`
	for _, token := range []string{"[", `{"`, "{#", "/*", `\`, "x<think>", `{"rows":[]}`, `",`, " "} {
		text := prefix + strings.Repeat(token, (1<<20)/len(token)) + "</think>"
		b.Run(token, func(b *testing.B) {
			for b.Loop() {
				_, _ = ExtractRows(text, false)
				_, _ = ExtractRows(text[len(prefix):], false)
			}
		})
	}
}
