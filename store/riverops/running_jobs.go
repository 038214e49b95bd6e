package riverops

import "github.com/checkup/checkup/jobs/jobargs"

// BuildTaskRunningSQL returns the condition that the worker in workerIDColumn runs a job of the task in taskIDColumn.
func BuildTaskRunningSQL(taskIDColumn, workerIDColumn string) string {
	return `EXISTS (
		SELECT FROM checkup.river_job
		WHERE state = 'running' AND queue = '` + jobargs.TaskQueuePrefix + `' || ` + taskIDColumn + `
			AND ` + jobOwnerSQL + ` = ` + workerIDColumn + `)`
}
