package expire

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

const epoch = int64(1_800_000_000_000)

func FuzzModel(f *testing.F) {
	rng := rand.New(rand.NewPCG(5, 6))
	for range 20 {
		script := make([]byte, 600)
		for i := range script {
			script[i] = byte(rng.Uint32())
		}
		f.Add(script)
	}
	f.Fuzz(func(t *testing.T, script []byte) {
		var table Table[int]
		model, now := map[int]int64{}, epoch
		for ; len(script) >= 3; script = script[3:] {
			op, first, span := script[0], int(script[1])*3, int64(1)<<(script[2]%20)
			if op%4 == 0 {
				now += span / 16
				for key := range table.Sweep(now, math.MaxInt) {
					require.True(t, Passed(model[key], now))
					delete(model, key)
				}
				for key, deadline := range model {
					require.False(t, Passed(deadline, now), "key %d was left", key)
				}
			} else {
				for key := first; key < first+int(op/4); key++ {
					model[key] = now + span + int64(key*37)%span
					if op%4 == 1 {
						delete(model, key)
					}
					table.Set(key, model[key], now)
					require.Equal(t, model[key], table.Deadline(key))
				}
			}
			require.Len(t, model, table.Len())
			require.NoError(t, table.Check())
		}
	})
}

func TestSweepWorkFollowsTheKeysThatAreDue(t *testing.T) {
	var table Table[int]
	for key := range 100_000 {
		table.Set(key, epoch+3_600_000, epoch)
	}
	for key := range 100 {
		table.Set(-1-key, epoch+1000, epoch)
	}
	// A few steps for each dead key, of the thousands of ranges that there are.
	require.Len(t, slices.Collect(table.Sweep(epoch+1001, 400)), 100)
	require.Less(t, table.index.HeapSize(), 2*table.Len())
}

func TestRemovedKeysLeaveNothingBehind(t *testing.T) {
	var table Table[int]
	for key := range 50_000 {
		table.Set(key, epoch+3_600_000+int64(key), epoch)
		table.Set(key-100, None, epoch)
	}
	require.LessOrEqual(t, int(table.index.ranges), table.Len())
	for key := range 50_000 {
		table.Set(key, None, epoch)
	}
	require.Zero(t, table.HeapSize())
}

func TestStoppingASweepEarlyLosesNoKey(t *testing.T) {
	var table Table[int]
	for key := range 100 {
		table.Set(key, epoch+1, epoch)
	}
	for range table.Sweep(epoch+100, 10) {
		break
	}
	require.Len(t, slices.Collect(table.Sweep(epoch+100, math.MaxInt)), 99)
}

func TestTheLastMillisecondIsADeadline(t *testing.T) {
	var table Table[int]
	table.Set(1, math.MaxInt64, epoch)
	require.Greater(t, table.Next(), epoch)
	require.False(t, table.Dead(1, math.MaxInt64))
}

func BenchmarkSetAndSweep(b *testing.B) {
	var table Table[int]
	rng, now := rand.New(rand.NewPCG(1, 1)), epoch
	for i := 0; b.Loop(); i++ {
		table.Set(i, now+1+rng.Int64N(2000), now)
		if i%1000 == 0 {
			now++
			for range table.Sweep(now, math.MaxInt) {
			}
		}
	}
}

func TestNothingIsDueAtTimeZero(t *testing.T) {
	var table Table[string]
	require.Empty(t, slices.Collect(table.Sweep(0, math.MaxInt)))
	table.Set("k", 1, 0)
	require.Empty(t, slices.Collect(table.Sweep(0, math.MaxInt)))
	require.Equal(t, []string{"k"}, slices.Collect(table.Sweep(2, math.MaxInt)))
}
