package main

import (
	"fmt"
	"time"

	"github.com/checkup/checkup/internal/testutil/fakellm"
)

func measureSmallTask() {
	const runCount = 7
	f := newFixture(fakellm.Options{})
	defer f.Close()
	input := f.writeInput(10, generateShortConversation)
	printMeasurement("run, 10 conversations, no database yet", "%s", f.runTask(input))
	runDuration := measureMedian(runCount, func() time.Duration { return f.runTask(input, "--fresh").duration })
	printMeasurement("run, 10 conversations, database stopped", "%s", runDuration)
	statusDuration := measureMedian(runCount, func() time.Duration { return f.runCheckup("status").duration })
	printMeasurement("status, database stopped", "%s", statusDuration)

	database := f.startDatabase()
	defer database.Close()
	f.measureReadCommands()
}

func measureTaskHistory() {
	const taskCount = 1000
	f := newFixture(fakellm.Options{})
	defer f.Close()
	database := f.startDatabase()
	defer database.Close()
	input := f.writeInput(40, generateShortConversation)
	for range taskCount - 1 {
		f.runTask(input, "--agent", "shop")
	}
	printMeasurement("run, 40 conversations, as task 1,000", "%s", f.runTask(input, "--agent", "shop", "--fresh"))
	f.measureReadCommands()
	f.measureEndpoints(taskCount, false)
}

func measureLargeTask() {
	baseline := measureBaselineTask()
	f := newFixture(fakellm.Options{})
	defer f.Close()
	large := f.measureTask(*largeRowCount)
	durationRatio := large.duration.Seconds() / baseline.duration.Seconds()
	printMeasurement("ten times the conversations", "%.1fx the time", durationRatio)

	database := f.startDatabase()
	defer database.Close()
	f.measureReadCommands()
	// The endpoints are measured while the server's worker runs a second task at the latency of a fast provider.
	f.provider.UpdateOptions(func(options *fakellm.Options) { options.Latency = 200 * time.Millisecond })
	f.runCheckup("submit", "--all", "--fresh")
	f.measureEndpoints(1, true)
}

// measureBaselineTask measures a task with a tenth of the large task's conversations, in a separate database.
func measureBaselineTask() measurement {
	f := newFixture(fakellm.Options{})
	defer f.Close()
	return f.measureTask(*largeRowCount / 10)
}

// measureTask runs a task of rowCount short conversations and prints its measurement.
func (f *fixture) measureTask(rowCount int) measurement {
	run := f.runTask(f.writeInput(rowCount, generateShortConversation))
	label := fmt.Sprintf("run, %d conversations", rowCount)
	printMeasurement(label, "%s, %.0f rows/s", run, run.computeRowsPerSecond(rowCount))
	return run
}
