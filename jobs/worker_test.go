package jobs

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/checkup/checkup/internal/testutil"
)

func TestWithIdleTimeout_StartsAfterLastJob(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		isBusy := func() bool { return time.Since(start) < 59*time.Second }
		ctx, cancel := withIdleTimeout(t.Context(), 2*time.Second, isBusy)
		defer cancel()
		<-ctx.Done()
		testutil.AssertEqual(t, "duration until the cancellation", 62*time.Second, time.Since(start))
	})
}
