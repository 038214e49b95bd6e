package main

import "github.com/spf13/cobra"

func newItemCommand(c *cli) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "item",
		Short: "Show, resolve, regroup or replay one root cause",
		Args:  cobra.NoArgs,
		RunE:  printHelp,
	}
	cmd.AddCommand(newItemLifecycleCommands(c)...)
	cmd.AddCommand(newItemExportCommand(c), newItemReplayCommand(c))
	return cmd
}
