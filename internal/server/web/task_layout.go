package web

import (
	"fmt"

	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/status"
)

// Values of taskLayout.ActiveTab. The template "task-header" uses the same strings.
const (
	tabReport     = "report"
	tabResults    = "results"
	tabReview     = "review"
	tabFailedRows = "failed"
)

// A taskLayout is the data of the header and the tabs that all pages of a task share.
type taskLayout struct {
	Task      domain.Task
	ActiveTab string
}

func (l taskLayout) GetTaskURL() string { return formatTaskURL(l.Task.ID) }

func (l taskLayout) GetResultURL(instanceID int64) string {
	return formatResultURL(l.Task.ID, instanceID)
}

func (l taskLayout) IsFinished() bool { return l.Task.Stage == status.Done }

func (l taskLayout) formatTitle(pageName string) string {
	return fmt.Sprintf("%s · Task %d", pageName, l.Task.ID)
}
