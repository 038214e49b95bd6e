package main

import (
	"github.com/spf13/cobra"

	"github.com/checkup/checkup/internal/render"
)

func newDriftCommand(c *cli) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "drift [TASK]",
		Short: "Count how the model's responses deviated from the rubric's schema",
		Long: `Count the rows that were normalised, repaired and FAILED, by field and kind, and
list the most frequent unknown enum values as candidates for the rubric's aliases.`,
		Args: cobra.MaximumNArgs(1),
	}
	asJSON := addJSONFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		a, task, err := c.loadTask(cmd.Context(), args)
		if err != nil {
			return err
		}
		drift, err := a.GetDrift(cmd.Context(), task)
		if err != nil {
			return err
		}
		if *asJSON {
			return c.printJSON(drift)
		}
		return render.WriteDrift(c.stdout, drift)
	}
	return cmd
}
