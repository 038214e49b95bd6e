package main

import (
	"bufio"
	"context"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/checkup/checkup/internal/app"
	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/text"
)

type eraseFlags struct {
	selection         domain.ErasureSelection
	wherePairs, paths []string
	input             *domain.InputOptions
	isConfirmed       bool
	isDryRun          bool
	asJSON            *bool
}

func newEraseCommand(c *cli) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "erase {--where KEY=VALUE | --conversation ID | --from FILE | --task TASK}",
		Short: "Permanently remove a customer's conversations",
		Long: `Remove the text, metadata and ids of every version of the conversations that match
all given filters, and all text derived from them. Verdicts and counts remain.
Later imports skip these conversations. Shows what it would remove, and asks first.`,
		Args: cobra.NoArgs,
	}
	f := &eraseFlags{}
	flags := cmd.Flags()
	flags.StringArrayVar(&f.wherePairs, "where", nil, "erase conversations whose metadata has `KEY=VALUE` (repeatable)")
	flags.StringArrayVar(&f.selection.ExternalIDs, "conversation", nil,
		"erase the conversation with this `ID` (repeatable)")
	flags.StringArrayVar(&f.paths, "from", nil, "erase the conversations imported from this `FILE` (repeatable)")
	flags.Func("task", "erase the conversations that this `TASK` imported or selected",
		bindFlag(&f.selection.TaskID, parseExplicitTaskID))
	flags.StringVar(&f.selection.Agent, "agent", "", "erase only conversations of the agent with this `NAME`")
	flags.BoolVar(&f.isConfirmed, "yes", false, "do not ask for confirmation")
	flags.BoolVar(&f.isDryRun, "dry-run", false, "only show what would be removed")
	f.asJSON = addJSONFlag(cmd)
	f.input = addInputFlags(cmd)
	cmd.MarkFlagsOneRequired("where", "conversation", "from", "task")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return c.runErase(cmd.Context(), f) }
	return cmd
}

func parseExplicitTaskID(value string) (int64, error) {
	taskID, err := parseTaskID([]string{value})
	if err != nil || taskID == 0 {
		return 0, errors.New("expected a task id, which `checkup tasks` lists")
	}
	return taskID, nil
}

func (c *cli) runErase(ctx context.Context, f *eraseFlags) error {
	a, selection, err := c.loadErasureSelection(ctx, f)
	if err != nil {
		return err
	}
	if f.isDryRun || !f.isConfirmed {
		preview, err := a.PreviewErasure(ctx, selection)
		if err != nil {
			return err
		}
		if f.isDryRun || preview.IsEmpty() {
			return c.printErasure(preview, *f.asJSON)
		}
		if err := c.confirmErasure(ctx, preview); err != nil {
			return err
		}
	}
	receipt, err := a.EraseConversations(ctx, selection)
	if err != nil && receipt.ID == 0 {
		return err
	}
	return errors.Join(c.printErasure(receipt, *f.asJSON), err)
}

func (c *cli) loadErasureSelection(ctx context.Context, f *eraseFlags) (*app.App, domain.ErasureSelection, error) {
	selection := f.selection
	// A blank KEY=VALUE pair would be ignored, so the remaining filters would match more conversations than intended.
	if slices.ContainsFunc(f.wherePairs, func(pair string) bool { return strings.TrimSpace(pair) == "" }) {
		return nil, selection, newUsageError("--where must be KEY=VALUE, got a blank value")
	}
	var err error
	selection.Where, err = parseWhereFlags(f.wherePairs)
	if err != nil {
		return nil, selection, err
	}
	a, err := c.openApp(ctx)
	if err != nil || len(f.paths) == 0 {
		return a, selection, err
	}
	request, err := c.newImportRequest(ctx, f.paths, selection.Agent, *f.input)
	if err != nil {
		return nil, selection, err
	}
	selection.StoredIDs, err = a.FindImportedConversations(ctx, request)
	return a, selection, err
}

// confirmErasure prints preview to stderr, and returns an error unless the next line of stdin is "y" or "yes".
func (c *cli) confirmErasure(ctx context.Context, preview domain.Erasure) error {
	c.printErasureWarnings(preview)
	c.printStderr("%sErase them? This cannot be undone. [y/N]", formatErasure(preview))
	line, err := bufio.NewReader(newCancelableReader(ctx, c.stdin)).ReadString('\n')
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if answer := strings.ToLower(strings.TrimSpace(line)); answer != "y" && answer != "yes" {
		return errors.New("nothing was erased: answer y, or pass --yes")
	}
	return nil
}

func (c *cli) printErasure(erasure domain.Erasure, asJSON bool) error {
	c.printErasureWarnings(erasure)
	if asJSON {
		return c.printJSON(erasure)
	}
	c.printStdout("%s", formatErasure(erasure))
	return nil
}

func (c *cli) printErasureWarnings(erasure domain.Erasure) {
	for _, warning := range erasure.Warnings {
		c.printStderr("Warning: %s.", warning)
	}
}

func formatErasure(erasure domain.Erasure) string {
	var output strings.Builder
	conversations := text.FormatCount(erasure.ConversationCount, "conversation")
	switch {
	case erasure.IsEmpty():
		output.WriteString("No stored conversation matches, so nothing was erased.\n")
	case erasure.IsPreview:
		output.WriteString("Would erase " + conversations + formatSampleIDs(erasure.SampleIDs) + ":\n")
		output.WriteString(formatErasedCounts(erasure))
	default:
		output.WriteString("Receipt " + strconv.FormatInt(erasure.ID, 10) + ": erased " + conversations + " at " +
			erasure.ErasedAt.UTC().Format(time.RFC3339) + ":\n")
		output.WriteString(formatErasedCounts(erasure))
	}
	output.WriteString("Not reached:\n  " + strings.Join(erasure.NotReached, "\n  ") + "\n")
	return output.String()
}

func formatSampleIDs(ids []string) string {
	if len(ids) == 0 {
		return ""
	}
	quotedIDs := make([]string, len(ids))
	for index, id := range ids {
		quotedIDs[index] = strconv.Quote(id)
	}
	return " (such as " + strings.Join(quotedIDs, ", ") + ")"
}

func formatErasedCounts(erasure domain.Erasure) string {
	var output strings.Builder
	writeLine := func(count int64, prefix, noun, suffix string) {
		if count > 0 {
			output.WriteString("  " + prefix + text.FormatCount(count, noun) + suffix + "\n")
		}
	}
	writeLine(erasure.VersionCount, "The text, metadata and id of ", "version", "")
	writeLine(erasure.ResultCount, "The text of ", "result", "; verdicts and counts remain")
	writeLine(erasure.TaskCount, "What the reports and items of ", "task", " drew from them")
	writeLine(erasure.ReviewNoteCount, "", "review note", "")
	writeLine(erasure.StagedSpanCount, "", "staged span", "")
	writeLine(erasure.ScheduleCount, "", "schedule", " with the same --where")
	return output.String()
}
