package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/render"
)

// resultsFlags contains the flags of the results command.
type resultsFlags struct {
	filter      domain.ResultFilter
	formatName  string
	limit       int64
	bom, asJSON bool
	countsOnly  bool
}

func newResultsCommand(c *cli) *cobra.Command {
	var f resultsFlags
	cmd := &cobra.Command{
		Use:   "results [TASK]",
		Short: "List each candidate's diagnosis or error",
		Example: `  checkup results --outcome failure --severity high
  checkup results 12 --status failed --format jsonl
  checkup results --where tags=vip --field 'total>=100' --count
  checkup results --format csv > results.csv`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return c.printResults(cmd.Context(), args, f) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.formatName, "format", string(render.TableFormat), "table, jsonl or csv")
	flags.BoolVar(&f.asJSON, "json", false, "the same as --format jsonl")
	cmd.MarkFlagsMutuallyExclusive("format", "json")
	flags.BoolVar(&f.bom, "bom", false, "start the CSV with a byte order mark, so that Excel reads it as UTF-8")
	addResultFilterFlags(cmd, &f.filter)
	flags.Int64Var(&f.limit, "limit", 0, "stop after `N` results")
	flags.BoolVar(&f.countsOnly, "count", false, "print only the number of matches")
	cmd.MarkFlagsMutuallyExclusive("count", "limit")
	return cmd
}

// addResultFilterFlags adds a flag for each field of filter to cmd.
func addResultFilterFlags(cmd *cobra.Command, filter *domain.ResultFilter) {
	flags := cmd.Flags()
	addFilter := func(value *string, name, usage string) {
		flags.Func(name, usage, func(argument string) error {
			// By default the last value would win, so the results of the others would silently be missing.
			if *value != "" && *value != argument {
				return errors.New("this filter takes one value: run the command once for each")
			}
			*value = argument
			return nil
		})
	}
	addFilter(&filter.Status, "status",
		"filter by row `STATUS`: diagnosed, failed (no valid response from the judge) or pending")
	addFilter(&filter.Outcome, "outcome", "filter by the agent's `OUTCOME`: success or failure")
	addFilter(&filter.FailureMode, "failure-mode", "filter by failure `MODE`")
	addFilter(&filter.Severity, "severity", "filter by `SEVERITY`: ok, low, medium, high or critical")
	addFilter(&filter.ItemID, "item", "filter by the `ID` of an improvement item or a question's group")
	addFilter(&filter.Tool, "tool", "filter by the `TOOL` that the evidence quotes")
	addFilter(&filter.Signal, "signal", "filter by screening `SIGNAL`")
	addFilter(&filter.Review, "review",
		"filter by review `STATE`: reviewed, unreviewed, confirmed, corrected, disputed or disagreement")
	addFilter(&filter.ConversationID, "conversation", "filter by exact conversation `ID`")
	addFilter(&filter.IDContains, "id", "filter by `TEXT` that the conversation id contains, in any case")
	flags.Func("where", "filter by metadata, as `KEY=VALUE` or with !=, <, <=, >, >= or ~ for contains (repeatable)",
		newConditionAppender(&filter.Where))
	flags.Func("field", "filter by a rubric field, as `NAME=VALUE` or with the operators of --where (repeatable)",
		newConditionAppender(&filter.Fields))
}

// newConditionAppender returns a flag parser that appends to conditions. It rejects a blank value, which usually comes
// from an unset shell variable and would otherwise select every result.
func newConditionAppender(conditions *[]string) func(string) error {
	return func(condition string) error {
		if strings.TrimSpace(condition) == "" {
			return errors.New("it must be KEY=VALUE")
		}
		*conditions = append(*conditions, condition)
		return nil
	}
}

// resolveFormat validates the output flags and returns the selected format.
func (f resultsFlags) resolveFormat() (render.Format, error) {
	if f.asJSON {
		f.formatName = string(render.JSONLFormat)
	}
	format, err := render.ParseResultFormat(f.formatName)
	switch {
	case err != nil:
		return "", err
	case f.limit < 0:
		return "", newUsageError("--limit must not be negative, got %d", f.limit)
	case f.bom && format != render.CSVFormat:
		return "", newUsageError("--bom requires --format csv, got %s", format)
	}
	return format, nil
}

func (c *cli) printResults(ctx context.Context, args []string, f resultsFlags) error {
	format, err := f.resolveFormat()
	if err != nil {
		return err
	}
	a, task, err := c.loadTask(ctx, args)
	if err != nil {
		return err
	}
	if f.countsOnly {
		matchCount, err := a.CountMatchingResults(ctx, task, f.filter)
		if err != nil {
			return err
		}
		_, err = fmt.Fprintln(c.stdout, matchCount)
		return err
	}
	options := render.ResultOptions{Task: task, BOM: f.bom}
	if format.NeedsSchema() {
		options.Schema, err = a.GetResultSchema(ctx, task)
		if err != nil {
			return err
		}
	}

	writer := render.NewResultWriter(c.stdout, format, options)
	resultCount := 0
	err = a.ForEachResult(ctx, task, f.filter, f.limit, func(result *domain.Result) error {
		resultCount++
		return writer.Write(result)
	})
	if err != nil {
		return err
	}
	if err := writer.Close(); err != nil {
		return err
	}
	if resultCount == 0 {
		c.printStderr("Task %d has no matching result.", task.ID)
	}
	return nil
}
