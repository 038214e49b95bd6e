package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/checkup/checkup/internal/app"
	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/render"
)

func newItemsCommand(c *cli) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "items",
		Short: "List an agent's root causes with their states and rates",
		Args:  cobra.NoArgs,
	}
	agent := cmd.Flags().String("agent", "", "the agent's `NAME`; not needed if there is only one")
	includeAll := cmd.Flags().Bool("all", false, "include the verified and the ignored items")
	asJSON := addJSONFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx := cmd.Context()
		a, err := c.openApp(ctx)
		if err != nil {
			return err
		}
		if !cmd.Flags().Changed("agent") {
			if *agent, err = findOnlyAgent(ctx, a); err != nil {
				return err
			}
		}
		items, err := a.ListItems(ctx, *agent, *includeAll)
		switch {
		case err != nil:
			return err
		case *asJSON:
			return c.printJSON(map[string]any{"items": items})
		case len(items) == 0:
			c.printStderr("No items. Only a model creates them, and only --all lists the verified and the ignored.")
			return nil
		}
		return render.WriteItems(c.stdout, items)
	}
	return cmd
}

// findOnlyAgent returns the name of the only agent of a, or "" if there is none. It returns an error if there are
// several.
func findOnlyAgent(ctx context.Context, a *app.App) (string, error) {
	trends, err := a.ListAgents(ctx)
	if err != nil || len(trends) == 0 {
		return "", err
	}
	if len(trends) == 1 {
		return trends[0].Agent, nil
	}
	names := make([]string, len(trends))
	for index, trend := range trends {
		names[index] = trend.Agent
	}
	return "", newUsageError("there are several agents: pass --agent with one of %q", names)
}

// newItemLifecycleCommands returns the subcommands of `item` that show or change an item.
func newItemLifecycleCommands(c *cli) []*cobra.Command {
	return []*cobra.Command{
		newItemShowCommand(c),
		newItemResolveCommand(c),
		newItemStateCommand(c, "ignore ID", "Exclude an item from rankings and alerts", (*app.App).IgnoreItem),
		newItemStateCommand(c, "reopen ID", "Make an item open again", (*app.App).ReopenItem),
		newItemEditCommand(c),
		newItemMergeCommand(c),
		newItemSplitCommand(c),
		newItemMoveCommand(c),
	}
}

func newItemShowCommand(c *cli) *cobra.Command {
	cmd := &cobra.Command{Use: "show ID", Short: "Print an item's cause, rates and findings", Args: cobra.ExactArgs(1)}
	asBrief := cmd.Flags().Bool("brief", false, "print Markdown for a coding assistant")
	asJSON := addJSONFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *asBrief && *asJSON {
			return newUsageError("--brief and --json exclude each other")
		}
		a, err := c.openApp(cmd.Context())
		if err != nil {
			return err
		}
		item, err := a.GetItemDetail(cmd.Context(), args[0])
		switch {
		case err != nil:
			return err
		case *asJSON:
			return c.printJSON(item)
		case *asBrief:
			c.printStdout("%s", render.FormatItemBrief(item))
			return nil
		}
		return render.WriteItemDetail(c.stdout, item)
	}
	return cmd
}

// An itemAction changes items according to a command's arguments, and returns the id of the item to print.
type itemAction func(ctx context.Context, a *app.App, args []string) (itemID string, err error)

// setItemAction makes cmd run action and print the resulting item.
func (c *cli) setItemAction(cmd *cobra.Command, action itemAction) *cobra.Command {
	asJSON := addJSONFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		a, err := c.openApp(cmd.Context())
		if err != nil {
			return err
		}
		itemID, err := action(cmd.Context(), a, args)
		if err != nil {
			return err
		}
		item, err := a.GetItemDetail(cmd.Context(), itemID)
		switch {
		case err != nil:
			return err
		case *asJSON:
			return c.printJSON(item)
		}
		return render.WriteItems(c.stdout, []domain.TrackedItem{item.TrackedItem})
	}
	return cmd
}

func newItemStateCommand(
	c *cli, use, short string, setState func(*app.App, context.Context, string) error,
) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: cobra.ExactArgs(1)}
	return c.setItemAction(cmd, func(ctx context.Context, a *app.App, args []string) (string, error) {
		return args[0], setState(a, ctx, args[0])
	})
}

func newItemResolveCommand(c *cli) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "resolve ID",
		Short: "Record that an item is fixed, so that later tasks verify the fix",
		Args:  cobra.ExactArgs(1),
	}
	var resolution domain.Resolution
	cmd.Flags().Func("at", "the fix was deployed at this `TIME`: a date, a timestamp or an age (default now)",
		bindFlag(&resolution.At, parseTimeOrAge))
	cmd.Flags().Func("where", "the fix is in this metadata value, and in those that first appear later: `KEY=VALUE`",
		func(pair string) (err error) {
			if resolution.Key != "" {
				return newUsageError("--where takes one KEY=VALUE")
			}
			resolution.Key, resolution.Value, err = app.ParseResolutionPair(pair)
			return err
		})
	return c.setItemAction(cmd, func(ctx context.Context, a *app.App, args []string) (string, error) {
		if err := a.ResolveItem(ctx, args[0], resolution); err != nil || resolution.Key == "" {
			return args[0], err
		}
		return args[0], c.printWarning(a.DescribeMissingItemKey(ctx, args[0], resolution.Key))
	})
}

func newItemEditCommand(c *cli) *cobra.Command {
	cmd := &cobra.Command{Use: "edit ID", Short: "Change an item's text or attach a ticket", Args: cobra.ExactArgs(1)}
	var edit domain.ItemEdit
	parseText := func(value string) (*string, error) { return &value, nil }
	cmd.Flags().Func("title", "replace the title with `TEXT`", bindFlag(&edit.Title, parseText))
	cmd.Flags().Func("cause", "replace the cause with `TEXT`", bindFlag(&edit.Cause, parseText))
	cmd.Flags().Func("fix", "replace the fix with `TEXT`", bindFlag(&edit.Fix, parseText))
	cmd.Flags().Func("ticket", "link the ticket at `URL`; empty removes it", bindFlag(&edit.TicketURL, parseText))
	return c.setItemAction(cmd, func(ctx context.Context, a *app.App, args []string) (string, error) {
		return args[0], a.EditItem(ctx, args[0], edit)
	})
}

func newItemMergeCommand(c *cli) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "merge ID TARGET",
		Short: "Merge an item into TARGET, to which its id then leads",
		Args:  cobra.ExactArgs(2),
	}
	return c.setItemAction(cmd, func(ctx context.Context, a *app.App, args []string) (string, error) {
		return args[1], a.MergeItem(ctx, args[0], args[1])
	})
}

const findingHelp = "A FINDING is TASK:INSTANCE:INDEX, as `checkup item show` prints it.\n" +
	"Findings with the same text move with it, also in later tasks."

func newItemSplitCommand(c *cli) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "split ID FINDING... --definition TEXT",
		Short: "Move some of an item's findings to a new item",
		Long:  "Move some of an item's findings to a new item.\n" + findingHelp,
		Args:  cobra.MinimumNArgs(2),
	}
	definition := cmd.Flags().String("definition", "", "the `TEXT` by which later findings are matched to the new item")
	return c.setItemAction(cmd, func(ctx context.Context, a *app.App, args []string) (string, error) {
		findings, err := app.ParseFindingIDs(args[1:])
		if err != nil {
			return "", err
		}
		return a.SplitItem(ctx, args[0], *definition, findings)
	})
}

func newItemMoveCommand(c *cli) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "move ID FINDING...",
		Short: "Move findings to an item",
		Long:  "Move findings to the item ID.\n" + findingHelp,
		Args:  cobra.MinimumNArgs(2),
	}
	return c.setItemAction(cmd, func(ctx context.Context, a *app.App, args []string) (string, error) {
		findings, err := app.ParseFindingIDs(args[1:])
		if err != nil {
			return "", err
		}
		return args[0], a.MoveFindings(ctx, args[0], findings)
	})
}
