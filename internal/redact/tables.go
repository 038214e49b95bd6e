package redact

import "strings"

// maxTableRowBytes is the maximum distance in bytes from a label to the end of its table row.
const maxTableRowBytes = 512

// Word lists. Each word has a space on both sides.
const (
	// pipelineCommands are the shell commands with a digit in their name that commonly follow a pipe.
	pipelineCommands = " base32 base58 base64 b2sum md5 md5sum sha1sum sha224sum sha256 sha256sum sha384sum " +
		"sha512sum argon2 bzip2 python2 python3 sqlite3 dos2unix unix2dos "
	// schemaWords are typical of a table cell that describes a password field.
	schemaWords = " min max chars hash hashed string null required optional password authentication "
)

var isDelimiterRowByte = newByteSet("|-+: \r")

// findCellValue returns the start of the value in the cell after the bar at text[bar], which ends a label's cell in a
// Markdown table. It returns -1 if the line is not a table row, or if the cell is a column name or a description.
func findCellValue(text string, bar int) int {
	previousLines := text[max(0, bar-maxTableRowBytes):bar]
	before := previousLines[strings.LastIndexByte(previousLines, '\n')+1:]
	row, nextLine, _ := strings.Cut(text[bar+1:min(len(text), bar+maxTableRowBytes)], "\n")
	row = strings.ReplaceAll(row, `\|`, `\\`)
	// The row may end inside a JSON string.
	cells, afterRow, hasLastBar := strings.CutLast(row, "|")
	afterRow = strings.TrimSpace(afterRow)
	hasOuterBars := hasLastBar && strings.Contains(before, "|") && (afterRow == "" || afterRow[0] == '"')
	if !hasOuterBars {
		cells = row
		if quote := strings.LastIndexByte(before, '"'); quote >= 0 {
			before = before[quote+1:]
			cells, _, _ = strings.Cut(row, `"`)
		}
		if !isLabelCell(before) {
			return -1
		}
	}
	cell, _, hasMoreCells := strings.Cut(cells, "|")
	value := strings.Trim(cell, " \t\r*")
	firstAlternative, _, _ := strings.Cut(value, `\`)
	hasDigit := strings.ContainsAny(value, digits)
	hasSymbol := strings.ContainsAny(value, "!#$%&@")
	hasTwoCells := !hasMoreCells && strings.Count(before, "|") <= 1
	isHeader := isDelimiterRow(nextLine)
	isTable := hasOuterBars || strings.Contains(previousLines, "-|-") || strings.Contains(previousLines, "- | -")
	var isValue bool
	switch {
	case strings.Contains(value, " ") && strings.ContainsAny(value, letters):
		isPasswordLabel := strings.Contains(strings.ToLower(before), "pass")
		isValue = isPasswordLabel && !isHeader && isPassphraseCell(value, isTable && hasTwoCells)
	case !hasDigit && containsWord(nonPasswords, firstAlternative): // a union type, such as string\|null
	case !hasOuterBars && containsWord(pipelineCommands, value):
	case isHeader:
		// A table of names and values may have its first entry in the header.
		isValue = hasTwoCells && hasDigit && len(value) >= 8
	default:
		isValue = isTable && hasTwoCells || hasDigit || hasSymbol
	}
	if !isValue {
		return -1
	}
	return findRunEnd(text, bar+1, isBlank)
}

// isDelimiterRow reports whether text starts with the row that separates the header of a table from its body.
func isDelimiterRow(text string) bool {
	end := findRunEnd(text, 0, isDelimiterRowByte)
	barCount := strings.Count(text[:end], "|") + strings.Count(text[:end], "+")
	isWholeLine := end == len(text) || text[end] == '\n' || text[end] == '"'
	return strings.Contains(text[:end], "-") && (barCount > 2 || barCount > 0 && isWholeLine)
}

// isLabelCell reports whether cell, the text of a line before a bar, is a short name such as "password" or "API key",
// as opposed to a shell command, a page title or a sentence.
func isLabelCell(cell string) bool {
	const maxLabelWords = 3
	cell = strings.Trim(strings.TrimPrefix(strings.TrimSpace(cell), "|"), " \t*`")
	words := strings.Fields(cell)
	if len(words) == 0 || len(words) > maxLabelWords || strings.ContainsAny(cell, "|$/=(<'") {
		return false
	}
	return len(words) == 1 ||
		isUpper[cell[0]] && !containsWord(predicateWords, words[0]) && !strings.EqualFold(words[0], "forgot")
}

// isPassphraseCell reports whether cell, which has several words, starts with a password and is not a description.
// isValueColumn is true if cell is in the second column of a table with two columns.
func isPassphraseCell(cell string, isValueColumn bool) bool {
	const minUnambiguousWords = 4
	words := strings.Fields(cell)
	if first := words[0]; len(first) >= 8 && strings.ContainsAny(first, digits) && !strings.Contains(first, "-") {
		return isValueColumn && !containsWord(pipelineCommands, first)
	}
	for _, word := range words {
		if containsWord(predicateWords, word) || containsWord(descriptionWords, word) ||
			containsWord(schemaWords, word) || word[0] == '-' {
			return false
		}
	}
	isUnambiguous := len(words) >= minUnambiguousWords || isValueColumn && !isUpper[cell[0]]
	return isUnambiguous && findPassphraseEnd(cell, 0) == len(cell)
}

// isCellStart reports whether the offset start in text is the start of a table cell's content.
func isCellStart(text string, start int) bool {
	return peekByte(text, findRunStart(text, start, isBlank)-1) == '|'
}

// trimToCell returns value, which starts at text[start], up to its first unescaped bar if start is the start of a
// table cell.
func trimToCell(text string, start int, value string) string {
	if !isCellStart(text, start) {
		return value
	}
	for i := range len(value) {
		if value[i] == '|' && peekByte(value, i-1) != '\\' {
			return value[:i]
		}
	}
	return value
}

// findSecretEnd is findRunEnd for set, which contains the bar. If start is the start of a table cell, the run includes
// escaped bars and ends at an unescaped bar.
func findSecretEnd(text string, start int, set *byteSet) int {
	end := findRunEnd(text, start, set)
	for peekByte(text, end) == '\\' && isCellStart(text, start) {
		bar := findRunEnd(text, end, isBackslash)
		if peekByte(text, bar) != '|' {
			break
		}
		end = findRunEnd(text, bar, set)
	}
	return start + len(trimToCell(text, start, text[start:end]))
}
