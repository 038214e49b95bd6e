package main

import (
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/checkup/checkup/internal/text"
)

const retentionAgentUsage = "the agent's `NAME` (default: conversations without an agent)"

func newRetentionCommand(c *cli) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "retention",
		Short: "Have workers prune an agent's old conversations",
		Args:  cobra.NoArgs,
		RunE:  printHelp,
	}
	cmd.AddCommand(newRetentionSetCommand(c), newRetentionListCommand(c), newRetentionRemoveCommand(c))
	return cmd
}

func newRetentionSetCommand(c *cli) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "set AGE",
		Short: "Prune an agent's conversations at an age such as 90d or 2w",
		Args:  cobra.ExactArgs(1),
	}
	agent := cmd.Flags().String("agent", "", retentionAgentUsage)
	asJSON := addJSONFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		const dayDuration = 24 * time.Hour
		age, err := parseAge(args[0])
		if err != nil || age%dayDuration != 0 {
			return newUsageError("AGE must be whole days, such as 90d or 2w, got %q", args[0])
		}
		a, err := c.openApp(cmd.Context())
		if err != nil {
			return err
		}
		period, err := a.SetRetentionPeriod(cmd.Context(), *agent, int(age/dayDuration))
		if err != nil {
			return err
		}
		if err := c.printWarning(a.DescribeUnknownAgent(cmd.Context(), period.Agent)); err != nil {
			return err
		}
		if *asJSON {
			return c.printJSON(period)
		}
		c.printStdout("Every hour, `checkup serve` or `checkup worker` prunes the conversations %s after %s.\n",
			formatAgentScope(period.Agent), text.FormatCount(int64(period.Days), "day"))
		return nil
	}
	return cmd
}

func newRetentionListCommand(c *cli) *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the retention periods", Args: cobra.NoArgs}
	asJSON := addJSONFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		a, err := c.openApp(cmd.Context())
		if err != nil {
			return err
		}
		list, err := a.ListRetentionPeriods(cmd.Context())
		switch {
		case err != nil:
			return err
		case *asJSON:
			return c.printJSON(list)
		case len(list.Periods) == 0:
			c.printStdout("No agent has a retention period: set one with `checkup retention set 90d --agent NAME`.\n")
			return nil
		}
		rows := [][]string{{"AGENT", "DAYS", "LAST APPLIED"}}
		for _, period := range list.Periods {
			appliedAt := "not yet"
			if !period.AppliedAt.IsZero() {
				appliedAt = period.AppliedAt.UTC().Format(time.RFC3339)
			}
			rows = append(rows, []string{period.Agent, strconv.Itoa(period.Days), appliedAt})
		}
		return c.printTable(rows)
	}
	return cmd
}

func newRetentionRemoveCommand(c *cli) *cobra.Command {
	cmd := &cobra.Command{Use: "remove", Short: "Keep an agent's conversations indefinitely", Args: cobra.NoArgs}
	agent := cmd.Flags().String("agent", "", retentionAgentUsage)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		a, err := c.openApp(cmd.Context())
		if err != nil {
			return err
		}
		if err := a.RemoveRetentionPeriod(cmd.Context(), *agent); err != nil {
			return err
		}
		c.printStdout("Removed the retention period for the conversations %s.\n", formatAgentScope(*agent))
		return nil
	}
	return cmd
}

func formatAgentScope(agent string) string {
	if agent == "" {
		return "without an agent"
	}
	return "of agent " + strconv.Quote(agent)
}
