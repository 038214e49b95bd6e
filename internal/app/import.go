package app

import (
	"context"
	"iter"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/importer"
	"github.com/checkup/checkup/internal/ingest"
	"github.com/checkup/checkup/store"
)

// An ImportRequest names the inputs of an import and the options for reading them.
type ImportRequest struct {
	// Agent is stored with every conversation.
	Agent   string
	Options domain.InputOptions
	Inputs  iter.Seq2[ingest.Input, error]
	// OnRejection, if not nil, is called for every record that cannot be read.
	OnRejection func(domain.Rejection)
}

// ValidateRequest checks the options and the agent name without reading any input.
func (r ImportRequest) ValidateRequest() error {
	if err := (ingest.Options{InputOptions: r.Options}).ValidateOptions(); err != nil {
		return err
	}
	return ValidateAgentName(r.Agent)
}

// ReadInputs passes the conversations and rejections of r.Inputs to sink. It stores nothing.
func (r ImportRequest) ReadInputs(ctx context.Context, sink ingest.Sink) error {
	return ingest.ReadConversations(ctx, r.Inputs, ingest.Options{InputOptions: r.Options}, sink)
}

// ImportConversations stores the conversations of request idempotently. The result is never nil: after an error it
// counts the conversations that were stored before the error.
func (a *App) ImportConversations(ctx context.Context, request ImportRequest) (*domain.ImportResult, error) {
	return OpenAppAndImport(ctx, func() (*App, error) { return a, nil }, request)
}

// OpenAppAndImport is like App.ImportConversations for request, but starts to read while openApp is running.
func OpenAppAndImport(
	ctx context.Context, openApp func() (*App, error), request ImportRequest,
) (*domain.ImportResult, error) {
	if err := request.ValidateRequest(); err != nil {
		return &domain.ImportResult{}, err
	}
	options := importer.Options{Agent: request.Agent, OnRejection: request.OnRejection}
	openStore := func() (*store.Store, error) {
		a, err := openApp()
		if err != nil {
			return nil, err
		}
		return a.store, nil
	}
	return importer.OpenStoreAndImport(ctx, openStore, options, request.ReadInputs)
}

// ListInputFormats returns the valid values of InputOptions.Format.
func ListInputFormats() []string { return ingest.ListFormats() }
