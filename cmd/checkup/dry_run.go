package main

import (
	"context"

	"github.com/checkup/checkup/internal/app"
	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/text"
)

// printDryRun prints the estimate of spec for the files in paths, read with options, or for the stored conversations if
// paths is empty. It prints JSON if asJSON is true.
func (c *cli) printDryRun(
	ctx context.Context, spec app.TaskSpec, paths []string, options domain.InputOptions, asJSON bool,
) error {
	var source *app.ImportRequest
	if len(paths) > 0 {
		request, err := c.newImportRequest(ctx, paths, spec.Selection.Agent, options)
		if err != nil {
			return err
		}
		source = &request
	}
	a, err := c.openApp(ctx)
	if err != nil {
		return err
	}
	estimate, err := a.EstimateTask(ctx, spec, source)
	if err != nil {
		return err
	}
	if asJSON {
		return c.printJSON(estimate)
	}
	c.printStdout("%s of %s; %s diagnosed already.\n", text.FormatCount(estimate.Candidates, "candidate"),
		text.FormatCount(estimate.Screening.Conversations, "conversation"), text.FormatNumber(estimate.Reused))
	if estimate.Usage.Calls > 0 {
		c.printCostEstimate(estimate, spec.Options.Budget)
	} else {
		c.printStdout("No conversation would be sent to a model.\n")
	}
	c.printStdout("Nothing was sent or imported.\n")
	return nil
}

func (c *cli) printCostEstimate(estimate app.Estimate, budget domain.Budget) {
	usage := estimate.Usage
	c.printStdout("About %s, %s tokens in and %s out, excluding reasoning tokens, repairs and item summaries.\n",
		text.FormatCount(usage.Calls, "call"), text.FormatNumber(usage.PromptTokens),
		text.FormatNumber(usage.CompletionTokens))
	if estimate.TooLong > 0 {
		c.printStdout("Too long for the model's context window: %s. "+
			"Each is sent in parts, as counted here.\n",
			text.FormatNumber(estimate.TooLong))
	}
	if estimate.Cost != nil {
		c.printStdout("That costs about %s at your prices, less any prompt cache discount.\n",
			text.FormatMoney(*estimate.Cost))
	} else {
		c.printStdout("Set CHECKUP_PRICE_INPUT and CHECKUP_PRICE_OUTPUT to see the cost.\n")
	}
	if estimate.ExceedsBudget(budget) {
		c.printStdout("That is more than the budget of %s, so the task would pause before it finishes.\n",
			formatBudget(budget))
	}
}
