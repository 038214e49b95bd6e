package tex

import (
	"strings"
	"testing"

	"github.com/checkup/checkup/internal/testutil"
)

const sampleLog = `./a.tex:4: Undefined control sequence.
<argument> \foo 
l.4 \textbf{\foo}

LaTeX Warning: Citation ` + "`k'" + ` on page 1 undefined on input line 5.
Package natbib Warning: Citation ` + "`k'" + ` on page 2 undefined on input line 9.
LaTeX Warning: Reference ` + "`r'" + ` on page iv undefined on input line 5.
checkup: missing figure parts/b.tex:6:x_y
Missing character: There is no ; in font nullfont!
Missing character: There is no 中 (U+4E2D) in font [lmroman10-regular]:mapping=tex-text;!
/usr/share/tex/odd.sty:12: Package odd Error: Too
(odd)                odd.

l.12 \odd
Output written on a.xdv (12 pages, 1044 bytes).
`

func TestParseLog(t *testing.T) {
	log := parseLog(strings.NewReader(sampleLog), false)
	expected := []string{
		`a.tex:4 The command \foo is not defined.`,
		":5 The citation k is not in the bibliography.",
		":5 The reference r has no label.",
		"parts/b.tex:6 The figure x_y is missing and was replaced with a placeholder.",
		"odd.sty:12 TeX error: Package odd Error: Too odd.",
		":0 The font lacks some characters, which are omitted: 中.",
	}
	testutil.AssertEqual(t, "findings", expected, formatFindings(log.findings))
	testutil.AssertEqual(t, "page count", 12, log.pageCount)
	testutil.AssertEqual(t, "isAborted", false, log.isAborted)
}

func FuzzParseLog(f *testing.F) {
	f.Add(sampleLog)
	f.Add("! Emergency stop.\n*** (job aborted, no legal \\end found)")
	f.Fuzz(func(t *testing.T, log string) {
		findings := parseLog(strings.NewReader(log), false).findings
		if !hasError(findings) {
			t.Errorf("expected an error among the findings of a failed pass, actual %+v", findings)
		}
		for _, finding := range append(findings, parseBibTeXLog(log)...) {
			if finding.Message == "" || finding.Action == "" {
				t.Errorf("expected a message and an action, actual %+v", finding)
			}
		}
	})
}
