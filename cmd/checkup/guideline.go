package main

import (
	"context"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/checkup/checkup/internal/app"
	"github.com/checkup/checkup/internal/domain"
)

func newGuidelineCommand(c *cli) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "guideline",
		Short: "Manage the rules by which the judge assesses one agent",
		Long: `A guideline is one sentence that the judge receives in every later task with the
same --agent. A change makes a new judge, so stored diagnoses are not reused.`,
		Args: cobra.NoArgs,
		RunE: printHelp,
	}
	cmd.AddCommand(newGuidelineAddCommand(c), newGuidelineListCommand(c),
		newGuidelineChangeCommand(c, "remove", "Remove guidelines from later tasks", (*app.App).RemoveGuidelines),
		newGuidelineChangeCommand(c, "accept", "Apply proposed guidelines to later tasks", (*app.App).AcceptGuidelines),
		newGuidelineChangeCommand(c, "reject", "Reject proposed guidelines", (*app.App).RejectGuidelines))
	return cmd
}

func addAgentNameFlag(cmd *cobra.Command, agent *string) {
	cmd.Flags().StringVar(agent, "agent", "", "the agent's `NAME`; omit it for tasks without --agent")
}

func newGuidelineAddCommand(c *cli) *cobra.Command {
	var request app.GuidelineRequest
	cmd := &cobra.Command{
		Use:   "add [TEXT]",
		Short: "Add a guideline",
		Example: `  checkup guideline add --agent support "A refund without the order number is a failure."
  checkup guideline add --agent support --from-review chat-1042`,
		Args: cobra.MaximumNArgs(1),
	}
	addAgentNameFlag(cmd, &request.Agent)
	cmd.Flags().StringVar(&request.ConversationID, "from-review", "",
		"learn from the review of the conversation with this `ID`, whose note is the default of TEXT")
	asJSON := addJSONFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) > 0 {
			request.Text = args[0]
		} else if request.ConversationID == "" {
			return newUsageError("give the guideline as TEXT, in quotes, or name a conversation with --from-review")
		}
		a, err := c.openApp(cmd.Context())
		if err != nil {
			return err
		}
		guideline, err := a.AddGuideline(cmd.Context(), request)
		if err != nil {
			return err
		}
		if err := c.printWarning(a.DescribeUnknownAgent(cmd.Context(), guideline.Agent)); err != nil {
			return err
		}
		if *asJSON {
			return c.printJSON(guideline)
		}
		c.printStderr("The guideline applies to later tasks %s.", describeAgentOption(guideline.Agent))
		return c.printGuidelines([]domain.Guideline{guideline})
	}
	return cmd
}

func describeAgentOption(agent string) string {
	if agent == "" {
		return "without --agent"
	}
	return "with --agent " + strconv.Quote(agent)
}

func newGuidelineListCommand(c *cli) *cobra.Command {
	var agent string
	cmd := &cobra.Command{Use: "list", Short: "List an agent's guidelines and proposals", Args: cobra.NoArgs}
	addAgentNameFlag(cmd, &agent)
	includeAll := cmd.Flags().Bool("all", false, "include the removed and rejected ones")
	asJSON := addJSONFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		a, err := c.openApp(cmd.Context())
		if err != nil {
			return err
		}
		list, err := a.ListGuidelines(cmd.Context(), agent, *includeAll)
		switch {
		case err != nil:
			return err
		case *asJSON:
			return c.printJSON(list)
		case len(list.Guidelines) == 0:
			c.printStdout("No guidelines for tasks %s. Add one with `checkup guideline add`.\n",
				describeAgentOption(agent))
			return nil
		}
		c.printStdout("Version %d\n", list.Version)
		return c.printGuidelines(list.Guidelines)
	}
	return cmd
}

func newGuidelineChangeCommand(
	c *cli, name, summary string, change func(*app.App, context.Context, ...int64) ([]domain.Guideline, error),
) *cobra.Command {
	cmd := &cobra.Command{Use: name + " ID...", Short: summary, Args: cobra.MinimumNArgs(1)}
	asJSON := addJSONFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		ids := make([]int64, len(args))
		for index, arg := range args {
			ids[index], err = strconv.ParseInt(arg, 10, 64)
			if err != nil {
				return newUsageError("ID must be a number, got %q; `checkup guideline list` shows the ids", arg)
			}
		}
		a, err := c.openApp(cmd.Context())
		if err != nil {
			return err
		}
		guidelines, err := change(a, cmd.Context(), ids...)
		if err != nil {
			return err
		}
		if *asJSON {
			return c.printJSON(map[string]any{"guidelines": guidelines})
		}
		return c.printGuidelines(guidelines)
	}
	return cmd
}

func (c *cli) printGuidelines(guidelines []domain.Guideline) error {
	formatVersion := func(version int) string {
		if version == 0 {
			return "-"
		}
		return "v" + strconv.Itoa(version)
	}
	rows := [][]string{{"ID", "STATE", "ADDED", "REMOVED", "GUIDELINE"}}
	for _, guideline := range guidelines {
		rows = append(rows, []string{
			strconv.FormatInt(guideline.ID, 10), string(guideline.State), formatVersion(guideline.AddedVersion),
			formatVersion(guideline.RemovedVersion), guideline.Text,
		})
	}
	return c.printTable(rows)
}
