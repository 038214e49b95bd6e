package app

import (
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/checkup/checkup/config"
	"github.com/checkup/checkup/internal/testutil"
)

func TestLoadServerToken_ConcurrentCallsShareOneToken(t *testing.T) {
	cfg := config.Config{Home: filepath.Join(t.TempDir(), "new", "home")}
	tokens := make([]string, 16)
	var group sync.WaitGroup
	for index := range tokens {
		group.Go(func() { tokens[index], _, _ = LoadServerToken(cfg) })
	}
	group.Wait()

	token, path, err := LoadServerToken(cfg)
	testutil.RequireNoError(t, err)
	testutil.AssertEqual(t, "token length", 64, len(token))
	testutil.AssertEqual(t, "distinct tokens", []string{token}, slices.Compact(tokens))
	info, err := os.Stat(path)
	testutil.RequireNoError(t, err)
	testutil.AssertEqual(t, "file mode", 0o600, info.Mode())
}

func TestLoadServerToken_RejectsUnsafeFile(t *testing.T) {
	cfg := config.Config{Home: t.TempDir()}
	_, path, err := LoadServerToken(cfg)
	testutil.RequireNoError(t, err)

	testutil.RequireNoError(t, os.Truncate(path, 0))
	_, _, err = LoadServerToken(cfg)
	testutil.RequireErrorContains(t, err, path, "empty", "delete it")

	testutil.RequireNoError(t, os.Chmod(path, 0o644))
	_, _, err = LoadServerToken(cfg)
	testutil.RequireErrorContains(t, err, path, "mode 0644", "delete it")

	_, _, err = LoadServerToken(config.Config{})
	testutil.RequireErrorContains(t, err, "CHECKUP_TOKEN", "CHECKUP_HOME")
}
