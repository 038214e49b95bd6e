package text

import "testing"

func TestSanitizeAndFormat(t *testing.T) {
	for _, test := range []struct{ actual, expected string }{
		{SanitizeBlock("a\r\n\tb\x1b[2J\u202e\u009b耳"), "a\n\tb\ufffd[2J\ufffd\ufffd耳"},
		{SanitizeBlock("a\xffb"), "a\ufffdb"},
		{SanitizeLine(" a\r\n\tb\u2028c\x07 "), "a b c\ufffd"},
		{TruncateRunes("耳机坏了", 4), "耳机坏了"},
		{TruncateRunes("耳机坏了", 3), "耳机…"},
		{TruncateRunes("ab", 1), "…"},
		{TruncateRunes("", 0), ""},
		{FormatNumber(999), "999"},
		{FormatNumber(int64(1234567)), "1,234,567"},
		{FormatNumber(-123456), "-123,456"},
		{FormatCount(0, "row"), "0 rows"},
		{FormatCount(1, "row"), "1 row"},
		{FormatCount(1000, "row"), "1,000 rows"},
		{FormatMoney(0.00126), "0.0013"},
		{FormatMoney(12.5), "12.50"},
	} {
		if test.actual != test.expected {
			t.Errorf("actual %q, expected %q", test.actual, test.expected)
		}
	}
}
