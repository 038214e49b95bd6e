// Package redact masks secrets, such as card numbers, passwords and keys, and optionally e-mail addresses and phone
// numbers. A placeholder such as [CARD_2] identifies the kind of value, and its number distinguishes different values
// of that kind.
package redact

import (
	"encoding/json/jsontext"
	"slices"
	"strconv"
	"strings"

	"github.com/checkup/checkup/internal/domain"
)

// maxMaskPasses limits the number of search passes over a text, so that masking takes linear time. One pass is not
// sufficient, because masking a value can make an adjacent value match.
const maxMaskPasses = 6

// Limits of Masker.contextSearches: the minimum length of a text in bytes, and the maximum number of texts.
const (
	minCachedTextBytes = 256
	maxCachedSearches  = 64
)

// MaskConversation returns conversation masked by a new Masker, which also masks personal data if maskPersonal is true.
func MaskConversation(conversation *domain.Conversation, maskPersonal bool) *domain.Conversation {
	return NewMasker(maskPersonal).MaskConversation(conversation)
}

// MaskText returns text masked by NewMasker(maskPersonal), so placeholder numbers start at 1 in each call.
func MaskText(text string, maskPersonal bool) string { return NewMasker(maskPersonal).MaskText(text) }

// A Masker assigns placeholders to the secrets of related texts. It is not safe for concurrent use.
type Masker struct {
	maskPersonal      bool
	placeholders      map[secret]string
	secretCountByKind map[string]int
	known             knownValues
	// replacementCount is the number of occurrences that have been masked.
	replacementCount int
	// search is reused, so that a text without secrets needs no allocation.
	search search
	// contextSearches caches the result of searchText for each system prompt and tool list.
	contextSearches map[string]search
}

// NewMasker returns a Masker of secrets. If maskPersonal is true, it also masks e-mail addresses and phone numbers.
func NewMasker(maskPersonal bool) *Masker { return &Masker{maskPersonal: maskPersonal} }

// ClearSecrets makes m equivalent to a new Masker. Unlike a new Masker, m does not repeat the search of a system prompt
// or a tool list that an earlier conversation had.
func (m *Masker) ClearSecrets() {
	*m = Masker{maskPersonal: m.maskPersonal, contextSearches: m.contextSearches}
}

// MaskConversation returns conversation with its secrets masked. It does not modify conversation, and returns the same
// pointer if there is nothing to mask. The ID is not masked, because users look up results by it.
func (m *Masker) MaskConversation(conversation *domain.Conversation) *domain.Conversation {
	m.cacheContextSearch(string(conversation.Tools))
	for _, message := range conversation.Messages[:conversation.CountSystemMessages()] {
		m.cacheContextSearch(message.Content)
	}
	// A value may occur before the label that identifies it, so a pass that records a new value is followed by another
	// pass.
	for range maxMaskPasses {
		knownCount := len(m.known.secretByText)
		previousCount := m.replacementCount
		// Mask the tool list and the system messages first, so that their placeholder numbers do not depend on other
		// messages and they remain equal across conversations.
		tools := m.maskJSON(conversation.Tools)
		m.recordRequestedSecrets(conversation.Messages)
		messages := maskItems(m, conversation.Messages, (*Masker).maskMessage)
		metadata := m.maskJSON(conversation.Metadata)
		if m.replacementCount == previousCount {
			break
		}
		conversation = new(*conversation)
		conversation.Tools = tools
		conversation.Messages = messages
		conversation.Metadata = metadata
		if len(m.known.secretByText) == knownCount {
			break
		}
	}
	return conversation
}

// recordRequestedSecrets records the secrets in messages that are a user's entire reply to a question such as "What is
// your PIN?".
func (m *Masker) recordRequestedSecrets(messages []domain.Message) {
	const maxReplyBytes = 64
	for index := 1; index < len(messages); index++ {
		reply := messages[index].Content
		if len(reply) > maxReplyBytes || messages[index].Role != domain.RoleUser ||
			messages[index-1].Role != domain.RoleAssistant {
			continue
		}
		reply = strings.TrimSuffix(strings.TrimSpace(reply), ".")
		for _, prefix := range []string{"sure, ", "it's ", "it is "} {
			if hasPrefixFold(reply, prefix) {
				reply = reply[len(prefix):]
			}
		}
		if value, ok := findRequestedSecret(messages[index-1].Content, reply); ok {
			m.known.addValue(reply, value)
		}
	}
}

// maskItems calls maskItem with m on each of items. It returns items itself if none changes, and a copy otherwise.
func maskItems[T any](m *Masker, items []T, maskItem func(*Masker, T) T) []T {
	isCopied := false
	for i, item := range items {
		previousCount := m.replacementCount
		masked := maskItem(m, item)
		if m.replacementCount == previousCount {
			continue
		}
		if !isCopied {
			items = slices.Clone(items)
			isCopied = true
		}
		items[i] = masked
	}
	return items
}

func (m *Masker) maskMessage(message domain.Message) domain.Message {
	message.Content = m.MaskText(message.Content)
	message.Name = m.MaskText(message.Name)
	message.ToolCallID = m.MaskText(message.ToolCallID)
	message.ToolCalls = maskItems(m, message.ToolCalls, (*Masker).maskToolCall)
	return message
}

func (m *Masker) maskToolCall(call domain.ToolCall) domain.ToolCall {
	call.ID = m.MaskText(call.ID)
	call.Function.Name = m.MaskText(call.Function.Name)
	call.Function.Arguments = m.MaskText(call.Function.Arguments)
	return call
}

// maskJSON returns value itself if it has nothing to mask, and a masked copy otherwise.
func (m *Masker) maskJSON(value jsontext.Value) jsontext.Value {
	previousCount := m.replacementCount
	masked := m.MaskText(string(value))
	if m.replacementCount == previousCount {
		return value
	}
	return jsontext.Value(masked)
}

// MaskText returns text with its secrets masked, including those that m has found in earlier texts.
func (m *Masker) MaskText(text string) string {
	if len(text) < minKnownValueBytes {
		return text
	}
	for range maxMaskPasses {
		spans := m.findSecrets(text)
		if len(spans) == 0 {
			break
		}
		masked := m.replaceSpans(text, spans)
		if masked == text {
			break
		}
		text = masked
	}
	return text
}

// MaskExcerpt returns text[start:end], masked in the context of text. A secret that crosses start or end is masked
// completely.
func (m *Masker) MaskExcerpt(text string, start, end int) string {
	var builder strings.Builder
	for _, found := range m.findSecrets(text) {
		if found.end > start && found.start < end {
			builder.WriteString(text[start:max(start, found.start)])
			builder.WriteString(m.assignPlaceholder(found.secret))
			start = min(found.end, end)
		}
	}
	builder.WriteString(text[start:end])
	return m.MaskText(builder.String())
}

// cacheContextSearch adds text to m.contextSearches, unless text has fewer than minCachedTextBytes bytes or the cache
// is full.
func (m *Masker) cacheContextSearch(text string) {
	if len(text) < minCachedTextBytes || len(m.contextSearches) == maxCachedSearches {
		return
	}
	if m.contextSearches == nil {
		m.contextSearches = map[string]search{}
	}
	m.contextSearches[text] = *m.searchText(text)
}

// searchText returns m.search with the spans of text that match a secret's format or label. The result does not
// depend on earlier texts.
func (m *Masker) searchText(text string) *search {
	s := &m.search
	if len(text) >= minCachedTextBytes {
		if cached, isCached := m.contextSearches[text]; isCached {
			*s = cached
			s.spans = slices.Clone(s.spans)
			return s
		}
	}
	*s = search{text: decodeText(text), includePersonal: m.maskPersonal}
	s.matchSecrets()
	return s
}

// findSecrets returns the spans of the secrets in text, in ascending order and without overlaps.
func (m *Masker) findSecrets(text string) []span {
	s := m.searchText(text)
	for _, found := range s.spans {
		// Masking every recurrence of a value of minKnownValueBytes bytes or fewer would cause too many false
		// positives.
		if found.isLabeled && found.end-found.start > minKnownValueBytes {
			m.known.addValue(s.text[found.start:found.end], found.secret)
		}
	}
	s.matchKnownValues(&m.known)
	if len(s.spans) == 0 {
		return nil
	}
	spans := mergeSpans(s.spans)
	convertSpanOffsets(text, spans)
	return spans
}

// assignPlaceholder returns the placeholder of value. A new value gets the next number of its kind.
func (m *Masker) assignPlaceholder(value secret) string {
	if m.placeholders == nil {
		m.placeholders = map[secret]string{}
		m.secretCountByKind = map[string]int{}
	}
	if m.placeholders[value] == "" {
		m.secretCountByKind[value.kind]++
		m.placeholders[value] = "[" + value.kind + "_" + strconv.Itoa(m.secretCountByKind[value.kind]) + "]"
	}
	return m.placeholders[value]
}
