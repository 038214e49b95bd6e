package postgres

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/checkup/checkup/internal/testutil"
)

// TestFindBinDirectory modifies binDirectoryPatterns, so it must not run in parallel.
func TestFindBinDirectory(t *testing.T) {
	root := t.TempDir()
	for relativePath, output := range map[string]string{
		"9.6/postgres": "postgres (PostgreSQL) 9.6.24",
		"15/postgres":  "postgres (PostgreSQL) 15.4 (Debian 15.4-1)",
		"18/postgres":  "postgres (PostgreSQL) 18beta1",
		"path/apt-get": "",
	} {
		path := filepath.Join(root, relativePath)
		testutil.RequireNoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		testutil.RequireNoError(t, os.WriteFile(path, []byte("#!/bin/sh\necho '"+output+"'\n"), 0o755))
	}
	originalPatterns := binDirectoryPatterns
	t.Cleanup(func() { binDirectoryPatterns = originalPatterns })

	for name, test := range map[string]struct {
		pathDirectory       string
		pattern             string
		configuredDirectory string
		dataVersion         int
		expectedDirectory   string
		expectedError       string
	}{
		"newest version":       {pattern: "*", expectedDirectory: "18"},
		"PATH before patterns": {pathDirectory: "15", pattern: "*", expectedDirectory: "15"},
		"data version":         {pathDirectory: "18", pattern: "*", dataVersion: 15, expectedDirectory: "15"},
		"configured directory": {pathDirectory: "18", configuredDirectory: "15", expectedDirectory: "15"},
		"not installed":        {expectedError: "sudo apt-get install postgresql"},
		"unsupported version":  {pattern: "9*", expectedError: "requires Postgres 14 or later and found only 9 in"},
		"data version not installed": {
			pattern:       "18",
			dataVersion:   15,
			expectedError: "written by Postgres 15, which was not found (only 18 in",
		},
		"invalid configured directory": {
			pattern:             "*",
			configuredDirectory: "typo",
			expectedError:       "CHECKUP_POSTGRES_BIN is",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("PATH", filepath.Join(root, "path")+":"+filepath.Join(root, test.pathDirectory))
			binDirectoryPatterns = []string{filepath.Join(root, test.pattern)}
			configuredDirectory := ""
			if test.configuredDirectory != "" {
				configuredDirectory = filepath.Join(root, test.configuredDirectory)
			}
			directory, err := findBinDirectory(t.Context(), configuredDirectory, test.dataVersion)
			if test.expectedError != "" {
				testutil.RequireErrorContains(t, err, test.expectedError)
				return
			}
			testutil.RequireNoError(t, err)
			testutil.AssertEqual(t, "directory", test.expectedDirectory, filepath.Base(directory))
		})
	}
}
