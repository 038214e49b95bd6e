package main

import (
	"github.com/spf13/cobra"

	"github.com/checkup/checkup/internal/app"
	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/render"
	"github.com/checkup/checkup/internal/text"
)

func newCalibrateCommand(c *cli) *cobra.Command {
	var request app.CalibrationRequest
	cmd := &cobra.Command{
		Use:   "calibrate",
		Short: "Propose guidelines from an agent's reviews, test them, and compare models",
		Long: `Splits the agent's reviews in two at random. The model drafts guidelines from the
disagreements and notes in one half, and judges the other half with and without
them. Nothing applies until you run "checkup guideline accept".`,
		Example: `  checkup calibrate --agent support
  checkup calibrate --agent support --compare-only --model small=0.25/2 --model large=3/15`,
		Args: cobra.NoArgs,
	}
	addAgentNameFlag(cmd, &request.Agent)
	flags := cmd.Flags()
	flags.StringArrayVar(&request.Models, "model", nil,
		"also measure this model of the provider, as `NAME[=INPUT/OUTPUT]` with prices per million tokens; repeatable")
	flags.BoolVar(&request.CompareOnly, "compare-only", false, "measure the models, and draft no guideline")
	flags.Uint64Var(&request.Seed, "seed", 0, "the `NUMBER` that selects the split")
	flags.IntVar(&request.Limit, "limit", app.DefaultCalibrationLimit, "use the latest `N` reviews")
	asJSON := addJSONFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		a, err := c.openApp(cmd.Context())
		if err != nil {
			return err
		}
		calibration, err := a.RunCalibration(cmd.Context(), request, func(started domain.Calibration) {
			c.printStderr("Calibration %d: judging up to %s.", started.ID, text.FormatCount(started.TotalCount, "row"))
		})
		if err != nil {
			return err
		}
		if *asJSON {
			err = c.printJSON(calibration)
		} else {
			err = render.WriteCalibration(c.stdout, calibration.Result)
		}
		if err != nil {
			return err
		}
		return getCalibrationExitError(calibration.Result)
	}
	return cmd
}

func getCalibrationExitError(result *domain.CalibrationResult) error {
	if result.Models[0].Agreement.Compared == 0 {
		return exitError(exitInsufficientData)
	}
	for _, trial := range result.Models {
		if trial.Error != "" || trial.FailedCount > 0 {
			return exitError(exitPartial)
		}
	}
	if result.Test != nil && result.Test.After.Compared < int64(result.TestCount) {
		return exitError(exitPartial)
	}
	return nil
}
