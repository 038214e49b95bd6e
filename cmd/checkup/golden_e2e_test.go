//go:build e2e

package main_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/checkup/checkup/internal/testutil"
)

func TestGolden_PDFReport(t *testing.T) {
	f := newGoldenFixture(t)
	f.runTaskCommand(exitPartial, "run", "shop.jsonl", "--agent=shop")
	golden := f.newGoldenFile("report/model_pdf")
	golden.recordCommands("report --by plan --output report.pdf")
	text, err := exec.Command("pdftotext", "-raw", filepath.Join(f.Directory, "report.pdf"), "-").Output()
	testutil.RequireNoError(t, err)
	// Line breaks depend on the installed fonts and TeX version, so the text is recorded one sentence per line.
	words := strings.Join(strings.Fields(string(text)), " ")
	golden.addSection("text of report.pdf", strings.ReplaceAll(words, ". ", ".\n")+"\n")
}
