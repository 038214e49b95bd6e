package main

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/checkup/checkup/internal/app"
	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/ingest"
	"github.com/checkup/checkup/internal/text"
)

func newScheduleAddCommand(c *cli) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "add NAME --cron EXPR",
		Short: "Add a schedule",
		Long: `Add a schedule. With --from it covers the conversations in those files; without it,
the stored conversations. Each run syncs the sources of its agent first. It keeps the
rubric, model and endpoint that it is created with.`,
		Example: `  checkup schedule add nightly --cron "0 6 * * *" --tz Europe/Berlin ` +
			`--from 'logs/*.jsonl' --agent support`,
		Args: validateScheduleArgs,
	}
	var spec app.ScheduleSpec
	cmd.Flags().StringVar(&spec.Cron, "cron", "",
		"when it runs: a five-field cron `EXPR`, @hourly, @daily, @weekly or \"@every 10m\"")
	_ = cmd.MarkFlagRequired("cron") // fails only if the flag does not exist
	cmd.Flags().StringVar(&spec.Zone, "tz", "UTC", "the time `ZONE` of --cron, such as Europe/Berlin")
	patterns := cmd.Flags().StringArray("from", nil,
		"import this file, directory or quoted `GLOB` before each run (repeatable)")
	flags := addTaskSpecFlags(cmd)
	cmd.Flag("budget").Usage = "draw the sample that fits this `AMOUNT` per run: tokens (500k, 2M) or money (5usd)"
	_ = cmd.Flags().MarkHidden("limit") // fails only if the flag does not exist
	asJSON := addJSONFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		taskSpec, err := flags.buildSpec(c)
		if err != nil {
			return err
		}
		spec.TaskSpec = taskSpec
		spec.Name = args[0]
		spec.Input = *flags.input
		spec.Paths, err = c.resolveSchedulePaths(*patterns, spec.Input)
		if err != nil {
			return err
		}
		a, err := c.openApp(cmd.Context())
		if err != nil {
			return err
		}
		schedule, err := a.AddSchedule(cmd.Context(), spec)
		if err != nil {
			return err
		}
		if err := c.warnOfEmptySchedule(cmd.Context(), a, schedule); err != nil {
			return err
		}
		if *asJSON {
			return c.printJSON(schedule)
		}
		c.printStdout(
			"Added schedule %s. Its next run is at %s UTC, if `checkup worker` or `checkup serve` is running.\n",
			schedule.Name, schedule.NextRunAt.Format(minuteLayout))
		return nil
	}
	return cmd
}

func validateScheduleArgs(cmd *cobra.Command, args []string) error {
	if len(args) > 1 {
		return newUsageError("expected one schedule name, got the extra argument %q: "+
			"put quotes around a cron expression or a glob, and --from before each file", args[1])
	}
	return cobra.ExactArgs(1)(cmd, args)
}

// resolveSchedulePaths makes patterns absolute. A pattern without a match is only a warning, because its files may
// be created later.
func (c *cli) resolveSchedulePaths(patterns []string, options domain.InputOptions) ([]string, error) {
	var paths []string
	for _, pattern := range patterns {
		if pattern == "-" {
			return nil, newUsageError("a schedule cannot read standard input: give --from a file, directory or glob")
		}
		if app.IsRemoteAddress(pattern) {
			return nil, newUsageError("--from takes only paths: add a URL or a product with `checkup source add`")
		}
		if _, err := ingest.ExpandPaths([]string{pattern}, options); err != nil {
			c.printStderr("Warning: %s", text.SanitizeLine(err.Error()))
		}
		path, err := filepath.Abs(pattern)
		if err != nil {
			return nil, fmt.Errorf("resolve --from %q: %w", pattern, err)
		}
		paths = append(paths, path)
	}
	return paths, nil
}

// warnOfEmptySchedule prints a warning for the agent and for each metadata key of schedule that no conversation in the
// database of a has. The files of a schedule are not imported yet, so a schedule with files is not checked.
func (c *cli) warnOfEmptySchedule(ctx context.Context, a *app.App, schedule domain.Schedule) error {
	if len(schedule.Paths) > 0 {
		return nil
	}
	agent := schedule.Selection.Agent
	for _, key := range slices.Sorted(maps.Keys(schedule.Selection.Where)) {
		if err := c.printWarning(a.DescribeMissingKey(ctx, agent, key)); err != nil {
			return err
		}
	}
	return c.printWarning(a.DescribeUnknownAgent(ctx, agent))
}
