package normalize

import (
	"encoding/json/jsontext"
	"testing"
)

func FuzzParseJSON(f *testing.F) {
	for _, seed := range []string{`{"a":[1,2.5e3,null,true],"a":"\u00e9"}`, `[1,]`, `{"a"}`, `"\ud800"`, "1 2"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		expected := jsontext.Value(text)
		expectedErr := expected.Compact(
			allowDuplicateKeys, jsontext.AllowInvalidUTF8(false), jsontext.PreserveRawStrings(false))
		actual, err := ParseJSON(text)
		if (expectedErr == nil) != (err == nil) {
			t.Fatalf("error = %v, expected %v", err, expectedErr)
		}
		if err == nil {
			requireEqual(t, "JSON", string(expected), string(actual.AppendJSON(nil)))
		}
	})
}
