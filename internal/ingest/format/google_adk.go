package format

// googleADKProduct describes the attributes of Google's Agent Development Kit, whose payloads have Gemini's format.
var googleADKProduct = product{
	attributes: attributeNames{
		attributeRequest:       {"gcpvertexagentllmrequest"},
		attributeResponse:      {"gcpvertexagentllmresponse"},
		attributeToolArguments: {"gcpvertexagenttoolcallargs"},
		attributeToolResult:    {"gcpvertexagenttoolresponse"},
	},
}
