package record

import (
	"fmt"

	"github.com/checkup/checkup/internal/text"
)

// A Location is the position of a record in its file. The zero value refers to the whole file.
type Location struct {
	// Line is the 1-based first line, or the row number if Sheet is set.
	Line int
	// LastLine is the last line of an invalid record. It is ignored unless it is greater than Line.
	LastLine int
	// Item is the 1-based index in the enclosing array, or 0 if there is none.
	Item int
	// Sheet is the name of the worksheet, or "" outside a workbook.
	Sheet string
}

// FormatWithName returns the file name followed by the location, as one line that is safe to print. unitName is the
// result of Stream.GetUnitName.
func (l Location) FormatWithName(name, unitName string) string {
	switch {
	case l.Sheet != "":
		name += fmt.Sprintf(", sheet %s, row %d", l.Sheet, l.Line)
	case unitName != "" && l.Line > 0:
		name += fmt.Sprintf(", %s %d", unitName, l.Line)
	case l.LastLine > l.Line:
		name += fmt.Sprintf(", lines %d-%d", l.Line, l.LastLine)
	case l.Line > 0:
		name += fmt.Sprintf(", line %d", l.Line)
	}
	if l.Item > 0 {
		name += fmt.Sprintf(", item %d", l.Item)
	}
	return text.SanitizeLine(name)
}
