package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/ingest"
	"github.com/checkup/checkup/internal/report"
)

// Accepted column names of a labels file in order of preference, normalised by ingest.NormalizeKey.
var (
	idColumnNames      = []string{"conversationid", "id"}
	outcomeColumnNames = []string{"outcome", "label"}
)

// A LabelSource selects the reference labels of an evaluation. The zero value selects the task's reviews.
type LabelSource struct {
	// Labels is the result of ReadLabelsFile.
	Labels report.Labels
	// MetadataKey, if not nil, names the metadata value that contains each conversation's outcome.
	MetadataKey *string
}

// EvaluateJudge compares the verdicts of task with the labels of source.
func (a *App) EvaluateJudge(ctx context.Context, task domain.Task, source LabelSource) (*report.Evaluation, error) {
	switch {
	case source.Labels != nil:
		return a.analyzer.EvaluateLabels(ctx, task, source.Labels, "the labels file")
	case source.MetadataKey != nil:
		return a.analyzer.EvaluateMetadata(ctx, task, *source.MetadataKey)
	}
	return a.analyzer.EvaluateReviews(ctx, task)
}

// ReadLabelsFile returns the labels in the CSV, TSV or xlsx file at path, which has the columns conversationId, outcome
// and optionally failureMode.
func ReadLabelsFile(ctx context.Context, path string) (report.Labels, error) {
	labels := report.Labels{}
	err := readLabelRows(ctx, path, func(row labelRow) error {
		review := domain.Review{Outcome: domain.Outcome(row.outcome), FailureMode: row.cells["failuremode"]}
		return labels.AddLabel(report.Label{Key: row.key, Location: row.location, Review: review})
	})
	switch {
	case err != nil:
		return nil, err
	case len(labels) == 0:
		return nil, newNoLabelError(path)
	}
	return labels, nil
}

func newNoLabelError(path string) error {
	return fmt.Errorf("%s contains no label: fill in its outcome column with SUCCESS or FAILURE", path)
}

// A labelRow is one row of a labels file. cells maps each normalized column name to the row's value.
type labelRow struct {
	location, outcome string
	key               report.LabelKey
	// taskID is the task for which checkup wrote the row, or 0.
	taskID int64
	cells  map[string]string
}

// readLabelRows calls visit for each row of the labels file at path.
func readLabelRows(ctx context.Context, path string, visit func(labelRow) error) error {
	var idColumn, outcomeColumn string
	addRow := func(location string, cells map[string]string) error {
		if idColumn == "" {
			header := slices.Collect(maps.Keys(cells))
			idColumn = findColumn(header, idColumnNames)
			outcomeColumn = findColumn(header, outcomeColumnNames)
		}
		// Concatenated files contain repeated header rows.
		if ingest.NormalizeKey(cells[idColumn]) == idColumn &&
			ingest.NormalizeKey(cells[outcomeColumn]) == outcomeColumn {
			return nil
		}
		// An export of results has the judge's outcome column, which would override a label column added to the export.
		outcome, _ := report.ParseOutcome(cells[outcomeColumn])
		label, _ := report.ParseOutcome(cells["label"])
		if label != "" && label != outcome {
			return fmt.Errorf("%s: the columns outcome and label differ: remove the one that does not hold your labels",
				location)
		}
		taskID, taskErr := parseIDCell(cells, "checkupTask")
		instanceID, instanceErr := parseIDCell(cells, "checkupInstance")
		if err := cmp.Or(taskErr, instanceErr); err != nil {
			return fmt.Errorf("%s: %w", location, err)
		}
		key := report.LabelKey{ID: cells[idColumn], Instance: instanceID}
		row := labelRow{location: location, outcome: cells[outcomeColumn], key: key, taskID: taskID, cells: cells}
		return visit(row)
	}

	err := ingest.ReadTable(ctx, path, isLabelsHeader, addRow)
	if errors.Is(err, ingest.ErrNoHeader) {
		return fmt.Errorf("%w; a labels file needs the columns conversationId and outcome", err)
	}
	return err
}

// parseIDCell returns the positive integer in column of cells, or 0 if that cell is blank or absent.
func parseIDCell(cells map[string]string, column string) (int64, error) {
	cell := strings.TrimSpace(cells[ingest.NormalizeKey(column)])
	if cell == "" {
		return 0, nil
	}
	// pandas writes the integers of a column that has blank cells with a decimal point.
	id, err := strconv.ParseInt(strings.TrimSuffix(cell, ".0"), 10, 64)
	if err != nil || id < 1 {
		return 0, fmt.Errorf("%s is not a positive integer: restore the value that checkup wrote, or clear it", column)
	}
	return id, nil
}

func isLabelsHeader(header []string) bool {
	return findColumn(header, idColumnNames) != "" && findColumn(header, outcomeColumnNames) != ""
}

// findColumn returns the first of names that header contains, or "".
func findColumn(header, names []string) string {
	for _, name := range names {
		if slices.Contains(header, name) {
			return name
		}
	}
	return ""
}
