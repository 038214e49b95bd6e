package store

import (
	"encoding/json/jsontext"
	"regexp"
	"strings"
	"unicode"

	"github.com/checkup/checkup/internal/text"
)

// lowerMetadataSQL is the metadata of conversation c as jsonb, with ASCII letters in lower case. A number that could
// overflow the type numeric becomes a string. The second pattern also matches strings, to skip the digits within them.
const lowerMetadataSQL = `lower(CASE
	WHEN octet_length(c.metadata::text) > 15000 OR c.metadata::text COLLATE "C" ~ '[eE][+-]?[0-9]{4,}[],}[:space:]]'
	THEN regexp_replace(c.metadata::text COLLATE "C",
		$$"((?:[^"\\]|\\.)*)"|(-?[0-9.]+[eE][+-]?[0-9]{4,}|-?[0-9.]{255,}(?:[eE][+-]?[0-9]+)?)$$, $$"\1\2"$$, 'g')
	ELSE c.metadata::text END COLLATE "C")::jsonb`

// An Operator compares a stored value with the value of a ValueCondition.
type Operator string

// Values of Operator. The others are "<", "<=", ">" and ">=".
const (
	OperatorEqual    Operator = "="
	OperatorNotEqual Operator = "!="
	OperatorContains Operator = "~"
)

// IsOrdering reports whether o is "<", "<=", ">" or ">=".
func (o Operator) IsOrdering() bool {
	return o != OperatorEqual && o != OperatorNotEqual && o != OperatorContains
}

// A ValueCondition compares the values at one path of a JSON document. A list matches if one element does, and with
// OperatorNotEqual if no element is equal.
type ValueCondition struct {
	Keys     []string
	Operator Operator
	// Text is compared with strings. Equality and OperatorContains ignore letter case.
	Text string
	// Literal is Text as a JSON number, boolean or null, or "". The literal null also equals a missing value.
	Literal string
}

// buildPredicate returns the SQL/JSON path predicate for one value, without the negation of OperatorNotEqual.
func (c ValueCondition) buildPredicate() string {
	pattern := buildCaseInsensitivePattern(c.Text)
	switch {
	case c.Operator.IsOrdering() && c.Literal != "":
		// double() also converts numeric strings, such as the cells of a CSV file.
		return `@.double() ` + string(c.Operator) + ` ` + c.Literal
	case c.Operator.IsOrdering():
		return `@ ` + string(c.Operator) + ` ` + quoteJSONString(c.Text)
	case c.Operator != OperatorContains:
		pattern = `^\s*` + pattern + `\s*$`
	}
	predicate := `@ like_regex ` + quoteJSONString(pattern)
	if c.Literal != "" {
		return `@ == ` + c.Literal + ` || ` + predicate
	}
	return predicate
}

// buildMatchSQL returns the condition that a value at one of paths in the jsonb expression document matches condition,
// without the negation of OperatorNotEqual.
func (b *resultSQLBuilder) buildMatchSQL(document string, paths [][]string, condition ValueCondition) string {
	buildExistsSQL := func(predicate string) string {
		alternatives := make([]string, len(paths))
		for index, keys := range paths {
			alternatives[index] = `exists(` + buildJSONPath(keys) + ` ? (` + predicate + `))`
		}
		return `(` + document + ` @@ ` + b.addArg(strings.Join(alternatives, ` || `)) + `::text::jsonpath)`
	}
	matchSQL := buildExistsSQL(condition.buildPredicate()) + ` IS TRUE`
	if condition.Literal == "null" {
		return `(` + matchSQL + ` OR ` + buildExistsSQL(`@ != null`) + ` IS NOT TRUE)`
	}
	return `(` + matchSQL + `)`
}

// buildFieldSQL returns condition for the diagnosis of instance i. An instance without a diagnosis never matches.
func (b *resultSQLBuilder) buildFieldSQL(condition ValueCondition) string {
	// Converting one member to jsonb is faster than converting the whole diagnosis.
	document := `(i.diagnosis -> ` + b.addArg(condition.Keys[0]) + `::text)::jsonb`
	matchSQL := b.buildMatchSQL(document, [][]string{condition.Keys[1:]}, condition)
	matchSQL = b.applyTextPrefilter(matchSQL, `i.diagnosis`, condition)
	return `i.diagnosis IS NOT NULL AND ` + applyNegation(matchSQL, condition.Operator)
}

// buildMetadataSQL returns condition for the metadata of conversation c. The only element of condition.Keys is a
// top-level key or a dot-separated path, in which the case of ASCII letters is ignored.
func (b *resultSQLBuilder) buildMetadataSQL(condition ValueCondition) string {
	key := convertASCIIToLower(condition.Keys[0])
	paths := [][]string{{key}}
	if strings.Contains(key, ".") {
		paths = append(paths, strings.Split(key, "."))
	}
	lowerCondition := condition
	lowerCondition.Text = convertASCIIToLower(condition.Text)
	matchSQL := b.buildMatchSQL(lowerMetadataSQL, paths, lowerCondition)
	if !condition.Operator.IsOrdering() {
		// The text comparison matches a whole list or object, an array index, and keys that differ only in case.
		matchSQL = `((` + buildMetadataValueSQL(b.addArg(condition.Keys[0])) + ` = ` + b.addArg(condition.Text) +
			`) IS TRUE OR ` + matchSQL + `)`
	}
	matchSQL = b.applyTextPrefilter(matchSQL, `c.metadata`, condition)
	return applyNegation(matchSQL, condition.Operator)
}

// applyTextPrefilter returns an equivalent of matchSQL that parses the json in column only if its text can contain the
// value of condition. Searching the text is several times faster than parsing it.
func (b *resultSQLBuilder) applyTextPrefilter(matchSQL, column string, condition ValueCondition) string {
	if condition.Operator.IsOrdering() || condition.Literal == "null" || !isPlainASCII(condition.Text) {
		return matchSQL
	}
	textSQL := `lower(` + column + `::text COLLATE "C")`
	substring := convertASCIIToLower(condition.Text)
	if jsontext.Value(condition.Literal).Kind() == jsontext.KindNumber {
		// All notations of a number have the same significant digits.
		textSQL = `replace(` + column + `::text, '.', '')`
		substring = strings.Trim(strings.ReplaceAll(condition.Literal, ".", ""), "-0")
	}
	// An escape sequence could encode any character.
	return `CASE WHEN strpos(` + textSQL + `, ` + b.addArg(substring) + `) > 0
		OR strpos(` + column + `::text, chr(92) || 'u00') > 0 THEN ` + matchSQL + ` ELSE false END`
}

func applyNegation(matchSQL string, operator Operator) string {
	if operator == OperatorNotEqual {
		return `NOT ` + matchSQL
	}
	return matchSQL
}

// buildJSONPath returns the SQL/JSON path of the values at keys. In lax mode, [*] leaves a scalar unchanged.
func buildJSONPath(keys []string) string {
	var path strings.Builder
	path.WriteString(`$[*]`)
	for _, key := range keys {
		path.WriteString(`.` + quoteJSONString(key) + `[*]`)
	}
	return path.String()
}

func quoteJSONString(value string) string {
	quoted, _ := jsontext.AppendQuote(nil, value) // invalid UTF-8 is replaced
	return string(quoted)
}

// buildCaseInsensitivePattern returns a regular expression that matches value in any letter case. In a database with
// the locale C, the case folding of Postgres covers only ASCII.
func buildCaseInsensitivePattern(value string) string {
	var pattern strings.Builder
	for _, character := range value {
		variants := []rune{character}
		for other := unicode.SimpleFold(character); other != character; other = unicode.SimpleFold(other) {
			variants = append(variants, other)
		}
		if len(variants) == 1 {
			pattern.WriteString(regexp.QuoteMeta(string(character)))
		} else {
			pattern.WriteString("[" + string(variants) + "]")
		}
	}
	return pattern.String()
}

// convertASCIIToLower returns the equivalent of lower(value) with the collation C.
func convertASCIIToLower(value string) string {
	return strings.Map(func(character rune) rune {
		if character > unicode.MaxASCII {
			return character
		}
		return unicode.ToLower(character)
	}, value)
}

// isPlainASCII reports whether value has only ASCII characters for which JSON has no two-character escape sequence.
func isPlainASCII(value string) bool {
	return text.IsPrintableASCII(value) && !strings.ContainsAny(value, `"\/`)
}
