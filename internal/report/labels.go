package report

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/width"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/redact"
	"github.com/checkup/checkup/internal/text"
)

// ParseOutcome parses the common spellings of an outcome, such as "pass", "false" and "1.0". It returns "" for a blank
// value, and an error for any other value that it does not recognise.
func ParseOutcome(value string) (domain.Outcome, error) {
	const maxValueRunes = 40
	word := strings.ToLower(strings.TrimSpace(width.Fold.String(value)))
	word = strings.TrimSuffix(word, ".")
	number, err := strconv.ParseFloat(strings.Replace(word, ",", ".", 1), 64)
	if err == nil && (number == 0 || number == 1) {
		word = strconv.Itoa(int(number))
	}
	switch word {
	case "":
		return "", nil
	case "success", "successful", "succeeded", "pass", "passed", "resolved", "correct", "true", "1",
		"成功", "通过", "已解决":
		return domain.OutcomeSuccess, nil
	case "failure", "unsuccessful", "fail", "failed", "unresolved", "incorrect", "false", "0",
		"失败", "不通过", "未通过", "未解决":
		return domain.OutcomeFailure, nil
	}
	return "", fmt.Errorf("%q is not an outcome: use SUCCESS or FAILURE (or pass/fail, true/false, 1/0)",
		text.TruncateRunes(redact.MaskText(value, true), maxValueRunes))
}

// A LabelKey identifies the conversation of a label by the user's ID. Instance is 0 if the labels file omits it.
type LabelKey struct {
	ID       string
	Instance int64
}

// Labels holds the labels of a labels file.
type Labels map[LabelKey]*Label

// A Label is a reference verdict from the row at Location in a labels file.
type Label struct {
	Key      LabelKey
	Location string
	Review   domain.Review
	// IsExported is true if the row is from an export of results, and its outcome is that of the exported review.
	IsExported bool
	// Matches holds the candidates that MatchCandidate has assigned to the label.
	Matches []LabelMatch
	// IsExactMatch is false if the ids of Matches have leading zeros that Key.ID lacks.
	IsExactMatch bool
}

// A LabelMatch is a candidate of a task that a label refers to.
type LabelMatch struct {
	Instance     int64
	ContentHash  []byte
	JudgeOutcome domain.Outcome
}

// AddLabel validates and adds label, whose outcome may have any spelling that ParseOutcome accepts. It ignores a label
// with a blank outcome. It returns an error if the outcome is invalid, the id is blank, or label.Key already has the
// other outcome.
func (l Labels) AddLabel(label Label) error {
	review := &label.Review
	outcome, err := ParseOutcome(string(review.Outcome))
	if err != nil {
		return fmt.Errorf("%s: %w", label.Location, err)
	}
	label.Key.ID = strings.TrimSpace(label.Key.ID)
	review.Outcome = outcome
	review.Note = strings.TrimSpace(review.Note)
	review.FailureMode = strings.TrimSpace(review.FailureMode)
	if outcome == domain.OutcomeSuccess || FoldName(review.FailureMode) == "none" {
		review.FailureMode = ""
	}
	existing := l[label.Key]
	switch {
	case outcome == "":
		return nil
	case label.Key.ID == "":
		return fmt.Errorf("%s: the outcome has no conversationId: add it or remove the row", label.Location)
	case existing == nil:
	case existing.Review.Outcome != outcome:
		return fmt.Errorf("%s: %q is labelled %s here and %s at %s: remove one of the two rows",
			label.Location, label.Key.ID, outcome, existing.Review.Outcome, existing.Location)
	case existing.Review.FailureMode != "":
		existing.Review.Note = cmp.Or(review.Note, existing.Review.Note)
		return nil
	default:
		review.Note = cmp.Or(review.Note, existing.Review.Note)
	}
	l[label.Key] = &label
	return nil
}

// MatchCandidate appends match to the label of the conversation id, if there is one. It also finds a label whose id was
// escaped by `results --format csv`. A label whose id a spreadsheet has stripped of leading zeros matches only if no
// candidate has exactly that id.
func (l Labels) MatchCandidate(id string, match LabelMatch) {
	label := cmp.Or(l.findLabel(strings.TrimSpace(id), match.Instance), l.findLabel(EscapeCSVCell(id), match.Instance))
	isExact := label != nil
	if !isExact && strings.HasPrefix(id, "0") && strings.Trim(id, "0123456789") == "" {
		label = l.findLabel(cmp.Or(strings.TrimLeft(id, "0"), "0"), match.Instance)
	}
	switch {
	case label == nil:
	case isExact == label.IsExactMatch:
		label.Matches = append(label.Matches, match)
	case isExact:
		label.Matches = []LabelMatch{match}
		label.IsExactMatch = true
	}
}

func (l Labels) findLabel(id string, instanceID int64) *Label {
	return cmp.Or(l[LabelKey{ID: id, Instance: instanceID}], l[LabelKey{ID: id}])
}

// ListMatchedLabels returns the labels that have a match, in the order of their first instances.
func (l Labels) ListMatchedLabels() []*Label {
	labels := slices.Collect(maps.Values(l))
	labels = slices.DeleteFunc(labels, func(label *Label) bool { return len(label.Matches) == 0 })
	slices.SortFunc(labels, func(a, b *Label) int { return cmp.Compare(a.Matches[0].Instance, b.Matches[0].Instance) })
	return labels
}

// CountUnmatchedLabels returns the number of labels without a match, and the smallest of their ids.
func (l Labels) CountUnmatchedLabels() (count int64, firstID string) {
	for key, label := range l {
		if len(label.Matches) > 0 {
			continue
		}
		if count == 0 || key.ID < firstID {
			firstID = key.ID
		}
		count++
	}
	return count, firstID
}

// RequireUniqueContent returns an error if the matches of l in the task with taskID differ in content.
func (l *Label) RequireUniqueContent(taskID int64) error {
	for _, match := range l.Matches {
		if first := l.Matches[0]; !bytes.Equal(match.ContentHash, first.ContentHash) {
			return fmt.Errorf("%s: the id %q is ambiguous: it matches different conversations of task %d, such as "+
				"the instances %d and %d: add a checkupInstance column, "+
				"as in the output of `checkup results %[3]d --format csv`",
				l.Location, l.Key.ID, taskID, first.Instance, match.Instance)
		}
	}
	return nil
}
