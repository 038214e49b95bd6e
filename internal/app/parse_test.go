package app

import (
	"testing"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/testutil"
)

func TestParseBudget(t *testing.T) {
	for value, expected := range map[string]domain.Budget{
		"500k":         {Tokens: 500_000},
		"1.5M":         {Tokens: 1_500_000},
		"2,000,000":    {Tokens: 2_000_000},
		" 900 tokens ": {Tokens: 900},
		"$5":           {Money: 5},
		"0.50usd":      {Money: 0.5},
		"2k EUR":       {Money: 2000},
	} {
		actual, err := ParseBudget(value)
		testutil.RequireNoError(t, err)
		testutil.AssertEqual(t, value, expected, actual)
	}
	for _, value := range []string{"", "0", "-5", "2.5", "1,5usd", "$5 tokens", "_", "lots", "1e30"} {
		if actual, err := ParseBudget(value); !domain.HasCode(err, domain.CodeInvalid) {
			t.Errorf("ParseBudget(%q) = %+v, %v; expected an invalid argument error", value, actual, err)
		}
	}
}

func TestParseWherePairs_RejectsOperators(t *testing.T) {
	for pair, operator := range map[string]string{"plan!=pro": `"!="`, "seats >= 5": `">="`, "seats<=5": `"<="`} {
		_, err := ParseWherePairs("where", []string{pair})
		testutil.RequireErrorContains(t, err, operator)
	}
}

func TestParsePairs(t *testing.T) {
	actual, err := ParsePairs("where", []string{" plan = pro ", "", "query=a=b", "empty="})
	testutil.RequireNoError(t, err)
	testutil.AssertEqual(t, "pairs", map[string]string{"plan": "pro", "query": "a=b", "empty": ""}, actual)

	_, err = ParsePairs("where", []string{"plan"})
	testutil.RequireErrorContains(t, err, "where", `"plan"`)
	_, err = ParsePairs("where", []string{"plan=pro", "plan =free"})
	testutil.RequireErrorContains(t, err, `key "plan" twice`)
}
