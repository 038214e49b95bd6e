package main

import (
	"context"
	"errors"
	"os"
	"regexp"

	"github.com/spf13/cobra"

	"github.com/checkup/checkup/internal/app"
	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/render"
)

var singleWordPattern = regexp.MustCompile(`^[A-Za-z]+$`)

// askFlags contains the flags of the ask command.
type askFlags struct {
	taskSpecFlags
	readsAll, isDryRun bool
	wait               waitOptions
	save               app.SaveOptions
}

func newAskCommand(c *cli) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "ask QUESTION [FILE...]",
		Short: "Answer a question about the conversations, with a rate and grouped reasons",
		Long: `Have a model read a random sample of the stored conversations, or of those in the
files. Print the share to which the question applies, and the reasons grouped by
meaning, with quotes. The groups are the answer to an open question.

A question is a task, with the exit codes of run. After an interruption the same
command resumes it, and an answered conversation is not sent again.`,
		Example: `  checkup ask "How often do users ask for a human, and why?" --agent support
  checkup ask "What do users want that the agent cannot do?" --since 30d --by plan`,
		Args: validateAskArgs,
	}
	f := &askFlags{}
	f.addSelectionFlags(cmd)
	flags := cmd.Flags()
	flags.Lookup("sample-size").Usage = "read a random sample of `N` conversations (default 1,000)"
	flags.BoolVar(&f.readsAll, "all", false, "read every selected conversation instead of a sample")
	flags.StringSliceVar(&f.wait.breakdownKeys, "by", nil,
		"split the answer by a metadata `KEY` (repeatable; a.b for a nested key)")
	flags.StringVar(&f.save.Name, "save", "",
		"ask it again about new conversations whenever the agent's schedule runs, as the metric `NAME`")
	flags.Func("alert-above", "with --save, send an alert if a scheduled run's share is above this `FRACTION`",
		bindFlag(&f.save.AlertAbove, parseThreshold))
	flags.BoolVar(&f.isDryRun, "dry-run", false, "estimate calls, tokens and cost; send and import nothing")
	flags.BoolVar(&f.wait.noWait, "no-wait", false, "leave the task to the workers and return")
	f.wait.asJSON = addJSONFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return c.askQuestion(cmd.Context(), args[0], args[1:], f)
	}
	return cmd
}

func validateAskArgs(_ *cobra.Command, args []string) error {
	if len(args) == 0 {
		return newUsageError(`QUESTION is missing: write it in quotes, as in checkup ask "Do users ask for a human?"`)
	}
	if _, err := os.Stat(args[0]); err == nil {
		return newUsageError("QUESTION is the path %q: write the question first, in quotes, and then the files",
			args[0])
	}
	if len(args) > 1 && singleWordPattern.MatchString(args[0]) {
		return newUsageError("QUESTION is the single word %q, followed by %q: put quotes around the whole question",
			args[0], args[1])
	}
	return nil
}

func (c *cli) askQuestion(ctx context.Context, question string, paths []string, f *askFlags) error {
	spec, err := f.buildQuestionSpec(c, question)
	if err != nil {
		return err
	}
	if err := f.save.ValidateSave(spec); err != nil {
		return err
	}
	if f.isDryRun {
		return c.printDryRun(ctx, spec, paths, *f.input, *f.wait.asJSON)
	}
	submission := app.Submission{TaskSpec: spec, Save: f.save, BreakdownKeys: f.wait.breakdownKeys}
	a, task, err := c.submitTask(ctx, submission, paths, *f.input)
	if err != nil {
		return err
	}
	if f.save.Name != "" {
		c.printStderr("Saved as %s. `checkup question show %[1]s` and the agent's page chart it.", f.save.Name)
		if err := c.printWarning(a.DescribeUnknownAgent(ctx, spec.Selection.Agent)); err != nil {
			return err
		}
	}
	return c.continueTask(ctx, a, task, &f.wait)
}

// buildQuestionSpec returns the validated spec for question. It does not open the database or any input file.
func (f *askFlags) buildQuestionSpec(c *cli, question string) (app.TaskSpec, error) {
	spec := f.spec
	var err error
	spec.Selection.Where, err = parseWhereFlags(f.wherePairs)
	if err != nil {
		return spec, err
	}
	cfg, err := c.loadConfig()
	if err != nil {
		return spec, err
	}
	if err := (app.ImportRequest{Options: *f.input}).ValidateRequest(); err != nil {
		return spec, err
	}
	return spec.WithQuestion(cfg, question, f.readsAll)
}

// printAnswer prints the answer of the question task, as JSON if asJSON is true. If no answered conversation has one of
// breakdownKeys, it prints the answer without breakdowns, and then returns that error.
func (c *cli) printAnswer(
	ctx context.Context, a *app.App, task domain.Task, breakdownKeys []string, asJSON bool,
) error {
	answer, err := a.GetAnswer(ctx, task, breakdownKeys...)
	switch {
	case len(breakdownKeys) > 0 && domain.HasCode(err, domain.CodeNotFound):
		return errors.Join(c.printAnswer(ctx, a, task, nil, asJSON), err)
	case err != nil:
		return err
	case !asJSON:
		return render.WriteAnswer(c.stdout, answer)
	case task.Stopped != nil:
		c.printStderr("%s %s", task.Stopped.Message, task.Stopped.Action)
	}
	return c.printJSON(answer)
}
