package format

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/ingest/record"
)

// The values of InputOptions.Dates.
const (
	dayFirstOrder   = "dmy"
	monthFirstOrder = "mdy"
)

// wildcardSpeaker is the key of InputOptions.Roles that matches every unknown speaker.
const wildcardSpeaker = "*"

var canonicalRoles = []string{domain.RoleUser, domain.RoleAssistant, domain.RoleSystem, domain.RoleTool}

// A Mapping is a compiled domain.InputOptions. It is immutable after NewMapping returns.
type Mapping struct {
	options domain.InputOptions

	keys       fieldKeys
	mappedKeys []string // the normalized values of options.Map
	roleByName map[string]string
	zone       *time.Location

	forcedFamily family         // "" unless options.Format selects one
	formats      []recordFormat // the formats that the options allow, in order of priority
	// hasProductFormats means that the options allow productFormats too.
	hasProductFormats bool
}

// NewMapping compiles options, whose Format and Dates must be in lower case. It ignores a Format that is not in
// ListNames, and returns an error for any other invalid option.
func NewMapping(options domain.InputOptions) (*Mapping, error) {
	if !slices.Contains([]string{"", dayFirstOrder, monthFirstOrder}, options.Dates) {
		return nil, domain.NewOptionError("dates", "%q is unknown: use dmy (day first) or mdy (month first)",
			options.Dates)
	}
	zone, err := time.LoadLocation(options.Zone)
	if err != nil {
		return nil, domain.NewOptionError("zone", "%q is unknown: use an IANA time zone such as Europe/Berlin",
			options.Zone)
	}
	mapping := &Mapping{
		options:      options,
		keys:         defaultKeys,
		roleByName:   maps.Clone(knownNames.roleByName),
		zone:         zone,
		forcedFamily: knownNames.familyByFormat[options.Format],
	}
	if err := mapping.applyRoles(); err != nil {
		return nil, err
	}
	if err := mapping.applyFieldMap(); err != nil {
		return nil, err
	}
	mapping.formats = mapping.selectFormats()
	mapping.hasProductFormats = mapping.allowsProductFormats()
	return mapping, nil
}

func (m *Mapping) applyRoles() error {
	for _, speaker := range slices.Sorted(maps.Keys(m.options.Roles)) {
		role := strings.ToLower(m.options.Roles[speaker])
		if !slices.Contains(canonicalRoles, role) {
			return domain.NewOptionError("role", "%s=%s: the role must be user, assistant, system or tool",
				speaker, role)
		}
		m.roleByName[normalizeSpeaker(speaker)] = role
	}
	return nil
}

// normalizeSpeaker returns the normalized speaker name, or speaker itself if it has no letter or digit.
func normalizeSpeaker(speaker string) string {
	return cmp.Or(record.NormalizeKey(speaker), speaker)
}

func (m *Mapping) applyFieldMap() error {
	keysByField := map[string]**record.KeyList{
		"id":         &m.keys.id,
		"session":    &m.keys.session,
		"messages":   &m.keys.messages,
		"transcript": &m.keys.transcript,
		"role":       &m.keys.role,
		"content":    &m.keys.content,
		"input":      &m.keys.input,
		"output":     &m.keys.output,
		"time":       &m.keys.startTime,
		"order":      &m.keys.order,
		"text":       &m.keys.document,
	}
	for _, field := range slices.Sorted(maps.Keys(m.options.Map)) {
		keys := keysByField[strings.ToLower(field)]
		if keys == nil {
			return domain.NewOptionError("map", "%s: the field is unknown: use FIELD=COLUMN, where FIELD is one of %s",
				field, strings.Join(slices.Sorted(maps.Keys(keysByField)), ", "))
		}
		*keys = record.NewKeyList()
		if key := record.NormalizeKey(m.options.Map[field]); key != "" {
			*keys = record.NewKeyList(key)
			m.mappedKeys = append(m.mappedKeys, key)
		}
	}
	// A name that is mapped to one field is removed from the default names of all other fields.
	for _, keys := range keysByField {
		if names := (*keys).Keys; len(names) > 1 {
			*keys = record.NewKeyList(slices.DeleteFunc(slices.Clone(names), m.isMappedKey)...)
		}
	}
	return nil
}

// isMappedKey reports whether InputOptions.Map assigns the normalized name key to a field.
func (m *Mapping) isMappedKey(key string) bool { return slices.Contains(m.mappedKeys, key) }

// isMapped reports whether list, a field of m.keys, was set by InputOptions.Map.
func (m *Mapping) isMapped(list *record.KeyList) bool {
	return len(list.Keys) == 1 && m.isMappedKey(list.Keys[0])
}

// isGroupedByID reports whether the mapped id field identifies conversations, so that session fields do not.
func (m *Mapping) isGroupedByID() bool {
	return m.isMapped(m.keys.id) && !m.isMapped(m.keys.session)
}

// checkMappedKeys returns an error if node is an object, and neither it nor the first item of one of its arrays has
// a member that InputOptions.Map names.
func (m *Mapping) checkMappedKeys(node *record.Node) error {
	for _, key := range m.mappedKeys {
		if node.IsObject() && !node.HasMember(key) && !hasKeyInFirstItem(node, key) {
			return domain.NewRejectionError(domain.RejectionMissingMappedField, node.ListFieldNames(),
				"expected the mapped field %q, but %s", key, node.DescribeFields())
		}
	}
	return nil
}

func hasKeyInFirstItem(node *record.Node, key string) bool {
	for member := range node.YieldChildren {
		if member.DecodeEmbeddedJSON().GetItem(0).HasMember(key) {
			return true
		}
	}
	return false
}
