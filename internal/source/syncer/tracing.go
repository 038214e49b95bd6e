package syncer

import (
	"os"

	"github.com/checkup/checkup/internal/source/langfuse"
	"github.com/checkup/checkup/internal/source/langsmith"
	"github.com/checkup/checkup/internal/source/tracing"
)

// A tracingProduct is a kind of source that implements tracing.Service.
type tracingProduct struct {
	scopeOption string
	newService  func(scope string, getenv func(string) string) (tracing.Service, error)
}

var tracingProducts = map[string]tracingProduct{
	langfuse.Product:  {langfuse.ScopeOption, langfuse.NewService},
	langsmith.Product: {langsmith.ScopeOption, langsmith.NewService},
}

func isTracingAddress(address string) bool {
	_, exists := tracingProducts[tracing.GetProduct(address)]
	return exists
}

func parseTracingAddress(address string) (tracing.Address, error) {
	return tracing.ParseAddress(address, tracingProducts[tracing.GetProduct(address)].scopeOption)
}

// openTracingReader requires isTracingAddress(address). It reads the credentials from the environment.
func openTracingReader(address string) (*tracing.Reader, error) {
	parsed, err := parseTracingAddress(address)
	if err != nil {
		return nil, err
	}
	service, err := tracingProducts[tracing.GetProduct(address)].newService(parsed.Scope, os.Getenv)
	if err != nil {
		return nil, err
	}
	return &tracing.Reader{Service: service, Address: parsed}, nil
}
