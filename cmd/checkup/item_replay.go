package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/checkup/checkup/internal/app"
	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/render"
	"github.com/checkup/checkup/internal/text"
)

const (
	maxReplayLimit       = 1000
	maxSystemPromptBytes = 4 << 20
)

func newItemReplayCommand(c *cli) *cobra.Command {
	var request app.ReplayRequest
	var promptPath string
	cmd := &cobra.Command{
		Use:   "replay ID",
		Short: "Test a new system prompt on an item's conversations and on successful ones",
		Long: `Sends the item's conversations, cut before the faulty turn, to the agent's model
under the old and the new system prompt, and has the judge assess each reply.
Successful conversations show what the change breaks. No tool is run.

Set CHECKUP_AGENT_BASE_URL, CHECKUP_AGENT_MODEL and CHECKUP_AGENT_API_KEY to the agent's model.`,
		Example: `  checkup item replay 3fa2c81d07
  checkup item replay 3fa2c81d07 --system-prompt prompt.txt --json`,
		Args: cobra.ExactArgs(1),
	}
	cmd.Flags().StringVar(&promptPath, "system-prompt", "",
		"read the new system prompt from `FILE` instead of applying the item's proposed edit")
	cmd.Flags().IntVar(&request.Limit, "limit", 20, "replay the newest `N` cases, and as many controls")
	asJSON := addJSONFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if request.Limit < 1 || request.Limit > maxReplayLimit {
			return newUsageError("--limit must be from 1 to %d, got %d", maxReplayLimit, request.Limit)
		}
		if cmd.Flags().Changed("system-prompt") {
			request.SystemPrompt, err = readSystemPrompt(promptPath)
			if err != nil {
				return err
			}
		}
		request.ItemID = args[0]
		return c.replayItem(cmd.Context(), request, *asJSON)
	}
	return cmd
}

// readSystemPrompt returns the text of the file at path, without a byte order mark and trailing line breaks.
func readSystemPrompt(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", fmt.Errorf("read --system-prompt: %w", err)
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxSystemPromptBytes+1))
	prompt := strings.TrimRight(strings.TrimPrefix(string(content), "\ufeff"), "\r\n")
	switch {
	case err != nil:
		return "", fmt.Errorf("read --system-prompt: %w", err)
	case len(content) > maxSystemPromptBytes:
		return "", newUsageError("--system-prompt %q exceeds the limit of %d MiB", path, maxSystemPromptBytes>>20)
	case !utf8.ValidString(prompt) || strings.Contains(prompt, "\x00"):
		return "", newUsageError("--system-prompt %q is not UTF-8 text: save it with that encoding", path)
	case strings.TrimSpace(prompt) == "":
		return "", newUsageError("--system-prompt %q is empty: it must contain the whole new system prompt", path)
	}
	return prompt, nil
}

func (c *cli) replayItem(ctx context.Context, request app.ReplayRequest, asJSON bool) error {
	a, err := c.openApp(ctx)
	if err != nil {
		return err
	}
	request.OnStart = func(caseCount, controlCount int) {
		c.printStderr("Replaying %s and %s under both prompts.",
			text.FormatCount(caseCount, "case"), text.FormatCount(controlCount, "control"))
	}
	result, err := a.ReplayItem(ctx, request)
	if err != nil {
		return err
	}
	if !asJSON {
		c.printStdout("%s", render.FormatReplay(result))
	} else if err := c.printJSON(result); err != nil {
		return err
	}
	return getReplayExitError(result)
}

func getReplayExitError(result *domain.Replay) error {
	switch {
	case result.CaseCounts.Compared == 0:
		return exitError(exitInsufficientData)
	case result.CaseCounts.Failed+result.ControlCounts.Failed > 0:
		return exitError(exitPartial)
	}
	return nil
}
