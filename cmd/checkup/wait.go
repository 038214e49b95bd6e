package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/checkup/checkup/internal/app"
	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/render"
	"github.com/checkup/checkup/status"
)

// waitOptions contains the flags of a command that processes a task and exits according to its result.
type waitOptions struct {
	gates  app.Gates
	asJSON *bool
	noWait bool
	// breakdownKeys lists the metadata keys by which the answer to a question is grouped.
	breakdownKeys []string
}

func addWaitFlags(cmd *cobra.Command) *waitOptions {
	options := &waitOptions{}
	cmd.Flags().Func("fail-above", "exit with 6 if the failure rate is above this `FRACTION`",
		bindFlag(&options.gates.MaxFailureRate, parseThreshold))
	cmd.Flags().Func("min-coverage",
		"exit with 6 if coverage or input coverage is below this `FRACTION`, and with 0 for a "+
			"partial task that reaches it",
		bindFlag(&options.gates.MinCoverage, parseThreshold))
	cmd.Flags().Func("fail-on",
		"exit with 6 on any of the comma-separated `CONDITIONS` item:ID, severity:NAME (or higher) and regressed",
		options.gates.Items.AddConditions)
	options.asJSON = addJSONFlag(cmd)
	return options
}

// addDetachableWaitFlags is like addWaitFlags, and also adds --no-wait.
func addDetachableWaitFlags(cmd *cobra.Command) *waitOptions {
	options := addWaitFlags(cmd)
	cmd.Flags().BoolVar(&options.noWait, "no-wait", false, "leave the task to the workers and return")
	return options
}

// validateItemGates returns an error if the --fail-on gates in options cannot apply to task. It opens the database only
// if that flag is set.
func (c *cli) validateItemGates(ctx context.Context, options *waitOptions, task app.GatedTask) error {
	if options.gates.Items.IsEmpty() {
		return nil
	}
	a, err := c.openApp(ctx)
	if err != nil {
		return err
	}
	if err := a.ValidateItemGates(ctx, options.gates.Items, task); err != nil {
		return err
	}
	return c.printWarning(a.DescribeInactiveGates(ctx, options.gates.Items, task))
}

// checkWorkerAvailable returns an error if the command would wait for a task, but no worker is available for judge.
func (o *waitOptions) checkWorkerAvailable(ctx context.Context, a *app.App, judge domain.Judge) error {
	if o.noWait {
		return nil
	}
	return a.CheckWorkerAvailable(ctx, judge)
}

// continueTask processes task if it is active, and prints its result. If options.noWait is true, it only prints the
// status.
func (c *cli) continueTask(ctx context.Context, a *app.App, task domain.Task, options *waitOptions) error {
	switch {
	case options.noWait:
		return c.printStatus(task, *options.asJSON)
	case task.Status.IsActive():
		return c.runTaskWorker(ctx, a, task.ID, options)
	}
	return c.reportTaskResult(ctx, a, task, options)
}

// runTaskWorker calls executeTask for taskID and prints the task's result according to options.
func (c *cli) runTaskWorker(ctx context.Context, a *app.App, taskID int64, options *waitOptions) error {
	task, err := c.executeTask(ctx, a, taskID)
	if err != nil {
		return err
	}
	return c.reportTaskResult(ctx, a, task, options)
}

// executeTask runs a worker for the task with taskID until the task finishes or stops, and returns the task. Other
// workers may process the task concurrently.
func (c *cli) executeTask(ctx context.Context, a *app.App, taskID int64) (domain.Task, error) {
	worker, err := a.StartWorker(ctx, taskID)
	if err != nil {
		return domain.Task{}, err
	}
	_, err = c.watchTask(ctx, a, taskID, worker.GetTaskChanges())
	worker.CancelOtherAlerts()
	if err == nil {
		a.WaitForAlerts(ctx, taskID)
	}
	if errors.Is(err, domain.ErrDiskFull) {
		// The worker's jobs would otherwise wait for disk space indefinitely.
		canceledCtx, cancel := context.WithCancel(ctx)
		cancel()
		worker.Stop(canceledCtx)
		return domain.Task{}, fmt.Errorf("%w with `checkup resume %d`", domain.ErrDiskFull, taskID)
	}
	c.stopWorker(ctx, worker)
	if ctx.Err() != nil {
		c.printStderr("Stopped. Nothing is lost: run the same command, or `checkup resume %d`, to continue.", taskID)
		return domain.Task{}, exitError(exitFailure)
	}
	if err != nil {
		return domain.Task{}, err
	}
	if err := a.WriteBackTask(ctx, taskID); err != nil {
		c.printStderr("Warning: %s. `checkup source sync` posts the remaining verdicts.", err)
	}
	// The task is read again because stopWorker has stored the responses that were in flight.
	return a.GetTask(ctx, taskID)
}

// watchTask prints the progress of the task with taskID to stderr until that task is no longer active, and returns the
// task. A value on changes triggers an update.
func (c *cli) watchTask(ctx context.Context, a *app.App, taskID int64, changes <-chan struct{}) (domain.Task, error) {
	printer := newProgressPrinter(c.stderr)
	defer printer.clearLine()
	return a.WatchTask(ctx, taskID, changes, printer.printProgress)
}

// reportTaskResult prints the summary of task, which is inactive, and returns the exitError for task.Status and the
// gates in options.
func (c *cli) reportTaskResult(ctx context.Context, a *app.App, task domain.Task, options *waitOptions) error {
	if err := c.printSummary(ctx, a, task, options); err != nil {
		return err
	}
	allRejected := task.Import.Imported+task.Import.Duplicates == 0 && task.Import.Rejected > 0
	if task.Status == status.InsufficientData && task.Screening.Conversations == 0 && !allRejected {
		c.printStderr("No conversation was selected: check --agent, --since, --until and --where, " +
			"or import some first. Pruned conversations are never selected.")
	}
	if task.Status != status.Completed && task.Status != status.Partial {
		return getExitError(task.Status)
	}
	violation, err := a.CheckGates(ctx, task, options.gates)
	if err != nil {
		return err
	}
	if violation != "" {
		c.printStderr("Gate failed: %s.", violation)
		return exitError(exitGateFailed)
	}
	if options.gates.MinCoverage != nil {
		return nil
	}
	return getExitError(task.Status)
}

func (c *cli) printSummary(ctx context.Context, a *app.App, task domain.Task, options *waitOptions) error {
	if task.Judge.IsQuestion() {
		return c.printAnswer(ctx, a, task, options.breakdownKeys, *options.asJSON)
	}
	if *options.asJSON {
		if task.Stopped != nil {
			c.printStderr("%s %s", task.Stopped.Message, task.Stopped.Action)
		}
		if modelChange := task.DescribeModelChange(); modelChange != "" {
			c.printStderr("%s", modelChange)
		}
		return c.printJSON(task)
	}
	taskReport, err := a.GetReport(ctx, task)
	if err != nil {
		return err
	}
	return render.WriteSummary(c.stdout, taskReport)
}
