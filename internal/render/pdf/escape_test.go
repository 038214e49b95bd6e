package pdf

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/checkup/checkup/internal/testutil"
)

// allowedMarkupPattern matches every command that escapeText may write.
var allowedMarkupPattern = regexp.MustCompile(
	`\\(symbol\{\d+\}|[12#$%&]|(Unicode|Arabic)Text\{[^\x00-\x7f]+\}|leavevmode\\beginR\{\}|endR\{\})`)

// checkEscapedText returns an error if TeX would interpret escaped as anything but text.
func checkEscapedText(escaped string) error {
	switch {
	case !utf8.ValidString(escaped):
		return fmt.Errorf("invalid UTF-8 in %q", escaped)
	case strings.ContainsAny(allowedMarkupPattern.ReplaceAllString(escaped, ""), `\{}$&#^_%~`):
		return fmt.Errorf("unescaped special character in %q", escaped)
	case strings.ContainsFunc(escaped, unicode.IsControl):
		return fmt.Errorf("control character in %q", escaped)
	case strings.Count(escaped, `\beginR`) != strings.Count(escaped, `\endR`):
		return fmt.Errorf(`unbalanced \beginR and \endR in %q`, escaped)
	}
	return nil
}

func TestEscapeText_RandomInput(t *testing.T) {
	runes := rapid.OneOf(rapid.Rune(), rapid.RuneFrom([]rune("\\{}$&#^_%~ \n\u0301\u202eاש中")))
	rapid.Check(t, func(t *rapid.T) {
		input := rapid.StringOf(runes).Draw(t, "input")
		if err := checkEscapedText(escapeText(input)); err != nil {
			t.Fatal(err)
		}
	})
}

func FuzzEscape(f *testing.F) {
	f.Add("\\input{x}^^5c\xff 中 مرحبا")
	f.Fuzz(func(t *testing.T, input string) {
		testutil.RequireNoError(t, checkEscapedText(escapeText(input)))
	})
}

func TestBuildSource_CommandInjection(t *testing.T) {
	source := buildSource(newFullReport(`}\injected{`))
	testutil.AssertNotContains(t, "source", source, `\injected`)
	testutil.AssertContains(t, "source", source, "injected")
}
