package validate

import (
	"testing"

	"github.com/checkup/checkup/internal/testutil"
)

func TestHasCurrency(t *testing.T) {
	for _, test := range []struct{ text, supported, unsupported string }{
		{"营业收入12.5亿元", "CNY", "USD"},
		{"营业收入12.5亿美元", "USD", "CNY"},
		{"Revenue was HK$4 million", "HKD", "USD"},
		{"(in $ thousands)", "USD", "EUR"},
		{"RMB1,250m", "CNY", "MYR"},
		{"Net sales, MSEK 48", "SEK", "NOK"},
		{"EUR48m in the country", "EUR", "TRY"},
	} {
		testutil.AssertEqual(t, test.supported+" in "+test.text, true, hasCurrency(test.text, test.supported))
		testutil.AssertEqual(t, test.unsupported+" in "+test.text, false, hasCurrency(test.text, test.unsupported))
	}
}

func TestHasPeriod(t *testing.T) {
	for _, test := range []struct{ text, supported, unsupported string }{
		{"2025年上半年", "2025-H1", "2025-H2"},
		{"二〇二五年第三季度", "2025-Q3", "2024-Q3"},
		{"FY25 sales of 2,023", "FY2025", "FY2023"},
		{"Sales in 2024/25", "FY2025", "2025-Q1"},
		{"3Q25 revenue", "2025-Q3", "2025-Q4"},
		{"Three months ended June 30, 2025", "2025-Q2", "2026-Q2"},
		{"Sales last year", "last year", "spring"},
	} {
		testutil.AssertEqual(t, test.supported+" in "+test.text, true, hasPeriod(test.text, test.supported))
		testutil.AssertEqual(t, test.unsupported+" in "+test.text, false, hasPeriod(test.text, test.unsupported))
	}
}
