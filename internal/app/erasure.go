package app

import (
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/importer"
	"github.com/checkup/checkup/internal/ingest"
	"github.com/checkup/checkup/internal/text"
)

// FindImportedConversations returns the value of domain.ErasureSelection.StoredIDs for the inputs of request.
func (a *App) FindImportedConversations(ctx context.Context, request ImportRequest) (domain.IDSet, error) {
	return importer.FindStoredIDs(ctx, a.store, request.Agent, request.ReadInputs, request.OnRejection)
}

// PreviewErasure returns the Erasure that EraseConversations would currently perform for selection. It modifies no
// data.
func (a *App) PreviewErasure(ctx context.Context, selection domain.ErasureSelection) (domain.Erasure, error) {
	if err := a.validateErasureSelection(ctx, selection); err != nil {
		return domain.Erasure{}, err
	}
	preview, err := a.store.PreviewErasure(ctx, selection, ingest.MetadataDecoder{})
	if err != nil {
		return domain.Erasure{}, err
	}
	preview.NotReached = listUnerasedCopies(preview)
	unknownIDPositions, err := a.store.FindUnknownIDs(ctx, selection)
	if err != nil {
		return domain.Erasure{}, err
	}
	preview.Warnings, err = a.listErasureWarnings(ctx, selection, preview, unknownIDPositions)
	return preview, err
}

// EraseConversations permanently removes the conversations that match selection and all text derived from them,
// rebuilds the affected reports, and returns the receipt.
func (a *App) EraseConversations(ctx context.Context, selection domain.ErasureSelection) (domain.Erasure, error) {
	if err := a.validateErasureSelection(ctx, selection); err != nil {
		return domain.Erasure{}, err
	}
	unknownIDPositions, err := a.store.FindUnknownIDs(ctx, selection)
	if err != nil {
		return domain.Erasure{}, err
	}
	receipt, err := a.store.EraseConversations(ctx, selection, ingest.MetadataDecoder{})
	if err != nil {
		return domain.Erasure{}, err
	}
	receipt.NotReached = listUnerasedCopies(receipt)
	if err := a.completeErasure(ctx, &receipt); err != nil {
		return receipt, err
	}
	receipt.Warnings, err = a.listErasureWarnings(ctx, selection, receipt, unknownIDPositions)
	return receipt, err
}

// completeErasure updates the derived data and the database's files after the erasure of receipt, and adds to
// receipt.NotReached.
func (a *App) completeErasure(ctx context.Context, receipt *domain.Erasure) error {
	// These steps also run if nothing was erased, so that a repeated request completes an interrupted erasure.
	if err := a.store.RefreshDailyCounts(ctx); err != nil {
		return err
	}
	if err := a.analyzer.RebuildReports(ctx); err != nil {
		return err
	}
	if err := a.analyzer.RefreshStaleTasks(ctx); err != nil || receipt.IsEmpty() {
		return err
	}
	filesRewritten, err := a.store.ReclaimErasedSpace(ctx)
	if !filesRewritten {
		receipt.NotReached = append(receipt.NotReached,
			"Free space in the database's files, which are large or in use: `checkup prune` rewrites them")
	}
	return err
}

// validateErasureSelection returns an error if selection has no filter, or has a blank value such as an unset shell
// variable.
func (a *App) validateErasureSelection(ctx context.Context, selection domain.ErasureSelection) error {
	hasFilter := len(selection.Where) > 0 || len(selection.ExternalIDs) > 0 || selection.TaskID != 0 ||
		selection.StoredIDs != nil
	if !hasFilter {
		return newInvalidError("select the conversations to erase by where, by their ids or by their task")
	}
	if slices.ContainsFunc(selection.ExternalIDs, isBlankOrBinary) {
		return newInvalidError("a conversation id must be UTF-8 text that is not blank and has no NUL character")
	}
	for key, value := range selection.Where {
		if isBlankOrBinary(key) || isBlankOrBinary(value) {
			return newInvalidError("where must have a key and a value that are not blank and have no NUL character, "+
				"which is not so for the key %q", text.TruncateRunes(key, maxQuotedRunes))
		}
	}
	if selection.TaskID != 0 {
		if _, err := a.GetTask(ctx, selection.TaskID); err != nil {
			return err
		}
	}
	return ValidateAgentName(selection.Agent)
}

func isBlankOrBinary(value string) bool {
	return strings.TrimSpace(value) == "" || strings.ContainsRune(value, 0) || !utf8.ValidString(value)
}

func listUnerasedCopies(erasure domain.Erasure) []string {
	copies := []string{
		"Backups, replicas and the write-ahead log (WAL) of the database",
		"What the model's provider has received",
		"Your input files and tracing service, and exported reports and results",
		"Scores that write-back has posted to traces: verdicts and item ids, without text",
		"The text of saved and unfinished questions",
	}
	if erasure.UnsearchableCount > 0 {
		copies = append(copies, "The ids of "+text.FormatCount(erasure.UnsearchableCount, "pruned conversation")+
			", without metadata for where to match: erase those by id")
	}
	return copies
}
