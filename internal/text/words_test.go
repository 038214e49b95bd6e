package text

import (
	"slices"
	"testing"
)

func TestIterateWords_SplitsJSONAndUnspacedScripts(t *testing.T) {
	expected := []string{"content", "hi", "josé", "tkt", "07", "王", "伟"}
	actual := slices.Collect(IterateWords(`{"content":"Hi\nJosé\\nTKT-07王伟"}`))
	if !slices.Equal(expected, actual) {
		t.Errorf("words: expected %q, actual %q", expected, actual)
	}
}

func TestReplaceWords_ReplacesOnlyWholeWords(t *testing.T) {
	words := map[string]bool{"ann": true, "lee": true, "王": true, "伟": true}
	for value, expected := range map[string]string{
		"Ann Lee cannot pay Lee.": "* cannot pay *.",
		"未给王伟退款":                  "未给*退款",
		"Annual fees":             "Annual fees",
	} {
		if actual := ReplaceWords(value, words, "*"); actual != expected {
			t.Errorf("ReplaceWords(%q): expected %q, actual %q", value, expected, actual)
		}
	}
}
