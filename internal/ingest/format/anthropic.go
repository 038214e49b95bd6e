package format

// anthropicProduct describes the Anthropic Messages API, in which a tool result is a part of a user message.
// classifyPartType recognizes the types of its server tools by their suffix.
var anthropicProduct = product{
	formatAliases: map[string]family{"anthropic": familyChat},
	partTypes: map[partKind][]string{
		partOmitted:    {"thinking", "redactedthinking"},
		partToolCall:   {"tooluse"},
		partToolResult: {"toolresult"},
		partFile:       {"document"},
	},
}
