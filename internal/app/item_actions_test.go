package app

import (
	"testing"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/testutil"
)

func FuzzParseFindingIDs(f *testing.F) {
	for _, seed := range []string{"3:1201:0", "3:1201", "3", "", "1:2:3:4", "-1:2", "9223372036854775808:1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, reference string) {
		findings, err := ParseFindingIDs([]string{reference})
		if err != nil {
			testutil.AssertEqual(t, "is invalid", true, domain.HasCode(err, domain.CodeInvalid))
			return
		}
		reparsed, err := ParseFindingIDs([]string{findings[0].FormatReference()})
		testutil.RequireNoError(t, err)
		testutil.AssertEqual(t, "round trip", findings, reparsed)
	})
}

func FuzzItemGates_AddConditions(f *testing.F) {
	for _, seed := range []string{"item:3993922d59,severity:critical,regressed", "", "item:", "severity:ok", ","} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, conditions string) {
		var gates ItemGates
		if err := gates.AddConditions(conditions); err == nil && gates.IsEmpty() {
			t.Errorf("conditions %q: expected an error or a gate, actual neither", conditions)
		}
	})
}
