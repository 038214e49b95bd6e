package main

import (
	"bufio"
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/checkup/checkup/internal/render"
	"github.com/checkup/checkup/internal/text"
)

func newItemExportCommand(c *cli) *cobra.Command {
	var formatName string
	var limit int
	cmd := &cobra.Command{
		Use:   "export ID",
		Short: "Print an item's conversations, cut before the faulty turn, as a regression set",
		Example: `  checkup item export 3fa2c81d07 > cases.jsonl
  checkup item export 3fa2c81d07 --format promptfoo --limit 50 > promptfooconfig.yaml`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return c.exportItem(cmd.Context(), args[0], formatName, limit)
		},
	}
	cmd.Flags().StringVar(&formatName, "format", "jsonl", "jsonl or promptfoo")
	cmd.Flags().IntVar(&limit, "limit", 0, "stop after the newest `N` cases")
	return cmd
}

func (c *cli) exportItem(ctx context.Context, itemID, formatName string, limit int) error {
	if limit < 0 {
		return newUsageError("--limit must not be negative, got %d", limit)
	}
	a, err := c.openApp(ctx)
	if err != nil {
		return err
	}
	export, err := a.PrepareItemExport(ctx, itemID, formatName, limit)
	if err != nil {
		return err
	}
	output := bufio.NewWriter(c.stdout)
	caseCount, err := export.WriteCases(ctx, output)
	if err := errors.Join(err, output.Flush()); err != nil {
		return err
	}
	c.printStderr("Exported %s.", text.FormatCount(caseCount, "case"))
	for _, line := range render.DescribeSkippedCases(export.GetSkippedCases()) {
		c.printStderr("%s", line)
	}
	if caseCount == 0 {
		return exitError(exitInsufficientData)
	}
	return nil
}
