package analysis

import (
	"cmp"
	"context"
	"encoding/json/v2"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/report"
	"github.com/checkup/checkup/jobs/jobargs"
	"github.com/checkup/checkup/status"
	"github.com/checkup/checkup/store"
)

// maxPreviewRows is the number of rows in the report of an extraction.
const maxPreviewRows = 20

// GetReport returns the stored report of a finished task, and otherwise builds one from the task's current rows. It
// adds a breakdown for each distinct key of metadataKeys.
func (a *Analyzer) GetReport(ctx context.Context, task domain.Task, metadataKeys ...string) (*report.Report, error) {
	if task.Judge.IsQuestion() {
		return a.buildQuestionReport(ctx, task, metadataKeys)
	}
	r, err := a.loadOrBuildReport(ctx, task)
	if err != nil {
		return nil, err
	}
	if err := a.maskLegacyReport(ctx, r); err != nil {
		return nil, err
	}
	r.MaskRejections()
	if err := a.addJudgeCheck(ctx, r); err != nil {
		return nil, err
	}
	for index, key := range metadataKeys {
		if slices.Contains(metadataKeys[:index], key) {
			continue
		}
		if err := a.addMetadataBreakdown(ctx, r, key); err != nil {
			return nil, err
		}
	}
	return r, nil
}

func (a *Analyzer) loadOrBuildReport(ctx context.Context, task domain.Task) (*report.Report, error) {
	// Only a finished task has a valid stored report. A retry returns the task to an earlier stage.
	if task.Stage != status.Done {
		if err := a.applyReviewsIfUnfinished(ctx, task); err != nil {
			return nil, err
		}
		return a.BuildReport(ctx, task)
	}
	body, err := a.db.GetReportJSON(ctx, task.ID)
	if err != nil {
		return nil, err
	}
	if body == nil {
		return a.BuildReport(ctx, task)
	}
	r, err := decodeReport(task.ID, body)
	if err != nil {
		return nil, err
	}
	r.Task = task
	if err := a.backfillFieldSummaries(ctx, r, body); err != nil {
		return nil, err
	}
	if err := a.updateTrendRates(ctx, r); err != nil {
		return nil, err
	}
	if !r.HasRootCauses {
		return r, nil
	}
	storedByID, err := a.db.GetItemsByID(ctx, r.ListItemIDs())
	r.ApplyStoredItems(storedByID)
	return r, err
}

// loadReport returns the stored report of the task with taskID, or nil if that task has none.
func (a *Analyzer) loadReport(ctx context.Context, taskID int64) (*report.Report, error) {
	body, err := a.db.GetReportJSON(ctx, taskID)
	if err != nil || body == nil {
		return nil, err
	}
	return decodeReport(taskID, body)
}

func decodeReport(taskID int64, body []byte) (*report.Report, error) {
	r := &report.Report{}
	// The decoder's error is not wrapped, because it may contain conversation text.
	if err := json.Unmarshal(body, r); err != nil {
		return nil, fmt.Errorf("the stored report of task %d is corrupt", taskID)
	}
	return r, nil
}

// BuildReport builds the report of task from its current rows. It is provisional unless task has a final status.
func (a *Analyzer) BuildReport(ctx context.Context, task domain.Task) (*report.Report, error) {
	return a.buildReport(ctx, task, func() error { return nil })
}

// BuildFinalReport builds the report of task, which job is finishing, and concurrently adds task to the trends.
// regressedCount is the number of items that task has changed to REGRESSED.
func (a *Analyzer) BuildFinalReport(
	ctx context.Context, job jobargs.Stage, task domain.Task,
) (r *report.Report, regressedCount int, err error) {
	var trends errgroup.Group
	trends.Go(func() (err error) {
		regressedCount, err = a.updateTrends(ctx, job)
		return err
	})
	r, err = a.buildReport(ctx, task, trends.Wait)
	err = cmp.Or(trends.Wait(), err)
	return r, regressedCount, err
}

// buildReport implements BuildReport for task. It calls waitForTrends before it reads the task's date range. The item
// states that it reads earlier are replaced whenever a stored report is loaded.
func (a *Analyzer) buildReport(
	ctx context.Context, task domain.Task, waitForTrends func() error,
) (*report.Report, error) {
	r, err := a.buildBaseReport(ctx, task)
	if err != nil {
		return nil, err
	}
	if err := a.addFieldSummaries(ctx, r); err != nil {
		return nil, err
	}
	switch {
	case task.Judge.IsQuestion():
		return r, nil
	case r.IsExtraction():
		return r, a.addPreviewRows(ctx, r)
	case r.FailureRate == nil:
		return r, nil
	}
	if err := a.addScenarioBreakdown(ctx, r); err != nil {
		return nil, err
	}
	if err := waitForTrends(); err != nil {
		return nil, err
	}
	if err := a.addHistory(ctx, r); err != nil {
		return nil, err
	}
	r.FinalizeItems()
	return r, nil
}

// buildBaseReport returns a report of task with only the counts, the improvement items and their examples.
func (a *Analyzer) buildBaseReport(ctx context.Context, task domain.Task) (*report.Report, error) {
	counts, err := a.db.CountResults(ctx, task.ID)
	if err != nil {
		return nil, err
	}
	r := report.BuildReport(task, counts)
	dividedCount, err := a.db.CountDividedDiagnoses(ctx, task.ID)
	if err != nil {
		return nil, err
	}
	r.SetDividedCount(dividedCount)
	// Before the REPORTING stage, only a subset of the findings is matched to items.
	if r.FailureRate != nil && (task.Stage == status.Reporting || task.Stage == status.Done) {
		if err := a.addRootCauses(ctx, r); err != nil {
			return nil, err
		}
	}
	examples, err := a.db.ListFailureExamples(ctx, task.ID, r.ListExampleQueries())
	if err != nil {
		return nil, err
	}
	if err := a.maskLegacyExamples(ctx, task, examples); err != nil {
		return nil, err
	}
	for _, example := range examples {
		r.AddExample(example)
	}
	return r, nil
}

// addRootCauses replaces the buckets of r with the items of the task's findings, if the task has findings.
func (a *Analyzer) addRootCauses(ctx context.Context, r *report.Report) error {
	if r.Task.Judge.IsOffline() {
		return nil
	}
	counts, err := a.db.CountFindings(ctx, r.Task.ID)
	if err != nil || len(counts) == 0 && r.FailureCount > 0 {
		return err
	}
	itemIDs := make([]string, len(counts))
	for index, count := range counts {
		itemIDs[index] = count.ItemID
	}
	storedByID, err := a.db.GetItemsByID(ctx, itemIDs)
	r.SetRootCauses(counts, storedByID)
	return err
}

// addPreviewRows adds the first maxPreviewRows extracted rows to r, the report of an extraction, and completes r.
func (a *Analyzer) addPreviewRows(ctx context.Context, r *report.Report) error {
	page, err := a.ListResults(ctx, r.Task, domain.ResultFilter{Status: string(domain.RowDiagnosed)}, 0, maxPreviewRows)
	if err != nil {
		return err
	}
	for _, result := range page.Results {
		if len(result.Diagnosis) == 0 {
			continue // the row was pruned
		}
		row := report.Row{Instance: result.Instance, ConversationID: result.ConversationID, Value: result.Diagnosis}
		r.Rows = append(r.Rows, row)
	}
	r.FinalizeItems()
	return nil
}

// FinishTask stores r and task.Status, advances the task from the stage of job to DONE and enqueues alerts. It does
// nothing if the task's stored number of diagnoses differs from task.Diagnosed, because r is then stale.
func (a *Analyzer) FinishTask(
	ctx context.Context, job jobargs.Stage, task domain.Task, r *report.Report, alerts ...jobargs.Alert,
) error {
	body, err := json.Marshal(r)
	if err != nil {
		return fmt.Errorf("encode the report of task %d: %w", task.ID, err)
	}
	return a.db.FinishTask(ctx, job, store.TaskCompletion{
		Status:         task.Status,
		DiagnosedCount: task.Diagnosed,
		FailureRate:    r.FailureRate,
		Report:         body,
		Alerts:         alerts,
	})
}

// RebuildReports builds and stores the missing reports of finished tasks. It starts with the oldest task, because each
// report is compared with the previous report.
func (a *Analyzer) RebuildReports(ctx context.Context) error {
	ctx, err := a.db.WithErasureGuard(ctx)
	if err != nil {
		return err
	}
	tasks, err := a.db.ListTasksWithoutReport(ctx)
	if err != nil {
		return err
	}
	for _, task := range tasks {
		r, err := a.BuildReport(ctx, task)
		if err != nil {
			return err
		}
		body, err := json.Marshal(r)
		if err != nil {
			return fmt.Errorf("encode the report of task %d: %w", task.ID, err)
		}
		if err := a.db.SaveReportJSON(ctx, task.ID, body); err != nil {
			return err
		}
	}
	return nil
}
