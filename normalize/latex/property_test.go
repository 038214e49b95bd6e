package latex

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

// allRulesProfile enables the rules that depend on a profile and edit existing text.
var allRulesProfile = Profile{UnicodeMath: true, Tables: []string{"kit"}}

// testTokens are concatenated into random texts to which several rules apply.
var testTokens = []string{
	"\n", "\n", " ", "{", "}", "}", "%", "x", "名", "(", ")", "&", "|", `"`, "[", "]", `\\`, `\%`, "18", "\n```\n",
	"\n```latex\n", "\n```python\n", `\def\a{`, `\write18`, `\write`, `\immediate`, `\input`, `\directlua{`,
	`\verb|`, `\documentclass{a}`, `\begin{document}`, `\end{document}`, `\section{a}`, `\begin{verbatim}`,
	`\end{verbatim}`, `\mathbf{`, `\mathbf`, `\hat{`, `\hat`, `\begin{kit}`, `\end{kit}`, `\item `, `\let`,
	`\usepackage{minted}`, `\begin{minted}{c}`, `\end{minted}`, `\mintinline{c}`, `\setmainfont{x}`,
}

// generateText returns a concatenation of up to 30 random elements of tokens.
func generateText(t *rapid.T, tokens []string) string {
	return strings.Join(rapid.SliceOfN(rapid.SampledFrom(tokens), 0, 30).Draw(t, "tokens"), "")
}

// requireInvariants stops the test unless cleaning input, as a fragment and as a main file, is idempotent, reports a
// change if and only if it makes one, reports only line numbers within input, and preserves valid UTF-8.
func requireInvariants(t rapid.TB, input string) {
	t.Helper()
	for name, clean := range map[string]cleanFunc{
		"CleanFragment": CleanFragment,
		"CleanMainFile": func(text string) (string, []Note) {
			file := cleanMainFile(allRulesProfile, text).ReplaceFonts([]string{"x"})
			return file.Text, file.Notes
		},
	} {
		output, notes := clean(input)
		secondOutput, _ := clean(output)
		if secondOutput != output {
			t.Fatalf("%s of %q: second pass: expected %q, actual %q", name, input, output, secondOutput)
		}
		isChanged := output != input
		hasChangeNote := slices.ContainsFunc(notes, func(note Note) bool { return !note.Warning })
		if isChanged != hasChangeNote {
			t.Fatalf("%s of %q to %q: expected a change note: %t, actual %v", name, input, output, isChanged, notes)
		}
		lineCount := strings.Count(input, "\n") + 1
		if slices.ContainsFunc(notes, func(note Note) bool { return note.Line > lineCount }) {
			t.Fatalf("%s of %q: expected line numbers up to %d, actual %v", name, input, lineCount, notes)
		}
		if utf8.ValidString(input) && !utf8.ValidString(output) {
			t.Fatalf("%s of %q: expected valid UTF-8, actual %q", name, input, output)
		}
	}
}

func TestClean_Invariants(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { requireInvariants(t, generateText(t, testTokens)) })
}

func TestCleanMainFile_PreservesCommentsAndVerbatim(t *testing.T) {
	tokens := slices.DeleteFunc(slices.Clone(testTokens), func(token string) bool { return token == `\end{verbatim}` })
	rapid.Check(t, func(t *rapid.T) {
		content := generateText(t, tokens)
		verbatim := "\\begin{verbatim}\n" + content + "\n\\end{verbatim}\n"
		comment := "%" + strings.ReplaceAll(content, "\n", "\n%")
		expected := `\symbf{x}` + verbatim + comment
		actual := cleanMainFile(allRulesProfile, `\mathbf{x}`+verbatim+comment).Text
		if actual != expected {
			t.Fatalf("text: expected %q, actual %q", expected, actual)
		}
	})
}

func FuzzClean(f *testing.F) {
	f.Add(strings.Join(testTokens, ""))
	f.Add("```latex\n\\def\\a{%}\\hat{\\mathbf{x}}\\begin{kit}\\item a (b)\\end{kit}\\write18{a}\n```")
	f.Fuzz(func(t *testing.T, text string) { requireInvariants(t, text) })
}

// BenchmarkCleanMainFile_RepeatedTokens cleans texts that repeat one unclosed token. Equal throughput at both sizes
// shows that the running time is linear.
func BenchmarkCleanMainFile_RepeatedTokens(b *testing.B) {
	for _, size := range []int{64 << 10, 512 << 10} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			b.SetBytes(int64(size * len(testTokens)))
			for b.Loop() {
				for _, token := range testTokens {
					cleanMainFile(allRulesProfile, `\begin{kit}`+strings.Repeat(token, size/len(token)))
				}
			}
		})
	}
}
