package record

import (
	"bytes"
	"context"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"

	"github.com/checkup/checkup/internal/domain"
)

const (
	// minStreamedWrapperBytes is the minimum size in bytes at which an incomplete object that contains records is
	// treated as a wrapper, without reading to its end.
	minStreamedWrapperBytes = 4 << 20
	// maxTokenBytes is at least the length in bytes of the longest literal, -Infinity. A parse that stops within
	// maxTokenBytes of the end of the buffer may have stopped inside a literal or a number.
	maxTokenBytes = 10
	// memberNameLookaheadBytes is the number of buffered bytes that are required to parse a member name.
	memberNameLookaheadBytes = 4096
)

// A JSONHandler recognizes and receives the records of a JSON stream. An error from one of its methods stops ReadJSON,
// so a method must not return an error for an invalid record.
type JSONHandler interface {
	// IsRecord reports whether node is a record. node may be incomplete.
	IsRecord(node *Node) bool
	// ParseRecord parses node if it is a record, and reports whether node is a record.
	ParseRecord(node *Node, location Location, inherited Inherited) (isRecord bool, err error)
	// RejectUnknownValue receives a valid value that neither is nor contains a record.
	RejectUnknownValue(node *Node, location Location)
	// ReadWrapper copies the values that the object wrapper defines for all its records to inherited.
	ReadWrapper(wrapper *Node, inherited *Inherited)
	// PrepareRejection receives partial, the parsed prefix of an invalid record, which may be nil. The reader then
	// skips the record, which invalidates partial, and calls the returned function with the record's full location.
	PrepareRejection(partial *Node) func(location Location, cause error) error
}

// A jsonReader buffers one record at a time, and continues after an invalid record.
type jsonReader struct {
	ctx       context.Context
	handler   JSONHandler
	buffer    jsonBuffer
	parser    *jsonParser
	isGrowing bool

	isTruncationReported bool
	// lastValueBytes is the length in bytes of the latest complete value. readValue resets it to fill buffer once.
	lastValueBytes int
}

// ReadJSON passes handler the records of source, which may be JSON Lines, arrays, wrapper objects or a mix of
// them. If isGrowing is true, a truncated last record is skipped without a rejection. ReadJSON returns the first
// error of source, handler or ctx.
func ReadJSON(ctx context.Context, source io.Reader, handler JSONHandler, isGrowing bool) error {
	reader := &jsonReader{
		ctx:       ctx,
		handler:   handler,
		buffer:    jsonBuffer{source: source, line: 1},
		parser:    new(jsonParser),
		isGrowing: isGrowing,
	}
	topLevel := new(scope)
	for {
		_, found := reader.buffer.skipSeparators()
		if !found {
			return reader.buffer.err
		}
		if err := reader.readValue(topLevel); err != nil {
			return err
		}
	}
}

// A parseResult is the result of parsing the value at the start of the buffer.
type parseResult struct {
	node          *Node // incomplete if err is not nil
	end           int   // the offset after the value, or of the syntax error
	err           error
	isSyntaxError bool
	isAtBufferEnd bool // more input may change the result
}

// parseBuffer parses the value at the start of the buffer without consuming it.
func (r *jsonReader) parseBuffer() parseResult {
	unread := r.buffer.unread
	for {
		node, end, err := r.parser.parseValue(unread)
		syntaxErr, isSyntaxError := errors.AsType[*jsontext.SyntacticError](err)
		if isSyntaxError {
			end = min(int(syntaxErr.ByteOffset), len(unread))
			isRepaired := replaceNonFiniteNumbers(unread[end:])
			if isRepaired {
				continue
			}
		}
		mayBeInToken := !r.buffer.isAtEOF && len(unread)-end < maxTokenBytes
		return parseResult{
			node:          node,
			end:           end,
			err:           err,
			isSyntaxError: isSyntaxError,
			isAtBufferEnd: mayBeInToken || errors.Is(err, io.ErrUnexpectedEOF),
		}
	}
}

// readValue consumes the record or the wrapper at the start of the buffer, in the scope current.
func (r *jsonReader) readValue(current *scope) error {
	if len(r.buffer.unread) < r.lastValueBytes {
		r.buffer.fillBuffer() // the value is probably incomplete, and would otherwise be parsed twice
		r.lastValueBytes = 0  // otherwise each invalid value after a very large value would copy the buffer
	}
	for {
		result := r.parseBuffer()
		node := result.node
		location := Location{Line: r.buffer.line, Item: current.itemNumber}
		cause := result.err
		switch {
		case cause == nil && current.depth == 0 && !node.IsObject() && !node.IsArray() && !r.isLineEnd(result.end):
			// A line of plain text may start with a valid scalar, such as the year of a date.
			cause = r.newSyntaxError(result.end)
		case cause == nil && (!result.isAtBufferEnd || node.Kind != KindNumber):
			r.lastValueBytes = result.end
			return r.readBufferedValue(node, current)
		case current.depth < maxWrapperDepth && r.isStreamableWrapper(result):
			return r.streamWrapper(node, current)
		case result.isAtBufferEnd && !r.buffer.isAtEOF && len(r.buffer.unread) <= MaxRecordBytes:
			r.buffer.fillBuffer()
			continue
		case result.isAtBufferEnd && !r.buffer.isAtEOF:
			cause = fmt.Errorf("%w (%s)", errTooLarge, node.DescribeFields())
		case result.isAtBufferEnd && (current.depth > 0 || !r.hasSubsequentRecordLine()):
			err := r.rejectTruncatedRecord(node, location)
			r.buffer.skipBytes(len(r.buffer.unread))
			return err
		case result.isSyntaxError:
			cause = r.newSyntaxError(result.end)
		}
		if err := r.rejectInvalidValue(node, location, cause, current); err != nil {
			return err
		}
		return r.ctx.Err()
	}
}

// readBufferedValue dispatches node in the scope current, and consumes it. node is a record or a wrapper that is
// completely in the buffer.
func (r *jsonReader) readBufferedValue(node *Node, current *scope) error {
	r.buffer.skipBytes(r.getOffset(node))
	if err := r.dispatchValue(node, current); err != nil {
		return err
	}
	r.buffer.skipBytes(r.getOffset(node) + len(node.Raw))
	return nil
}

// getOffset returns the offset of node.Raw in the unread bytes, which is negative if a part of node is consumed. It
// subtracts the capacities of the two slices, which share one backing array.
func (r *jsonReader) getOffset(node *Node) int {
	return cap(r.buffer.unread) - cap(node.Raw)
}

// dispatchValue passes node to the handler with the values inherited from current, or reads its children if it is a
// wrapper.
func (r *jsonReader) dispatchValue(node *Node, current *scope) error {
	if err := r.ctx.Err(); err != nil {
		return err
	}
	location := Location{Line: r.buffer.line, Item: current.itemNumber}
	isRecord, err := r.handler.ParseRecord(node, location, current.inherited)
	if isRecord || err != nil {
		return err
	}
	if current.depth >= maxWrapperDepth || !r.containsRecord(node, maxWrapperDepth) {
		if !current.isOptional {
			r.handler.RejectUnknownValue(node, location)
		}
		return nil
	}
	inner := r.newScope(node, current)
	for child := range node.YieldChildren {
		inner.startChild(string(child.Name), child.IsObject())
		if err := r.readBufferedValue(child, inner); err != nil {
			return err
		}
	}
	return nil
}

// isLineEnd reports whether only white space follows offset on its line, as far as the buffer extends.
func (r *jsonReader) isLineEnd(offset int) bool {
	remaining := bytes.TrimLeft(r.buffer.unread[offset:], " \t\r")
	return len(remaining) == 0 || remaining[0] == '\n'
}

// hasSubsequentRecordLine reports whether a later line in the buffer starts with "{".
func (r *jsonReader) hasSubsequentRecordLine() bool {
	return bytes.Contains(r.buffer.unread, []byte("\n{"))
}

// isStreamableWrapper reports whether the incompletely parsed value in result is a wrapper that is read child by child.
func (r *jsonReader) isStreamableWrapper(result parseResult) bool {
	if r.handler.IsRecord(result.node) {
		return false
	}
	// An opening bracket alone on its line indicates indented JSON and excludes JSON Lines.
	afterBracket := bytes.TrimLeft(r.buffer.unread[1:], " \r")
	isIndented := !result.isAtBufferEnd && bytes.HasPrefix(afterBracket, []byte{'\n'})
	if result.node.IsArray() {
		return isIndented && r.buffer.column == 0 || r.containsRecord(result.node, maxWrapperDepth)
	}
	isLarge := result.end >= minStreamedWrapperBytes || errors.Is(result.err, errTooLarge)
	isTruncated := result.isAtBufferEnd && r.buffer.isAtEOF && !r.hasSubsequentRecordLine()
	return (isIndented || isLarge || isTruncated) && r.containsRecord(result.node, maxWrapperDepth)
}

// streamWrapper consumes the wrapper at the start of the buffer child by child. partial is its parsed prefix, and
// parent is its enclosing scope.
func (r *jsonReader) streamWrapper(partial *Node, parent *scope) error {
	inner := r.newScope(partial, parent)
	r.buffer.skipBytes(1)
	for {
		name := ""
		next, found := r.buffer.skipSeparators()
		if next == '"' && inner.isObject {
			name = r.readMemberName()
			next, found = r.buffer.skipSeparators()
		}
		if !found {
			return r.rejectTruncatedRecord(nil, Location{Line: r.buffer.line})
		}
		if next == '}' || next == ']' {
			r.buffer.skipBytes(1)
			return nil
		}
		inner.startChild(name, next == '{')
		if err := r.readValue(inner); err != nil {
			return err
		}
	}
}

// readMemberName consumes the string at the start of the buffer and returns its content. If the string is invalid,
// it consumes only the opening quote and returns "".
func (r *jsonReader) readMemberName() string {
	if len(r.buffer.unread) < memberNameLookaheadBytes {
		r.buffer.fillBuffer()
	}
	node, length, err := r.parser.parseValue(r.buffer.unread)
	if err != nil {
		r.buffer.skipBytes(1)
		return ""
	}
	name := node.GetText()
	r.buffer.skipBytes(length)
	return name
}

// rejectTruncatedRecord reports an unexpected end of the stream in the record partial at location. It does so at most
// once, although each enclosing wrapper detects it.
func (r *jsonReader) rejectTruncatedRecord(partial *Node, location Location) error {
	if r.isTruncationReported || r.isGrowing {
		return nil
	}
	r.isTruncationReported = true
	reject := r.handler.PrepareRejection(partial)
	return reject(location, ErrTruncatedRecord)
}

// newSyntaxError returns an error that states the line and column of offset. The decoder's own error is not used,
// because it quotes the input.
func (r *jsonReader) newSyntaxError(offset int) error {
	position := r.buffer
	position.skipBytes(offset)
	if position.line > r.buffer.line && position.column == 0 {
		return domain.NewRejectionError(domain.RejectionInvalidJSON, nil,
			"invalid JSON, not closed before line %d: fix or remove the record", position.line)
	}
	return domain.NewRejectionError(domain.RejectionInvalidJSON, nil,
		"invalid JSON at line %d, column %d: fix or remove the record", position.line, position.column+1)
}

// rejectInvalidValue consumes the value at the start of the buffer, and rejects it at location with cause. partial is
// its parsed prefix, and current is its scope.
func (r *jsonReader) rejectInvalidValue(partial *Node, location Location, cause error, current *scope) error {
	reject := r.handler.PrepareRejection(partial)
	if current.depth == 0 {
		location.LastLine = r.buffer.skipTopLevelValue()
		return reject(location, cause)
	}
	hasMoreInput := r.buffer.skipNestedValue()
	if !hasMoreInput {
		r.isTruncationReported = true
		return reject(location, fmt.Errorf("%w; nothing after it could be read", cause))
	}
	location.LastLine = r.buffer.line
	if r.buffer.column == 0 {
		location.LastLine--
	}
	return reject(location, cause)
}
