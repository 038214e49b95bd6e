package main

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/checkup/checkup/internal/app"
)

// errAmbiguousAge rejects the unit in `prune --older-than 6m`, which a user may intend as months but which would be
// parsed as minutes.
var errAmbiguousAge = errors.New(
	`the unit "m" could be minutes or months: write minutes as 30min, and months in days, as 180d`)

var errInvalidAge = errors.New("expected an age such as 90d, 2w or 12h")

// hoursByAgeUnit maps each unit that parseAge accepts in addition to the units of time.ParseDuration to its duration in
// hours.
var hoursByAgeUnit = map[string]float64{"d": 24, "w": 7 * 24, "y": 365 * 24}

var timeLayouts = []string{
	time.DateOnly, time.RFC3339, time.DateTime, "2006-01-02T15:04:05", "2006-01-02 15:04", "2006-01-02T15:04",
}

// bindFlag returns a flag setter that stores the result of parse in target. pflag adds the flag's name and value to
// the errors of parse.
func bindFlag[T any](target *T, parse func(string) (T, error)) func(string) error {
	return func(value string) error {
		parsed, err := parse(value)
		if err != nil {
			return err
		}
		*target = parsed
		return nil
	}
}

// parseWhereFlags parses pairs, the values of --where, into a map. It rejects a blank value, which usually comes from
// an unset shell variable and would otherwise select every conversation.
func parseWhereFlags(pairs []string) (map[string]string, error) {
	for _, pair := range pairs {
		if strings.TrimSpace(pair) == "" {
			return nil, newUsageError("--where must be KEY=VALUE, got %q", pair)
		}
	}
	return app.ParseWherePairs("--where", pairs)
}

func parseLimit(value string) (int64, error) {
	limit, err := strconv.ParseInt(value, 10, 64)
	if err != nil || limit < 1 {
		return 0, errors.New("expected a positive integer; omit the flag to select every candidate")
	}
	return limit, nil
}

// parseFraction parses value as a number between 0 and 1, written as "0.1" or "10%".
func parseFraction(value string) (float64, error) {
	number, isPercent := strings.CutSuffix(strings.TrimSpace(value), "%")
	fraction, err := strconv.ParseFloat(number, 64)
	if isPercent {
		fraction /= 100
	}
	if err != nil || !(fraction >= 0 && fraction <= 1) {
		return 0, errors.New("expected a fraction between 0 and 1, such as 0.1 or 10%")
	}
	return fraction, nil
}

// parseThreshold parses value as parseFraction does, but returns a pointer, so that nil represents an unset flag.
func parseThreshold(value string) (*float64, error) {
	fraction, err := parseFraction(value)
	return &fraction, err
}

// parseAge returns the duration in value, which has the format "90d", "2w", "1y" or "30min", or the syntax of
// time.ParseDuration.
func parseAge(value string) (time.Duration, error) {
	number, hasMinuteSuffix := strings.CutSuffix(strings.ToLower(value), "m")
	if hasMinuteSuffix && number != "" && strings.Trim(number, "0123456789.") == "" {
		return 0, errAmbiguousAge
	}
	for unit, hoursPerUnit := range hoursByAgeUnit {
		number, hasUnit := strings.CutSuffix(value, unit)
		if !hasUnit {
			continue
		}
		count, err := strconv.ParseFloat(number, 64)
		nanoseconds := count * hoursPerUnit * float64(time.Hour)
		if err != nil || !(nanoseconds >= 0 && nanoseconds < math.MaxInt64) {
			return 0, errInvalidAge
		}
		return time.Duration(nanoseconds), nil
	}
	age, err := time.ParseDuration(strings.Replace(value, "min", "m", 1))
	if err != nil || age < 0 {
		return 0, errInvalidAge
	}
	return age, nil
}

// parseTimeOrAge parses value as a timestamp, or as an age relative to the current time. A timestamp without a zone is
// in UTC.
func parseTimeOrAge(value string) (time.Time, error) {
	for _, layout := range timeLayouts {
		if parsed, err := time.Parse(layout, value); err == nil {
			return parsed.UTC(), nil
		}
	}
	age, err := parseAge(value)
	if errors.Is(err, errAmbiguousAge) {
		return time.Time{}, err
	}
	if err != nil {
		return time.Time{}, errors.New(
			"expected a date such as 2027-01-31, a time such as 2027-01-31T09:00:00+01:00, or an age such as 7d")
	}
	return time.Now().UTC().Add(-age).Truncate(time.Second), nil
}
