package fakellm

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// A Request is a decoded chat completion request, with the values that the provider derives from it.
type Request struct {
	// Number is the request's 1-based sequence number in order of arrival.
	Number int         `json:"-"`
	Header http.Header `json:"-"`
	// Body is the unmodified request body.
	Body []byte `json:"-"`
	// System is the concatenated content of the system messages.
	System string `json:"-"`
	// User is the concatenated content of all other messages.
	User string `json:"-"`
	// PromptTokens is the token count of the messages and the schema.
	PromptTokens int `json:"-"`
	// Rows lists the generated conversations to diagnose. It is empty for any other kind of request.
	Rows []RequestedRow `json:"-"`
	// Done is closed when the client disconnects. A Hook that blocks must also select on it.
	Done <-chan struct{} `json:"-"`

	Model    string `json:"model"`
	Stream   bool   `json:"stream"`
	Messages []struct {
		Role    string `json:"role"`
		Content string `json:"content"`
	} `json:"messages"`
	MaxTokens           int      `json:"max_tokens"`
	MaxCompletionTokens int      `json:"max_completion_tokens"`
	Temperature         *float64 `json:"temperature"`
	StreamOptions       struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`
	ResponseFormat struct {
		Type       string `json:"type"`
		JSONSchema struct {
			Strict bool           `json:"strict"`
			Schema jsontext.Value `json:"schema"`
		} `json:"json_schema"`
	} `json:"response_format"`
	Tools []struct {
		Function struct {
			Name       string         `json:"name"`
			Parameters jsontext.Value `json:"parameters"`
		} `json:"function"`
	} `json:"tools"`
}

// A RequestedRow is one conversation in a request.
type RequestedRow struct {
	RowID string
	// ConversationNumber is the number that was passed to NewConversation or MarkConversation.
	ConversationNumber int
	// Complete is true if the request contains the conversation's last message.
	Complete bool
}

func readRequest(httpRequest *http.Request) (*Request, error) {
	const maxPreallocatedBytes = 1 << 20
	capacity := min(max(httpRequest.ContentLength, 0), maxPreallocatedBytes) + bytes.MinRead
	body := bytes.NewBuffer(make([]byte, 0, capacity))
	if _, err := body.ReadFrom(httpRequest.Body); err != nil {
		return nil, err
	}
	request := &Request{Header: httpRequest.Header, Body: body.Bytes(), Done: httpRequest.Context().Done()}
	if err := json.Unmarshal(request.Body, request); err != nil {
		return nil, err
	}
	for _, message := range request.Messages {
		if message.Role == "system" {
			request.System += message.Content
		} else {
			request.User += message.Content
		}
	}
	rawSchema := string(request.getRawSchema())
	request.PromptTokens = countTokens(request.System) + countTokens(request.User) + countTokens(rawSchema)
	isDiagnosis := strings.Contains(request.System, "failureMode") || strings.Contains(rawSchema, "failureMode")
	if isDiagnosis {
		request.Rows = slices.DeleteFunc(parseRequestedRows(request.User), func(row RequestedRow) bool {
			return row.ConversationNumber == 0
		})
	}
	return request, nil
}

// countTokens returns the size of text in tokens of four bytes, rounded up.
func countTokens(text string) int { return (len(text) + 3) / 4 }

func (r *Request) getRawSchema() jsontext.Value {
	if len(r.Tools) > 0 {
		return r.Tools[0].Function.Parameters
	}
	return r.ResponseFormat.JSONSchema.Schema
}

// parseRequestedRows returns all conversations in userMessage. A conversation without markers has the
// ConversationNumber 0.
func parseRequestedRows(userMessage string) []RequestedRow {
	var rows []RequestedRow
	for _, element := range strings.Split(userMessage, `<conversation rowId="`)[1:] {
		element, _, _ = strings.Cut(element, "</conversation>")
		var row RequestedRow
		row.RowID, _, _ = strings.Cut(element, `"`)
		_, afterMarker, _ := strings.Cut(element, numberMarker)
		if len(afterMarker) >= numberDigits {
			digits := afterMarker[:numberDigits]
			row.ConversationNumber, _ = strconv.Atoi(digits) // 0 if the marker is not followed by a number
			row.Complete = strings.Contains(afterMarker, endMarker+digits)
		}
		rows = append(rows, row)
	}
	return rows
}
