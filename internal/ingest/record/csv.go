package record

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"strings"
)

// maxSeparatorCount limits the number of separators in a row, because the CSV parser needs about 100 bytes for each
// cell.
const maxSeparatorCount = 2_000_000

var errRowTooLarge = fmt.Errorf(
	"a row is larger than %d MB or has over %d million separators, so the rest of the file was not read: "+
		"look for an unclosed quote", MaxRecordBytes>>20, maxSeparatorCount/1_000_000)

// A csvTable reads the rows of a CSV file. It buffers each row until the next row is parsed, because the next row may
// be its continuation.
type csvTable struct {
	*table
	separator  rune
	idColumn   int // -1 if there is none
	roleColumn int // -1 if there is none

	hasShortRows bool // an earlier row omits its trailing empty cells

	pendingCells    []string
	pendingLocation Location
	pendingErr      error
}

func (t *table) readCSV(stream *Stream) error {
	var source io.Reader = stream
	prefix := stream.prefix
	if hasCRLineEndings(prefix) {
		prefix = replaceCRWithLF(prefix)
		source = crToLFReader{source: stream}
	}
	dialect := t.detectDialect(prefix)
	if dialect.headerIndex < 0 {
		return t.newNoHeaderError(dialect.sampleRows)
	}
	t.setHeader(dialect.sampleRows[dialect.headerIndex])
	reader := &csvTable{
		table:      t,
		separator:  dialect.separator,
		idColumn:   t.findColumn(t.config.IDKeys),
		roleColumn: -1,
	}
	if t.config.GetRoleKeys != nil {
		reader.roleColumn = t.findColumn(t.config.GetRoleKeys(&t.record))
	}
	return reader.readRows(source, dialect.headerIndex+1)
}

// readRows parses the rows of source after its first skipCount non-empty rows.
func (t *csvTable) readRows(source io.Reader, skipCount int) error {
	recorder := &recordingReader{source: source, separator: []byte{byte(t.separator)}}
	reader := newCSVReader(recorder, t.separator)
	reader.ReuseRecord = true
	// If the header has a space after the separator, such spaces are padding and not content.
	reader.TrimLeadingSpace = t.separator != '\t' && strings.HasPrefix(getCell(t.columnNames, 1), " ")
	for {
		cells, err := reader.Read()
		raw := recorder.consumeRecordedBytes(reader.InputOffset())
		if errors.Is(err, io.EOF) {
			return t.flushPendingRow()
		}
		if t.config.IsGrowing && recorder.isExhausted() && (!hasLineEnding(raw) || errors.Is(err, csv.ErrQuote)) {
			return t.flushPendingRow()
		}

		var location Location
		parseErr, isMalformed := errors.AsType[*csv.ParseError](err)
		switch {
		case isMalformed:
			location = Location{Line: parseErr.StartLine, LastLine: parseErr.Line}
			cells = t.parseLiteralQuotes(raw, parseErr)
		case err != nil:
			return cmp.Or(t.flushPendingRow(), err)
		default:
			location.Line, _ = reader.FieldPos(0)
		}

		if skipCount > 0 {
			if isMalformed || countFilledCells(cells) > 0 {
				skipCount--
			}
			continue
		}
		if err := t.addParsedRow(cells, raw, location); err != nil {
			return err
		}
	}
}

// addParsedRow adds the row or rows in raw, which starts at location. cells is the result of parsing raw, or nil if
// that failed.
func (t *csvTable) addParsedRow(cells []string, raw []byte, location Location) error {
	hasMergedRows := t.hasMergedRows(raw)
	if hasMergedRows && t.separator == '\t' {
		return t.addUnquotedRows(raw, location.Line)
	}
	if hasMergedRows || cells == nil {
		return t.rejectUnclosedQuote(raw, location)
	}
	isShort := len(cells) < len(t.columnNames)
	if isShort && len(cells) > 1 && !t.hasShortRows && !hasLineEnding(raw) {
		return t.addRow(cells, location, ErrTruncatedRecord)
	}
	if isShort && countFilledCells(cells) > 0 {
		t.hasShortRows = true
	}
	return t.addRow(cells, location, nil)
}

// addRow flushes the pending row and makes cells the pending row, with location and the error cause, which may be nil.
// If cells continue the text of the pending row, it marks that row as invalid instead.
func (t *csvTable) addRow(cells []string, location Location, cause error) error {
	if cause == nil && t.isContinuationLine(cells) {
		t.pendingLocation.LastLine = location.Line
		if t.pendingErr == nil {
			t.pendingErr = errUnquotedNewline
		}
		return nil
	}
	if err := t.flushPendingRow(); err != nil {
		return err
	}
	if countFilledCells(cells) > 0 {
		t.pendingCells = append(t.pendingCells, cells...)
		t.pendingLocation = location
		t.pendingErr = cause
	}
	return nil
}

func (t *csvTable) flushPendingRow() error {
	cells := t.pendingCells
	t.pendingCells = t.pendingCells[:0]
	return t.validateAndEmitRow(cells, t.pendingLocation, t.pendingErr)
}

func hasLineEnding(raw []byte) bool {
	return bytes.HasSuffix(raw, []byte{'\n'})
}

// A recordingReader retains the bytes of the current row, and fails if they exceed the limits of a record.
type recordingReader struct {
	source   io.Reader
	recorded bytes.Buffer
	offset   int64 // the stream offset of the first byte in recorded
	isAtEOF  bool

	separator      []byte
	separatorCount int // the approximate number of separators in the current row
}

func (r *recordingReader) Read(data []byte) (int, error) {
	if r.recorded.Len() > MaxRecordBytes || r.separatorCount > maxSeparatorCount {
		return 0, FileError{Err: errRowTooLarge}
	}
	count, err := r.source.Read(data)
	r.recorded.Write(data[:count])
	r.separatorCount += bytes.Count(data[:count], r.separator)
	r.isAtEOF = err != nil
	return count, err
}

// consumeRecordedBytes removes and returns the recorded bytes before the stream offset end. The result is
// valid until the next Read.
func (r *recordingReader) consumeRecordedBytes(end int64) []byte {
	taken := r.recorded.Next(int(end - r.offset))
	r.offset = end
	r.separatorCount = 0
	return taken
}

// isExhausted reports whether the source has ended and consumeRecordedBytes has returned all its bytes.
func (r *recordingReader) isExhausted() bool {
	return r.isAtEOF && r.recorded.Len() == 0
}
