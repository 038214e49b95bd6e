package normalize

import "slices"

// Kinds of change to a whole reply. The values are stored in the database and must not change.
const (
	ThinkBlock     = "think_block"
	Fence          = "fence"
	Prose          = "prose"
	Comment        = "comment"
	TrailingComma  = "trailing_comma"
	RawNewline     = "raw_newline"
	RepeatedAnswer = "repeated_answer"
	BareArray      = "bare_array"
	BareRow        = "bare_row"
	Wrapper        = "wrapper"
	RowsAsString   = "rows_as_string"
	EnvelopeKey    = "envelope_key"
)

// Kinds of change to one row. The values are stored in the database and must not change.
const (
	EnumSpelling = "enum_spelling"
	Alias        = "alias"
	StringToList = "string_to_list"
	ListAsString = "list_as_string"
	NUL          = "nul"
	RepeatedRow  = "repeated_row"
	LaTeX        = "latex"
	LaTeXWarning = "latex_warning"
	DroppedQuote = "dropped_quote"
)

// A Change is one edit that normalization applied.
type Change struct {
	// Field is the path of the value, or "" for a whole row or reply.
	Field string
	Kind  string
	// Value is the enum value as the model wrote it.
	Value string
	// Message describes a change of kind LaTeX or LaTeXWarning.
	Message string
}

// A kindSet is a set of change kinds in insertion order.
type kindSet []string

func (s *kindSet) addKinds(kinds ...string) {
	for _, kind := range kinds {
		if !slices.Contains(*s, kind) {
			*s = append(*s, kind)
		}
	}
}
