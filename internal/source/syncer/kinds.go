package syncer

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/source"
	"github.com/checkup/checkup/internal/source/objectstore"
	"github.com/checkup/checkup/store"
)

// productNamePattern matches a probable misspelling of a tracing product.
var productNamePattern = regexp.MustCompile(`^(?i)lang[a-z-]*$`)

// ResolveAddress validates newSource.Address, and returns the normalized address to store. It reads no credentials and
// sends no request.
func ResolveAddress(newSource domain.Source) (string, error) {
	address := newSource.Address
	switch {
	case isTracingAddress(address):
		_, err := parseTracingAddress(address)
		return address, err
	case newSource.WriteBack:
		return "", domain.Errorf(domain.CodeInvalid, "write-back needs a langfuse or langsmith source")
	case objectstore.IsURL(address):
		_, err := objectstore.ParseLocation(address, newSource.Input)
		return address, err
	case address == "" || address == "-":
		return "", domain.Errorf(domain.CodeInvalid, "a source cannot read standard input: give a path or a URL")
	}
	if _, err := os.Stat(address); err != nil && productNamePattern.MatchString(address) {
		return "", domain.Errorf(domain.CodeInvalid,
			"%q is neither langfuse, langsmith nor an existing path: write ./%[1]s for a path that will exist later",
			address)
	}
	path, err := filepath.Abs(address)
	if err != nil {
		return "", fmt.Errorf("resolve path %q: %w", address, err)
	}
	return path, nil
}

// openReader returns the reader for the kind of stored.Address.
func openReader(db *store.Store, stored domain.Source) (source.Reader, error) {
	switch {
	case isTracingAddress(stored.Address):
		return openTracingReader(stored.Address)
	case objectstore.IsURL(stored.Address):
		location, err := objectstore.ParseLocation(stored.Address, stored.Input)
		getImportedObjects := func(ctx context.Context, fingerprints []int64) (domain.ObjectStates, error) {
			return db.GetImportedObjects(ctx, stored.ID, fingerprints)
		}
		return objectstore.Reader{Location: location, GetImportedObjects: getImportedObjects}, err
	case filepath.IsAbs(stored.Address):
		return source.Files{Patterns: []string{stored.Address}, Options: stored.Input}, nil
	default:
		return nil, fmt.Errorf("the address of source %s is of an unknown kind: upgrade checkup", stored.Name)
	}
}
