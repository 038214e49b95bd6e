package app

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/text"
)

const (
	maxBudgetAmount = 1e15
	// maxQuotedRunes is the maximum number of runes of an invalid value that an error message quotes.
	maxQuotedRunes = 80
)

// budgetPattern captures the currency symbol, integer part, fraction, multiplier and unit of a lower-case budget.
var budgetPattern = regexp.MustCompile(
	`^([$€£¥]?)\s*(\d{1,3}(?:,\d{3})+|[\d_]+)(\.\d+)?\s*([km]?)\s*(tokens?|usd|eur|gbp|cny|[$€£¥])?$`)

var budgetMultipliers = map[string]float64{"": 1, "k": 1e3, "m": 1e6}

func newInvalidError(format string, args ...any) error {
	return domain.Errorf(domain.CodeInvalid, format, args...)
}

// ParseBudget parses a token count ("500k", "2M") or an amount of money ("$5", "5usd"). Money is in the currency of
// the configured prices, whichever symbol value uses.
func ParseBudget(value string) (domain.Budget, error) {
	errInvalid := newInvalidError("budget must be tokens, such as 500k or 2M, or money, such as 5usd, got %q",
		text.TruncateRunes(value, maxQuotedRunes))
	match := budgetPattern.FindStringSubmatch(strings.ToLower(strings.TrimSpace(value)))
	if match == nil {
		return domain.Budget{}, errInvalid
	}
	symbol, integer, fraction, multiplier, unit := match[1], match[2], match[3], match[4], match[5]
	amount, err := strconv.ParseFloat(strings.NewReplacer(",", "", "_", "").Replace(integer+fraction), 64)
	amount *= budgetMultipliers[multiplier]
	hasTokenUnit := strings.HasPrefix(unit, "token")
	switch {
	case err != nil, amount <= 0, amount > maxBudgetAmount, hasTokenUnit && symbol != "":
		return domain.Budget{}, errInvalid
	case symbol != "", unit != "" && !hasTokenUnit:
		return domain.Budget{Money: amount}, nil
	case fraction != "" && multiplier == "", amount < 1:
		return domain.Budget{}, errInvalid
	}
	return domain.Budget{Tokens: int64(math.Round(amount))}, nil
}

// ParseOptionalBudget is like ParseBudget, but returns the zero Budget for a blank value.
func ParseOptionalBudget(value string) (domain.Budget, error) {
	if strings.TrimSpace(value) == "" {
		return domain.Budget{}, nil
	}
	return ParseBudget(value)
}

// ParseWherePairs is ParsePairs for the metadata conditions in pairs. It rejects the operators of result filters, whose
// first character would otherwise be read as part of the key.
func ParseWherePairs(parameter string, pairs []string) (map[string]string, error) {
	values, err := ParsePairs(parameter, pairs)
	for key := range values {
		if strings.ContainsAny(key[len(key)-1:], "!<>") {
			return nil, newInvalidError("%s selects conversations only by KEY=VALUE, got the operator %q",
				parameter, key[len(key)-1:]+"=")
		}
	}
	return values, err
}

// ParsePairs parses the KEY=VALUE strings in pairs into a map. It trims keys and values, skips blank entries and
// rejects a duplicate key. Error messages include parameter.
func ParsePairs(parameter string, pairs []string) (map[string]string, error) {
	values := map[string]string{}
	for _, pair := range pairs {
		if strings.TrimSpace(pair) == "" {
			continue
		}
		key, value, hasSeparator := strings.Cut(pair, "=")
		key = strings.TrimSpace(key)
		if !hasSeparator || key == "" {
			return nil, newInvalidError("%s must be KEY=VALUE, got %q", parameter,
				text.TruncateRunes(pair, maxQuotedRunes))
		}
		if _, isRepeated := values[key]; isRepeated {
			return nil, newInvalidError("%s has the key %q twice: give each key once", parameter,
				text.TruncateRunes(key, maxQuotedRunes))
		}
		values[key] = strings.TrimSpace(value)
	}
	return values, nil
}

// ParseTime parses value as a date or an RFC 3339 timestamp, and returns the zero time for "". It rejects relative ages
// such as 7d, because a repeated request would then select other conversations. Error messages include parameter.
func ParseTime(parameter, value string) (time.Time, error) {
	if value == "" {
		return time.Time{}, nil
	}
	for _, layout := range []string{time.DateOnly, time.RFC3339} {
		if parsed, err := time.Parse(layout, value); err == nil {
			return parsed.UTC(), nil
		}
	}
	return time.Time{}, newInvalidError(
		"%s must be a date such as 2027-01-31 or a time such as 2027-01-31T09:00:00+01:00, got %q",
		parameter, text.TruncateRunes(value, maxQuotedRunes))
}
