package format

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/checkup/checkup/internal/ingest/assemble"
	"github.com/checkup/checkup/internal/ingest/record"
)

// notACall is the sentinel request length of a record that does not log a request and its response separately.
const notACall = -1

var scientificNotationPattern = regexp.MustCompile(`^\d[.,](\d+)[eE]\+(\d\d)$`)

// A fragmentBuilder implements the steps that are common to all parse functions except those for spans. A parse
// function reads messages with reader, calls setMessages, sets the Kind and GroupKey of fragment, and then calls
// readCommonFields and addFragment.
type fragmentBuilder struct {
	*Parser
	inputRecord
	fragment assemble.Fragment // not a pointer, so that it needs no heap allocation
	reader   messageReader

	idMember      *record.Node
	sessionMember *record.Node
}

func (p *Parser) newBuilder(input inputRecord) fragmentBuilder {
	builder := fragmentBuilder{
		Parser:        p,
		inputRecord:   input,
		fragment:      *p.newFragment(input.location),
		reader:        messageReader{Mapping: p.Mapping, systemPrompts: &p.systemPrompts},
		sessionMember: input.node.GetIDMember(p.keys.session),
	}
	builder.setID(input.node.GetIDMember(p.keys.id))
	builder.fragment.Session = builder.sessionMember.GetScalar()
	return builder
}

// setID sets the id of the fragment from member, or from the wrapper if member is blank.
func (b *fragmentBuilder) setID(member *record.Node) {
	b.idMember = member
	b.fragment.ID = cmp.Or(member.GetScalar(), b.inherited.ID)
}

// setMessages stores the messages of reader in the fragment, preceded by the record's system prompt or else by
// defaultSystemPrompt. The messages from index requestLength become the output, unless requestLength is notACall.
func (b *fragmentBuilder) setMessages(requestLength int, defaultSystemPrompt string) {
	responseLength := len(b.reader.messages) - requestLength
	b.reader.readAgentContext(b.node)
	if defaultSystemPrompt != "" {
		b.reader.prependSystemPrompt(new(record.NewText("", defaultSystemPrompt)))
	}
	messages := b.reader.messages
	if requestLength == notACall {
		b.fragment.Input = messages
		return
	}
	responseStart := len(messages) - responseLength
	b.fragment.Input = slices.Clip(messages[:responseStart])
	b.fragment.Output = messages[responseStart:]
	b.fragment.ErrorMessage = cmp.Or(b.fragment.ErrorMessage, findErrorMessage(b.node))
}

// readCommonFields reads the times of the record, and marks the fragment as invalid if reading has failed.
func (b *fragmentBuilder) readCommonFields() {
	markFragmentInvalid(&b.fragment, b.reader.err)
	markFragmentInvalid(&b.fragment, b.checkMappedKeys(b.node))
	markFragmentInvalid(&b.fragment, checkRoundedID(cmp.Or(b.sessionMember, b.idMember)))
	markFragmentInvalid(&b.fragment, b.readTimes())
}

// addFragment stores the unconsumed members of the record as metadata, and adds the fragment to the assembler.
func (b *fragmentBuilder) addFragment() error {
	fragment := &b.fragment
	if fragment.ID != "" {
		b.idMember.MarkNodeConsumed()
	}
	if fragment.Kind != assemble.KindConversation && fragment.Kind != assemble.KindSnapshot {
		b.sessionMember.MarkNodeConsumed()
	}
	fragment.Tools = marshalTools(b.reader.tools)
	fragment.Metadata = marshalMetadata(b.node)
	return b.assembler.AddFragment(fragment)
}

// readTimes sets the start and end time from the record, or else from its first and last message. An unreadable
// start time is an error, and an unreadable end time remains in the metadata.
func (b *fragmentBuilder) readTimes() error {
	fragment := &b.fragment
	if err := b.readStartTime(); err != nil {
		return err
	}
	endMember := b.node.GetListedMember(endTimeKeys)
	fragment.EndTime = b.timestamps.parseTimestamp(getTimeText(endMember))
	if !fragment.EndTime.IsZero() {
		endMember.MarkNodeConsumed()
	}

	messages := cmp.Or(b.node.GetListedMember(b.keys.messages), b.node)
	var err error
	if fragment.StartTime.IsZero() {
		fragment.StartTime, err = b.timestamps.parseEventTime(b.findStartTime(messages.GetItem(0), false))
	}
	if fragment.EndTime.IsZero() {
		fragment.EndTime = b.parseStartTime(messages.GetItem(-1))
	}
	return err
}

// readStartTime consumes the start time of the record, if present.
func (b *fragmentBuilder) readStartTime() error {
	fragment := &b.fragment
	member := b.findStartTime(b.node, fragment.Kind == assemble.KindRow)
	text := readStartTimeText(b.node, member)
	var err error
	fragment.StartTime, err = b.timestamps.parseMemberTime(member, text)
	switch {
	case err == nil:
		if text != "" {
			member.MarkNodeConsumed()
		}
	case fragment.Kind == assemble.KindRow && parseOrder(text) != 0:
		fragment.Order = cmp.Or(fragment.Order, parseOrder(text))
	case fragment.Kind == assemble.KindRow && fragment.Order == 0:
		return err // the position of the row is unknown
	case isUnsetTime(text):
	case member.Key == "time" && isRelativeTime(text): // the duration of a run
	default:
		return err
	}
	return nil
}

// parseStartTime returns the start time of node, or the zero Timestamp if it is missing or invalid.
func (p *Parser) parseStartTime(node *record.Node) assemble.Timestamp {
	member := p.findStartTime(node, false)
	timestamp, _ := p.timestamps.parseMemberTime(member, getTimeText(member))
	return timestamp
}

// readStartTimeText returns the text of startMember. If node has the date and the time of day in separate columns, it
// consumes both and returns the combined text.
func readStartTimeText(node, startMember *record.Node) string {
	date := node.GetMember("date", "日期")
	clock := node.GetMember("time", "时间")
	switch {
	case startMember == nil || defaultKeys.startTime.ContainsKey(startMember.Key):
	case strings.HasSuffix(startMember.Key, "date"): // as in created_date and created_time
		date = startMember
		clock = node.GetMember(strings.TrimSuffix(date.Key, "date") + "time")
	case clock == nil && strings.HasPrefix(startMember.Key, "time"): // as in "Date" and "Time (PST)"
		clock = startMember
	}
	if date != nil && (startMember == date || startMember == clock) && isTimeOfDay(clock.GetScalar()) {
		date.MarkNodeConsumed()
		clock.MarkNodeConsumed()
		return joinDateAndTime(date.GetScalar(), clock.GetScalar())
	}
	return getTimeText(startMember)
}

// checkRoundedID returns an error if id is in scientific notation and has lost digits, because it would then merge
// different conversations.
func checkRoundedID(id *record.Node) error {
	if id == nil || bytes.IndexByte(id.Raw, '+') < 0 {
		return nil
	}
	match := scientificNotationPattern.FindSubmatch(id.Raw)
	if match == nil {
		return nil
	}
	fractionDigits := len(match[1])
	exponent, _ := strconv.Atoi(string(match[2])) // the pattern matches two digits
	if fractionDigits >= exponent {
		return nil
	}
	return fmt.Errorf("a spreadsheet has rounded the id to %s: export again with that column formatted as text", id.Raw)
}
