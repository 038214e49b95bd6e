package riverops

import "github.com/checkup/checkup/jobs/jobargs"

// HasAssemblyJobSQL is the condition that an assembly job is unfinished.
const HasAssemblyJobSQL = `EXISTS (
	SELECT FROM checkup.river_job WHERE queue = '` + jobargs.AssemblyQueue + `' AND ` + isUnfinishedSQL + `)`
