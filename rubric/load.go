package rubric

import (
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// DefaultName is the name of the built-in rubric that is used if none is specified.
const DefaultName = "diagnosis"

//go:embed builtin/*.yaml templates/*.yaml
var embeddedFiles embed.FS

// LoadRubric returns the built-in rubric named nameOrPath, or else parses the file at that path. An empty nameOrPath
// selects DefaultName.
func LoadRubric(nameOrPath string) (*Rubric, error) {
	if nameOrPath == "" {
		nameOrPath = DefaultName
	}
	if isBuiltinName(nameOrPath) {
		return LoadBuiltin(nameOrPath)
	}
	return loadFile(nameOrPath)
}

// loadFile parses the rubric file at path. The file's base name is the default name of the rubric.
func loadFile(path string) (*Rubric, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf(
			"rubric %q is neither a file nor a built-in rubric (%s): create one with `checkup rubric init FILE`",
			path, formatBuiltinNames())
	}
	if err != nil {
		return nil, fmt.Errorf("read rubric: %w", err)
	}
	defer file.Close()

	source, err := io.ReadAll(io.LimitReader(file, maxSourceBytes+1))
	if err != nil {
		return nil, fmt.Errorf("read rubric: %w", err)
	}
	defaultName := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	rubric, err := parseSource(source, defaultName, true)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return rubric, nil
}

// LoadBuiltin returns the built-in rubric named name. Unlike LoadRubric, it never reads the file system.
func LoadBuiltin(name string) (*Rubric, error) {
	if !isBuiltinName(name) {
		return nil, fmt.Errorf("unknown built-in rubric %q: use one of %s", name, formatBuiltinNames())
	}
	return ParseRubric(mustReadBuiltin(name))
}

// ListBuiltinNames returns the names of the built-in rubrics that users can select, starting with DefaultName.
func ListBuiltinNames() []string { return []string{DefaultName, "financials"} }

func isBuiltinName(name string) bool { return slices.Contains(ListBuiltinNames(), name) }

func formatBuiltinNames() string { return strings.Join(ListBuiltinNames(), ", ") }

var loadImprovementRubric = sync.OnceValue(func() *Rubric {
	rubric, err := ParseRubric(mustReadBuiltin("improvement"))
	if err != nil {
		panic(err)
	}
	return rubric
})

// GetImprovementRubric returns the internal rubric with which a model summarizes an improvement item. Its rows have
// the fields title, cause, fix, fixLocation, promptFind and promptReplace.
func GetImprovementRubric() *Rubric { return loadImprovementRubric() }

// GetTemplate returns the commented YAML template for a new rubric of kind. ok is false if kind is unknown.
func GetTemplate(kind string) (source []byte, ok bool) {
	source, err := embeddedFiles.ReadFile("templates/" + kind + ".yaml")
	return source, err == nil
}

// mustReadBuiltin returns the source of the embedded rubric named name. It panics if there is none.
func mustReadBuiltin(name string) []byte {
	source, err := embeddedFiles.ReadFile("builtin/" + name + ".yaml")
	if err != nil {
		panic(err)
	}
	return source
}
