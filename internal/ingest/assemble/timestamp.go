package assemble

import (
	"time"

	"github.com/checkup/checkup/internal/domain"
)

// A Timestamp is a point in time whose date may be ambiguous. The zero value means that the time is unknown.
type Timestamp struct {
	// UnixNano is the Unix time in nanoseconds. For an ambiguous date such as 01/02/2024, it is the month-first
	// interpretation.
	UnixNano int64
	// DayFirstUnixNano is the day-first interpretation of an ambiguous date, and 0 for any other date.
	DayFirstUnixNano int64
}

// IsZero reports whether the time is unknown.
func (t Timestamp) IsZero() bool { return t.UnixNano == 0 }

func (t Timestamp) isAmbiguous() bool { return t.DayFirstUnixNano != 0 }

// resolveDateOrder resolves an ambiguous date with the day and month order of the other dates in source. It returns an
// error if those dates use both orders or neither.
func (t *Timestamp) resolveDateOrder(source *Source) error {
	if !t.isAmbiguous() {
		return nil
	}
	if source.HasDayFirstDate == source.HasMonthFirstDate {
		const layout = "2 January 2006"
		return domain.NewRejectionError(domain.RejectionAmbiguousDate, nil, "a date may be %s or %s",
			convertUnixNano(t.DayFirstUnixNano).Format(layout), convertUnixNano(t.UnixNano).Format(layout))
	}
	if source.HasDayFirstDate {
		t.UnixNano = t.DayFirstUnixNano
	}
	t.DayFirstUnixNano = 0
	return nil
}

// convertUnixNano returns unixNano as a time in UTC, or the zero time if unixNano is 0.
func convertUnixNano(unixNano int64) time.Time {
	if unixNano == 0 {
		return time.Time{}
	}
	return time.Unix(0, unixNano).UTC()
}
