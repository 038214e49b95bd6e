package format

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/checkup/checkup/internal/ingest/assemble"
	"github.com/checkup/checkup/internal/ingest/record"
)

// This file reads a time from a member of a record, and distinguishes a missing time from an unreadable one.

// The member names of the timestamp objects that databases and serializers write.
var (
	epochSecondKeys = strings.Fields("seconds secs sec epochsecond epochseconds secssinceepoch tvsec")
	nanosecondKeys  = strings.Fields("nanoseconds nanos nano nsec nanossinceepoch tvnsec")
	wrappedTimeKeys = strings.Fields("date numberlong timestampvalue iso value s n created start")
)

// unsetTimeValues are the normalized strings that denote a missing time in exports.
var unsetTimeValues = []string{"", "0", "null", "none", "nil", "nan", "nat", "na", "n", "undefined", "true", "false"}

// unsetDatePrefixes are the prefixes of the zero times of MySQL, Go and .NET, and of the Unix epoch.
var unsetDatePrefixes = []string{"0000-00-00", "0001-01-01", "1970-01-01"}

// getTimeText returns the time in member as text for parseTime.
func getTimeText(member *record.Node) string {
	member = member.DecodeEmbeddedJSON()
	if !member.IsObject() && !member.IsArray() {
		return strings.TrimSpace(member.GetText())
	}
	if seconds := member.GetMember(epochSecondKeys...); seconds != nil {
		return joinEpochParts(seconds, member.GetMember(nanosecondKeys...))
	}
	if wrapped := member.GetMember(wrappedTimeKeys...); wrapped != nil {
		return getTimeText(wrapped)
	}
	if member.HasMember("low") && member.HasMember("high") { // a 64-bit integer of protobuf.js
		low, _ := strconv.ParseInt(member.GetMember("low").GetScalar(), 10, 64)
		high, _ := strconv.ParseInt(member.GetMember("high").GetScalar(), 10, 64)
		return strconv.FormatInt(high<<32|low&(1<<32-1), 10)
	}
	getPart := func(index int) int { return parseDigits(member.GetItem(index).GetScalar()) }
	switch {
	case member.GetItem(2) != nil: // the fields of a Java LocalDateTime
		return fmt.Sprintf("%d-%d-%d %d:%02d:%02d.%09d",
			getPart(0), getPart(1), getPart(2), getPart(3), getPart(4), getPart(5), getPart(6))
	case member.GetItem(1) != nil: // the seconds and nanoseconds of the OpenTelemetry JavaScript SDK
		return joinEpochParts(member.GetItem(0), member.GetItem(1))
	}
	return strings.TrimSpace(member.GetText())
}

func joinEpochParts(seconds, nanoseconds *record.Node) string {
	if nanoseconds == nil {
		return getTimeText(seconds)
	}
	return fmt.Sprintf("%s%09s", getTimeText(seconds), nanoseconds.GetScalar())
}

func isUnsetTime(text string) bool {
	return slices.Contains(unsetTimeValues, record.NormalizeKey(text)) ||
		slices.ContainsFunc(unsetDatePrefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

// isRelativeTime reports whether text is a number, a duration or a time without a date.
func isRelativeTime(text string) bool {
	_, err := time.ParseDuration(strings.ReplaceAll(text, " ", ""))
	return err == nil || parseOrder(text) != 0
}

// parseEventTime parses member as the time of a message or a span. It returns the zero Timestamp without an error if
// the time is unset, or is relative to the start of the conversation.
func (p *timestampParser) parseEventTime(member *record.Node) (assemble.Timestamp, error) {
	text := getTimeText(member)
	timestamp, err := p.parseMemberTime(member, text)
	if err != nil && (isUnsetTime(text) || isRelativeTime(text)) {
		return assemble.Timestamp{}, nil
	}
	return timestamp, err
}
