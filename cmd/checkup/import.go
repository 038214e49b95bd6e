package main

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/checkup/checkup/internal/app"
	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/text"
)

func newImportCommand(c *cli) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import FILE...",
		Short: "Store conversations without diagnosing them",
		Long: `Store the conversations in files, directories or globs; - is standard input.
Importing a conversation again stores nothing. An unreadable record is reported
and skipped. Exits with 4 if no conversation could be read.`,
		Args: cobra.MinimumNArgs(1),
	}
	agent := cmd.Flags().String("agent", "", "the `NAME` of the agent that had these conversations")
	asJSON := addJSONFlag(cmd)
	options := addInputFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		result, err := c.importFiles(cmd.Context(), paths, *agent, *options)
		if err != nil {
			return err
		}
		if !*asJSON {
			c.printStdout("%s\n", formatImportSummary(result.Import))
		} else if err := c.printJSON(result.Import); err != nil {
			return err
		}
		if result.Imported+result.Duplicates+result.Erased == 0 {
			return exitError(exitInsufficientData)
		}
		return nil
	}
	return cmd
}

func (c *cli) importFiles(
	ctx context.Context, paths []string, agent string, options domain.InputOptions,
) (*domain.ImportResult, error) {
	inputCtx, cancelInput := context.WithCancel(ctx)
	defer cancelInput()
	request, err := c.newImportRequest(inputCtx, paths, agent, options)
	if err != nil {
		return nil, err
	}
	openApp := func() (*app.App, error) {
		a, err := c.openApp(ctx)
		if err != nil {
			cancelInput() // a blocked read of standard input would otherwise delay the error
		}
		return a, err
	}
	result, err := app.OpenAppAndImport(ctx, openApp, request)
	if err != nil && result.Imported > 0 {
		c.printStderr("Before the error: %s", formatImportSummary(result.Import))
	}
	return result, err
}

func formatImportSummary(counts domain.Import) string {
	summary := "Imported " + text.FormatCount(counts.Imported, "conversation")
	if counts.Duplicates > 0 {
		summary += "; " + text.FormatNumber(counts.Duplicates) + " stored already"
	}
	if counts.Restored > 0 {
		summary += ", with the pruned text of " + text.FormatNumber(counts.Restored) + " stored again"
	}
	if counts.Erased > 0 {
		summary += "; " + text.FormatNumber(counts.Erased) + " skipped as erased"
	}
	if counts.Rejected > 0 {
		summary += "; " + text.FormatCount(counts.Rejected, "record") + " rejected"
	}
	return summary + "." + formatCollisions(counts) + formatUnknownTypes(counts.UnknownTypes)
}

// formatCollisions returns a sentence with a leading space that describes the id collisions in counts, or "" if there
// are none.
func formatCollisions(counts domain.Import) string {
	if counts.Collisions == 0 {
		return ""
	}
	var quotedIDs []string
	for _, id := range counts.CollisionIDs {
		quotedIDs = append(quotedIDs, strconv.Quote(id))
	}
	return " " + text.FormatCount(counts.Collisions, "id collision") + " (such as " + strings.Join(quotedIDs, ", ") +
		"): different conversations with one id were all kept. To join parts, export their times or turn numbers."
}

// formatUnknownTypes returns a sentence with a leading space that lists counts, or "" if counts is empty.
func formatUnknownTypes(counts domain.UnknownTypeCounts) string {
	if len(counts) == 0 {
		return ""
	}
	var entries []string
	for _, typeName := range slices.Sorted(maps.Keys(counts)) {
		entries = append(entries, typeName+" ("+text.FormatNumber(counts[typeName])+")")
	}
	return " Unknown types, kept as placeholders: " + strings.Join(entries, ", ") + "."
}
