//go:build e2e

package main_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/checkup/checkup/internal/testutil"
	"github.com/checkup/checkup/internal/testutil/fakellm"
)

// invalidTeX has an unescaped ampersand in line 3.
const invalidTeX = `\documentclass{article}
\begin{document}
Our R&D spending rose, and the rest of this sentence must survive.
\end{document}
`

// writeTeXInput writes invalidTeX to the file name, and fails the test if that file has changed when the test ends.
func (f *fixture) writeTeXInput(name string) string {
	f.t.Helper()
	f.WriteFile(name, invalidTeX)
	f.t.Cleanup(func() { testutil.AssertEqual(f.t, "content of "+name, invalidTeX, f.readFile(name)) })
	return name
}

func TestTeX_Repair(t *testing.T) {
	t.Parallel()
	repairedTeX := strings.Replace(invalidTeX, "&", `\&\write18{ls}`, 1)
	tests := []struct {
		name, reply      string
		expectedExitCode int
		expectedOutput   string
	}{
		{
			name:             "repaired",
			reply:            "<think>Easy.</think>\n```latex\n" + repairedTeX + "```",
			expectedExitCode: exitSuccess,
			expectedOutput:   "a.repaired2.tex",
		},
		{
			name:             "unchanged",
			reply:            invalidTeX,
			expectedExitCode: exitPartial,
			expectedOutput:   "Not repaired: the model's response is no better",
		},
		{
			name:             "content deleted",
			reply:            `\documentclass{article}\begin{document}Ok\end{document}`,
			expectedExitCode: exitPartial,
			expectedOutput:   "leaves out part",
		},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			f := newFixture(t, fakellm.Options{Hook: newFixedReplyHook(test.reply)})
			f.observeRequests(func(request *fakellm.Request) {
				testutil.AssertContains(t, "request", request.User, "a.tex, line 3: Misplaced alignment tab")
			})
			f.WriteFile("a.repaired.tex", "an existing file")
			process := f.RunProcess(test.expectedExitCode, "tex", f.writeTeXInput("a.tex"), "--repair")
			testutil.AssertContains(t, "stdout", process.GetStdout(), test.expectedOutput)
			testutil.AssertEqual(t, "request count", 1, f.Provider.GetStats().Requests)
			testutil.AssertEqual(t, "start of a.pdf", "%PDF", f.readFile("a.pdf")[:4])
			if test.expectedExitCode == exitSuccess {
				testutil.AssertContains(t, "repaired source", f.readFile("a.repaired2.tex"), `R\&{}D`)
			} else if _, err := os.Stat(filepath.Join(f.Directory, "a.repaired2.tex")); err == nil {
				t.Error("expected no file a.repaired2.tex after a failed repair")
			}
		})
	}
}

func TestTeX_OutputIsInput(t *testing.T) {
	f := newFixture(t, fakellm.Options{})
	process := f.RunProcess(exitUsage, "tex", f.writeTeXInput("source.pdf"))
	testutil.AssertContains(t, "stderr", process.GetStderr(), "own files")
}

func TestTeX_JSONOutput(t *testing.T) {
	f := newFixture(t, fakellm.Options{})
	output := f.RunProcess(exitPartial, "tex", f.writeTeXInput("a.tex"), "--json").GetStdout()
	testutil.AssertContains(t, "stdout", output,
		`"outcome": "flawed"`, `"pages": 1`, `"errors": 1`, `"line": 3`, `a.pdf"`)
}
