package main

import (
	"cmp"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/report"
	"github.com/checkup/checkup/internal/text"
)

func newTasksCommand(c *cli) *cobra.Command {
	cmd := &cobra.Command{Use: "tasks", Short: "List tasks, newest first", Args: cobra.NoArgs}
	var filter domain.TaskFilter
	cmd.Flags().StringVar(&filter.Agent, "agent", "", "list only the tasks of the agent with this `NAME`")
	cmd.Flags().IntVar(&filter.Limit, "limit", 50, "list at most `N` tasks; 0 lists all")
	asJSON := addJSONFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		a, err := c.openApp(cmd.Context())
		if err != nil {
			return err
		}
		page, err := a.ListTasks(cmd.Context(), filter)
		switch {
		case err != nil:
			return err
		case *asJSON:
			return c.printJSON(map[string]any{"tasks": page.Tasks})
		case len(page.Tasks) == 0:
			c.printStderr("No task yet. Create one with `checkup run FILE`.")
			return nil
		}
		rows := [][]string{{"TASK", "STATUS", "CANDIDATES", "FAILURE RATE", "CREATED (UTC)", "JUDGE", "AGENT"}}
		for _, task := range page.Tasks {
			rows = append(rows, formatTaskRow(task))
		}
		if err := c.printTable(rows); err != nil {
			return err
		}
		if page.NextCursor != 0 {
			c.printStderr("These are the latest %d; --limit 0 lists all.", filter.Limit)
		}
		return nil
	}
	return cmd
}

func formatTaskRow(task domain.Task) []string {
	failureRate := "-"
	if task.FailureRate != nil {
		failureRate = report.FormatPercent(task.FailureRate.Estimate)
		if task.SkipsUnflaggedConversations() {
			failureRate = "≥ " + failureRate
		}
	}
	if task.Judge.IsQuestion() {
		failureRate = "(question)"
	}
	judge := task.Judge.Model
	if task.Judge.IsOffline() {
		judge = formatJudge(task.Judge)
	}
	return []string{
		strconv.FormatInt(task.ID, 10),
		task.Headline,
		text.FormatNumber(task.Candidates),
		failureRate,
		task.CreatedAt.Format(minuteLayout),
		judge,
		cmp.Or(task.Agent, "-"),
	}
}
