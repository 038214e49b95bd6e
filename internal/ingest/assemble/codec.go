package assemble

import (
	"encoding/binary"

	"github.com/checkup/checkup/internal/domain"
)

// A fragmentCodec encodes or decodes fragments. Both directions use the same list of fields, so they cannot diverge.
// The codec is several times faster than JSON or gob, which matters because each grouped record is encoded twice.
//
// Except for encodeOrDecodeFragment and its helpers, its methods also define the persisted format of encodeBatches.
type fragmentCodec struct {
	isDecoding bool
	// isCorrupt is set if input is invalid. All later values are decoded as zero values.
	isCorrupt bool
	output    []byte
	input     string // decoded strings share its memory
	// shared is set only for the persisted format.
	shared *stringTable
}

// appendFragment appends the encoding of fragment, without GroupKey and sequence, to dst.
func appendFragment(dst []byte, fragment *Fragment) []byte {
	codec := fragmentCodec{output: dst}
	codec.encodeOrDecodeFragment(fragment)
	return codec.output
}

// decodeFragment overwrites fragment with the value that appendFragment encoded. fragment does not alias encoded.
func decodeFragment(encoded []byte, fragment *Fragment) {
	*fragment = Fragment{}
	codec := fragmentCodec{isDecoding: true, input: string(encoded)}
	codec.encodeOrDecodeFragment(fragment)
}

func (c *fragmentCodec) encodeOrDecodeFragment(f *Fragment) {
	c.encodeOrDecodeInteger(&f.Kind)
	c.encodeOrDecodeInteger(&f.SourceIndex)
	c.encodeOrDecodeInteger(&f.Location.Line)
	c.encodeOrDecodeInteger(&f.Location.LastLine)
	c.encodeOrDecodeInteger(&f.Location.Item)
	c.encodeOrDecodeString(&f.Location.Sheet)
	c.encodeOrDecodeString(&f.InvalidReason)
	if f.InvalidReason != "" {
		c.encodeOrDecodeRejectionDetails(&f.InvalidDetails)
	}

	c.encodeOrDecodeString(&f.ID)
	c.encodeOrDecodeString(&f.Session)
	c.encodeOrDecodeBool(&f.IsSessionInferred)
	c.encodeOrDecodeBool(&f.IsSessionTraceID)
	c.encodeOrDecodeString(&f.User)
	c.encodeOrDecodeString(&f.TraceID)
	c.encodeOrDecodeString(&f.ParentID)
	c.encodeOrDecodeString(&f.CallID)
	c.encodeOrDecodeString(&f.Name)

	c.encodeOrDecodeTimestamp(&f.StartTime)
	c.encodeOrDecodeTimestamp(&f.EndTime)
	c.encodeOrDecodeInteger(&f.Order)

	c.encodeOrDecodeMessages(&f.Input)
	c.encodeOrDecodeMessages(&f.Output)
	c.encodeOrDecodeString(&f.InputText)
	c.encodeOrDecodeString(&f.OutputText)
	c.encodeOrDecodeString(&f.ErrorMessage)
	c.encodeOrDecodeBytes(&f.Tools)
	c.encodeOrDecodeBytes(&f.Metadata)

	c.encodeOrDecodeBool(&f.IsIDDerived)
	c.encodeOrDecodeBytes(&f.EncodedBatches)
	c.encodeOrDecodeBytes(&f.RecordMetadata)
	c.encodeOrDecodeLength(&f.TraceIDs)
	for i := range f.TraceIDs {
		c.encodeOrDecodeString(&f.TraceIDs[i])
	}
}

func (c *fragmentCodec) encodeOrDecodeRejectionDetails(details *domain.RejectionDetails) {
	c.encodeOrDecodeString((*string)(&details.Kind))
	c.encodeOrDecodeLength(&details.Names)
	for i := range details.Names {
		c.encodeOrDecodeString(&details.Names[i])
	}
}

func (c *fragmentCodec) encodeOrDecodeTimestamp(timestamp *Timestamp) {
	c.encodeOrDecodeInteger(&timestamp.UnixNano)
	c.encodeOrDecodeInteger(&timestamp.DayFirstUnixNano)
}

func (c *fragmentCodec) encodeOrDecodeMessages(messages *[]domain.Message) {
	c.encodeOrDecodeLength(messages)
	for i := range *messages {
		message := &(*messages)[i]
		c.encodeOrDecodeString(&message.Role)
		c.encodeOrDecodeText(&message.Content)
		c.encodeOrDecodeString(&message.Name)
		c.encodeOrDecodeString(&message.ToolCallID)
		c.encodeOrDecodeLength(&message.ToolCalls)
		for j := range message.ToolCalls {
			call := &message.ToolCalls[j]
			c.encodeOrDecodeString(&call.ID)
			c.encodeOrDecodeString(&call.Type)
			c.encodeOrDecodeString(&call.Function.Name)
			c.encodeOrDecodeText(&call.Function.Arguments)
		}
	}
}

func (c *fragmentCodec) encodeOrDecodeInteger[N ~int | ~int64](value *N) {
	if c.isDecoding {
		*value = N(c.readInteger())
	} else {
		c.writeInteger(int64(*value))
	}
}

func (c *fragmentCodec) writeInteger(value int64) {
	if value == 0 { // most fields of a fragment are empty
		c.output = append(c.output, 0)
		return
	}
	c.output = binary.AppendVarint(c.output, value)
}

func (c *fragmentCodec) readInteger() int64 {
	if c.input != "" && c.input[0] == 0 {
		c.input = c.input[1:]
		return 0
	}
	value, size := binary.Varint([]byte(c.input[:min(len(c.input), binary.MaxVarintLen64)]))
	if size <= 0 {
		c.markInputCorrupt()
		return 0
	}
	c.input = c.input[size:]
	return value
}

func (c *fragmentCodec) markInputCorrupt() {
	c.isCorrupt = true
	c.input = ""
}

func (c *fragmentCodec) encodeOrDecodeBool(value *bool) {
	number := 0
	if *value {
		number = 1
	}
	c.encodeOrDecodeInteger(&number)
	*value = number == 1
}

// encodeOrDecodeText is like encodeOrDecodeString, but the persisted format has placeholders for the data URLs in text.
func (c *fragmentCodec) encodeOrDecodeText(text *string) {
	if !c.isDecoding && c.shared != nil {
		c.writeString(replaceDataURLs(*text))
		return
	}
	c.encodeOrDecodeString(text)
}

func (c *fragmentCodec) encodeOrDecodeString(value *string) {
	if !c.isDecoding {
		c.writeString(*value)
	} else if decoded := c.readString(); decoded != "" {
		*value = decoded
	}
}

// writeString writes the length and the bytes of value, or the complement of its index in c.shared.
func (c *fragmentCodec) writeString(value string) {
	if c.shared != nil && len(value) >= minSharedBytes {
		if index, isShared := c.shared.indexByString[value]; isShared {
			c.writeInteger(int64(^index))
			return
		}
		c.shared.addString(value)
	}
	c.writeInteger(int64(len(value)))
	c.output = append(c.output, value...)
}

func (c *fragmentCodec) readString() string {
	header := c.readInteger()
	switch {
	case header == 0:
		return ""
	case header < 0 && c.shared != nil && ^header < int64(len(c.shared.values)):
		return c.shared.values[^header]
	case header < 0 || header > int64(len(c.input)):
		c.markInputCorrupt()
		return ""
	}
	value := c.input[:header]
	c.input = c.input[header:]
	if c.shared != nil && header >= minSharedBytes {
		c.shared.addString(value)
	}
	return value
}

// encodeOrDecodeBytes transfers value in the format of a string. An empty value is decoded as nil.
func (c *fragmentCodec) encodeOrDecodeBytes(value *[]byte) {
	switch {
	case c.isDecoding:
		if decoded := c.readString(); decoded != "" {
			*value = []byte(decoded)
		}
	case c.shared != nil:
		c.writeString(string(*value))
	default:
		c.writeInteger(int64(len(*value)))
		c.output = append(c.output, *value...)
	}
}

// encodeOrDecodeLength encodes the length of slice, or allocates slice with the decoded length. An empty slice is
// decoded as nil.
func (c *fragmentCodec) encodeOrDecodeLength[S ~[]T, T any](slice *S) {
	length := int64(len(*slice))
	c.encodeOrDecodeInteger(&length)
	switch {
	case !c.isDecoding || length == 0:
	case length < 0 || length > int64(len(c.input)):
		c.markInputCorrupt()
	default:
		*slice = make(S, length)
	}
}
