package assemble

import "errors"

const (
	storedFormatVersion = 1
	// minSharedBytes is the minimum length in bytes at which a repeated string is stored as a reference.
	minSharedBytes = 12
)

var errCorruptBatches = errors.New("the stored fragments of a conversation are corrupt")

// A stringTable contains the strings that the persisted format can refer to by index.
type stringTable struct {
	values []string
	// indexByString is nil when decoding.
	indexByString map[string]int
}

func (t *stringTable) addString(value string) {
	if t.indexByString != nil && len(value) >= minSharedBytes {
		if _, isShared := t.indexByString[value]; !isShared {
			t.indexByString[value] = len(t.values)
		}
	}
	t.values = append(t.values, value)
}

// encodeBatches returns the storage encoding of the batches that conversation was built from. A string that the
// conversation or an earlier fragment contains is stored as a reference, so message texts and call histories are
// stored only once. This format is persisted, so a change needs a new storedFormatVersion.
func encodeBatches(batches []batch, conversation *Fragment) []byte {
	messageCount := len(conversation.Input)
	shared := stringTable{values: make([]string, 0, 2*messageCount), indexByString: make(map[string]int, messageCount)}
	codec := fragmentCodec{output: make([]byte, 0, 128*len(batches[0])), shared: &shared}
	codec.encodeOrDecodeBatches(&batches, conversation)
	return codec.output
}

// decodeBatches returns the batches in encoded, a result of encodeBatches. conversation must have the same Input and
// Tools as in that call.
func decodeBatches(encoded []byte, conversation *Fragment) ([]batch, error) {
	codec := fragmentCodec{isDecoding: true, input: string(encoded), shared: new(stringTable)}
	var batches []batch
	codec.encodeOrDecodeBatches(&batches, conversation)
	if codec.isCorrupt || len(batches) == 0 {
		return nil, errCorruptBatches
	}
	return batches, nil
}

func (c *fragmentCodec) encodeOrDecodeBatches(batches *[]batch, conversation *Fragment) {
	// The tool list has a fixed index, because storage in the database may change its length.
	c.shared.addString(string(conversation.Tools))
	for i := range conversation.Input {
		message := &conversation.Input[i]
		c.shared.addString(replaceDataURLs(message.Content))
		for _, call := range message.ToolCalls {
			c.shared.addString(replaceDataURLs(call.Function.Arguments))
		}
	}
	c.encodeOrDecodeVersion()
	c.encodeOrDecodeLength(batches)
	for i := range *batches {
		fragments := &(*batches)[i]
		c.encodeOrDecodeLength(fragments)
		if c.isDecoding && len(*fragments) == 0 {
			c.markInputCorrupt()
		}
		for j := range *fragments {
			if c.isDecoding {
				(*fragments)[j] = new(Fragment)
			}
			c.encodeOrDecodeStoredFragment((*fragments)[j])
		}
	}
}

func (c *fragmentCodec) encodeOrDecodeVersion() {
	version := storedFormatVersion
	c.encodeOrDecodeInteger(&version)
	if version != storedFormatVersion {
		c.markInputCorrupt()
	}
}

func (c *fragmentCodec) encodeOrDecodeStoredFragment(f *Fragment) {
	c.encodeOrDecodeInteger(&f.Kind)
	c.encodeOrDecodeInteger(&f.StartTime.UnixNano)
	c.encodeOrDecodeInteger(&f.EndTime.UnixNano)
	c.encodeOrDecodeInteger(&f.zoneOffset)
	c.encodeOrDecodeInteger(&f.Order)
	for _, field := range [...]*string{&f.ID, &f.TraceID, &f.ParentID, &f.CallID, &f.Name, &f.ErrorMessage} {
		c.encodeOrDecodeString(field)
	}
	c.encodeOrDecodeMessages(&f.Input)
	c.encodeOrDecodeMessages(&f.Output)
	c.encodeOrDecodeText(&f.InputText)
	c.encodeOrDecodeText(&f.OutputText)
	c.encodeOrDecodeBytes(&f.Tools)
	c.encodeOrDecodeBytes(&f.Metadata)
}
