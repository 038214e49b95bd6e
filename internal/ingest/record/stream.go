package record

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// prefixBytes is the length in bytes of the input prefix from which the file format and the header of a table are
// detected.
const prefixBytes = 64 << 10

const zipMagic = "PK\x03\x04"

// byteOrderMarks contains the byte order marks of UTF-8, UTF-16LE and UTF-16BE.
var byteOrderMarks = []string{byteOrderMark, "\xFF\xFE", "\xFE\xFF"}

// A Stream is the decompressed content of a file: UTF-8 text, the bytes of a workbook, or the records of another
// binary format as JSON Lines.
type Stream struct {
	reader      *bufio.Reader
	prefix      []byte // valid until the first Read
	isWorkbook  bool
	unitName    string
	stopDecoder func() // nil unless the stream is the output of a decodeFunc
}

// OpenStream decompresses source if it is gzip or zstd, converts Parquet and OTLP protobuf to JSON Lines, and decodes
// text according to its byte order mark. Text without a byte order mark is read as UTF-8. Invalid binary data results
// in a FileError, from OpenStream or from a later Read. The caller must call Close.
func OpenStream(source io.Reader) (*Stream, error) {
	stream, err := openDecompressedStream(source)
	if err != nil {
		return nil, err
	}
	if stream.hasMagic(zipMagic) {
		stream.isWorkbook = true
		return stream, nil
	}
	if decode := selectDecoder(stream, source); decode != nil {
		if stream.hasMagic(parquetMagic) {
			return openDecodedStream(decode, "row")
		}
		return openDecodedStream(decode, "resource")
	}
	return openText(stream)
}

// openText decodes source according to its byte order mark.
func openText(source *Stream) (*Stream, error) {
	if !slices.ContainsFunc(byteOrderMarks, source.hasMagic) {
		return source, nil
	}
	return newStream(transform.NewReader(source, unicode.BOMOverride(transform.Nop)))
}

// Close releases the resources of the stream, but does not close its source.
func (s *Stream) Close() {
	if s.IsDecoded() {
		s.stopDecoder()
	}
}

// IsDecoded reports whether the stream is JSON Lines that are converted from a binary format.
func (s *Stream) IsDecoded() bool { return s.stopDecoder != nil }

// GetUnitName returns the name of the unit, such as a row, that one line of a decoded binary file represents. It
// returns "" for a text file.
func (s *Stream) GetUnitName() string { return s.unitName }

// newStream buffers the prefix of source. If source fails after some bytes, Read returns them before the error.
func newStream(source io.Reader) (*Stream, error) {
	reader := bufio.NewReaderSize(source, prefixBytes)
	prefix, err := reader.Peek(prefixBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		if len(prefix) == 0 {
			return nil, err
		}
		// Peek clears the reader's error, so errorReader returns err after prefix.
		reader = bufio.NewReader(io.MultiReader(bytes.NewReader(prefix), errorReader{err: err}))
	}
	return &Stream{reader: reader, prefix: prefix}, nil
}

// openDecompressedStream returns the content of source, after decompression if it is compressed.
func openDecompressedStream(source io.Reader) (*Stream, error) {
	stream, err := newStream(source)
	if err != nil {
		return nil, err
	}
	content, err := newDecompressor(stream, stream.prefix)
	if err != nil || content == stream {
		return stream, err
	}
	return newStream(content)
}

func (s *Stream) Read(data []byte) (int, error) { return s.reader.Read(data) }

func (s *Stream) hasMagic(magic string) bool { return bytes.HasPrefix(s.prefix, []byte(magic)) }

// IsWorkbook reports whether the stream is a ZIP archive, which is read as xlsx.
func (s *Stream) IsWorkbook() bool { return s.isWorkbook }

// GetPrefix returns up to the first 64 KB of the stream. The result is valid until the first Read.
func (s *Stream) GetPrefix() []byte { return s.prefix }

// GetTrimmedPrefix returns the result of GetPrefix without leading white space and NUL padding.
func (s *Stream) GetTrimmedPrefix() []byte { return bytes.TrimLeft(s.prefix, " \t\r\n\x00") }

// IsEmpty reports whether the whole stream is white space or NUL padding. It must be called before the first Read.
func (s *Stream) IsEmpty() bool {
	return len(s.prefix) < prefixBytes && len(s.GetTrimmedPrefix()) == 0
}

// ReadText returns the whole stream as one record, with LF line endings and without NUL. It returns a FileError if
// the stream exceeds MaxRecordBytes or is not UTF-8 text.
func (s *Stream) ReadText() (string, error) {
	if err := s.CheckText(); err != nil {
		return "", err
	}
	content, err := io.ReadAll(io.LimitReader(s, MaxRecordBytes+1))
	if err != nil {
		return "", fmt.Errorf("read text file: %w", err)
	}
	if len(content) > MaxRecordBytes {
		return "", FileError{Err: errTooLarge}
	}
	isValid := RepairUTF8(content)
	if !isValid {
		return "", FileError{Err: ErrEncoding}
	}
	return strings.ReplaceAll(removeNUL(string(content)), "\r\n", "\n"), nil
}

// An errorReader returns err from every Read.
type errorReader struct {
	err error
}

func (r errorReader) Read([]byte) (int, error) { return 0, r.err }
