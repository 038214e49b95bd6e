package render

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/csv"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/report"
	"github.com/checkup/checkup/internal/text"
)

const resultBufferBytes = 64 << 10

// Columns that precede and follow the rubric's fields. The table format has only the leading columns.
var (
	leadingColumns  = []string{"conversationId", "status"}
	trailingColumns = []string{"judgedBy", "signals", "errorCode", "firstError", "repairError", "salvagedUnverified"}
)

// A ResultWriter streams results in constant memory.
type ResultWriter interface {
	Write(result *domain.Result) error
	// Close flushes the buffered output. It does not close the underlying writer.
	Close() error
}

// ResultOptions configure NewResultWriter.
type ResultOptions struct {
	Task domain.Task
	// Schema is the reply schema of the task's rubric. It is required if Format.NeedsSchema returns true.
	Schema jsontext.Value
	// BOM starts CSV output with a byte order mark.
	BOM bool
}

// NewResultWriter returns a writer that writes to w in format with options. It panics if format is not one of
// ListResultFormats.
func NewResultWriter(w io.Writer, format Format, options ResultOptions) ResultWriter {
	newWriter := format.getSpec().newResultWriter
	if newWriter == nil {
		panic(fmt.Sprintf("render: %q is not a result format", format))
	}
	return newWriter(w, options)
}

// A jsonlWriter writes each result as one line of JSON.
type jsonlWriter struct {
	output  *bufio.Writer
	line    bytes.Buffer
	encoder *jsontext.Encoder
	// envelope is the current result without its diagnosis and citations.
	envelope domain.Result
}

// jsonlOptions escapes U+2028 and U+2029, which some parsers treat as line breaks.
var jsonlOptions = json.JoinOptions(json.Deterministic(true), jsontext.EscapeForJS(true))

func newJSONLWriter(w io.Writer, _ ResultOptions) ResultWriter {
	writer := &jsonlWriter{output: bufio.NewWriterSize(w, resultBufferBytes)}
	writer.encoder = jsontext.NewEncoder(&writer.line, jsonlOptions)
	return writer
}

// Write writes result as one line. If result has EncodedCitations, it copies the diagnosis and the citations, which
// Postgres has validated.
func (w *jsonlWriter) Write(result *domain.Result) error {
	w.envelope = *result
	if result.EncodedCitations != nil {
		w.envelope.Diagnosis = nil
	}
	w.line.Reset()
	if err := json.MarshalEncode(w.encoder, &w.envelope); err != nil {
		return err
	}
	line := w.line.Bytes()
	if result.EncodedCitations != nil {
		// The searched byte sequence cannot occur within a JSON string, in which each quotation mark is escaped.
		offset := bytes.Index(line, []byte(`,"judgedBy":`))
		_, _ = w.output.Write(line[:offset]) // the last Write returns the error
		w.writeMember(`,"diagnosis":`, result.Diagnosis)
		w.writeMember(`,"citations":`, result.EncodedCitations)
		line = line[offset:]
	}
	_, err := w.output.Write(line)
	return err
}

// writeMember writes prefix and value on the current line, unless value is nil.
func (w *jsonlWriter) writeMember(prefix string, value jsontext.Value) {
	// separatorLeadByte is the first UTF-8 byte of U+2028 and U+2029.
	const separatorLeadByte = 0xe2
	if value == nil {
		return
	}
	if bytes.IndexByte(value, '\n') >= 0 || bytes.IndexByte(value, '\r') >= 0 ||
		bytes.IndexByte(value, separatorLeadByte) >= 0 {
		value = value.Clone()
		_ = value.Compact(jsonlOptions) // Compact accepts every valid value of a json column
	}
	_, _ = w.output.WriteString(prefix)
	_, _ = w.output.Write(value)
}

func (w *jsonlWriter) Close() error { return w.output.Flush() }

// decodeUnverifiedCitations sets result.Citations from EncodedCitations, if a quote was not found. The other citations
// do not affect a cell.
func decodeUnverifiedCitations(result *domain.Result) error {
	if !bytes.Contains(result.EncodedCitations, []byte("false")) {
		return nil
	}
	// The decoder's error is not wrapped, because it may contain conversation text.
	if json.Unmarshal(result.EncodedCitations, &result.Citations) != nil {
		return fmt.Errorf("the stored citations of instance %d are corrupt", result.Instance)
	}
	return nil
}

// A csvWriter writes a header and one record for each result, with a column for each field of the rubric. Text cells
// are escaped against formula injection.
type csvWriter struct {
	output *csv.Writer
	fields []string
	reader rowReader
	record []string
	// hasReviews is true if reviewColumns follow trailingColumns.
	hasReviews bool
	taskID     int64
}

func newCSVWriter(w io.Writer, options ResultOptions) ResultWriter {
	fields := listSchemaFields(options.Schema)
	header := slices.Clone(leadingColumns)
	lastColumns := trailingColumns
	hasReviews := options.Task.Judge.RubricKind == domain.KindDiagnosis
	if hasReviews {
		lastColumns = slices.Concat(trailingColumns, reviewColumns)
	}
	for _, field := range fields {
		if slices.Contains(leadingColumns, field) || slices.Contains(lastColumns, field) {
			field = "row." + field
		}
		header = append(header, report.EscapeCSVCell(field))
	}
	header = append(header, lastColumns...)
	if options.BOM {
		header[0] = "\ufeff" + header[0]
	}
	output := csv.NewWriter(bufio.NewWriterSize(w, resultBufferBytes))
	_ = output.Write(header) // Close returns the error
	return &csvWriter{output: output, fields: fields, hasReviews: hasReviews, taskID: options.Task.ID}
}

func (w *csvWriter) Write(result *domain.Result) error {
	if err := decodeUnverifiedCitations(result); err != nil {
		return err
	}
	w.record = append(w.record[:0], report.EscapeCSVCell(result.ConversationID), string(result.Status))
	var judgeOutcome string
	for index, value := range w.reader.selectMembers(result.Diagnosis, w.fields) {
		cell := w.reader.formatCell(w.fields[index], value, result)
		// Escaping would convert a negative number to text.
		if value.Kind() != '0' {
			cell = report.EscapeCSVCell(cell)
		}
		if w.fields[index] == "outcome" {
			judgeOutcome = cell
		}
		w.record = append(w.record, cell)
	}
	rowError := cmp.Or(result.Error, &domain.RowError{})
	w.record = append(w.record,
		report.EscapeCSVCell(result.JudgedBy),
		strings.Join(result.Signals, " "),
		string(rowError.Code),
		report.EscapeCSVCell(rowError.First),
		report.EscapeCSVCell(rowError.Repair),
		report.EscapeCSVCell(formatSalvagedFields(result)),
	)
	if w.hasReviews {
		w.record = appendReviewCells(w.record, w.taskID, result, judgeOutcome)
	}
	return w.output.Write(w.record)
}

func (w *csvWriter) Close() error {
	w.output.Flush()
	return w.output.Error()
}

// A tableWriter writes results as aligned columns for a terminal.
type tableWriter struct {
	output io.Writer
	fields []string
	reader rowReader
	rows   [][]string
	buffer terminalBuffer
}

func newTableWriter(w io.Writer, options ResultOptions) ResultWriter {
	task := options.Task
	writer := &tableWriter{output: w, fields: []string{"outcome", "failureMode", "severity", "summary"}}
	if task.Judge.RubricKind == domain.KindExtraction {
		// The quote of each figure would double the width of the table.
		fields := listSchemaFields(options.Schema)
		writer.fields = slices.DeleteFunc(slices.Clone(fields), func(field string) bool {
			figure, isQuote := strings.CutSuffix(field, "Quote")
			return isQuote && slices.Contains(fields, figure)
		})
	}
	writer.buffer.writeLine("Task %d: %s. %s", task.ID, task.Headline, report.DescribeJudge(task.Judge))
	return writer
}

func (w *tableWriter) Write(result *domain.Result) error {
	const (
		maxCellRunes     = 32
		maxLastCellRunes = 100
		// rowsPerPage is the number of rows that share a header and column widths.
		rowsPerPage = 200
	)
	if err := decodeUnverifiedCitations(result); err != nil {
		return err
	}
	row := make([]string, 0, len(leadingColumns)+len(w.fields))
	row = append(row, result.ConversationID, string(result.Status))
	for index, value := range w.reader.selectMembers(result.Diagnosis, w.fields) {
		maxRunes := maxCellRunes
		if index == len(w.fields)-1 {
			maxRunes = maxLastCellRunes
		}
		row = append(row, text.TruncateRunes(w.reader.formatValue(value, result.Citations), maxRunes))
	}
	if corrected := result.Corrected; corrected != nil {
		review := text.TruncateRunes("Review: "+describeReview(result), maxLastCellRunes)
		row = append(row[:len(leadingColumns)],
			string(corrected.Outcome), corrected.FailureMode, string(corrected.Severity), review)
	}
	if result.Error != nil {
		row[len(row)-1] = result.Error.Code.GetHelp().Message
	}
	w.rows = append(w.rows, row)
	if len(w.rows) < rowsPerPage {
		return nil
	}
	return w.flushPage()
}

func (w *tableWriter) Close() error { return w.flushPage() }

func (w *tableWriter) flushPage() error {
	if len(w.rows) > 0 {
		header := slices.Concat(leadingColumns, w.fields)
		w.buffer.writeLine("")
		w.buffer.writeTable(slices.Insert(w.rows, 0, header))
		w.rows = nil
	}
	return w.buffer.flushBuffer(w.output)
}
