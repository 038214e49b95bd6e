package analysis

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/redact"
	"github.com/checkup/checkup/internal/text"
)

const (
	// maxSummarizedItems is the maximum number of items summarized per task, regardless of the task's size.
	maxSummarizedItems = 24
	casesPerSummary    = 6
	quotesPerCase      = 2
	maxCaseTextRunes   = 400
	// maxConcurrentSummaryReads bounds the connections and the memory of ListSummaryInputs.
	maxConcurrentSummaryReads = 4
)

// A SummaryInput is the data from which the model summarizes one item.
type SummaryInput struct {
	ItemID string
	// Conversation has the agent's masked system prompt and tool list, and one user message with the item's cases.
	Conversation *domain.Conversation

	exampleID int64
	caseIDs   []int64
	// systemPrompt is not masked, so that an edit is verified against the text that the user will change.
	systemPrompt      string
	policyQuote       string
	masksPersonalData bool
}

// ListSummaryInputs returns the inputs for the unsummarized items with the most findings in task.
func (a *Analyzer) ListSummaryInputs(ctx context.Context, task domain.Task) ([]SummaryInput, error) {
	items, err := a.db.ListUnsummarizedItems(ctx, task.ID, maxSummarizedItems)
	if err != nil {
		return nil, err
	}
	queries := make([]domain.ExampleQuery, len(items))
	for index, item := range items {
		queries[index] = domain.ExampleQuery{ItemIndex: index, ItemID: item.ID, Limit: casesPerSummary}
	}
	examples, err := a.db.ListFailureExamples(ctx, task.ID, queries)
	if err != nil {
		return nil, err
	}
	if err := a.maskLegacyExamples(ctx, task, examples); err != nil {
		return nil, err
	}
	casesByIndex := make([][]domain.FailureExample, len(items))
	for _, example := range examples {
		if example.Summary != "" {
			casesByIndex[example.ItemIndex] = append(casesByIndex[example.ItemIndex], example)
		}
	}

	inputs := make([]SummaryInput, len(items))
	var group errgroup.Group
	group.SetLimit(maxConcurrentSummaryReads)
	for index, cases := range casesByIndex {
		if len(cases) == 0 {
			continue
		}
		group.Go(func() (err error) {
			inputs[index], err = a.buildSummaryInput(ctx, task, items[index], cases)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(inputs, func(input SummaryInput) bool { return input.Conversation == nil }), nil
}

// buildSummaryInput returns the input for the summary of item in task. It uses the agent context of the element of
// cases that quotes the most frequently violated rule.
func (a *Analyzer) buildSummaryInput(
	ctx context.Context, task domain.Task, item domain.Item, cases []domain.FailureExample,
) (SummaryInput, error) {
	example := slices.MaxFunc(cases, func(a, b domain.FailureExample) int {
		return countRuleAgreement(cases, a.PolicyQuote) - countRuleAgreement(cases, b.PolicyQuote)
	})
	source, err := a.db.GetConversation(ctx, example.Instance)
	if err != nil {
		return SummaryInput{}, err
	}
	brief := domain.Message{Role: domain.RoleUser, Content: formatSummaryBrief(item, cases)}
	messages := append(slices.Clone(source.Messages[:source.CountSystemMessages()]), brief)
	conversation := &domain.Conversation{Messages: messages, Tools: source.Tools}
	caseIDs := make([]int64, len(cases))
	for index := range cases {
		caseIDs[index] = cases[index].Instance
	}
	return SummaryInput{
		ItemID:            item.ID,
		Conversation:      redact.MaskConversation(conversation, task.Judge.Redact),
		exampleID:         example.Instance,
		caseIDs:           caseIDs,
		systemPrompt:      source.GetSystemPrompt(),
		policyQuote:       example.PolicyQuote,
		masksPersonalData: task.Judge.Redact,
	}, nil
}

// countRuleAgreement returns the number of cases whose policy quote contains policyQuote or is contained in it.
func countRuleAgreement(cases []domain.FailureExample, policyQuote string) int {
	count := 0
	for _, example := range cases {
		if policyQuote == "" || example.PolicyQuote == "" {
			continue
		}
		if strings.Contains(example.PolicyQuote, policyQuote) || strings.Contains(policyQuote, example.PolicyQuote) {
			count++
		}
	}
	return count
}

// formatSummaryBrief returns the description of item and cases that is sent to the model. The description contains no
// counts, so that the model cannot misquote a count.
func formatSummaryBrief(item domain.Item, cases []domain.FailureExample) string {
	var brief strings.Builder
	writeLine := func(label, value string) {
		if value != "" {
			fmt.Fprintf(&brief, "%s: %s\n", label, text.TruncateRunes(text.SanitizeLine(value), maxCaseTextRunes))
		}
	}
	writeLine("Defect", item.Definition)
	for _, example := range cases {
		writeLine("\nCase", example.Summary)
		for _, citation := range example.Citations[:min(len(example.Citations), quotesPerCase)] {
			writeLine("Quote", citation.Quote)
		}
		writeLine("Broken rule", example.PolicyQuote)
		writeLine("Suggested", example.Suggestion)
	}
	return brief.String()
}

// SaveItemSummary stores row, the validated summary that the model generated from input, for the task with taskID. It
// omits a prompt edit that cannot be applied. A nil row records a failed request.
func (a *Analyzer) SaveItemSummary(ctx context.Context, taskID int64, input SummaryInput, row jsontext.Value) error {
	var written struct {
		Title         string `json:"title"`
		Cause         string `json:"cause"`
		Fix           string `json:"fix"`
		FixLocation   string `json:"fixLocation"`
		PromptFind    string `json:"promptFind"`
		PromptReplace string `json:"promptReplace"`
	}
	if err := json.Unmarshal(row, &written); err != nil {
		return a.db.SaveItemSummary(ctx, taskID, input.ItemID, nil)
	}
	summary := &domain.ItemSummary{
		Title:       redact.MaskText(text.SanitizeLine(written.Title), input.masksPersonalData),
		Cause:       redact.MaskText(written.Cause, input.masksPersonalData),
		Fix:         redact.MaskText(written.Fix, input.masksPersonalData),
		FixLocation: written.FixLocation,
		PolicyQuote: input.policyQuote,
		ExampleID:   input.exampleID,
		CaseIDs:     input.caseIDs,
	}
	if written.FixLocation == "prompt" {
		summary.PromptEdit = verifyPromptEdit(input.systemPrompt, written.PromptFind, written.PromptReplace)
	}
	return a.db.SaveItemSummary(ctx, taskID, input.ItemID, summary)
}

// verifyPromptEdit returns the edit that substitutes replace for find in systemPrompt, ignoring differences in white
// space. It returns nil if find does not occur exactly once, or if the edit changes nothing.
func verifyPromptEdit(systemPrompt, find, replace string) *domain.PromptEdit {
	edit := &domain.PromptEdit{Replace: strings.TrimSpace(replace)}
	if words := strings.Fields(find); len(words) > 0 {
		for index, word := range words {
			words[index] = regexp.QuoteMeta(word)
		}
		pattern, err := regexp.Compile(strings.Join(words, `\s+`))
		if err != nil {
			return nil
		}
		occurrences := pattern.FindAllString(systemPrompt, 2)
		if len(occurrences) != 1 {
			return nil
		}
		edit.Find = occurrences[0]
	}
	if _, ok := edit.ApplyEdit(systemPrompt); !ok || edit.Find == edit.Replace {
		return nil
	}
	return edit
}
