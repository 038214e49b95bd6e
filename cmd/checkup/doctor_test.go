package main_test

import (
	"testing"

	"github.com/checkup/checkup/internal/testutil"
	"github.com/checkup/checkup/internal/testutil/fakellm"
	"github.com/checkup/checkup/internal/testutil/testenv"
)

func TestDoctor_ChecksModel(t *testing.T) {
	f := newFixture(t, fakellm.Options{})
	f.RunProcess(exitFailure, "OPENAI_API_KEY=wrong", "doctor", "--json")

	f.setProviderHook(newFixedReplyHook(doctorReply))
	output := f.RunProcess(exitSuccess, "doctor").GetStdout()
	testutil.AssertContains(t, "stdout", output, "2 valid rows of 2")
	testutil.AssertNotContains(t, "stdout", output, testenv.APIKey)
}
