package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/text"
)

func newStatusCommand(c *cli) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status [TASK]",
		Short: "Show a task's status and progress",
		Long: `Show the status and progress of a task, by default the latest. With --watch, follow
it until it finishes or stops, and exit with the exit code of run.`,
		Args: cobra.MaximumNArgs(1),
	}
	watch := cmd.Flags().Bool("watch", false, "follow the task until it finishes or stops")
	asJSON := addJSONFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		a, task, err := c.loadTask(cmd.Context(), args)
		if err != nil {
			return err
		}
		if !*watch {
			return c.printStatus(task, *asJSON)
		}
		task, err = c.watchTask(cmd.Context(), a, task.ID, nil)
		if err != nil {
			return err
		}
		if err := c.printStatus(task, *asJSON); err != nil {
			return err
		}
		return getExitError(task.Status)
	}
	return cmd
}

func (c *cli) printStatus(task domain.Task, asJSON bool) error {
	if asJSON {
		return c.printJSON(task)
	}
	c.printStdout("Task %d: %s\n", task.ID, task.Headline)
	if task.Judge.IsQuestion() {
		c.printStdout("  Question %s\n", task.Judge.Question)
	}
	c.printStdout("  Stage    %s\n", task.Stage)
	c.printStdout("  Rows     %s, of %s\n", formatRowCounts(task), text.FormatCount(task.Candidates, "candidate"))
	if task.Reused > 0 {
		c.printStdout("  Reused   %s of the diagnoses\n", text.FormatNumber(task.Reused))
	}
	c.printStdout("  Judge    %s\n", formatJudge(task.Judge))
	if task.Usage.Calls > 0 {
		c.printStdout("  Spent    %s\n", formatUsage(task))
	}
	if task.BatchUsage.Calls > 0 {
		batchTokens := text.FormatNumber(task.BatchUsage.CountTokens())
		c.printStdout("  Batched  %s of those tokens, at half price\n", batchTokens)
	}
	if task.Options.Budget != (domain.Budget{}) {
		c.printStdout("  Budget   %s\n", formatBudget(task.Options.Budget))
	}
	if modelChange := task.DescribeModelChange(); modelChange != "" {
		c.printStdout("%s\n", modelChange)
	}
	if task.WaitingFor != "" {
		c.printStdout("Waiting for %s.\n", text.SanitizeLine(task.WaitingFor))
	}
	if stopped := task.Stopped; stopped != nil {
		flags := ""
		if stopped.Code == domain.CodeBudgetExceeded {
			flags = " --budget AMOUNT"
		}
		c.printStdout("%s %s\nTo resume: checkup resume %d%s\n", stopped.Message, stopped.Action, task.ID, flags)
	}
	return nil
}

func formatUsage(task domain.Task) string {
	usage := task.Usage
	line := fmt.Sprintf("%s, %s tokens in (%s cached), %s out", text.FormatCount(usage.Calls, "call"),
		text.FormatNumber(usage.PromptTokens), text.FormatNumber(usage.CachedTokens),
		text.FormatNumber(usage.CompletionTokens))
	if task.Cost != nil {
		line += ", costing " + text.FormatMoney(*task.Cost)
	}
	return line
}

func formatBudget(budget domain.Budget) string {
	if budget.Tokens > 0 {
		return text.FormatCount(budget.Tokens, "token")
	}
	return text.FormatMoney(budget.Money)
}

func formatJudge(judge domain.Judge) string {
	if judge.IsOffline() {
		return "rules, not a model"
	}
	return text.SanitizeLine(fmt.Sprintf("%s at %s, rubric %s", judge.Model, judge.Endpoint, judge.Rubric))
}
