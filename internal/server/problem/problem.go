// Package problem converts errors to RFC 9457 problem details. It is the only package that maps the codes of
// domain.Error to HTTP statuses.
package problem

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/checkup/checkup/internal/app"
	"github.com/checkup/checkup/internal/domain"
)

const pingTimeout = 2 * time.Second

var statusByErrorCode = map[domain.ErrorCode]int{
	domain.CodeInvalid:  http.StatusUnprocessableEntity,
	domain.CodeNotFound: http.StatusNotFound,
	domain.CodeConflict: http.StatusConflict,
}

// Details is the body of every error response. It is huma's type, so that huma's validation errors have the same
// format. *Details implements error.
type Details = huma.ErrorModel

// Errorf returns Details with statusCode and a message from format and args, which is sent to the client.
func Errorf(statusCode int, format string, args ...any) *Details {
	return &Details{Status: statusCode, Title: http.StatusText(statusCode), Detail: fmt.Sprintf(format, args...)}
}

// NewValidationError returns Details for an invalid parameter, with the status of domain.CodeInvalid and a message from
// format and args.
func NewValidationError(format string, args ...any) *Details {
	return Errorf(statusByErrorCode[domain.CodeInvalid], format, args...)
}

// NewRepeatedParameterError returns the HTTP 422 error for several occurrences of the query parameter called name.
func NewRepeatedParameterError(name string) *Details {
	return NewValidationError("the query parameter %.40q is repeated: pass it once", name)
}

// ConvertError returns the Details to send for err. An error that is neither *Details nor a domain.Error maps to HTTP
// 503 after a timeout or if the database of the app a is unreachable, and otherwise to HTTP 500. Its message may
// contain conversation text, so it is neither sent nor logged: only route and the error's class are logged.
func ConvertError(ctx context.Context, a *app.App, route string, err error) *Details {
	if details, ok := errors.AsType[*Details](err); ok {
		return details
	}
	if optionError, ok := errors.AsType[*domain.OptionError](err); ok {
		return NewValidationError("%s %s", optionError.Option, optionError.Detail)
	}
	if domainError, ok := errors.AsType[*domain.Error](err); ok {
		if statusCode, ok := statusByErrorCode[domainError.Code]; ok {
			return Errorf(statusCode, "%s", domainError.Message)
		}
	}
	if errors.Is(err, domain.ErrDiskFull) {
		return Errorf(http.StatusInsufficientStorage, "%v", domain.ErrDiskFull)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return newUnavailableError()
	}
	if pingErr := CheckDatabase(ctx, a); pingErr != nil {
		return newUnavailableError()
	}
	a.Log.Error("request failed", "route", route, "class", classifyError(err))
	return Errorf(http.StatusInternalServerError, "internal server error: see the server's log for the error class")
}

func newUnavailableError() *Details {
	return Errorf(http.StatusServiceUnavailable,
		"the database timed out or is unreachable: retry the request, or run `checkup doctor` on the server")
}

// CheckDatabase returns an error unless the database of the app a responds within 2 seconds.
func CheckDatabase(ctx context.Context, a *app.App) error {
	ctx, cancel := context.WithTimeout(ctx, pingTimeout)
	defer cancel()
	_, err := a.PingDatabase(ctx)
	return err
}

type sqlStateError interface {
	error
	SQLState() string
}

// classifyError returns the SQLSTATE of err if it is a database error, or else the Go type of the innermost error that
// err wraps.
func classifyError(err error) string {
	if databaseError, ok := errors.AsType[sqlStateError](err); ok {
		return "SQLSTATE " + databaseError.SQLState()
	}
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return fmt.Sprintf("%T", err)
}

// WriteDetails responds with details as application/problem+json.
func WriteDetails(w http.ResponseWriter, details *Details) {
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(details.Status)
	encoder := jsontext.NewEncoder(w, jsontext.AllowInvalidUTF8(true))
	_ = json.MarshalEncode(encoder, details) // fails only if the client has disconnected
}
