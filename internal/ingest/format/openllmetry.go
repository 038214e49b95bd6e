package format

// openLLMetryProduct describes the attributes of Traceloop's OpenLLMetry.
var openLLMetryProduct = product{
	attributes: attributeNames{
		attributeInputPrefix:     {"gen_ai.prompt"},
		attributeInputValue:      {"traceloopentityinput"},
		attributeOutputPrefix:    {"gen_ai.completion"},
		attributeOutputValue:     {"traceloopentityoutput"},
		attributeToolsPrefix:     {"llm.request.functions"},
		attributeEntityKind:      {"traceloopspankind"},
		attributeEntityName:      {"traceloopentityname"},
		attributeMetadataSession: {"traceloopassociationpropertiessessionid"},
	},
}
