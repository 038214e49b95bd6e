package normalize

import (
	"encoding/json/jsontext"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"
)

// Errors of ParseJSON. They contain no part of the input.
var (
	ErrTruncatedJSON = errors.New("unexpected end of JSON input")
	ErrSyntax        = errors.New("invalid JSON syntax")
)

// allowDuplicateKeys makes the decoder accept duplicate keys, so that validation can report them by name.
var allowDuplicateKeys = jsontext.AllowDuplicateNames(true)

var parserPool = sync.Pool{New: func() any { return new(jsonParser) }}

// ParseJSON parses text, which must be valid UTF-8 and contain exactly one JSON value.
func ParseJSON(text string) (Value, error) {
	parser := parserPool.Get().(*jsonParser)
	defer parserPool.Put(parser)
	parser.resetInput(text)

	value, err := parser.parseValue()
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return Value{}, ErrTruncatedJSON
	case err != nil, strings.TrimLeft(text[parser.decoder.InputOffset():], jsonWhitespace) != "":
		return Value{}, ErrSyntax
	}
	return value, nil
}

type jsonParser struct {
	text    string
	reader  strings.Reader
	decoder jsontext.Decoder
	// itemStack stores the items of all open containers, so that each container needs one allocation.
	itemStack []Value
}

func (p *jsonParser) resetInput(text string) {
	p.text = text
	p.itemStack = p.itemStack[:0]
	p.reader.Reset(text)
	p.decoder.Reset(&p.reader, allowDuplicateKeys)
}

func (p *jsonParser) parseValue() (Value, error) {
	kind := p.decoder.PeekKind()
	switch kind {
	case '{':
		return p.parseContainer(Object, '}')
	case '[':
		return p.parseContainer(List, ']')
	}
	raw, err := p.decoder.ReadValue()
	if err != nil {
		return Value{}, err
	}
	// Slicing p.text avoids a copy of raw.
	end := int(p.decoder.InputOffset())
	literal := p.text[end-len(raw) : end]
	switch kind {
	case '"':
		return Value{Type: String, Text: unquoteString(literal)}, nil
	case '0':
		return Value{Type: Number, Text: literal}, nil
	case 'n':
		return Value{Type: Null, Text: literal}, nil
	default:
		return Value{Type: Boolean, Text: literal}, nil
	}
}

func (p *jsonParser) parseContainer(containerType Type, closeBracket jsontext.Kind) (Value, error) {
	if _, err := p.decoder.ReadToken(); err != nil {
		return Value{}, err
	}
	stackBase := len(p.itemStack)
	for p.decoder.PeekKind() != closeBracket {
		var key string
		if containerType == Object {
			keyValue, err := p.parseValue()
			if err != nil {
				return Value{}, err
			}
			key = keyValue.Text
		}
		item, err := p.parseValue()
		if err != nil {
			return Value{}, err
		}
		item.Key = key
		p.itemStack = append(p.itemStack, item)
	}
	if _, err := p.decoder.ReadToken(); err != nil {
		return Value{}, err
	}
	items := slices.Clone(p.itemStack[stackBase:])
	p.itemStack = p.itemStack[:stackBase]
	return Value{Type: containerType, Items: items}, nil
}

// unquoteString decodes a JSON string literal, including its quotation marks. It does not report invalid escapes.
func unquoteString(literal string) string {
	if strings.IndexByte(literal, '\\') < 0 {
		return literal[1 : len(literal)-1]
	}
	decoded, _ := jsontext.AppendUnquote(nil, literal)
	return string(decoded)
}
