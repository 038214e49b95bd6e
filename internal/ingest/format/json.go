package format

import (
	"context"
	"io"

	"github.com/checkup/checkup/internal/ingest/record"
)

// maxSystemPromptDepth is the number of object levels in a wrapper that are searched for a shared system prompt.
const maxSystemPromptDepth = 3

// ParseJSON reads the JSON records of stream. If isGrowing is true, it skips a truncated last record.
func (p *Parser) ParseJSON(ctx context.Context, stream io.Reader, isGrowing bool) error {
	return record.ReadJSON(ctx, stream, jsonHandler{Parser: p}, isGrowing)
}

// jsonHandler implements record.JSONHandler.
type jsonHandler struct {
	*Parser
}

func (h jsonHandler) IsRecord(node *record.Node) bool {
	node.HasNoFormat = node.HasNoFormat || h.detectProductFormat(node) == nil && h.detectFormat(node) == nil
	return !node.HasNoFormat
}

func (h jsonHandler) ParseRecord(
	node *record.Node, location record.Location, inherited record.Inherited,
) (isRecord bool, err error) {
	parse := h.selectParseFunction(node)
	if parse == nil {
		return false, nil
	}
	input := inputRecord{node: node, location: location, inherited: inherited}
	h.collectFieldNames(node)
	isValidText := record.RepairUTF8(node.Raw)
	if !isValidText {
		reject := h.prepareRejection(node)
		return true, reject(location, record.ErrEncoding)
	}
	if h.isColumnTable(node) {
		return true, h.parseColumnTable(input)
	}
	return true, parse(h.Parser, input)
}

func (h jsonHandler) RejectUnknownValue(node *record.Node, location record.Location) {
	if !isExportBookkeeping(node) {
		h.assembler.AddRejection(h.source, location, h.newUnknownFormatError(node))
	}
}

func (h jsonHandler) PrepareRejection(partial *record.Node) func(record.Location, error) error {
	return h.prepareRejection(partial)
}

func (h jsonHandler) ReadWrapper(wrapper *record.Node, inherited *record.Inherited) {
	resource := collectResourceAttributes(wrapper)
	if resource != nil {
		inherited.ResourceMetadata = copyCustomAttributes(resource)
	}
	session := wrapper.GetIDMember(h.keys.session)
	switch {
	case session != nil:
		inherited.Session = record.SanitizeText(session.GetScalar())
	case isLangfuseSession(wrapper):
		inherited.Session = record.SanitizeText(wrapper.GetMember("id").GetScalar())
	default:
		if resourceSession := resource.findSession(); resourceSession != "" {
			inherited.Session = record.SanitizeText(resourceSession)
		}
	}
	if prompt := findSharedSystemPrompt(wrapper, maxSystemPromptDepth); prompt != "" {
		inherited.SystemPrompt = record.SanitizeText(prompt)
	}
}

// findSharedSystemPrompt returns the system prompt that wrapper stores once for all its records, or "". It searches at
// most depth levels of objects.
func findSharedSystemPrompt(wrapper *record.Node, depth int) string {
	if prompt := wrapper.GetMember("policy", "systemprompt"); prompt.IsString() {
		return prompt.GetText()
	}
	if depth <= 1 {
		return ""
	}
	for member := range wrapper.YieldChildren {
		if !member.IsObject() || member.HasListedMember(defaultKeys.messages) {
			continue
		}
		if prompt := findSharedSystemPrompt(member, depth-1); prompt != "" {
			return prompt
		}
	}
	return ""
}
