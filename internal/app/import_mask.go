package app

import (
	"github.com/checkup/checkup/internal/domain"
	"github.com/checkup/checkup/internal/report"
)

// MaskImport returns task.Import with the rejections and the collision ids masked as in the task's report.
func MaskImport(task domain.Task) domain.Import {
	masked := report.Report{Task: task}
	masked.MaskRejections()
	return masked.Task.Import
}
