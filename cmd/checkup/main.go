// Command checkup diagnoses an AI agent's logged conversations and reports what to fix.
package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"
	_ "time/tzdata" // schedules need time zones on systems without a zone database

	"github.com/spf13/cobra"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/text"
)

func main() {
	// The heap may grow to 1.5 times the live objects plus 32 MB between garbage collections. By default a small heap
	// would be collected every few milliseconds, and a large one would double. The ballast is never written, so it uses
	// no physical memory.
	ballast := make([]byte, 64<<20)
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(50)
	}

	ctx, forceStopCtx := newSignalContexts()
	c := &cli{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr, environ: os.Environ(), forceStopCtx: forceStopCtx}
	exitCode := c.executeCommand(ctx, os.Args[1:])
	runtime.KeepAlive(ballast)
	os.Exit(exitCode)
}

// newSignalContexts returns a context that the first SIGINT or SIGTERM cancels, and one that the second cancels.
// A third signal terminates the process.
func newSignalContexts() (ctx, forceStopCtx context.Context) {
	ctx, cancel := context.WithCancel(context.Background())
	forceStopCtx, forceStop := context.WithCancel(context.Background())
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		<-signals
		cancel()
		<-signals
		forceStop()
		signal.Stop(signals)
	}()
	return ctx, forceStopCtx
}

// executeCommand runs the command line args and returns the exit code.
func (c *cli) executeCommand(ctx context.Context, args []string) int {
	root := newRootCommand(c)
	root.SetArgs(args)
	// cobra's usage errors have no distinct type, but they all occur before the command starts.
	hasStarted := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
		hasStarted = err == nil
		return err
	}
	cmd, err := root.ExecuteContextC(ctx)
	c.closeApp()

	if err == nil {
		return 0
	}
	if exitCode, ok := errors.AsType[exitError](err); ok {
		return int(exitCode)
	}
	if ctx.Err() != nil {
		c.printStderr("checkup: interrupted. Run the same command to continue.")
		return exitFailure
	}
	c.printStderr("checkup: %s", text.SanitizeBlock(err.Error()))
	if !hasStarted || domain.HasCode(err, domain.CodeInvalid) {
		c.printStderr("See `%s --help`.", cmd.CommandPath())
		return exitUsage
	}
	return exitFailure
}
