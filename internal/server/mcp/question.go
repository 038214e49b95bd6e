package mcp

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/checkup/checkup/internal/app"
	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/report"
	"github.com/checkup/checkup/internal/text"
	"github.com/checkup/checkup/status"
)

const (
	defaultSampleSize = 200
	// defaultWaitSeconds is the default wait time for an answer, in seconds. It is below the default request timeout of
	// MCP clients, which is 60 seconds.
	defaultWaitSeconds = 40
	maxWaitSeconds     = 100
)

var askQuestionTool = &sdk.Tool{
	Name:  "ask_question",
	Title: "Ask a question about the conversations",
	Description: "Have a model answer a question, such as \"Does the user ask for a human, and why?\", for a random " +
		"sample of the stored conversations. Returns the share to which it applies with a 95% interval, and the " +
		"reasons in groups with quotes. This spends the user's tokens at their provider, within budgetTokens, and " +
		"stores a task. To find known words, use search_conversations, which is free. The task continues after a " +
		"timeout, and no conversation is paid for twice if you repeat a question.",
	Annotations: &sdk.ToolAnnotations{
		Title:           "Ask a question about the conversations (spends tokens)",
		DestructiveHint: new(false),
		OpenWorldHint:   new(true),
	},
}

type askQuestionInput struct {
	Question string `json:"question,omitempty" jsonschema:"about one conversation; required without task"`
	Task     int64  `json:"task,omitempty" jsonschema:"instead of question, an unfinished task to wait for"`

	Agent string   `json:"agent,omitempty" jsonschema:"select the conversations of this agent"`
	Since string   `json:"since,omitempty" jsonschema:"select the conversations from this date or RFC 3339 time"`
	Until string   `json:"until,omitempty" jsonschema:"select the conversations before this date or RFC 3339 time"`
	Where []string `json:"where,omitempty" jsonschema:"select by metadata, as in plan=pro"`

	SampleSize   int64    `json:"sampleSize,omitempty" jsonschema:"conversations to read; the default is 200"`
	BudgetTokens int64    `json:"budgetTokens,omitempty" jsonschema:"default and maximum: CHECKUP_MCP_MAX_TOKENS"`
	By           []string `json:"by,omitempty" jsonschema:"up to 5 metadata keys by which to split the answer"`
	WaitSeconds  int64    `json:"waitSeconds,omitempty" jsonschema:"seconds to wait, 1 to 100; the default is 40"`
}

func (t *toolSet) askQuestion(ctx context.Context, input askQuestionInput) (toolOutput, error) {
	waitSeconds := cmp.Or(input.WaitSeconds, defaultWaitSeconds)
	if waitSeconds < 1 || waitSeconds > maxWaitSeconds {
		return toolOutput{}, newInvalidError("waitSeconds must be from 1 to %d, got %d", maxWaitSeconds, waitSeconds)
	}
	if err := validateBreakdownKeys(input.By); err != nil {
		return toolOutput{}, err
	}
	waitCtx, cancel := context.WithTimeout(ctx, time.Duration(waitSeconds)*time.Second)
	defer cancel()
	task, err := t.findOrSubmitQuestion(ctx, input)
	if err != nil {
		return toolOutput{}, err
	}
	if t.taskQueue != nil {
		t.taskQueue.AddTask(task.ID)
	}
	_, err = t.app.WatchTask(waitCtx, task.ID, nil, func(domain.Task) {})
	if err != nil && waitCtx.Err() == nil {
		return toolOutput{}, err
	}
	task, err = t.app.GetTask(ctx, task.ID)
	if err != nil {
		return toolOutput{}, err
	}
	output, err := t.getAnswer(ctx, task, input.By, PageInput{})
	if domain.HasCode(err, domain.CodeInvalid) || domain.HasCode(err, domain.CodeNotFound) {
		return output, newInvalidError("%v. The answer is stored: call get_report with task %d", err, task.ID)
	}
	return output, err
}

func (t *toolSet) findOrSubmitQuestion(ctx context.Context, input askQuestionInput) (domain.Task, error) {
	if input.Task == 0 {
		return t.submitQuestion(ctx, input)
	}
	task, err := t.app.GetTask(ctx, input.Task)
	switch {
	case err != nil:
		return task, err
	case !task.Judge.IsQuestion():
		return task, newInvalidError("task %d is not a question: call get_report", task.ID)
	case input.Question != "" || input.BudgetTokens != 0:
		return task, newInvalidError("task excludes question and budgetTokens: omit them, or omit task")
	case task.Status.IsActive():
		return task, t.app.CheckWorkerAvailable(ctx, task.Judge)
	}
	return task, nil
}

// submitQuestion queues the question of input, unless its estimated token count exceeds the budget.
func (t *toolSet) submitQuestion(ctx context.Context, input askQuestionInput) (domain.Task, error) {
	maxTokens := int64(t.app.Config.MCPMaxTokens)
	budgetTokens := cmp.Or(input.BudgetTokens, maxTokens)
	if budgetTokens < 1 || budgetTokens > maxTokens {
		return domain.Task{}, newInvalidError(
			"budgetTokens must be from 1 to %d, got %d: only the user can raise CHECKUP_MCP_MAX_TOKENS",
			maxTokens, budgetTokens)
	}
	where, err := app.ParseWherePairs("where", input.Where)
	if err != nil {
		return domain.Task{}, err
	}
	spec, err := t.app.BuildQuestionSpec(app.QuestionInput{
		Question:   input.Question,
		Agent:      input.Agent,
		Since:      input.Since,
		Until:      input.Until,
		Where:      where,
		SampleSize: cmp.Or(input.SampleSize, defaultSampleSize),
		Budget:     strconv.FormatInt(budgetTokens, 10),
	})
	if err != nil {
		return domain.Task{}, err
	}
	estimate, err := t.app.EstimateTask(ctx, spec, nil)
	if err != nil {
		return domain.Task{}, err
	}
	if estimate.ExceedsBudget(spec.Options.Budget) {
		return domain.Task{}, newInvalidError(
			"nothing was spent: %s need about %s tokens, and budgetTokens is %s. Reduce sampleSize in proportion",
			text.FormatCount(estimate.Candidates, "conversation"), text.FormatNumber(estimate.Usage.CountTokens()),
			text.FormatNumber(budgetTokens))
	}
	task, _, err := t.app.SubmitTask(ctx, app.Submission{TaskSpec: spec, BreakdownKeys: input.By})
	return task, err
}

// An answerHeader is a report.Answer without its task and its groups, which are separate fields of the output.
type answerHeader struct {
	*report.Answer
	Task   omittedField `json:"task,omitzero"`
	Groups omittedField `json:"groups,omitzero"`
}

// getAnswer returns the current answer of task, a question task, with the breakdowns by breakdownKeys and the page of
// its groups that input selects.
func (t *toolSet) getAnswer(
	ctx context.Context, task domain.Task, breakdownKeys []string, input PageInput,
) (toolOutput, error) {
	answer, err := t.app.GetAnswer(ctx, task, breakdownKeys...)
	if err != nil {
		return toolOutput{}, err
	}
	output := toolOutput{header: map[string]any{"task": buildTaskSummary(task)}}
	if input.Cursor == "" {
		output.header["answer"] = answerHeader{Answer: answer}
	}
	output.page, err = buildOffsetPage("groups", answer.Groups, input)
	switch {
	case task.Status.IsActive():
		output.nextStep = fmt.Sprintf(
			"The answer is provisional. Call ask_question with task %d to wait for the final answer.", task.ID)
	case task.Stage != status.Done:
		output.nextStep = "The answer is provisional, because the task has stopped: tell the user the cause. A " +
			"repeated question resumes the task, and its budgetTokens includes the tokens that were spent."
	case task.Screening.Conversations == 0:
		output.nextStep = "No conversation was selected: check agent, since, until and where."
	case output.page.nextCursor != "":
		output.nextStep = fmt.Sprintf("For more groups, call get_report with task %d and nextCursor.", task.ID)
	}
	return output, err
}
