package format

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/checkup/checkup/internal/ingest/assemble"
	"github.com/checkup/checkup/internal/ingest/record"
)

// This file finds a start time whose name is not in fieldKeys.startTime, and the zone that a member's name states.

const (
	maxCachedTimeColumns   = 1000
	maxTimeColumnNameBytes = 80
)

var (
	// timeKeyPattern matches the normalized name of a start time. Its groups are a prefix that denotes one message, and
	// a prefix that denotes a whole conversation.
	timeKeyPattern = regexp.MustCompile(
		`^(?:(message|msg)|(conversation|session|chat|thread|ticket)|event|log|request|record|turn|interaction)?` +
			`(?:(?:created?|creation|insert(?:ed|ion)?|logged|recorded|received|sent|posted|occurred|started)` +
			`(?:at|on|date|time|datetime|timestamp|ts)|` +
			`(?:date|time)?created|(?:date|time)(?:sent|received)|starttime|timestamp|datetime|time|date|ts)$`)
	// qualifiedNamePattern splits a name into a base, and a qualifier that is either in brackets or the last word.
	qualifiedNamePattern = regexp.MustCompile(`^(.+?)\s*(?:[(\[]\s*(.+?)\s*[)\]]|[ _]([A-Za-z]+(?:[+-][\d:]+)?))$`)
	timeLayoutPattern    = regexp.MustCompile(`(?i)^iso|yy`)
	numericDatePattern   = regexp.MustCompile(`\d[-/]\w+[-/]\d`)
	zoneOffsetPattern    = regexp.MustCompile(`(?i)^(?:UTC|GMT)? ?([+-]\d\d?):?(\d\d)?$`)
	// zoneNamePattern matches a qualifier that names a zone, although resolveZoneName may not know that zone.
	zoneNamePattern = regexp.MustCompile(
		`^[A-Z]{2,4}T$|^[A-Z]\w+/[A-Z]|(?i:^local|^(?:pacific|mountain|central|eastern)\b| time$)`)
	// durationKeyPattern matches a normalized name that denotes either a start time or a duration.
	durationKeyPattern = regexp.MustCompile(`^(?:conversation|session|chat|ticket|request|turn|interaction)time$`)

	timeUnitByQualifier = map[string]time.Duration{
		"s": time.Second, "seconds": time.Second, "unix": time.Second, "epoch": time.Second,
		"ms": time.Millisecond, "millis": time.Millisecond, "us": time.Microsecond, "ns": time.Nanosecond,
	}
)

// A timeColumn describes the name of a member. The zero value means that the name does not denote a start time.
type timeColumn struct {
	rank          int  // the member with the highest rank is the start time
	isMessageTime bool // the name denotes the time of one message, as opposed to the time of its conversation

	unit           time.Duration // the unit that the name states, or 0
	isDurationName bool          // the name matches durationKeyPattern

	zone    *time.Location // the zone that the name states, or nil
	zoneErr error          // the name states an unknown or ambiguous zone
}

// getTimeColumn is parseTimeColumn for the name of member, with a cache.
func (p *timestampParser) getTimeColumn(member *record.Node) timeColumn {
	column, isCached := p.columnByName[string(member.Name)]
	if isCached || len(member.Name) > maxTimeColumnNameBytes {
		return column
	}
	if p.columnByName == nil || len(p.columnByName) >= maxCachedTimeColumns {
		p.columnByName = map[string]timeColumn{}
	}
	column = p.parseTimeColumn(string(member.Name))
	p.columnByName[string(member.Name)] = column
	return column
}

// parseTimeColumn returns the description of name, which may end with a zone or a unit, as in "Timestamp (PST)".
func (p *timestampParser) parseTimeColumn(name string) (column timeColumn) {
	if match := qualifiedNamePattern.FindStringSubmatch(name); match != nil {
		qualifier := match[2] + match[3]
		column.unit = timeUnitByQualifier[strings.ToLower(qualifier)]
		isUnit := column.unit != 0 || timeLayoutPattern.MatchString(qualifier)
		if !isUnit {
			column.zone, column.zoneErr = p.resolveZoneQualifier(qualifier, match[2] != "")
		}
		if isUnit || column.hasZone() {
			name = match[1]
		}
	}
	key := record.NormalizeKey(name)
	column.isDurationName = durationKeyPattern.MatchString(key)
	match := timeKeyPattern.FindStringSubmatch(key)
	switch {
	case match == nil || key == "eventdate": // event_date is usually a property of a booking
	case strings.HasSuffix(key, "date"):
		column.rank = 1
	case match[2] != "":
		column.rank = 2
	case match[1] == "":
		column.rank = 3
	default:
		column.rank = 4
		column.isMessageTime = true
	}
	return column
}

func (c timeColumn) hasZone() bool { return c.zone != nil || c.zoneErr != nil }

// resolveZoneQualifier returns the zone that qualifier denotes, or nil without an error if qualifier is not a zone. An
// unknown zone is recognized only if isBracketed is true.
func (p *timestampParser) resolveZoneQualifier(qualifier string, isBracketed bool) (*time.Location, error) {
	if match := zoneOffsetPattern.FindStringSubmatch(qualifier); match != nil {
		return parseZoneOffset(match[1], match[2]), nil
	}
	abbreviation := strings.ToUpper(qualifier)
	isKnown := offsetHoursByAbbreviation[abbreviation] != nil || locationByGenericName[abbreviation] != ""
	if isKnown || isBracketed && zoneNamePattern.MatchString(qualifier) {
		return p.resolveZoneName(qualifier, minYear)
	}
	return nil, nil
}

// findStartTime returns the member of node that contains its start time, or nil. If isRow is true, the time of a
// message has priority over the names in keys.startTime, which may denote the time of the row's conversation.
func (p *Parser) findStartTime(node *record.Node, isRow bool) *record.Node {
	listed := node.GetListedMember(p.keys.startTime)
	keys := p.keys.startTime.Keys
	isMapped := len(keys) <= 1
	if !isMapped && listed != nil && listed.Key == "requesttime" && p.timestamps.isDuration(listed) {
		listed = node.GetMember(keys[slices.Index(keys, listed.Key)+1:]...)
	}
	isDateListed := listed != nil && listed.Key == "date"
	if isMapped || !node.IsObject() || listed != nil && !isRow && !isDateListed {
		return listed
	}
	best := listed
	bestRank := 0
	for member := range node.YieldChildren {
		if member.Consumed || member == listed || member.IsBlank() {
			continue
		}
		column := p.timestamps.getTimeColumn(member)
		isClock := isDateListed && column.hasZone() // as in the columns "Date" and "Time (PST)"
		isEligible := listed == nil || isRow && column.isMessageTime || isClock
		if !isEligible || column.rank <= bestRank || p.isMappedKey(member.Key) {
			continue
		}
		if isClock && isTimeOfDay(member.GetScalar()) || p.timestamps.hasDate(member) {
			best = member
			bestRank = column.rank
		}
	}
	return best
}

// isDuration reports whether member contains a number or a duration, and not a date or a time of day.
func (p *timestampParser) isDuration(member *record.Node) bool {
	text := getTimeText(member)
	return !strings.Contains(text, ":") && isRelativeTime(text) && !p.hasDate(member)
}

// hasDate reports whether member contains a valid time, or text with the syntax of a date that parseTime rejects.
func (p *timestampParser) hasDate(member *record.Node) bool {
	text := getTimeText(member)
	column := p.getTimeColumn(member)
	if number, err := strconv.ParseFloat(text, 64); err == nil {
		isBelowUnixRange := column.unit != 0 && number*float64(column.unit) <= minUnixNano
		// Outside a workbook, an integer such as 45210 is more often a number of milliseconds than a serial date.
		isIntegerDuration := column.isDurationName && !p.isWorkbook && number < maxSerialDate &&
			number == float64(int(number))
		if isBelowUnixRange || isIntegerDuration {
			return false
		}
	}
	return !p.parseTimestamp(text).IsZero() || numericDatePattern.MatchString(text) && !isUnsetTime(text)
}

// parseMemberTime is parseTime for text, the time in member. Unless InputOptions.Zone is set, a time without a zone is
// in the zone that the name of member states.
func (p *timestampParser) parseMemberTime(member *record.Node, text string) (assemble.Timestamp, error) {
	timestamp, err := p.parseTime(text)
	if err != nil || member == nil || p.isZoneExplicit {
		return timestamp, err
	}
	column := p.getTimeColumn(member)
	if !column.hasZone() {
		return timestamp, nil
	}
	defaultZone := p.zone
	defer func() { p.zone = defaultZone }()
	if column.zoneErr == nil {
		p.zone = column.zone
		return p.parseTime(text)
	}
	// The result is independent of the default zone only if text states its own zone.
	p.zone = time.FixedZone("", 1)
	if p.parseTimestamp(text) != timestamp {
		return assemble.Timestamp{}, column.zoneErr
	}
	return timestamp, nil
}
