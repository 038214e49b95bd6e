package auth

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/checkup/checkup/internal/testutil"
)

func TestThrottle_AllowsBurstAndThenOneAttemptPerInterval(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		throttle := newThrottle()
		countAllowedAttempts := func(isValid bool) (allowedCount int) {
			for range 100 {
				if throttle.allowAttempt("192.0.2.1:1", isValid) {
					allowedCount++
				}
			}
			return allowedCount
		}
		testutil.AssertEqual(t, "valid attempts", 100, countAllowedAttempts(true))
		testutil.AssertEqual(t, "first burst", MaxFailureBurst, countAllowedAttempts(false))
		testutil.AssertEqual(t, "valid attempts while throttled", 0, countAllowedAttempts(true))
		time.Sleep(RetryInterval)
		testutil.AssertEqual(t, "attempts after one interval", 1, countAllowedAttempts(false))
		time.Sleep(time.Hour)
		testutil.AssertEqual(t, "second burst", MaxFailureBurst, countAllowedAttempts(false))
	})
}

func TestGetClientNetwork(t *testing.T) {
	for _, test := range []struct {
		first, second string
		expected      bool
	}{
		{"192.0.2.1:1", "[::ffff:192.0.2.1]:2", true},
		{"192.0.2.1:1", "192.0.2.2:1", false},
		{"127.0.0.2:1", "[::1]:1", true},
		{"[2001:db8::1]:1", "[2001:db8::2]:1", true},
		{"[2001:db8::1]:1", "[2001:db8:0:1::1]:1", false},
	} {
		actual := getClientNetwork(test.first) == getClientNetwork(test.second)
		testutil.AssertEqual(t, test.first+" equals "+test.second, test.expected, actual)
	}
}
