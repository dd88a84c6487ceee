package clock

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestAgreesWithTheSystemClockToTheMillisecond(t *testing.T) {
	var c Clock
	for i := range 300_000 {
		if i%50_000 == 0 {
			time.Sleep(3 * time.Millisecond) // nothing refreshes the reading meanwhile, as in a frozen process
		}
		before := time.Now().UnixMilli()
		got := c.Now()
		if after := time.Now().UnixMilli(); got < before || got > after {
			require.Failf(t, "wrong time", "%d is not within %d..%d", got, before, after)
		}
	}
}

func TestACounterThatWentBackwardsIsNotTrusted(t *testing.T) {
	var c Clock
	c.millis.Store(1)
	c.until.Store(cycles() + 1<<40)
	require.Greater(t, c.Now(), int64(1))
}

func TestFollowsASynctestBubble(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var c Clock
		for range 1000 {
			time.Sleep(time.Hour)
			require.Equal(t, time.Now().UnixMilli(), c.Now())
		}
	})
}

func BenchmarkNow(b *testing.B) {
	var c Clock
	for b.Loop() {
		c.Now()
	}
}
