package main

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"strconv"
	"strings"
	"time"

	"github.com/checkup/checkup/config"
	"github.com/checkup/checkup/internal/app"
	"github.com/checkup/checkup/internal/domain"
)

// idleSessionTimeout overrides app.Options.IdleSessionTimeout. Only test builds set it, with the linker's -X flag.
var idleSessionTimeout string

// A cli contains the state that all commands share. Results are written to stdout, and progress and logs to stderr.
type cli struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	environ        []string
	// forceStopCtx is canceled by the second interrupt; a command's context is canceled by the first.
	forceStopCtx context.Context
	// app is nil until openApp is called.
	app *app.App
}

func (c *cli) loadConfig() (config.Config, error) { return config.LoadConfig(c.environ) }

// openApp opens the database on its first call. executeCommand closes it when the command returns.
func (c *cli) openApp(ctx context.Context) (*app.App, error) {
	if c.app != nil {
		return c.app, nil
	}
	cfg, err := c.loadConfig()
	if err != nil {
		return nil, err
	}
	var options app.Options
	if idleSessionTimeout != "" {
		options.IdleSessionTimeout, err = time.ParseDuration(idleSessionTimeout)
		if err != nil {
			return nil, fmt.Errorf("parse idleSessionTimeout: %w", err)
		}
	}
	c.app, err = app.OpenApp(ctx, cfg, slog.New(slog.NewTextHandler(c.stderr, nil)), options)
	return c.app, err
}

func (c *cli) closeApp() {
	if c.app == nil {
		return
	}
	if err := c.app.Close(); err != nil {
		c.printStderr("checkup: %v", err)
	}
}

// printWarning takes the results of an App.Describe method. It prints warning unless it is "", and returns err.
func (c *cli) printWarning(warning string, err error) error {
	if warning != "" {
		c.printStderr("Warning: %s.", warning)
	}
	return err
}

// loadTask opens the database and returns the task whose id is args[0], or the latest task if args is empty.
func (c *cli) loadTask(ctx context.Context, args []string) (*app.App, domain.Task, error) {
	taskID, err := parseTaskID(args)
	if err != nil {
		return nil, domain.Task{}, err
	}
	a, err := c.openApp(ctx)
	if err != nil {
		return nil, domain.Task{}, err
	}
	task, err := a.GetTask(ctx, taskID)
	switch {
	case !domain.HasCode(err, domain.CodeNotFound):
		return a, task, err
	case taskID == 0:
		return nil, task, fmt.Errorf("%w; create one with `checkup run FILE`", err)
	}
	return nil, task, fmt.Errorf("%w; `checkup tasks` lists the tasks", err)
}

// loadReportTask is like loadTask, but if args has no task id, it returns the latest task that is not a question, if
// there is one.
func (c *cli) loadReportTask(ctx context.Context, args []string) (*app.App, domain.Task, error) {
	a, task, err := c.loadTask(ctx, args)
	if taskID, _ := parseTaskID(args); err == nil && taskID == 0 {
		task, err = a.GetLatestReportTask(ctx)
	}
	return a, task, err
}

// parseTaskID parses args[0], with an optional leading "#". It returns 0 for "latest" and for empty args.
func parseTaskID(args []string) (int64, error) {
	if len(args) == 0 || args[0] == "latest" {
		return 0, nil
	}
	taskID, err := strconv.ParseInt(strings.TrimPrefix(args[0], "#"), 10, 64)
	if err != nil || taskID < 1 {
		return 0, newUsageError("TASK must be a task id or latest, got %q; `checkup tasks` lists the ids", args[0])
	}
	return taskID, nil
}
