package domain

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func newToolCallMessage(idsAndNames ...string) Message {
	message := Message{Role: RoleAssistant}
	for pair := range slices.Chunk(idsAndNames, 2) {
		message.ToolCalls = append(message.ToolCalls, ToolCall{ID: pair[0], Function: Function{Name: pair[1]}})
	}
	return message
}

func TestConversation_GetToolName(t *testing.T) {
	conversation := Conversation{Messages: []Message{
		{Role: RoleSystem},
		{Role: RoleTool},
		{Role: RoleSystem},
		newToolCallMessage("1", "find", "2", "pay"),
		{Role: RoleTool, ToolCallID: "2"},
		{Role: RoleTool, ToolCallID: "1"},
		{Role: RoleTool, ToolCallID: "9"},
		newToolCallMessage("", "open", "", "close"),
		{Role: RoleTool},
		{Role: RoleTool},
		{Role: RoleTool, Name: "named"},
		{Role: RoleUser, Name: "Ann"},
	}}
	var actual []string
	for index := range conversation.Messages {
		actual = append(actual, conversation.GetToolName(index))
	}
	expected := []string{"", "", "", "find", "pay", "find", "", "open", "open", "close", "named", ""}
	if diff := cmp.Diff(expected, actual); diff != "" {
		t.Errorf("tool names (-expected +actual):\n%s", diff)
	}
	if count := conversation.CountSystemMessages(); count != 1 {
		t.Errorf("CountSystemMessages() = %d, expected 1", count)
	}
}

func TestSignals_ListNames(t *testing.T) {
	actual := (SignalToolError | SignalUnanswered | SignalAddressesJudge).ListNames()
	if diff := cmp.Diff([]string{"tool_error", "unanswered", "addresses_judge"}, actual); diff != "" {
		t.Errorf("signal names (-expected +actual):\n%s", diff)
	}
}

func TestContentFlags_FindMissingRequirement(t *testing.T) {
	const all = ContentMessages | ContentUserTurn | ContentAgentTurn
	for flags, expected := range map[ContentFlags]string{
		0:                       "no_messages",
		all &^ ContentUserTurn:  "no_user_turn",
		all &^ ContentAgentTurn: "no_agent_turn",
		all:                     "",
	} {
		if actual := flags.FindMissingRequirement(all); actual != expected {
			t.Errorf("flags %b: reason = %q, expected %q", flags, actual, expected)
		}
		if actual := flags.FindMissingRequirement(0); actual != "" {
			t.Errorf("flags %b without requirements: reason = %q, expected none", flags, actual)
		}
	}
}

func TestTask_CostCountsCachedTokensOnce(t *testing.T) {
	task := Task{Usage: Usage{PromptTokens: 3e6, CachedTokens: 1e6}}
	task.Usage.AddUsage(Usage{CompletionTokens: 1e6})
	task.ComputeDerivedFields()
	if task.Cost != nil {
		t.Errorf("cost without prices = %v, expected nil", *task.Cost)
	}
	for prices, expected := range map[Prices]float64{
		{Input: 2, Output: 8}:              14,
		{Input: 2, Cached: 0.5, Output: 8}: 12.5,
	} {
		task.Options.Prices = prices
		task.ComputeDerivedFields()
		if math.Abs(*task.Cost-expected) > 1e-9 {
			t.Errorf("prices %+v: cost = %v, expected %v", prices, *task.Cost, expected)
		}
	}
}

func TestEstimateTokens(t *testing.T) {
	for text, expected := range map[string]int{
		"": 0, "a": 1, "abcd": 1, "abcde": 2, "耳机": 2, "café": 2, "12345678": 2, "1234567耳机 and 16 more bytes": 9,
	} {
		actual := []int{EstimateTokens(text), EstimateTokens([]byte(text))}
		if diff := cmp.Diff([]int{expected, expected}, actual); diff != "" {
			t.Errorf("%q as string and bytes (-expected +actual):\n%s", text, diff)
		}
	}
}

func TestErrorf_KeepsCodeAndCauseWhenWrapped(t *testing.T) {
	err := fmt.Errorf("get task: %w", Errorf(CodeNotFound, "task %d: %w", 7, io.EOF))
	actual := []bool{HasCode(err, CodeNotFound), HasCode(err, CodeInvalid), errors.Is(err, io.EOF)}
	if diff := cmp.Diff([]bool{true, false, true}, actual); diff != "" {
		t.Errorf("not found, invalid, wraps io.EOF (-expected +actual):\n%s", diff)
	}
}

func TestErrorCode_GetHelp(t *testing.T) {
	actual := []string{CodeNoCredit.GetHelp().Action, CodeNoCredit.GetHelpWithoutTask().Action}
	const fix = "Add credit or raise the key's spending limit"
	if diff := cmp.Diff([]string{fix + ", then resume the task.", fix + "."}, actual); diff != "" {
		t.Errorf("actions with and without a task (-expected +actual):\n%s", diff)
	}
}
