package format

import (
	"cmp"
	"slices"
	"strings"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/ingest/assemble"
	"github.com/checkup/checkup/internal/ingest/record"
)

// rasaFormat is a Rasa tracker, its list of events, or one event with a `sender_id` as an event broker publishes it.
var rasaFormat = productFormat{
	markerKeys:   []string{listMarkerKey, "events", "event"},
	isMatch:      func(node *record.Node) bool { return findRasaEvents(node) != nil || isRasaBrokerEvent(node) },
	isLaterEntry: func(node *record.Node) bool { return hasAllMembers(node, "event", "senderid") },
	parse:        parseRasaRecord,
}

// rasaBookkeepingEvents only change the state of the dialogue manager.
var rasaBookkeepingEvents = strings.Fields(`user_featurization entities active_loop form loop_interrupted
	form_validation followup rewind undo reset_slots reminder cancel_reminder export stack flow_started flow_completed
	flow_interrupted flow_resumed flow_cancelled routing_session_ended session_ended inactive agent_started
	agent_completed agent_interrupted agent_resumed agent_cancelled`)

// rasaInternalNames are the built-in actions and slots that have no user-visible effect.
var rasaInternalNames = strings.Fields(`action_listen action_session_start action_extract_slots action_send_text
	action_run_slot_rejections action_unlikely_intent session_started_metadata requested_slot flow_hashes`)

func isRasaEvent(node *record.Node) bool {
	typeMember := node.GetMember("event")
	return hasStringValue(typeMember, "user") && node.HasMember("parsedata") ||
		hasStringValue(typeMember, "bot") && hasAllMembers(node, "text", "data") ||
		hasStringValue(typeMember, "action") && node.HasMember("policy") ||
		hasStringValue(typeMember, "action") && hasAnyPrefix(node.GetMember("name").GetScalar(), "action_")
}

func isRasaBrokerEvent(node *record.Node) bool {
	return node.HasMember("senderid") &&
		(isRasaEvent(node) || hasStringValue(node.GetMember("event"), "session_started", "slot"))
}

// findRasaEvents returns the events of the tracker node, node itself if it is a list of events, or nil.
func findRasaEvents(node *record.Node) *record.Node {
	events := cmp.Or(node.GetMember("events"), node)
	first := events.GetItem(0)
	if !first.HasMember("event") || events == node && first.HasMember("senderid") {
		return nil
	}
	isEvent := func(event record.Node) bool { return isRasaEvent(&event) }
	if node.HasMember("senderid") || slices.ContainsFunc(events.Children, isEvent) {
		return events
	}
	return nil
}

// parseRasaRecord reads the event or tracker in input. A `sender_id` identifies a user, who may return months later, so
// splitEventsAtGaps splits a tracker into conversations.
func parseRasaRecord(parser *Parser, input inputRecord) error {
	node := input.node
	events := findRasaEvents(node)
	if events == nil {
		return parser.addRasaBrokerEvent(input)
	}
	consumeMembers(node, "events", "latestmessage", "latestaction", "latesteventtime", "stack")
	periods := parser.splitEventsAtGaps(events.Children)
	for _, period := range periods {
		builder := parser.newBuilder(input)
		builder.setID(cmp.Or(node.GetMember("senderid"), builder.idMember))
		for index := range period {
			builder.reader.readRasaEvent(&period[index])
		}
		if len(periods) > 1 && len(builder.reader.messages) == 0 {
			continue
		}
		if err := builder.addConversation(record.NewArray(period...)); err != nil {
			return err
		}
	}
	return nil
}

// splitEventsAtGaps splits events at each gap of more than domain.ContinuationWindow.
func (p *Parser) splitEventsAtGaps(events []record.Node) [][]record.Node {
	var periods [][]record.Node
	var latestUnixNano int64
	start := 0
	for index := range events {
		unixNano := p.parseStartTime(&events[index]).UnixNano
		if latestUnixNano != 0 && unixNano-latestUnixNano > int64(domain.ContinuationWindow) {
			periods = append(periods, events[start:index])
			start = index
		}
		latestUnixNano = max(latestUnixNano, unixNano)
	}
	return append(periods, events[start:])
}

// addRasaBrokerEvent adds the event in input as a row of its sender, unless it contains no message.
func (p *Parser) addRasaBrokerEvent(input inputRecord) error {
	reader := messageReader{Mapping: p.Mapping}
	reader.readRasaEvent(input.node)
	if len(reader.messages) == 0 {
		return nil
	}
	timeMember := input.node.GetListedMember(p.keys.startTime)
	fragment := p.newFragment(input.location)
	fragment.Kind = assemble.KindRow
	fragment.Session = input.node.GetMember("senderid").GetScalar()
	fragment.GroupKey = assemble.FormatSessionKey(fragment.Session)
	fragment.ID = assemble.ComputeDigest(reader.messages, []byte(input.node.GetMember("timestamp").GetScalar()))
	fragment.Input = reader.messages
	var err error
	fragment.StartTime, err = p.timestamps.parseEventTime(timeMember)
	fragment.MarkFragmentInvalid(cmp.Or(reader.err, err))
	return p.assembler.AddFragment(fragment)
}

func (r *messageReader) readRasaEvent(event *record.Node) {
	name := event.GetMember("name").GetScalar()
	isInternal := slices.Contains(rasaInternalNames, name) || strings.HasPrefix(name, "utter_")
	switch typeName := event.GetMember("event").GetScalar(); typeName {
	case "user":
		r.readNonEmptyContent(domain.Message{Role: domain.RoleUser}, event.GetMember("text"))
	case "bot":
		r.appendText(domain.RoleAssistant, formatRasaReply(event))
	case "agent":
		r.appendText(domain.RoleAssistant, formatRasaReply(event))
		r.getLastMessage().Name = "human_agent"
	case "action":
		if !isInternal && name != "" {
			r.appendToolCall("", assemble.NewToolCall("", name, ""))
		}
		if metadata := event.GetMember("metadata"); metadata.GetMember("executionsuccess").GetText() == "false" {
			r.appendToolResult("", metadata.GetMember("executionerrormessage").GetText(), true)
		}
	case "action_execution_rejected":
		r.appendToolCall("", assemble.NewToolCall("", name, ""))
		r.appendToolResult("", "the action rejected its execution", true)
	case "mcp_tool_executed":
		name = event.GetMember("toolname").GetScalar()
		r.appendToolCall("", assemble.NewToolCall("", name, event.GetMember("arguments").GetText()))
		isError := isTrueLiteral(event.GetMember("iserror"))
		r.appendToolResult("", event.GetMember("errormessage", "result").GetText(), isError)
	case "slot":
		if value := event.GetMember("value"); !isInternal && value != nil {
			r.appendNote("[the slot "+name+" is set to "+value.GetText()+"]", "")
		}
	case "session_started", "restart":
		if len(r.messages) > 0 {
			r.appendNote("[a new session started]", "")
		}
	case "pause", "resume":
		r.appendNote("[the bot is "+typeName+"d]", "")
	case "error_handled":
		r.appendFailureNote(event.GetMember("errorcode").GetText())
	default:
		if !slices.Contains(rasaBookkeepingEvents, typeName) {
			r.appendPlaceholder(typeName)
		}
	}
}

// formatRasaReply returns the text of the reply in event, followed by placeholders for its other elements.
func formatRasaReply(event *record.Node) string {
	lines := []string{event.GetMember("text").GetText()}
	data := event.GetMember("data")
	for button := range data.GetMember("buttons", "quickreplies").YieldChildren {
		lines = append(lines, "[button: "+button.GetMember("title").GetText()+"]")
	}
	for _, member := range selectMembers(data, "image", "attachment", "elements", "custom") {
		lines = append(lines, strings.TrimSpace("["+member.Key+"] "+member.GetMember("text").GetScalar()))
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}
