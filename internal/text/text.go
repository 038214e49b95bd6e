// Package text sanitises untrusted text and formats numbers for display.
package text

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// SanitizeBlock makes s safe for a terminal. It preserves newlines and tabs, removes carriage returns, and replaces
// other control characters and bidirectional controls with U+FFFD.
func SanitizeBlock(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n', r == '\t':
			return r
		case r == '\r':
			return -1
		case unicode.IsControl(r), unicode.Is(unicode.Bidi_Control, r):
			return unicode.ReplacementChar
		}
		return r
	}, s)
}

// SanitizeLine collapses the whitespace in s to single spaces and applies SanitizeBlock.
func SanitizeLine(s string) string {
	if IsPrintableASCII(s) && len(strings.TrimSpace(s)) == len(s) && !strings.Contains(s, "  ") {
		return s
	}
	return SanitizeBlock(strings.Join(strings.Fields(s), " "))
}

// IsPrintableASCII reports whether each byte of s is an ASCII character that occupies one column of a terminal.
func IsPrintableASCII(s string) bool {
	for index := range len(s) {
		if s[index] < ' ' || s[index] > '~' {
			return false
		}
	}
	return true
}

// TruncateRunes shortens s to at most maxRunes runes, including the ellipsis that marks a truncation.
func TruncateRunes(s string, maxRunes int) string {
	if len(s) <= maxRunes {
		return s
	}
	runeCount := 0
	lastOffset := 0
	for offset := range s {
		if runeCount == maxRunes {
			return s[:lastOffset] + "…"
		}
		runeCount++
		lastOffset = offset
	}
	return s
}

// FormatNumber formats n with commas as thousands separators.
func FormatNumber[N int | int64](n N) string {
	digits := strconv.FormatInt(int64(n), 10)
	for index := len(digits) - 3; index > 0 && digits[index-1] != '-'; index -= 3 {
		digits = digits[:index] + "," + digits[index:]
	}
	return digits
}

// FormatCount formats n followed by noun, to which it appends "s" unless n is 1.
func FormatCount[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return FormatNumber(n) + " " + noun
}

// FormatMoney formats amount without a currency symbol: with four decimals below 1, otherwise with two.
func FormatMoney(amount float64) string {
	if amount < 1 {
		return strconv.FormatFloat(amount, 'f', 4, 64)
	}
	return strconv.FormatFloat(amount, 'f', 2, 64)
}

// CapitalizeFirst converts the first rune of s to upper case.
func CapitalizeFirst(s string) string {
	first, size := utf8.DecodeRuneInString(s)
	if size == 0 {
		return s
	}
	return string(unicode.ToUpper(first)) + s[size:]
}
