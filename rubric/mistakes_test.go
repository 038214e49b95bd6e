package rubric

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/checkup/checkup/internal/testutil"
)

func loadSourceAsFile(t *testing.T, source string) error {
	t.Helper()
	path := filepath.Join(t.TempDir(), "custom.yaml")
	testutil.RequireNoError(t, os.WriteFile(path, []byte(source), 0o600))
	_, err := LoadRubric(path)
	return err
}

func TestLoadRubric_RejectsMistakesOnlyInFiles(t *testing.T) {
	for source, expected := range map[string]string{
		"rules: [{when: {outcome: eq=SUCCESS}, then: {severity: eq=LOW}, message: x}]": "if outcome is SUCCESS",
		"rules: [{then: {severity: [eq=LOW, ne=LOW]}, message: x}]":                    "no value of severity",
		"fields: {score: {type: integer, minimum: 5, maximum: 1}}":                     "minimum is above maximum",
		"fields: {score: {type: integer, enum: [low, high]}}":                          `"low" is not of the type`,
		"fields: {impact: {values: {LOW: friction, delay, HIGH: harm}}}":               `"delay" seems to continue`,
		"fields: {impact: {values: {low: friction, a delay, high: harm}}}":             `"a delay" seems to continue`,
	} {
		source = "extends: diagnosis\n" + source
		err := loadSourceAsFile(t, source)
		testutil.RequireErrorContains(t, err, expected)
		testutil.RequireErrorContains(t, err, "line 2")
		_, err = ParseRubric([]byte(source))
		testutil.RequireNoError(t, err)
	}
}

func TestLoadRubric_AcceptsSatisfiableFiles(t *testing.T) {
	for _, source := range []string{
		"rules: [{when: {failureMode: eq=other}, then: {severity: oneof=LOW MEDIUM}, message: x}]",
		"rules: [{then: {failureMode: ne=other}, message: x}]",
		"fields: {score: {type: integer, minimum: 1, maximum: 1}}",
		"fields: {impact: {values: {LOW: friction, MEDIUM, HIGH: harm}}}",
	} {
		testutil.RequireNoError(t, loadSourceAsFile(t, "extends: diagnosis\n"+source))
	}
	for _, name := range []string{"diagnosis", "improvement"} {
		testutil.RequireNoError(t, loadSourceAsFile(t, string(mustReadBuiltin(name))))
	}
}
