package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/checkup/checkup/internal/render"
	"github.com/checkup/checkup/internal/search"
)

func newSearchCommand(c *cli) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "search TEXT...",
		Short: "Find conversations by words or a phrase",
		Long: `Find the conversations that contain every word of TEXT in their turns, tool calls
and results, or in the summary of a diagnosis. Letter case and accents are ignored,
and double quotes enclose a phrase. Masked values never match. The latest import
is first.`,
		Example: `  checkup search refund W2378156
  checkup search '"talk to a human"' --outcome failure
  checkup search 和平饭店 --where plan=pro --json`,
		Args: cobra.MinimumNArgs(1),
	}
	var request search.Request
	flags := cmd.Flags()
	taskArgument := flags.String("task", "", "search only the rows of this `TASK`")
	flags.StringVar(&request.Agent, "agent", "", "search only the conversations of the agent called `NAME`")
	addResultFilterFlags(cmd, &request.Filter)
	flags.IntVar(&request.Limit, "limit", search.DefaultPageSize, "print at most `N` matches")
	flags.Int64Var(&request.Cursor, "cursor", 0, "continue after the page that printed this `CURSOR`")
	asJSON := addJSONFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if request.Limit < 1 || request.Limit > search.MaxPageSize {
			return newUsageError("--limit must be from 1 to %d, got %d", search.MaxPageSize, request.Limit)
		}
		if *taskArgument != "" {
			_, task, err := c.loadTask(cmd.Context(), []string{*taskArgument})
			if err != nil {
				return err
			}
			request.TaskID = task.ID
		}
		request.Text = strings.Join(args, " ")
		return c.printSearchPage(cmd.Context(), request, *asJSON)
	}
	return cmd
}

func (c *cli) printSearchPage(ctx context.Context, request search.Request, asJSON bool) error {
	a, err := c.openApp(ctx)
	if err != nil {
		return err
	}
	printer := newProgressPrinter(c.stderr)
	request.OnProgress = printer.printIndexProgress
	page, err := a.SearchConversations(ctx, request)
	printer.clearLine()
	switch {
	case err != nil:
		return err
	case asJSON:
		return c.printJSON(page)
	case len(page.Matches) == 0:
		c.printStderr("No conversation matches. Masked values, such as e-mail addresses, never match.")
		return nil
	}
	if err := render.WriteSearchMatches(c.stdout, page.Matches, c.supportsColor()); err != nil {
		return err
	}
	if page.NextCursor != 0 {
		c.printStderr("For more matches, add --cursor %d.", page.NextCursor)
	}
	return nil
}
