package redkit_test

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"io"
	"math/rand/v2"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
)

const snapshotKeys = 1_000_000

func snapshotKey(dst []byte, i int) []byte { return fmt.Appendf(dst[:0], "key:%012d", i) }

// snapshotStore holds keys of 16 bytes with values of 32.
func snapshotStore(b *testing.B, keys int, ttls bool) *redkit.DB {
	db, err := redkit.Open(redkit.Options{})
	require.NoError(b, err)
	b.Cleanup(func() { require.NoError(b, db.Close()) })
	var key []byte
	var random [16]byte
	var value [32]byte
	source := rand.NewChaCha8([32]byte{})
	for i := 0; i < keys && err == nil; i++ {
		_, _ = source.Read(random[:])
		hex.Encode(value[:], random[:])
		if key = snapshotKey(key, i); ttls {
			err = db.SetExBytes(key, value[:], time.Hour+time.Duration(random[0])*time.Minute)
		} else {
			err = db.SetBytes(key, value[:])
		}
	}
	require.NoError(b, err)
	return db
}

func BenchmarkSnapshot(b *testing.B) {
	for _, ttls := range []bool{false, true} {
		path := filepath.Join(b.TempDir(), "dump.rdb")
		b.Run(fmt.Sprintf("TTLs=%v/save", ttls), func(b *testing.B) {
			db := snapshotStore(b, snapshotKeys, ttls)
			b.Run("Discard", func(b *testing.B) {
				for b.Loop() {
					require.NoError(b, db.WriteSnapshot(b.Context(), io.Discard))
				}
			})
			b.Run("File", func(b *testing.B) {
				for b.Loop() {
					require.NoError(b, db.SaveFile(b.Context(), path))
				}
			})
		})
		b.Run(fmt.Sprintf("TTLs=%v/load", ttls), func(b *testing.B) {
			var file bytes.Buffer
			db := snapshotStore(b, snapshotKeys, ttls)
			require.NoError(b, db.WriteSnapshot(b.Context(), &file))
			for b.Loop() {
				b.StopTimer()
				require.NoError(b, db.FlushAll())
				runtime.GC()
				b.StartTimer()
				require.NoError(b, db.LoadSnapshot(b.Context(), bytes.NewReader(file.Bytes())))
			}
		})
	}
}

// BenchmarkStreamSnapshot saves and loads one stream of a million entries with two fields each.
func BenchmarkStreamSnapshot(b *testing.B) {
	db := snapshotStore(b, 0, false)
	for i := range snapshotKeys {
		if _, err := db.Do(b.Context(), "XADD", "s", "*", "user", strconv.Itoa(i), "event", "page:"+strconv.Itoa(i%1000)); err != nil {
			b.Fatal(err)
		}
	}
	var file bytes.Buffer
	require.NoError(b, db.WriteSnapshot(b.Context(), &file))
	b.Run("save", func(b *testing.B) {
		for b.Loop() {
			require.NoError(b, db.WriteSnapshot(b.Context(), io.Discard))
		}
	})
	b.Run("load", func(b *testing.B) {
		for b.Loop() {
			require.NoError(b, db.LoadSnapshot(b.Context(), bytes.NewReader(file.Bytes())))
		}
	})
}

// BenchmarkWriteDuringSnapshot times each Set of one writer that never rests.
func BenchmarkWriteDuringSnapshot(b *testing.B) {
	db := snapshotStore(b, snapshotKeys, false)
	waits := make([]time.Duration, 0, 1<<23)
	var stop atomic.Bool
	var writer sync.WaitGroup
	writer.Go(func() {
		key, value := []byte(nil), make([]byte, 32)
		for !stop.Load() && len(waits) < cap(waits) {
			key = snapshotKey(key, rand.IntN(snapshotKeys))
			start := time.Now()
			if err := db.SetBytes(key, value); err != nil {
				b.Error(err)
			}
			waits = append(waits, time.Since(start))
		}
	})
	for b.Loop() {
		require.NoError(b, db.WriteSnapshot(b.Context(), io.Discard))
	}
	stop.Store(true)
	writer.Wait()
	slices.Sort(waits)
	b.ReportMetric(float64(len(waits)/b.N), "writes/op")
	b.ReportMetric(float64(waits[len(waits)-1-len(waits)/10_000].Microseconds()), "p99.99-µs")
	b.ReportMetric(float64(waits[len(waits)-1].Microseconds()), "max-µs")
}
