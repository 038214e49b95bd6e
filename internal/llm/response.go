package llm

import (
	"bufio"
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"io"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	openai "github.com/sashabaranov/go-openai"

	"github.com/checkup/checkup/normalize"
)

const (
	// maxTextBytes is the maximum size, in bytes, of a reply's text, including reasoning.
	maxTextBytes = 4 << 20
	// maxEventBytes is the maximum size, in bytes, of one JSON value, including escapes and metadata.
	maxEventBytes = 4 * maxTextBytes
	// streamEndTimeout is the timeout for reading the usage and the end of the stream after the finish reason.
	streamEndTimeout = 3 * time.Second
	// noReadTimeout is the maximum duration. It disables the read timeout, so only the timeout of the attempt applies.
	noReadTimeout time.Duration = math.MaxInt64
	// ignoredLeadingBytes are keep-alive white space and the bytes of the UTF-8 byte order mark.
	ignoredLeadingBytes = " \t\r\n\ufeff"
)

var (
	errResponseTooLarge  = errors.New("response too large")
	errNotChatCompletion = errors.New("response is not a chat completion")
)

// Finish reasons in lowercase, including vendor-specific ones.
var (
	contentFilterPrefixes = []openai.FinishReason{
		openai.FinishReasonContentFilter, "refusal", "safety", "prohibited_content", "recitation", "sensitive",
	}
	errorFinishReasons  = []openai.FinishReason{"error", "abort", "insufficient_system_resource"}
	lengthFinishReasons = []openai.FinishReason{openai.FinishReasonLength, "max_tokens", "model_length"}
)

var (
	bufferedReaderPool = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, 16<<10) }}
	bodyBufferPool     = sync.Pool{New: func() any { return new(bytes.Buffer) }}
)

// A responseReader accumulates one chat completion, streamed or not.
type responseReader struct {
	// onFirstToken is called once, when the first content, tool argument or reasoning arrives.
	onFirstToken func(hasReasoning bool)
	// setReadTimeout sets the timeout, measured from the current time, after which the attempt is canceled.
	setReadTimeout func(timeout time.Duration)
	idleTimeout    time.Duration

	content       []byte
	toolArguments []byte
	toolCalls     toolCallReader
	reasoning     []byte
	finishReason  openai.FinishReason
	usage         *responseUsage
	model         string
	hasStarted    bool
	hasRefusal    bool
	// hasEnded is true after "[DONE]" or a valid non-streamed completion.
	hasEnded bool
	// hasClosedThinkBlock is true after content has included the closing tag of a think block.
	hasClosedThinkBlock bool
	// errorBody is an error that the server sent instead of an event.
	errorBody []byte
	// streamFailure is the transient failure that interrupted the output.
	streamFailure *failure
	// event is reused for each chunk, to avoid allocations.
	event responseEvent
}

// readBody detects the format of body from its first significant byte, because servers send an incorrect
// Content-Type for both event streams and JSON.
func (r *responseReader) readBody(body io.Reader) error {
	input := bufferedReaderPool.Get().(*bufio.Reader)
	input.Reset(body)
	defer func() {
		input.Reset(nil)
		bufferedReaderPool.Put(input)
	}()
	firstByte, err := peekSignificantByte(input)
	if err != nil {
		return err
	}
	switch firstByte {
	case '{', '[':
		return r.readJSON(input)
	case '<':
		return errNotChatCompletion
	default:
		return r.readEventStream(input)
	}
}

// peekSignificantByte discards ignoredLeadingBytes from input and returns the next byte without consuming it.
func peekSignificantByte(input *bufio.Reader) (byte, error) {
	for {
		next, err := input.ReadByte()
		if err != nil {
			return 0, err
		}
		if strings.IndexByte(ignoredLeadingBytes, next) < 0 {
			return next, input.UnreadByte()
		}
	}
}

func (r *responseReader) readJSON(input io.Reader) error {
	buffer := bodyBufferPool.Get().(*bytes.Buffer)
	defer bodyBufferPool.Put(buffer)
	buffer.Reset()
	_, err := buffer.ReadFrom(io.LimitReader(input, maxEventBytes))
	if err != nil {
		return err
	}
	body := buffer.Bytes()
	if len(body) == maxEventBytes {
		return errResponseTooLarge
	}
	err = r.decodeEvent(body)
	r.hasEnded = err == nil && r.hasStarted
	isRecognized := r.hasEnded || r.errorBody != nil || r.finishReason != ""
	if !isRecognized && jsontext.Value(body).IsValid(lenientJSON) {
		// Valid JSON that is not a completion is treated as an error in a nonstandard format.
		r.errorBody = bytes.Clone(body)
	}
	return err
}

// readEventStream reads server-sent events from input. The data of an event may span several lines, and some servers
// omit the blank line between events, so each data line is decoded immediately and buffered only if it is incomplete.
func (r *responseReader) readEventStream(input *bufio.Reader) error {
	var pendingData []byte
	for {
		line, readErr := readLine(input)
		trimmedLine := bytes.TrimSpace(line)
		field, value, _ := bytes.Cut(trimmedLine, []byte(":"))
		value = bytes.TrimSpace(value)
		switch {
		case string(field) == "error":
			r.errorBody = bytes.Clone(value)
		case len(field) > 0 && field[0] == '{':
			return r.readJSONAfterComments(line, input)
		case len(trimmedLine) == 0 && len(pendingData) > 0 && readErr == nil:
			// Skipping an invalid event would silently omit part of the output.
			if err := r.decodeEvent(pendingData); err != nil {
				return err
			}
			pendingData = nil
		case string(field) != "data" || len(value) == 0:
		case len(pendingData) > 0:
			pendingData = append(pendingData, value...)
		case string(value) == "[DONE]":
			r.hasEnded = true
			r.drainBody(input)
			return nil
		default:
			if err := r.decodeEvent(value); err != nil {
				pendingData = append(pendingData, value...)
			}
		}
		if r.countTextBytes()+len(pendingData) > maxTextBytes {
			r.finishReason = ""
			return errResponseTooLarge
		}
		if readErr != nil || r.errorBody != nil {
			return readErr
		}
	}
}

// readJSONAfterComments reads a non-streamed body that starts at firstLine, after keep-alive comments, and continues in
// input.
func (r *responseReader) readJSONAfterComments(firstLine []byte, input io.Reader) error {
	// A read error is ignored, because a partial body can still be classified.
	rest, _ := io.ReadAll(io.LimitReader(input, maxTextBytes))
	return r.readJSON(bytes.NewReader(slices.Concat(firstLine, rest)))
}

// drainBody reads input to the end of the response, so that the connection can be reused.
func (r *responseReader) drainBody(input *bufio.Reader) {
	const maxDrainedBytes = 4096
	r.setReadTimeout(streamEndTimeout / 10)
	_, _ = input.Discard(maxDrainedBytes)
}

// readLine returns the next line, which is valid only until the next read from input.
func readLine(input *bufio.Reader) ([]byte, error) {
	var longLine []byte
	for {
		fragment, err := input.ReadSlice('\n')
		isLineComplete := !errors.Is(err, bufio.ErrBufferFull)
		switch {
		case isLineComplete && longLine == nil:
			return fragment, err
		case isLineComplete:
			return append(longLine, fragment...), err
		case len(longLine) > maxEventBytes:
			return nil, errResponseTooLarge
		}
		longLine = append(longLine, fragment...)
	}
}

// decodeEvent applies data, which is one stream chunk or a whole completion.
func (r *responseReader) decodeEvent(data []byte) error {
	event := &r.event
	*event = responseEvent{Choices: event.Choices[:0]}
	if err := json.Unmarshal(data, event, lenientJSON); err != nil {
		return err
	}
	if len(event.Model) > 0 && r.model != string(event.Model) {
		r.model = string(event.Model)
	}
	usage := event.getUsage()
	if usage != nil {
		r.usage = usage
	}
	r.errorBody = event.findErrorBody(data)
	if len(event.Choices) == 0 {
		return nil
	}
	choice := &event.Choices[0]
	delta := &choice.Delta
	if choice.Message != nil && !r.hasStarted {
		delta = choice.Message
	}
	r.appendDelta(delta)
	if choice.FinishReason != "" && choice.FinishReason != openai.FinishReasonNull {
		r.finishReason = openai.FinishReason(strings.ToLower(string(choice.FinishReason)))
		r.setReadTimeout(min(r.idleTimeout, streamEndTimeout))
	}
	return nil
}

func (r *responseReader) appendDelta(delta *responseDelta) {
	previousBytes := r.countTextBytes()
	if len(r.content) == 0 {
		// An unstreamed reply has only this delta, so its content is not copied.
		r.content = delta.Content
	} else {
		r.content = append(r.content, delta.Content...)
	}
	if delta.ReasoningContent != "" {
		r.reasoning = append(r.reasoning, delta.ReasoningContent...)
	} else {
		r.reasoning = append(r.reasoning, delta.Reasoning...)
	}
	for _, toolCall := range delta.ToolCalls {
		r.toolArguments = append(r.toolArguments, toolCall.Function.Arguments...)
		r.toolCalls.appendDelta(toolCall)
	}
	r.hasRefusal = r.hasRefusal || delta.Refusal != ""
	if r.countTextBytes() == previousBytes {
		return
	}
	if !r.hasStarted {
		r.hasStarted = true
		r.onFirstToken(r.hasReasoning())
	}
	r.updateReadTimeout(len(delta.Content))
}

// updateReadTimeout restarts the idle timeout after a chunk that added addedContentBytes to content. The idle timeout
// does not apply during reasoning, when a model may send nothing for minutes.
func (r *responseReader) updateReadTimeout(addedContentBytes int) {
	if !r.hasClosedThinkBlock {
		// The closing tag may be split across two chunks.
		searchStart := max(len(r.content)-addedContentBytes-len(normalize.ThinkClosePrefix), 0)
		r.hasClosedThinkBlock = normalize.ContainsThinkClose(r.content[searchStart:])
	}
	switch {
	case !r.hasClosedThinkBlock && normalize.StartsWithThinkTag(r.content):
		r.setReadTimeout(noReadTimeout)
	case len(r.content)+len(r.toolArguments) > 0:
		r.setReadTimeout(r.idleTimeout)
	}
}

// replaceOutput makes output the complete reply, and discards the error that contained it.
func (r *responseReader) replaceOutput(output string) {
	r.content = []byte(output)
	r.toolArguments = nil
	r.toolCalls = toolCallReader{}
	r.finishReason = openai.FinishReasonStop
	r.errorBody = nil
}

func (r *responseReader) countTextBytes() int {
	return len(r.content) + len(r.toolArguments) + len(r.reasoning)
}

// getOutput returns the tool arguments if there are any, and the content otherwise.
func (r *responseReader) getOutput() []byte {
	if len(r.toolArguments) > 0 {
		return r.toolArguments
	}
	return r.content
}

func (r *responseReader) hasReasoning() bool {
	return len(r.reasoning) > 0 || normalize.StartsWithThinkTag(r.content)
}

func (r *responseReader) isContentFiltered() bool {
	for _, prefix := range contentFilterPrefixes {
		if strings.HasPrefix(string(r.finishReason), string(prefix)) {
			return true
		}
	}
	return r.hasRefusal && len(r.getOutput()) == 0
}

// isComplete reports whether the server ended the reply without an error.
func (r *responseReader) isComplete() bool {
	if r.errorBody != nil || slices.Contains(errorFinishReasons, r.finishReason) {
		return false
	}
	return r.finishReason != "" || (r.hasEnded && r.hasStarted)
}
