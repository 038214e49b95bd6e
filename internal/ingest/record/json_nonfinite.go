package record

import "bytes"

// nonFiniteNumbers are the literals that Python's json module writes although JSON lacks them. Each replacement
// is a blank value of the same length, so that offsets do not change.
var nonFiniteNumbers = [...]struct{ literal, replacement string }{
	{literal: "NaN", replacement: `"" `},
	{literal: "Infinity", replacement: "null    "},
	{literal: "-Infinity", replacement: "null     "},
}

// replaceNonFiniteNumbers reports whether data starts with NaN or Infinity. If so, it overwrites every such
// literal outside strings in data with a blank value.
func replaceNonFiniteNumbers(data []byte) bool {
	if !replaceNonFinitePrefix(data) {
		return false
	}
	var state stringState
	for i := range data {
		if data[i] >= '-' && !state.isInString {
			replaceNonFinitePrefix(data[i:])
		}
		state.consumeByte(data[i])
	}
	return true
}

// replaceNonFinitePrefix overwrites a non-finite literal at the start of data, and reports whether there was one.
func replaceNonFinitePrefix(data []byte) bool {
	for _, number := range nonFiniteNumbers {
		if bytes.HasPrefix(data, []byte(number.literal)) {
			copy(data, number.replacement)
			return true
		}
	}
	return false
}
