package main

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/checkup/checkup/internal/app"
	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/text"
)

// maxScheduleDelay is the maximum delay of a scheduled run before `schedule list` marks it as overdue.
const maxScheduleDelay = time.Minute

func newScheduleCommand(c *cli) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "schedule",
		Short: "Diagnose new conversations periodically",
		Long: "Each scheduled run imports new logs and creates one task of the conversations that\n" +
			"the schedule has not covered yet. It needs a running `checkup worker` or `checkup serve`.",
		Args: cobra.NoArgs,
		RunE: printHelp,
	}
	newPauseUpdate := func(paused bool) scheduleUpdate {
		return func(a *app.App, ctx context.Context, name string) error {
			_, err := a.SetSchedulePaused(ctx, name, paused)
			return err
		}
	}
	cmd.AddCommand(
		newScheduleAddCommand(c),
		newScheduleListCommand(c),
		newScheduleRunCommand(c),
		newScheduleUpdateCommand(c, "pause", "Stop a schedule's runs", "Paused", newPauseUpdate(true)),
		newScheduleUpdateCommand(c, "resume", "Restart a schedule's runs; one task covers the missed ones", "Resumed",
			newPauseUpdate(false)),
		newScheduleUpdateCommand(c, "remove", "Delete a schedule and keep its tasks", "Removed",
			(*app.App).RemoveSchedule),
	)
	return cmd
}

// A scheduleUpdate modifies the schedule called name. Its signature matches a method expression of App.
type scheduleUpdate func(a *app.App, ctx context.Context, name string) error

// newScheduleUpdateCommand returns the subcommand called verb, with the help text summary, which applies update and
// prints a confirmation with pastTense.
func newScheduleUpdateCommand(c *cli, verb, summary, pastTense string, update scheduleUpdate) *cobra.Command {
	return &cobra.Command{
		Use:   verb + " NAME",
		Short: summary,
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			a, err := c.openApp(cmd.Context())
			if err != nil {
				return err
			}
			if err := update(a, cmd.Context(), args[0]); err != nil {
				return err
			}
			c.printStdout("%s schedule %s.\n", pastTense, args[0])
			return nil
		},
	}
}

func newScheduleListCommand(c *cli) *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the schedules and the result of their last run", Args: cobra.NoArgs}
	asJSON := addJSONFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		a, err := c.openApp(cmd.Context())
		if err != nil {
			return err
		}
		schedules, err := a.ListSchedules(cmd.Context())
		switch {
		case err != nil:
			return err
		case *asJSON:
			return c.printJSON(map[string]any{"schedules": schedules})
		case len(schedules) == 0:
			c.printStderr("No schedule yet. Add one with `checkup schedule add`.")
			return nil
		}
		rows := [][]string{{"NAME", "CRON", "ZONE", "NEXT (UTC)", "LAST TASK", "LAST RUN (UTC)"}}
		for _, schedule := range schedules {
			waitReason, err := a.GetScheduleWaitReason(cmd.Context(), schedule)
			if err != nil {
				return err
			}
			if waitReason != "" {
				schedule.LastRunNote += "; waiting for " + text.SanitizeLine(waitReason)
			}
			rows = append(rows, formatScheduleRow(schedule))
		}
		return c.printTable(rows)
	}
	return cmd
}

func formatScheduleRow(schedule domain.Schedule) []string {
	nextRun := schedule.NextRunAt.Format(minuteLayout)
	if schedule.Paused {
		nextRun = "paused"
	} else if time.Since(schedule.NextRunAt) > maxScheduleDelay {
		nextRun += " (overdue)"
	}
	lastTask := "-"
	if schedule.LastTaskID != 0 {
		lastTask = strconv.FormatInt(schedule.LastTaskID, 10)
	}
	lastRun := "never"
	if !schedule.LastRunAt.IsZero() {
		lastRun = schedule.LastRunAt.Format(minuteLayout) + ": " + formatLastRun(schedule)
	}
	if schedule.RunsWith != "" {
		return []string{schedule.Name, "with " + schedule.RunsWith, "-", nextRun, lastTask, lastRun}
	}
	return []string{schedule.Name, schedule.Cron, schedule.Zone, nextRun, lastTask, lastRun}
}

func formatLastRun(schedule domain.Schedule) string {
	stoppedIDs := schedule.StoppedTaskIDs
	if len(stoppedIDs) == 0 {
		return schedule.LastRunNote
	}
	return fmt.Sprintf("%s; %s, starting with task %d",
		schedule.LastRunNote, text.FormatCount(len(stoppedIDs), "stopped task"), stoppedIDs[0])
}

func newScheduleRunCommand(c *cli) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "run NAME",
		Aliases: []string{"run-now"},
		Short:   "Run a schedule now, and process its task until it finishes",
		Args:    cobra.ExactArgs(1),
	}
	options := addDetachableWaitFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return c.runSchedule(cmd.Context(), args[0], options) }
	return cmd
}

func (c *cli) runSchedule(ctx context.Context, name string, options *waitOptions) error {
	a, err := c.openApp(ctx)
	if err != nil {
		return err
	}
	schedule, err := a.GetSchedule(ctx, name)
	if err != nil {
		return err
	}
	if err := options.checkWorkerAvailable(ctx, a, schedule.Judge); err != nil {
		return err
	}
	schedule, taskID, err := a.RunSchedule(ctx, name)
	if err != nil {
		return err
	}
	c.printStderr("Schedule %s: %s.", schedule.Name, text.SanitizeLine(formatLastRun(schedule)))

	if !options.noWait {
		if err := c.runFollowingQuestions(ctx, a, schedule); err != nil {
			return err
		}
	}
	if taskID == 0 && !options.noWait {
		taskID, err = a.ResumeScheduleTask(ctx, schedule)
		if err != nil {
			return err
		}
	}
	if taskID != 0 {
		task, err := a.GetTask(ctx, taskID)
		if err != nil {
			return err
		}
		return c.continueTask(ctx, a, task, options)
	}
	if *options.asJSON {
		return c.printJSON(map[string]any{"id": nil, "note": schedule.LastRunNote})
	}
	return nil
}
