// Package api implements the JSON API and generates its OpenAPI document with huma.
//
// Structs that are embedded in a request type are exported, because huma ignores unexported embedded fields.
package api

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/checkup/checkup/internal/app"
	"github.com/checkup/checkup/internal/server/problem"
	"github.com/checkup/checkup/internal/server/upload"
)

const (
	// PathPrefix is the prefix of every route of the API.
	PathPrefix = "/api/v1"
	// OpenAPIPath is the path of the OpenAPI document.
	OpenAPIPath = PathPrefix + "/openapi.json"

	jsonMediaType = "application/json"
)

// Options contains the values of the server.Options fields with the same names. No field has a default.
type Options struct {
	Version            string
	RequestTimeout     time.Duration
	LongRequestTimeout time.Duration
	MaxUploadBytes     int64
}

type handler struct {
	app     *app.App
	options Options
	humaAPI huma.API
}

// RegisterRoutes adds to mux the API routes of the app a, configured by options. The caller must authenticate the
// requests.
func RegisterRoutes(mux *http.ServeMux, a *app.App, options Options) {
	jsonFormat := huma.Format{Marshal: writeJSON, Unmarshal: parseJSON}
	humaAPI := humago.NewWithPrefix(mux, PathPrefix, huma.Config{
		OpenAPI:                      newOpenAPIDocument(options.Version),
		RejectUnknownQueryParameters: true,
		// huma looks up the format of application/problem+json by the suffix "json".
		Formats: map[string]huma.Format{jsonMediaType: jsonFormat, "json": jsonFormat},
	})
	humaAPI.UseMiddleware(ignoreContentType, rejectRepeatedParameters)

	h := &handler{app: a, options: options, humaAPI: humaAPI}
	h.registerConversationRoutes()
	h.registerTaskRoutes()
	h.registerQuestionRoutes()
	h.registerResultRoutes()
	h.registerSearchRoutes()
	h.registerDownloadRoutes()
	h.registerScheduleRoutes()
	h.registerGuidelineRoutes()
	h.registerErasureRoutes()
	h.registerItemRoutes()
	h.registerItemExportRoute()
	// huma's built-in route for the OpenAPI document caches the document without a lock.
	mux.HandleFunc("GET "+OpenAPIPath, h.serveOpenAPIDocument)
}

// ignoreContentType removes the Content-Type header unless the request in ctx is multipart, and calls next. Every other
// body is either JSON or a file whose format is detected from its content, although `curl -d` declares it as a
// URL-encoded form.
func ignoreContentType(ctx huma.Context, next func(huma.Context)) {
	r, _ := humago.Unwrap(ctx)
	if !isMultipart(r) {
		r.Header.Del("Content-Type")
	}
	next(ctx)
}

// rejectRepeatedParameters responds with HTTP 422 if the request in ctx repeats a query parameter that is declared
// without "explode", because huma would read only its first value. Otherwise it calls next.
func rejectRepeatedParameters(ctx huma.Context, next func(huma.Context)) {
	r, w := humago.Unwrap(ctx)
	query := r.URL.Query()
	for _, parameter := range ctx.Operation().Parameters {
		isRepeatable := parameter.Explode != nil && *parameter.Explode
		if parameter.In != "query" || isRepeatable || len(query[parameter.Name]) < 2 {
			continue
		}
		details := problem.NewRepeatedParameterError(parameter.Name)
		if parameter.Schema.Type == huma.TypeArray {
			details.Detail += ", with commas between its values"
		}
		problem.WriteDetails(w, details)
		return
	}
	next(ctx)
}

func isMultipart(r *http.Request) bool {
	return strings.HasPrefix(strings.ToLower(r.Header.Get("Content-Type")), "multipart/")
}

// writeJSON encodes value to w with the CLI's encoding options, so that the API and the CLI return the same objects.
func writeJSON(w io.Writer, value any) error {
	encoder := jsontext.NewEncoder(w, jsontext.AllowInvalidUTF8(true))
	return json.MarshalEncode(encoder, value, json.Deterministic(true))
}

// parseJSON decodes data into value. It rejects unknown keys, because huma's validation accepts a known key in a
// different letter case.
func parseJSON(data []byte, value any) error {
	return json.Unmarshal(data, value, json.RejectUnknownMembers(true))
}

// A jsonResponse is a JSON body with the operation's default status.
type jsonResponse[T any] struct {
	Body T
}

// wrapResponse converts body and err, the results of an app method, to the results of a huma handler.
func wrapResponse[T any](body T, err error) (*jsonResponse[T], error) {
	if err != nil {
		return nil, err
	}
	return &jsonResponse[T]{Body: body}, nil
}

// newOperation returns the operation with operationID and summary for route, such as "GET /tasks".
func newOperation(route, operationID, summary string) huma.Operation {
	method, path, _ := strings.Cut(route, " ")
	return huma.Operation{
		Method:       method,
		Path:         path,
		OperationID:  operationID,
		Summary:      summary,
		MaxBodyBytes: upload.MaxRegularBodyBytes,
	}
}

// registerOperation adds operation to the router and the OpenAPI document. handleRequest receives a context that
// expires after timeout, and its error is converted to problem details.
func (h *handler) registerOperation[Request, Response any](
	operation huma.Operation, timeout time.Duration, handleRequest func(context.Context, *Request) (*Response, error),
) {
	huma.Register(h.humaAPI, operation, func(ctx context.Context, request *Request) (*Response, error) {
		timeoutCtx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		response, err := handleRequest(timeoutCtx, request)
		if err != nil {
			return nil, problem.ConvertError(ctx, h.app, operation.OperationID, err)
		}
		return response, nil
	})
}
