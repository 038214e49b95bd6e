// Package compactjson encodes JSON losslessly, in a notation that takes fewer tokens and that a model can read:
//
//	{state:on hold,zip:"19122"}   no white space, and no quotation marks around an unambiguous string
//
//	[columns(id,size{w,h})        an array of objects with the same member names, one object on each line
//	1,{20,30}
//	2,{25,35}]
//
//	{columns(id,price)            an object of such objects, each line starting with the member name
//	a:1,9.50
//	b:2,7.25}
//
//	{columns(id,price) keyed by id    the same, if each member name equals the column id
//	a,9.50
//	b,7.25}
//
//	{id:7,state:sent,...}         an object whose other members equal those of a base object
//
// Package prompt renders tool results in this notation, and package validate locates quotes of it in the JSON source.
// Do not use it for tool call arguments: invalid JSON in them is an agent failure that the model must be able to
// detect.
package compactjson

import (
	"encoding/json/jsontext"
	"strings"
	"unicode"
	"unicode/utf8"
)

// An Encoder encodes JSON texts and reuses its buffers between calls. Its zero value is ready for use. It is not safe
// for concurrent use.
type Encoder struct {
	// RecordsSpans enables Encoding.Spans.
	RecordsSpans bool

	source document
	base   document
	output []byte
	spans  []Span
}

// An Encoding is the compact representation of a source text.
type Encoding struct {
	Text string
	// Spans has one element for each member name and scalar in Text, in order.
	Spans []Span
}

// A Span maps the bytes from Start to End of Encoding.Text to the bytes from SourceStart to SourceEnd of the source.
type Span struct{ Start, End, SourceStart, SourceEnd int }

// EncodeText returns the compact encoding of text if text is a valid JSON object or array, and otherwise text
// unchanged.
func (e *Encoder) EncodeText(text string) Encoding {
	if !e.source.parseText(text) {
		return Encoding{Text: text}
	}
	e.resetOutput()
	e.writeValue(0, true)
	return Encoding{Text: string(e.output), Spans: e.spans}
}

// MapRange returns the smallest range of the source that contains each member name and scalar that overlaps
// Text[start:end]. It returns false if that range of Text has only markup.
func (e Encoding) MapRange(start, end int) (sourceStart, sourceEnd int, ok bool) {
	for _, span := range e.Spans {
		if span.End <= start || span.Start >= end {
			continue
		}
		if !ok || span.SourceStart < sourceStart {
			sourceStart = span.SourceStart
		}
		sourceEnd = max(sourceEnd, span.SourceEnd)
		ok = true
	}
	return sourceStart, sourceEnd, ok
}

func (e *Encoder) resetOutput() {
	e.output = e.output[:0]
	e.spans = nil
}

func (e *Encoder) writeMarkup(markup string) { e.output = append(e.output, markup...) }

// writeValue writes the source node at index. allowsTables is false inside a table, so that a row is one line.
func (e *Encoder) writeValue(index int, allowsTables bool) {
	if !e.source.isContainer(index) {
		e.writeScalar(index)
		return
	}
	container := e.source.getSource(index)
	e.output = append(e.output, container[0])
	if !allowsTables || !e.writeTable(index) {
		isObject := e.source.isObject(index)
		isFirst := true
		for valueIndex := range e.source.iterateValues(index) {
			if !isFirst {
				e.writeMarkup(",")
			}
			isFirst = false
			if isObject {
				e.writeMemberName(valueIndex)
			}
			e.writeValue(valueIndex, allowsTables)
		}
	}
	e.output = append(e.output, container[len(container)-1])
}

// writeMemberName writes the name of the member whose value is at valueIndex, and a colon.
func (e *Encoder) writeMemberName(valueIndex int) {
	e.writeScalar(valueIndex - 1)
	e.writeMarkup(":")
}

// writeScalar writes the member name or scalar at index, and records its span.
func (e *Encoder) writeScalar(index int) {
	start := len(e.output)
	e.output = appendScalar(e.output, e.source.getSource(index))
	if e.RecordsSpans {
		source := e.source.nodes[index]
		e.spans = append(e.spans, Span{start, len(e.output), source.start, source.end})
	}
}

// appendScalar appends the valid JSON scalar token to output, without unnecessary escapes and quotation marks.
func appendScalar(output []byte, token string) []byte {
	if token[0] != '"' {
		return append(output, token...)
	}
	if content := token[1 : len(token)-1]; canOmitQuotes(content) {
		return append(output, content...)
	}
	if !strings.Contains(token, `\`) {
		return append(output, token...)
	}
	start := len(output)
	// A valid token cannot fail to decode or to encode.
	output, _ = jsontext.AppendUnquote(output, token)
	if content := string(output[start:]); !canOmitQuotes(content) {
		output, _ = jsontext.AppendQuote(output[:start], content)
	}
	return output
}

// unquotedASCII is the set of ASCII characters that are allowed in a string without quotation marks.
var unquotedASCII = func() (set [256]bool) {
	for _, char := range []byte("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789 _-.@#") {
		set[char] = true
	}
	return set
}()

// canOmitQuotes reports whether content without quotation marks cannot be mistaken for another JSON value or syntax.
func canOmitQuotes(content string) bool {
	switch content {
	case "", "true", "false", "null":
		return false
	}
	for i := 0; i < len(content); {
		if unquotedASCII[content[i]] {
			i++
			continue
		}
		char, size := utf8.DecodeRuneInString(content[i:])
		if !unicode.IsLetter(char) && !unicode.IsDigit(char) {
			return false
		}
		i += size
	}
	first, _ := utf8.DecodeRuneInString(content)
	hasSafeStart := unicode.IsLetter(first) || first == '#' || isASCIIDigit(content[0]) && !isNumberLike(content)
	return hasSafeStart && content[len(content)-1] != ' '
}

func isASCIIDigit(char byte) bool { return char >= '0' && char <= '9' }

// isNumberLike reports whether content, which starts with a digit, has only the characters of a number. A date such
// as 2024-05-26 is not number-like, because a minus sign is part of a number only after an exponent marker.
func isNumberLike(content string) bool {
	for i := 1; i < len(content); i++ {
		isExponentSign := content[i] == '-' && (content[i-1] == 'e' || content[i-1] == 'E')
		if !isASCIIDigit(content[i]) && !isExponentSign && strings.IndexByte(".eE", content[i]) < 0 {
			return false
		}
	}
	return true
}
