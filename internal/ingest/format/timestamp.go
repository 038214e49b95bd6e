package format

import (
	"cmp"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/ingest/assemble"
)

const (
	maxTimestampBytes  = 80
	maxQuotedTimeBytes = 40

	// A time whose year is outside the range from minYear to maxYear is treated as invalid.
	minYear = 1971
	maxYear = 2200

	// A number in this range is a spreadsheet serial date, in days, from about 1982 to 2119.
	minSerialDate = 30_000
	maxSerialDate = 80_000

	// A number is a Unix time if its value in nanoseconds, for one of the supported units, is in this range (about 1979
	// to 2191).
	minUnixNano = 3e17
	maxUnixNano = 7e18

	millisecondsPerDay = 24 * 60 * 60 * 1000
)

var (
	chineseMeridiemPattern  = regexp.MustCompile(` ?([上下]午) ?([\d:]+)`)
	chineseMeridiemReplacer = strings.NewReplacer("上午", " AM", "下午", " PM")
	weekdayPattern          = regexp.MustCompile(`(?i)^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+`)
	ordinalPattern          = regexp.MustCompile(`(\d)(st|nd|rd|th)\b`)

	dateSeparatorReplacer = strings.NewReplacer("-", " ", "/", " ", ".", " ", ",", " ", "年", " ", "月", " ", "日", " ")
)

// timeRewrites convert other notations to a date followed by a time of day, or to a Unix time.
var timeRewrites = []struct {
	pattern  *regexp.Regexp
	template string
}{
	// C's asctime, which has the year after the time of day.
	{regexp.MustCompile(`(\d\d:\d\d:\d\d(?: \S+)?) (\d{4})$`), "$2 $1"},
	// Apache's access log.
	{regexp.MustCompile(`^\[?(\d\d?/[A-Za-z]{3}/\d{4}):([^\]]*)\]?$`), "$1 $2"},
	// ISO 8601 without separators, and the formats that file names use.
	{regexp.MustCompile(`^((?:19|20)\d\d-?\d\d-?\d\d)[T_ -]?(\d\d)[-.]?(\d\d)[-.]?(\d\d)(\D.*)?$`), "$1 $2:$3:$4$5"},
	// Go's time.Time.String, with an unnamed zone or a monotonic clock reading.
	{regexp.MustCompile(`^(.* [+-]\d{4}) [\w+-]+(?: m=\S+)?$`), "$1"},
	// .NET's JSON dates, whose number is in UTC.
	{regexp.MustCompile(`^/Date\((\d+)(?:[+-]\d{4})?\)/$`), "$1"},
}

// The layouts of the result of normalizeDate.
var (
	unambiguousLayouts = []string{
		"2006 1 2", "20060102", "2 Jan 2006", "2 January 2006",
		"Jan 2 2006", "January 2 2006", "2006 Jan 2", "2 Jan 06",
	}
	dayFirstLayouts   = []string{"2 1 2006", "2 1 06"}
	monthFirstLayouts = []string{"1 2 2006", "1 2 06"}
)

// A timestampParser parses the times of one input, and records in source whether their dates are day-first or
// month-first.
type timestampParser struct {
	zone      *time.Location // the zone of times that state none
	dateOrder string         // InputOptions.Dates
	dateEpoch time.Time      // the epoch of serial dates, or zero outside a table
	source    *assemble.Source

	isWorkbook     bool // the current record is a row of a worksheet
	isZoneExplicit bool // InputOptions.Zone is set
	locationByName map[string]*time.Location
	columnByName   map[string]timeColumn
}

// parseTime parses a date with an optional time of day, in the formats that programs and spreadsheets write. It returns
// the zero Timestamp if text is empty, and an error if it is not a date.
func (p *timestampParser) parseTime(text string) (assemble.Timestamp, error) {
	if text == "" {
		return assemble.Timestamp{}, nil
	}
	if len(text) > maxTimestampBytes {
		return assemble.Timestamp{}, newInvalidTimeError(text)
	}
	parsed, isParsed := p.parseISOTime(text)
	if !isParsed {
		parsed, isParsed = p.parseNumericTime(text)
	}
	timestamp := newTimestamp(parsed)
	var err error
	if !isParsed {
		timestamp, err = p.parseFreeFormTime(text)
	}
	if err == nil && timestamp.IsZero() {
		err = newInvalidTimeError(text)
	}
	return timestamp, err
}

// parseTimestamp is parseTime for an optional time. It returns the zero Timestamp if text is not a date.
func (p *timestampParser) parseTimestamp(text string) assemble.Timestamp {
	timestamp, _ := p.parseTime(text)
	return timestamp
}

// parseISOTime parses text as RFC 3339 with any separator and an optional zone, and reports whether it succeeded. It
// uses only that layout, because time.Parse has a fast path for it.
func (p *timestampParser) parseISOTime(text string) (time.Time, bool) {
	const dateLength = len(time.DateOnly)
	const dateTimeLength = len(time.DateTime)
	if len(text) < dateTimeLength || text[4] != '-' {
		return time.Time{}, false
	}
	normalized := text[:dateLength] + "T" + text[dateLength+1:]
	if strings.ContainsAny(text[dateTimeLength:], "Z+-") {
		parsed, err := time.Parse(time.RFC3339, normalized)
		return parsed, err == nil
	}
	parsed, err := time.Parse(time.RFC3339, normalized+"Z")
	return replaceZone(parsed, p.zone), err == nil
}

// parseNumericTime parses text as a spreadsheet's serial date, or as a Unix time whose unit it infers from the
// magnitude. It reports whether it succeeded.
func (p *timestampParser) parseNumericTime(text string) (time.Time, bool) {
	number, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	if err != nil {
		return time.Time{}, false
	}
	if number > minSerialDate && number < maxSerialDate && !p.dateEpoch.IsZero() {
		sinceEpoch := time.Duration(math.Round(number*millisecondsPerDay)) * time.Millisecond
		return replaceZone(p.dateEpoch.Add(sinceEpoch), p.zone), true
	}
	for _, unit := range []time.Duration{time.Second, time.Millisecond, time.Microsecond, time.Nanosecond} {
		unixNano := number * float64(unit)
		isInRange := unixNano > minUnixNano && unixNano < maxUnixNano
		if !isInRange {
			continue
		}
		if integer, err := strconv.ParseInt(text, 10, 64); err == nil {
			return time.Unix(0, integer*int64(unit)), true
		}
		return time.Unix(0, int64(unixNano)).Round(time.Microsecond), true
	}
	return time.Time{}, false
}

// parseFreeFormTime parses text as a date with an optional time of day. It returns the zero Timestamp if text is not a
// date, and an error if the zone is unknown or ambiguous.
func (p *timestampParser) parseFreeFormTime(text string) (assemble.Timestamp, error) {
	text = chineseMeridiemPattern.ReplaceAllString(collapseSpaces(text), " $2$1")
	text = chineseMeridiemReplacer.Replace(text)
	for _, rewrite := range timeRewrites {
		if rewrite.pattern.MatchString(text) {
			text = rewrite.pattern.ReplaceAllString(text, rewrite.template)
		}
	}
	if parsed, isNumeric := p.parseNumericTime(text); isNumeric {
		return newTimestamp(parsed), nil
	}
	dateText, timeOfDay, zone := cutTimeOfDay(text)
	timestamp := p.parseDate(dateText, timeOfDay, cmp.Or(zone.offset, p.zone))
	if timestamp.IsZero() || zone.offset != nil || zone.name == "" {
		return timestamp, nil
	}
	location, err := p.resolveZoneName(zone.name, time.Unix(0, timestamp.UnixNano).UTC().Year())
	if err != nil {
		return assemble.Timestamp{}, err
	}
	return p.parseDate(dateText, timeOfDay, location), nil
}

// parseDate returns timeOfDay in zone on the date in dateText, or the zero Timestamp if dateText is not a date.
func (p *timestampParser) parseDate(dateText string, timeOfDay time.Duration, zone *time.Location) assemble.Timestamp {
	date := normalizeDate(dateText)
	parseLayouts := func(layouts []string) assemble.Timestamp {
		for _, layout := range layouts {
			if midnight, err := time.Parse(layout, date); err == nil {
				return newTimestamp(replaceZone(midnight.Add(timeOfDay), zone))
			}
		}
		return assemble.Timestamp{}
	}
	if timestamp := parseLayouts(unambiguousLayouts); !timestamp.IsZero() {
		return timestamp
	}

	dayFirst := parseLayouts(dayFirstLayouts)
	monthFirst := parseLayouts(monthFirstLayouts)
	isDotted := strings.Count(dateText, ".") == 2 // locales that use dots put the day first
	switch {
	case p.dateOrder == dayFirstOrder, p.dateOrder == "" && isDotted && !dayFirst.IsZero():
		return dayFirst
	case p.dateOrder == monthFirstOrder, dayFirst == monthFirst:
		return monthFirst
	case monthFirst.IsZero():
		p.source.HasDayFirstDate = true
		return dayFirst
	case dayFirst.IsZero():
		p.source.HasMonthFirstDate = true
		return monthFirst
	}
	return assemble.Timestamp{UnixNano: monthFirst.UnixNano, DayFirstUnixNano: dayFirst.UnixNano}
}

// normalizeDate removes the weekday and ordinal suffixes from date, and separates its parts with single spaces.
func normalizeDate(date string) string {
	date = weekdayPattern.ReplaceAllString(date, "")
	date = ordinalPattern.ReplaceAllString(date, "$1")
	date = collapseSpaces(dateSeparatorReplacer.Replace(date))
	return strings.Replace(date, "Sept ", "Sep ", 1)
}

func collapseSpaces(text string) string { return strings.Join(strings.Fields(text), " ") }

// newTimestamp converts t to a Timestamp. It returns the zero Timestamp if the year of t is outside minYear to maxYear.
func newTimestamp(t time.Time) assemble.Timestamp {
	if year := t.Year(); year < minYear || year > maxYear {
		return assemble.Timestamp{}
	}
	return assemble.Timestamp{UnixNano: t.UnixNano()}
}

// replaceZone returns the time in zone that has the same wall clock time as t.
func replaceZone(t time.Time, zone *time.Location) time.Time {
	year, month, day := t.Date()
	hour, minute, second := t.Clock()
	return time.Date(year, month, day, hour, minute, second, t.Nanosecond(), zone)
}

// newInvalidTimeError returns the error for the invalid time text. The error quotes text only if text is short and has
// a digit, because text may be conversation content.
func newInvalidTimeError(text string) error {
	if len(text) > maxQuotedTimeBytes || !strings.ContainsAny(text, "0123456789") {
		return domain.NewRejectionError(domain.RejectionInvalidTime, nil, "its time is not a date")
	}
	return domain.NewRejectionError(domain.RejectionInvalidTime, nil, "the time %q cannot be read", text)
}
