package main_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/checkup/checkup/internal/testutil"
)

// yearlyCron is the cron expression of schedules in golden tests. normalizeOutput replaces its next run time.
const yearlyCron = "17 6 1 1 *"

var updateGoldenFiles = flag.Bool("update", false, "rewrite the golden files with the actual output")

// A goldenFile collects output as titled sections, for comparison with one file in testdata/golden.
type goldenFile struct {
	fixture *fixture
	path    string
	content strings.Builder
}

// newGoldenFile returns an empty goldenFile, which is compared with the file name+".txt" in testdata/golden when the
// test ends.
func (f *fixture) newGoldenFile(name string) *goldenFile {
	golden := &goldenFile{fixture: f, path: filepath.Join("testdata", "golden", name+".txt")}
	f.t.Cleanup(golden.compareContent)
	return golden
}

func (g *goldenFile) addSection(title, body string) {
	fmt.Fprintf(&g.content, "=== %s\n%s", title, body)
	if body != "" && !strings.HasSuffix(body, "\n") {
		g.content.WriteString("\n--- no final newline\n")
	}
}

// recordCommands calls recordCommand with each of commandLines, split at spaces.
func (g *goldenFile) recordCommands(commandLines ...string) {
	g.fixture.t.Helper()
	for _, commandLine := range commandLines {
		g.recordCommand(strings.Fields(commandLine)...)
	}
}

// progressLinePattern matches progress lines and log records on stderr, whose number depends on timing.
var progressLinePattern = regexp.MustCompile(`(?m)^(Task \d+: |time=).*\n`)

// recordCommand runs checkup with args, and records its exit code and output.
func (g *goldenFile) recordCommand(args ...string) {
	g.fixture.t.Helper()
	process := g.fixture.StartProcess(args...)
	exitCode := process.WaitForExit()
	g.addSection(fmt.Sprintf("checkup %s (exit %d)", strings.Join(args, " "), exitCode), process.GetStdout())
	stderr := progressLinePattern.ReplaceAllString(process.GetStderr(), "")
	if stderr != "" {
		g.content.WriteString("--- stderr\n" + stderr)
	}
}

func (g *goldenFile) compareContent() {
	t := g.fixture.t
	actual := []byte(g.fixture.normalizeOutput(g.content.String()))
	if *updateGoldenFiles {
		if !t.Failed() {
			testutil.RequireNoError(t, os.MkdirAll(filepath.Dir(g.path), 0o755))
			testutil.RequireNoError(t, os.WriteFile(g.path, actual, 0o644))
		}
		return
	}
	expected, err := os.ReadFile(g.path)
	testutil.RequireNoError(t, err)
	difference := diff.Diff("expected", expected, "actual", actual)
	if difference != nil {
		t.Errorf("%s differs; if the change is intended, run the test with -update:\n%.8000s", g.path, difference)
	}
}

var (
	testStartTime = time.Now().UTC()

	timestampPattern = regexp.MustCompile(`(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d)(:\d\d(\.\d+)?)?`)
	longDatePattern  = regexp.MustCompile(`(\d\d? [A-Z][a-z]+ \d{4})(, \d\d:\d\d)?`)

	// No two of these patterns overlap, so their order does not matter.
	replacementByPattern = map[*regexp.Regexp]string{
		regexp.MustCompile(`127\.0\.0\.1:\d{5}`):             "<address>",
		regexp.MustCompile(`("latencyMillis": ?)\d+`):        "${1}0",
		regexp.MustCompile(`Postgres \d+\.\d+( \([^)]*\))?`): "Postgres <version>",
		regexp.MustCompile(`("version": ?)"[^"]*"`):          `${1}"<version>"`,
		regexp.MustCompile(`\d{4}-01-01[T ]06:17(:00)?`):     "<next run>",
		regexp.MustCompile(`(dy="33">)\d\d? [A-Z][a-z]{2}<`): "${1}<day><",
		regexp.MustCompile(`(?s)<style>.*?</style>`):         "<style>...</style>",
		regexp.MustCompile(`style-src &#39;sha256-[^"]*`):    "style-src <hash>",
	}
)

// normalizeOutput returns output without stylesheets, and with placeholders for the values that differ between runs.
func (f *fixture) normalizeOutput(output string) string {
	output = strings.ReplaceAll(output, f.Directory, "<directory>")
	for pattern, replacement := range replacementByPattern {
		output = pattern.ReplaceAllString(output, replacement)
	}
	output = replaceCurrentTimes(output, timestampPattern, "$1 $2", "2006-01-02 15:04", time.Minute)
	return replaceCurrentTimes(output, longDatePattern, "$1", "2 January 2006", day)
}

// replaceCurrentTimes replaces each match of pattern in text with a placeholder if its timestamp is within this test
// run, allowing for precision. template expands a match to a timestamp in the time format layout.
func replaceCurrentTimes(text string, pattern *regexp.Regexp, template, layout string, precision time.Duration) string {
	return pattern.ReplaceAllStringFunc(text, func(match string) string {
		parsed, err := time.Parse(layout, pattern.ReplaceAllString(match, template))
		if err != nil || parsed.Before(testStartTime.Truncate(precision)) || parsed.After(time.Now()) {
			return match
		}
		return "<time>"
	})
}
