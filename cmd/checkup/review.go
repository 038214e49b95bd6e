package main

import (
	"context"
	"os/user"

	"github.com/spf13/cobra"

	"github.com/checkup/checkup/internal/app"
	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/render"
	"github.com/checkup/checkup/internal/text"
)

func newReviewCommand(c *cli) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "review",
		Short: "Check the judge against people's verdicts",
		Long: `Reviews override the judge in every task, and those of a random sample correct the
failure rate for the judge's mistakes. TASK is by default the latest diagnosis task.`,
		Example: `  checkup review sample --size 100 > labels.csv
  checkup review import labels.csv`,
		Args: cobra.NoArgs,
		RunE: printHelp,
	}
	cmd.AddCommand(newReviewSampleCommand(c), newReviewImportCommand(c))
	return cmd
}

func newReviewSampleCommand(c *cli) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sample [TASK]",
		Short: "Draw a random sample to review, as CSV",
		Long: `Print the next unreviewed conversations of a task's random sample, without the
judge's verdicts. Fill in the outcome column from the top, skipping no row.`,
		Args: cobra.MaximumNArgs(1),
	}
	size := cmd.Flags().Int("size", 100, "draw `N` conversations")
	hasBOM := cmd.Flags().Bool("bom", false, "start with a byte order mark, so that Excel reads the file as UTF-8")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *size < 1 || *size > app.MaxReviewSampleSize {
			return newUsageError("--size must be from 1 to %d, got %d", app.MaxReviewSampleSize, *size)
		}
		a, task, err := c.loadDiagnosisTask(cmd.Context(), args)
		if err != nil {
			return err
		}
		rows, err := a.DrawReviewSample(cmd.Context(), task, *size)
		if err != nil {
			return err
		}
		if len(rows) < *size {
			c.printStderr("Task %d has %s left to review.", task.ID, text.FormatCount(len(rows), "conversation"))
		}
		if len(rows) > 0 {
			c.printStderr("Read each with `checkup show ID --task %d --instance CHECKUP_INSTANCE --blind`, "+
				"fill in SUCCESS or FAILURE from the top, and run `checkup review import %[1]d FILE`.", task.ID)
		}
		return render.WriteReviewSample(c.stdout, task.ID, rows, *hasBOM)
	}
	return cmd
}

func newReviewImportCommand(c *cli) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import [TASK] FILE",
		Short: "Store a labels file as reviews",
		Long: `Store a CSV, TSV or xlsx file as reviews of a task's conversations. It needs the
columns conversationId and outcome, and may have failureMode, note and reviewer.
TASK is by default the one in the column checkupTask.`,
		Args: cobra.RangeArgs(1, 2),
	}
	reviewer := cmd.Flags().String("reviewer", "", "the `NAME` for rows without one (default: your user name)")
	asJSON := addJSONFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		if account, err := user.Current(); err == nil && !cmd.Flags().Changed("reviewer") {
			*reviewer = account.Username
		}
		a, task, err := c.loadDiagnosisTask(ctx, args[:len(args)-1])
		if err != nil {
			return err
		}
		var selectedTaskID int64
		if len(args) == 2 {
			selectedTaskID = task.ID
		}
		summary, taskID, err := a.ImportReviews(ctx, selectedTaskID, args[len(args)-1], *reviewer)
		if err != nil {
			return err
		}
		if *asJSON {
			return c.printJSON(summary)
		}
		return c.printReviewImport(ctx, a, taskID, summary)
	}
	return cmd
}

func (c *cli) printReviewImport(ctx context.Context, a *app.App, taskID int64, summary domain.ReviewImport) error {
	task, err := a.GetTask(ctx, taskID)
	if err != nil {
		return err
	}
	taskReport, err := a.GetReport(ctx, task)
	if err != nil {
		return err
	}
	return render.WriteReviewImport(c.stdout, summary, taskReport)
}

// loadDiagnosisTask is like loadTask, but if args has no task id, it skips extraction tasks when it selects the latest
// task.
func (c *cli) loadDiagnosisTask(ctx context.Context, args []string) (*app.App, domain.Task, error) {
	a, task, err := c.loadTask(ctx, args)
	if taskID, _ := parseTaskID(args); err != nil || taskID != 0 {
		return a, task, err
	}
	task, err = a.GetLatestDiagnosisTask(ctx)
	return a, task, err
}
