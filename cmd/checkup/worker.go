package main

import (
	"cmp"
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/checkup/checkup/config"
	"github.com/checkup/checkup/internal/app"
	"github.com/checkup/checkup/internal/text"
)

func newWorkerCommand(c *cli) *cobra.Command {
	return &cobra.Command{
		Use:   "worker",
		Short: "Process tasks and schedules until stopped",
		Long: `Process offline tasks and every task that was created for this process's
OPENAI_BASE_URL, and run the schedules. Any number of workers can share one database.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx := cmd.Context()
			a, err := c.openApp(ctx)
			if err != nil {
				return err
			}
			worker, err := a.StartWorker(ctx, 0)
			if err != nil {
				return err
			}
			a.Log.Info("worker started", "worker", a.GetWorkerID(), "concurrency", a.Config.Concurrency,
				"provider", describeProvider(a.Config))
			<-ctx.Done()
			c.stopWorker(ctx, worker)
			c.printStderr("Stopped. To resume unfinished tasks, start `checkup worker` again.")
			return nil
		},
	}
}

func describeProvider(cfg config.Config) string {
	return cmp.Or(cfg.GetEndpoint(), "none: OPENAI_BASE_URL is not set, so only offline tasks are processed")
}

// stopWorker stops worker after its requests in flight have completed. Once ctx is canceled, it waits for at most
// app.ShutdownGracePeriod, and a second interrupt cancels the requests immediately.
func (c *cli) stopWorker(ctx context.Context, worker *app.Worker) {
	if requestCount := worker.CountRequestsInFlight(); requestCount > 0 && ctx.Err() != nil {
		c.printStderr("Waiting up to %s for %s in flight. Press Ctrl-C again to cancel them.",
			app.ShutdownGracePeriod, text.FormatCount(requestCount, "request"))
	}
	stopCtx, cancel := context.WithCancel(c.forceStopCtx)
	defer cancel()
	unregister := context.AfterFunc(ctx, func() { time.AfterFunc(app.ShutdownGracePeriod, cancel) })
	defer unregister()
	worker.Stop(stopCtx)
}
