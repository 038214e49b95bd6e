package format

import (
	"slices"
	"testing"

	"github.com/checkup/checkup/internal/ingest/record"
	"github.com/checkup/checkup/internal/testutil"
)

// A name that is not normalized never matches, and a name that is registered with two meanings affects the parsing of
// another product.
func TestProducts_NamesAreNormalizedAndConsistent(t *testing.T) {
	prefixFields := []attributeField{attributeInputPrefix, attributeOutputPrefix, attributeToolsPrefix}
	for _, entry := range products {
		for name, role := range invertNames(entry.roleNames) {
			assertNormalizedNames(t, name)
			testutil.AssertEqual(t, "role of "+name, role, knownNames.roleByName[name])
		}
		for name, kind := range invertNames(entry.partTypes) {
			assertNormalizedNames(t, name)
			testutil.AssertEqual(t, "part kind of "+name, kind, knownNames.partKindByType[name])
		}
		for field, names := range entry.attributes {
			if !slices.Contains(prefixFields, attributeField(field)) {
				assertNormalizedNames(t, names...)
			}
		}
	}
}

func assertNormalizedNames(t *testing.T, names ...string) {
	t.Helper()
	for _, name := range names {
		testutil.AssertEqual(t, "normalized name", record.NormalizeKey(name), name)
	}
}
