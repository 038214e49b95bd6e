package main

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/checkup/checkup/internal/app"
	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/text"
)

func newSourceCommand(c *cli) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "source",
		Short: "Import new conversations from a tracing service, a bucket or a directory",
		Long:  "A sync imports what is new in a source. A schedule syncs its agent's sources before each run.",
		Args:  cobra.NoArgs,
		RunE:  printHelp,
	}
	cmd.AddCommand(newSourceAddCommand(c), newSourceListCommand(c), newSourceSyncCommand(c), newSourceRemoveCommand(c))
	return cmd
}

func newSourceAddCommand(c *cli) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "add NAME ADDRESS",
		Short: "Add a source",
		Long: `Add a source. ADDRESS is langfuse, langsmith, an s3://, gs:// or azblob:// URL, a file,
a directory or a quoted glob. Each sync reads the credentials from the product's standard
environment variables; they are never stored.`,
		Example: `  checkup source add logs s3://my-bucket/chats/ --agent support`,
		Args:    validateSourceArgs,
	}
	var source domain.Source
	cmd.Flags().StringVar(&source.Agent, "agent", "", "the `NAME` of the agent that had these conversations")
	cmd.Flags().BoolVar(&source.WriteBack, "write-back", false, "post verdicts to the Langfuse or LangSmith traces")
	asJSON := addJSONFlag(cmd)
	options := addInputFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		source.Name = args[0]
		source.Address = args[1]
		source.Input = *options
		a, err := c.openApp(cmd.Context())
		if err != nil {
			return err
		}
		added, err := a.AddSource(cmd.Context(), source)
		if err != nil {
			return err
		}
		if *asJSON {
			return c.printJSON(added)
		}
		c.printStdout("Added source %s. Import it now with `checkup source sync %[1]s`, or add a schedule.\n",
			added.Name)
		return nil
	}
	return cmd
}

func validateSourceArgs(cmd *cobra.Command, args []string) error {
	if len(args) > 2 {
		return newUsageError("expected a name and one address, got %d arguments: put quotes around a glob", len(args))
	}
	return cobra.ExactArgs(2)(cmd, args)
}

func newSourceListCommand(c *cli) *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the sources with their lag and last error", Args: cobra.NoArgs}
	asJSON := addJSONFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		a, err := c.openApp(cmd.Context())
		if err != nil {
			return err
		}
		sources, err := a.ListSources(cmd.Context())
		switch {
		case err != nil:
			return err
		case *asJSON:
			return c.printJSON(map[string]any{"sources": sources})
		case len(sources) == 0:
			c.printStderr("No source yet. Add one with `checkup source add`.")
			return nil
		}
		rows := [][]string{{"NAME", "AGENT", "ADDRESS", "LAG", "LAST SYNC (UTC)", "LAST ERROR"}}
		for _, source := range sources {
			rows = append(rows, formatSourceRow(source))
		}
		return c.printTable(rows)
	}
	return cmd
}

func formatSourceRow(source domain.Source) []string {
	lastSync := "never"
	if !source.LastSyncAt.IsZero() {
		lastSync = source.LastSyncAt.Format(minuteLayout)
	}
	agent := cmp.Or(source.Agent, "-")
	return []string{source.Name, agent, source.Address, source.FormatLag(), lastSync, cmp.Or(source.LastError, "-")}
}

func newSourceRemoveCommand(c *cli) *cobra.Command {
	return &cobra.Command{
		Use:   "remove NAME",
		Short: "Delete a source and keep its conversations",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			a, err := c.openApp(cmd.Context())
			if err != nil {
				return err
			}
			if err := a.RemoveSource(cmd.Context(), args[0]); err != nil {
				return err
			}
			c.printStdout("Removed source %s.\n", args[0])
			return nil
		},
	}
}

func newSourceSyncCommand(c *cli) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sync [NAME...]",
		Short: "Import what is new in the named sources, or in all",
		Long: `Import what is new in the named sources, or in all. An interrupted sync continues at
the next one. Exits with 1 if a source fails, after syncing the others.`,
	}
	asJSON := addJSONFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, names []string) error { return c.syncSources(cmd.Context(), names, *asJSON) }
	return cmd
}

// A sourceSyncOutput is the JSON output of `source sync` for one source.
type sourceSyncOutput struct {
	Name string `json:"name"`
	domain.SyncResult
	Error string `json:"error,omitzero"`
}

func (c *cli) syncSources(ctx context.Context, names []string, asJSON bool) error {
	a, err := c.openApp(ctx)
	if err != nil {
		return err
	}
	sources, err := selectSources(ctx, a, names)
	if err != nil {
		return err
	}
	if len(sources) == 0 {
		return newUsageError("there is no source: add one with `checkup source add`")
	}
	var outputs []sourceSyncOutput
	var exitErr error
	for _, source := range sources {
		result, err := a.SyncSource(ctx, source, c.printRejection)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if !asJSON && (err == nil || result.Imported > 0) {
			c.printStdout("%s: %s\n", source.Name, formatImportSummary(result.Import))
		}
		for _, warning := range result.Warnings {
			c.printStderr("Warning: source %s: %s", source.Name, text.SanitizeLine(warning))
		}
		output := sourceSyncOutput{Name: source.Name, SyncResult: result}
		if err != nil {
			output.Error = text.SanitizeLine(err.Error())
			c.printStderr("Source %s failed: %s", source.Name, output.Error)
			exitErr = exitError(exitFailure)
		}
		outputs = append(outputs, output)
	}
	if asJSON {
		return cmp.Or(c.printJSON(map[string]any{"sources": outputs}), exitErr)
	}
	return exitErr
}

// selectSources returns the sources called names, or all sources if names is empty.
func selectSources(ctx context.Context, a *app.App, names []string) ([]domain.Source, error) {
	if len(names) == 0 {
		return a.ListSources(ctx)
	}
	var sources []domain.Source
	for _, name := range names {
		source, err := a.GetSource(ctx, name)
		if err != nil {
			return nil, err
		}
		sources = append(sources, source)
	}
	return sources, nil
}
