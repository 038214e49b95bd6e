package render

import (
	"fmt"
	"testing"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/testutil"
)

func TestResolveReportFormat(t *testing.T) {
	for _, test := range []struct {
		name       string
		outputPath string
		expected   Format
	}{
		{expected: TextFormat},
		{outputPath: "report.txt", expected: TextFormat},
		{outputPath: "report.HTM", expected: HTMLFormat},
		{outputPath: "report.pdf", expected: PDFFormat},
		{name: "MD", expected: MarkdownFormat},
		{name: "Text", outputPath: "report.json", expected: TextFormat},
	} {
		actual, err := ResolveReportFormat(test.name, test.outputPath)
		testutil.RequireNoError(t, err)
		testutil.AssertEqual(t, fmt.Sprintf("format for %q and %q", test.name, test.outputPath), test.expected, actual)
	}
}

func TestFormats_InvalidValues(t *testing.T) {
	_, unknownNameErr := ResolveReportFormat("csv", "")
	_, inputPathErr := ResolveReportFormat("json", "logs.JSONL")
	_, resultFormatErr := ParseResultFormat("html")
	for expected, err := range map[string]error{
		"use text, markdown, json, html, pdf": unknownNameErr,
		"logs.JSONL":                          inputPathErr,
		"use table, jsonl, csv":               resultFormatErr,
	} {
		testutil.RequireErrorContains(t, err, expected)
		testutil.AssertEqual(t, "has CodeInvalid", true, domain.HasCode(err, domain.CodeInvalid))
	}
}
