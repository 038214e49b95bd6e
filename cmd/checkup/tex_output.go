package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/checkup/checkup/internal/tex"
	"github.com/checkup/checkup/internal/text"
)

// maxPrintedFindings is the maximum number of findings in text output. JSON output has all of them.
const maxPrintedFindings = 30

func (t *texCommand) printSource(document *tex.Document) error {
	source := document.GetSource()
	if t.outputPath != "" {
		if err := t.writeOutputFile(t.outputPath, []byte(source), document.ListFiles()); err != nil {
			return err
		}
	}
	if t.asJSON {
		return t.printJSON(struct {
			Source  string       `json:"source"`
			Changes []tex.Change `json:"changes"`
		}{Source: source, Changes: document.ListChanges()})
	}
	t.printChanges(document.ListChanges())
	if t.outputPath != "" {
		return nil
	}
	if isTerminal(t.stdout) {
		source = text.SanitizeBlock(source)
	}
	t.printStdout("%s", source)
	return nil
}

func (t *texCommand) printChanges(changes []tex.Change) {
	for _, change := range changes {
		if change.Warning {
			change.Message = "Warning: " + change.Message
		}
		t.printStderr("%s%s", formatLocationPrefix(change.File, change.Line), text.SanitizeLine(change.Message))
	}
}

func (t *texCommand) printCompileResult(output texOutput) {
	t.printChanges(output.Changes)
	pdfPath := text.SanitizeLine(output.PDFPath)
	switch output.Outcome {
	case tex.OutcomeClean:
		t.printStdout("Wrote %s: %s.\n", pdfPath, output.FormatSummary())
	case tex.OutcomeFlawed:
		t.printStdout("Wrote %s, but it has defects: %s.\n", pdfPath, output.FormatSummary())
	case tex.OutcomeFailed:
		t.printStdout("No PDF: %s.\n", text.FormatCount(output.Errors, "error"))
	}
	if output.RepairedPath != "" {
		t.printStdout("The PDF was compiled from the model's repair, saved as %s; compare that file with your own.\n",
			text.SanitizeLine(output.RepairedPath))
	} else if output.RepairError != "" {
		t.printStdout("Not repaired: %s.\n", text.SanitizeLine(strings.TrimSuffix(output.RepairError, ".")))
	}
	for _, finding := range output.Findings[:min(len(output.Findings), maxPrintedFindings)] {
		t.printStdout("\n%s%s\n  %s\n", formatLocationPrefix(finding.File, finding.Line),
			text.SanitizeLine(finding.Message), text.SanitizeLine(finding.Action))
	}
	if omittedCount := len(output.Findings) - maxPrintedFindings; omittedCount > 0 {
		t.printStdout("\nand %s more, which --json lists\n", text.FormatNumber(omittedCount))
	}
}

// formatLocationPrefix returns "file:line: ", "file: " if line is 0, or "" if file is empty.
func formatLocationPrefix(file string, line int) string {
	switch {
	case file == "":
		return ""
	case line == 0:
		return text.SanitizeLine(file) + ": "
	}
	return fmt.Sprintf("%s:%d: ", text.SanitizeLine(file), line)
}

// writeOutputFile writes content to path, unless path is the same file as the profile or one of documentFiles.
func (t *texCommand) writeOutputFile(path string, content []byte, documentFiles []string) error {
	if outputInfo, err := os.Stat(path); err == nil {
		inputPaths := []string{t.profilePath}
		for _, name := range documentFiles {
			inputPaths = append(inputPaths, filepath.Join(filepath.Dir(t.inputPath), name))
		}
		for _, inputPath := range inputPaths {
			if inputInfo, err := os.Stat(inputPath); err == nil && os.SameFile(outputInfo, inputInfo) {
				return newUsageError("%s is one of the document's own files; name another with --output", path)
			}
		}
	}
	if err := os.WriteFile(path, content, 0o666); err != nil {
		return fmt.Errorf("cannot write the result: %w; name another path with --output", err)
	}
	return nil
}

// createNumberedTeXFile writes source to the first of stem.tex, stem2.tex, stem3.tex and so on that does not exist,
// and returns its path.
func createNumberedTeXFile(stem, source string) (string, error) {
	path := stem + ".tex"
	for number := 2; ; number++ {
		err := createNewFile(path, []byte(source))
		if !errors.Is(err, fs.ErrExist) {
			return path, err
		}
		path = fmt.Sprintf("%s%d.tex", stem, number)
	}
}

func trimExtension(path string) string { return strings.TrimSuffix(path, filepath.Ext(path)) }
