package main

import (
	"github.com/spf13/cobra"

	"github.com/checkup/checkup/internal/app"
	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/render"
	"github.com/checkup/checkup/rubric"
)

// registerFlagCompletions registers shell completions for the enum flags of cmd and its subcommands.
func registerFlagCompletions(cmd *cobra.Command) {
	formats := app.ListInputFormats()
	switch cmd.Name() {
	case "report":
		formats = render.ListReportFormats()
	case "export":
		formats = []string{"jsonl", "promptfoo"}
	case "results":
		formats = render.ListResultFormats()
	}
	valuesByFlag := map[string][]string{
		"format":   formats,
		"dates":    {"dmy", "mdy"},
		"kind":     {domain.KindDiagnosis, domain.KindExtraction},
		"status":   {"diagnosed", "failed", "pending"},
		"outcome":  {"success", "failure"},
		"severity": {"ok", "low", "medium", "high", "critical"},
	}
	// RegisterFlagCompletionFunc fails only if cmd does not have the flag.
	for flag, values := range valuesByFlag {
		_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
	}
	rubricCompletion := cobra.FixedCompletions(rubric.ListBuiltinNames(), cobra.ShellCompDirectiveDefault)
	_ = cmd.RegisterFlagCompletionFunc("rubric", rubricCompletion)
	for _, subcommand := range cmd.Commands() {
		registerFlagCompletions(subcommand)
	}
}
