package format

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/ingest/assemble"
	"github.com/checkup/checkup/internal/ingest/record"
)

// This file reads transcripts, which are text in which each turn starts with a speaker and a colon.

// maxLabelSearchBytes is the length in bytes of the prefix of a line that is searched for a speaker label.
const maxLabelSearchBytes = 128

// maxTurnCount limits the number of turns in a transcript, because a parsed turn needs much more memory than its text.
const maxTurnCount = 1_000_000

var errTooManyTurns = errors.New("the transcript has over a million turns: split it into conversations")

var (
	// labelPattern matches a name and a colon, optionally in bold or in brackets, and after a time or a number.
	labelPattern = regexp.MustCompile(`^\s*(?:\[[^\]]{1,40}\]\s*|\(?\d[\d:./ TZ-]{0,30}(?:[AP]M)?\)?[\s-]+)?` +
		`[*#\s]*[\[【]?([\pL][\pL\pN _.-]{0,39}?)[\]】]?\s*(?:\([^)]{1,30}\))?\**[:：]\**[ \t]?`)
	// inlineLabelPattern matches a possible speaker label in a transcript that has no line breaks.
	inlineLabelPattern = regexp.MustCompile(`(?:\\r|\\n|<br ?/?>|[\s|])+(\pL+[:：])`)
)

// ambiguousRoleNames also occur as field labels, as in "Model: X200". They start a turn only if InputOptions.Roles
// contains them.
var ambiguousRoleNames = []string{"model", "function", "observation", "developer", assemble.RoleAmbiguous}

// IsTurnStart reports whether text starts with the label of a known speaker.
func (m *Mapping) IsTurnStart(text string) bool {
	role, _ := m.cutTurnLabel(text)
	return role != ""
}

// cutTurnLabel returns the role of the speaker at the start of line and the text after the label. It returns ""
// and line if line does not start a turn.
func (m *Mapping) cutTurnLabel(line string) (role, text string) {
	name, text := cutLabel(line)
	key := record.NormalizeKey(name)
	role = m.roleByName[key]
	if role == "" || slices.Contains(ambiguousRoleNames, key) && m.options.Roles[name] == "" {
		return "", line
	}
	return role, text
}

// cutLabel returns the name in a label at the start of line and the text after the label, or "" and line.
func cutLabel(line string) (name, text string) {
	prefix := line[:min(len(line), maxLabelSearchBytes)]
	// The common case avoids the cost of the regular expression.
	name, _, found := strings.Cut(prefix, ": ")
	if found && knownNames.roleByName[strings.ToLower(name)] != "" {
		return name, line[len(name)+len(": "):]
	}
	if !strings.ContainsAny(prefix, ":：") {
		return "", line
	}
	match := labelPattern.FindStringSubmatch(prefix)
	if match == nil {
		return "", line
	}
	return match[1], line[len(match[0]):]
}

func (m *Mapping) isTranscriptText(node *record.Node) bool {
	return node.IsString() && m.IsTurnStart(node.GetText())
}

func (m *Mapping) hasTranscriptMember(node *record.Node) bool {
	return node.HasListedMember(m.keys.transcript)
}

// hasNamedTranscript reports whether node has no role, and has a transcript under a name in keys.transcript.
func (m *Mapping) hasNamedTranscript(node *record.Node) bool {
	return !node.HasListedMember(m.keys.role) && m.isTranscriptText(node.GetListedMember(m.keys.transcript))
}

func (m *Mapping) hasTranscript(node *record.Node) bool {
	return m.findTranscript(node) != nil
}

// findTranscript returns the mapped transcript member of node, or else the string named `transcript`, or else the
// longest member that starts with a speaker label. It returns nil if there is none.
func (m *Mapping) findTranscript(node *record.Node) *record.Node {
	if m.isMapped(m.keys.transcript) {
		return node.GetListedMember(m.keys.transcript)
	}
	if named := node.GetMember("transcript"); named.IsString() {
		return named
	}
	var longest *record.Node
	for member := range node.YieldChildren {
		if m.isTranscriptText(member) && (longest == nil || len(member.Raw) > len(longest.Raw)) {
			longest = member
		}
	}
	return longest
}

func parseTranscript(parser *Parser, input inputRecord) error {
	builder := parser.newBuilder(input)
	transcript := parser.findTranscript(input.node)
	transcript.MarkNodeConsumed()
	builder.reader.readTranscript(transcript.GetText())
	builder.setMessages(notACall, "")
	builder.readCommonFields()
	return builder.addFragment()
}

// readTranscript reads the turns of text. Any text before the first turn becomes a system message.
func (r *messageReader) readTranscript(text string) {
	text = strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n"))
	if !strings.Contains(text, "\n") {
		text = r.splitInlineTurns(text)
	}
	if r.hasTooManyTurns(text) {
		r.err = errTooManyTurns
		return
	}
	var detector unknownSpeakerDetector
	var content strings.Builder
	role := domain.RoleSystem
	hasTurn := false
	flushTurn := func() {
		if trimmed := strings.TrimSpace(content.String()); trimmed != "" || hasTurn {
			r.appendText(role, trimmed)
		}
		content.Reset()
	}
	for line := range strings.Lines(text) {
		nextRole, lineText := r.cutTurnLabel(line)
		if nextRole == "" {
			detector.addLine(role, line)
		} else {
			detector.startTurn(role, nextRole, strings.TrimSuffix(line, lineText))
			flushTurn()
			role = nextRole
			hasTurn = true
		}
		content.WriteString(lineText)
	}
	detector.startTurn(role, "", "")
	flushTurn()

	if !hasTurn {
		r.err = domain.NewRejectionError(domain.RejectionNoTurns, r.listUnknownLabels(text),
			"the transcript has no line that starts with a known speaker, such as `user:`")
		return
	}
	if speaker := cmp.Or(detector.findSpeaker(), r.findMissingSpeaker(text)); speaker != "" {
		r.err = assemble.NewUnknownRoleError(speaker, r.listUnknownLabels(text))
	}
}

// hasTooManyTurns reports whether text has more than maxTurnCount turns.
func (m *Mapping) hasTooManyTurns(text string) bool {
	if strings.Count(text, "\n") < maxTurnCount {
		return false
	}
	turnCount := 0
	for line := range strings.Lines(text) {
		if m.IsTurnStart(line) {
			turnCount++
		}
		if turnCount > maxTurnCount {
			return true
		}
	}
	return false
}

// splitInlineTurns starts a new line at each user or assistant label in text.
func (m *Mapping) splitInlineTurns(text string) string {
	return inlineLabelPattern.ReplaceAllStringFunc(text, func(match string) string {
		label := inlineLabelPattern.FindStringSubmatch(match)[1]
		role, _ := m.cutTurnLabel(label)
		if role == domain.RoleUser || role == domain.RoleAssistant {
			return "\n" + label
		}
		return match
	})
}

// findMissingSpeaker returns the first unknown label in text if there is no user message or no assistant message, and
// otherwise "".
func (r *messageReader) findMissingSpeaker(text string) string {
	if r.hasRole(domain.RoleUser) && r.hasRole(domain.RoleAssistant) {
		return ""
	}
	if labels := r.listUnknownLabels(text); len(labels) > 0 {
		return labels[0]
	}
	return ""
}

// listUnknownLabels returns the distinct labels that start a line of text and have no role.
func (m *Mapping) listUnknownLabels(text string) []string {
	var labels []string
	for line := range strings.Lines(text) {
		name, lineText := cutLabel(line)
		isURL := strings.HasPrefix(lineText, "//")
		if record.IsLabel(name) && m.roleByName[record.NormalizeKey(name)] == "" && !isURL {
			labels = record.AppendNames(labels, name)
		}
	}
	return labels
}
