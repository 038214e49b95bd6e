package text

import (
	"testing"

	"github.com/checkup/checkup/internal/testutil"
)

func TestDecodeEscapes(t *testing.T) {
	expectedBySource := map[string]string{
		`{"state":"\u5df2\u53D6\u6d88"}`: `{"state":"已取消"}`,
		`nested \\u4e2d\\u6587`:          `nested 中文`,
		`C:\\\u4e2d`:                     `C:\\中`,
		`\ud83d\ude00 \\ud83d\\ude00`:    `😀 😀`,
		`\u003cb\u003e`:                  `<b>`,
	}
	for _, unchanged := range []string{`\ud83d`, `\u0022\u005c`, `\u202e\u0000\u001b`, `C:\users`, `\u4e`} {
		expectedBySource[unchanged] = unchanged
	}
	for source, expected := range expectedBySource {
		testutil.AssertEqual(t, source, expected, DecodeEscapes(source))
	}
}
