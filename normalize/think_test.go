package normalize

import (
	"strings"
	"testing"
)

func TestStartsWithThinkTag(t *testing.T) {
	for content, expected := range map[string]bool{
		"<think>":                            true,
		" \n<thinking>":                      true,
		"<thin":                              false,
		"Hello <think>":                      false,
		strings.Repeat(" ", 256) + "<think>": false,
	} {
		requireEqual(t, content, expected, StartsWithThinkTag([]byte(content)))
	}
}

func TestContainsThinkClose(t *testing.T) {
	for content, expected := range map[string]bool{"a</think>b": true, "a</thinking>": true, "<think>a</thin": false} {
		requireEqual(t, content, expected, ContainsThinkClose([]byte(content)))
	}
}

func TestCutThinkBlock(t *testing.T) {
	for text, expected := range map[string]string{
		"<think>a</think>\nb":  "\nb",
		"a</think>b</think>c":  "b</think>c",
		"<think>no close tag.": "<think>no close tag.",
	} {
		answer, found := CutThinkBlock(text)
		requireEqual(t, "answer", expected, answer)
		requireEqual(t, "found", expected != text, found)
	}
}
