package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/render"
	"github.com/checkup/checkup/internal/report"
)

func newShowCommand(c *cli) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "show CONVERSATION",
		Short: "Print a conversation with its diagnosis and the evidence marked",
		Long: `Print the conversation with this id, masked as it was sent to the judge, with its
evidence between ⟦ and ⟧. The diagnosis comes from the latest task that has one.`,
		Args: cobra.ExactArgs(1),
	}
	taskArgument := cmd.Flags().String("task", "", "take the diagnosis from this `TASK`")
	instanceID := cmd.Flags().Int64("instance", 0, "select the instance `N` of --task, if conversations share the id")
	full := cmd.Flags().Bool("full", false, "do not truncate long system messages and tool results")
	isBlind := cmd.Flags().Bool("blind", false, "print the whole conversation without any verdict, to review it")
	asJSON := cmd.Flags().Bool("json", false, "print the result and the masked conversation as JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		transcript, err := c.findTranscript(cmd.Context(), *taskArgument, args[0], *instanceID)
		if err != nil {
			return err
		}
		if *isBlind {
			result := transcript.Result
			transcript.Result = domain.Result{
				Instance:       result.Instance,
				ConversationID: result.ConversationID,
				Status:         result.Status,
				JudgedBy:       result.JudgedBy,
				Pruned:         result.Pruned,
			}
		}
		if *asJSON {
			return c.printJSON(transcript)
		}
		options := render.TranscriptOptions{Color: c.supportsColor(), Full: *full || *isBlind}
		if transcript.TaskID == 0 {
			return render.WriteConversation(c.stdout, transcript, options)
		}
		return render.WriteTranscript(c.stdout, transcript, options)
	}
	return cmd
}

// findTranscript returns the transcript of conversationID in the task that taskArgument names. If taskArgument is
// empty, the conversation may be in any task or in none. If instanceID is not 0, it selects the conversation.
func (c *cli) findTranscript(
	ctx context.Context, taskArgument, conversationID string, instanceID int64,
) (*report.Transcript, error) {
	if instanceID != 0 && taskArgument == "" {
		return nil, newUsageError("--instance needs --task")
	}
	a, err := c.openApp(ctx)
	if err != nil {
		return nil, err
	}
	if taskArgument == "" {
		return a.FindConversation(ctx, conversationID)
	}
	_, task, err := c.loadTask(ctx, strings.Fields(taskArgument))
	if err != nil {
		return nil, err
	}
	if instanceID != 0 {
		return a.GetTranscript(ctx, task, instanceID)
	}
	return a.FindTranscript(ctx, task.ID, conversationID)
}

// supportsColor reports whether stdout is a terminal and neither TERM=dumb nor a non-empty NO_COLOR is set.
func (c *cli) supportsColor() bool {
	for _, variable := range c.environ {
		name, value, _ := strings.Cut(variable, "=")
		if name == "TERM" && value == "dumb" || name == "NO_COLOR" && value != "" {
			return false
		}
	}
	return isTerminal(c.stdout)
}
