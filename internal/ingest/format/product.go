package format

import (
	"maps"
	"slices"

	"github.com/checkup/checkup/internal/ingest/record"
)

// A product contains the names that the logs of one product use. All fields are optional. The names apply to every
// record, because one log often mixes the formats of several products.
type product struct {
	// formatAliases maps a value of --format to the family that it selects.
	formatAliases map[string]family
	// roleNames maps a role to its normalized speaker names.
	roleNames map[string][]string
	// partTypes maps a kind of content part to its normalized type names.
	partTypes map[partKind][]string
	// attributes contains the names of the product's OpenTelemetry attributes.
	attributes attributeNames
}

// knownNames is the union of all products.
var knownNames = indexProducts(products)

// A nameIndex contains the names of several products, indexed for lookup.
type nameIndex struct {
	familyByFormat map[string]family
	roleByName     map[string]string
	partKindByType map[string]partKind
	attributes     [attributeFieldCount]*record.KeyList
}

func indexProducts(products []product) nameIndex {
	index := nameIndex{
		familyByFormat: map[string]family{},
		roleByName:     map[string]string{},
		partKindByType: map[string]partKind{},
	}
	for _, entry := range products {
		maps.Copy(index.familyByFormat, entry.formatAliases)
		maps.Copy(index.roleByName, invertNames(entry.roleNames))
		maps.Copy(index.partKindByType, invertNames(entry.partTypes))
	}
	for field := range index.attributes {
		var names []string
		for _, entry := range products {
			names = append(names, entry.attributes[field]...)
		}
		index.attributes[field] = record.NewKeyList(names...)
	}
	return index
}

// invertNames returns a map from each name in namesByValue to its value.
func invertNames[T comparable](namesByValue map[T][]string) map[string]T {
	valueByName := map[string]T{}
	for value, names := range namesByValue {
		for _, name := range names {
			valueByName[name] = value
		}
	}
	return valueByName
}

// ListNames returns the sorted values of InputOptions.Format that select a record format.
func ListNames() []string {
	return slices.Sorted(maps.Keys(knownNames.familyByFormat))
}
