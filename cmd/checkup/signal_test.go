package main_test

import (
	"strings"
	"syscall"
	"testing"

	"github.com/checkup/checkup/internal/testutil"
	"github.com/checkup/checkup/internal/testutil/fakellm"
	"github.com/checkup/checkup/internal/testutil/testenv"
)

func TestSignal_StopsWorker(t *testing.T) {
	t.Parallel()
	tests := []struct {
		name, command          string
		signal                 syscall.Signal
		sendTwice              bool
		expectedExitCode       int
		expectedOutput         string
		expectedDiagnosedCount int64
	}{
		{
			name:                   "SIGINT",
			command:                "resume",
			signal:                 syscall.SIGINT,
			expectedExitCode:       exitFailure,
			expectedOutput:         "checkup resume 1",
			expectedDiagnosedCount: batchSize * requestCountWhenBlocked,
		},
		{
			name:                   "SIGINT twice",
			command:                "resume",
			signal:                 syscall.SIGINT,
			sendTwice:              true,
			expectedExitCode:       exitFailure,
			expectedOutput:         "checkup resume 1",
			expectedDiagnosedCount: batchSize * unblockedRequestCount,
		},
		{
			name:                   "SIGTERM",
			command:                "worker",
			signal:                 syscall.SIGTERM,
			expectedExitCode:       exitSuccess,
			expectedOutput:         "start `checkup worker` again",
			expectedDiagnosedCount: batchSize * requestCountWhenBlocked,
		},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			f := newFixture(t, fakellm.Options{})
			blocker := f.blockAfterTwoRequests()
			f.RunProcess(exitSuccess, "submit", f.WriteConversations(1, 80))
			process := f.StartProcess(test.command)
			blocker.WaitUntilBlocked(testenv.Concurrency)
			process.SendSignal(test.signal)
			process.RequireOutput("4 requests in flight")
			if test.sendTwice {
				process.SendSignal(test.signal)
			} else {
				blocker.ReleaseRequests()
			}
			process.RequireExit(test.expectedExitCode).RequireOutput(test.expectedOutput)
			testutil.AssertEqual(t, "diagnosed count", test.expectedDiagnosedCount, f.getTask(1).Diagnosed)
			testutil.AssertEqual(t, "request count", requestCountWhenBlocked, f.Provider.GetStats().Requests)

			f.RunProcess(exitSuccess, "resume")
			f.verifyTask(1, 80)
		})
	}
}

func TestSignal_StopsWorkerWithoutDatabase(t *testing.T) {
	f, server := newPrivateServerFixture(t, fakellm.Options{})
	// With CHECKUP_DATABASE_URL, the worker does not restart the server.
	f.Environ = append(f.Environ, "CHECKUP_DATABASE_URL="+f.DatabaseURL)
	blocker := f.blockAfterTwoRequests()
	f.RunProcess(exitSuccess, "submit", f.WriteConversations(1, 80))
	worker := f.StartWorker()
	blocker.WaitUntilBlocked(testenv.Concurrency)
	testutil.RequireNoError(t, syscall.Kill(readPostgresPID(t, server.HomeDirectory), syscall.SIGINT))
	worker.RequireOutput("database operation failed; retrying")

	worker.SendSignal(syscall.SIGTERM)
	worker.RequireOutput("4 requests in flight")
	worker.SendSignal(syscall.SIGTERM)
	worker.RequireExit(exitSuccess)

	testutil.RequireNoError(t, server.EnsureRunning(t.Context()))
	blocker.ReleaseRequests()
	f.RunProcess(exitSuccess, "resume")
	f.verifyTask(1, 80)
}

func TestSignal_InterruptsStdinRead(t *testing.T) {
	f := newFixture(t, fakellm.Options{})
	// The input exceeds the pipe's buffer, so the signal is sent only after the import has started to read.
	process := f.startProcessWithOpenStdin(strings.Repeat(formatChatLine("a", 1), 2000), "run", "-")
	process.SendSignal(syscall.SIGINT)
	process.RequireExit(exitFailure).RequireOutput("interrupted")
}

func TestImport_DatabaseErrorInterruptsStdinRead(t *testing.T) {
	f := newFixture(t, fakellm.Options{})
	f.Environ = append(f.Environ, "CHECKUP_DATABASE_URL=postgres://:invalid-port")
	process := f.startProcessWithOpenStdin("", "import", "-")
	process.RequireExit(exitFailure).RequireOutput("not a Postgres URL")
}
