package main

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/checkup/checkup/internal/text"
)

func newPruneCommand(c *cli) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "prune --older-than AGE",
		Short: "Permanently remove the text of old conversations",
		Long: `Remove old conversations' messages and metadata, and all text derived from them:
quotes, summaries and raw model output. Ids, verdicts, counts and trends remain.
A conversation's age counts from its last message, or else its start, or else its import.`,
		Args: cobra.NoArgs,
	}
	var age time.Duration
	cmd.Flags().Func("older-than", "remove text older than this `AGE`, such as 90d, 2w or 12h",
		bindFlag(&age, parseAge))
	_ = cmd.MarkFlagRequired("older-than") // fails only if the flag does not exist
	asJSON := addJSONFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		a, err := c.openApp(cmd.Context())
		if err != nil {
			return err
		}
		result, err := a.PruneConversations(cmd.Context(), time.Now().Add(-age))
		if err != nil {
			return err
		}
		if *asJSON {
			return c.printJSON(result)
		}
		c.printStdout("Removed the text of %s.\n", text.FormatCount(result.Conversations, "conversation"))
		if result.Kept > 0 {
			c.printStdout("Kept %s for queued or running tasks: finish or pause those, and prune again.\n",
				text.FormatCount(result.Kept, "conversation"))
		}
		if !result.FilesRewritten {
			c.printStdout("The database is busy, so the text may remain in the free space of its files: " +
				"prune again when no task or export is running.\n")
		}
		return nil
	}
	return cmd
}
