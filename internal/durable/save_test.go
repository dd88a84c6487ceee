package durable

import (
	"bytes"
	"context"
	"io"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/command"
	"github.com/redkit/redkit/evict"
	"github.com/redkit/redkit/internal/codec"
	"github.com/redkit/redkit/internal/dispatch"
	"github.com/redkit/redkit/internal/heaptest"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/persist"
)

// configurations keep values compact, make them all large, and evict.
var configurations = []func(*keyspace.Settings){
	func(*keyspace.Settings) {},
	func(s *keyspace.Settings) {
		s.Limits = keyspace.Limits{}
		s.Limits.List.Fill, s.Limits.List.CompressDepth = 2, 1
	},
	func(s *keyspace.Settings) { s.MaxKeys, s.Eviction.Policy = 1500, evict.AllKeysAdaptive },
}

func TestRoundTrip(t *testing.T) {
	for i, from := range configurations {
		f := newFixture(t, from)
		f.mutator(uint64(i), 500).fill()
		f.millis.Add(50_000)
		file := f.save()
		for _, to := range configurations {
			other := newFixture(t, to)
			other.millis.Store(f.millis.Load())
			require.NoError(t, other.Set("replaced", "v"))
			require.NoError(t, other.load(file))
			require.Equal(t, f.digest(), other.digest())
		}
		require.Equal(t, f.digest(), newFixture(t).digestOf(file), "the file holds no key that was dead")
	}
	f := newFixture(t)
	require.Zero(t, f.digestOf(f.save()))
}

// The model is a digest taken before the snapshot. Between any two batches, and while one is held, keys change.
func TestSnapshotIsOneInstant(t *testing.T) {
	for seed := range uint64(12) {
		f := newFixture(t, configurations[seed%3])
		m := f.mutator(seed, []int{10, 50, 200, 500}[seed%4])
		m.fill()
		for range 3 {
			want, got := f.digest(), uint64(0)
			snap := must(f.store.Snapshot(t.Context(), nil))
			var batch keyspace.Batch
			for more := true; more; {
				more = must(snap.Next(&batch))
				for range m.IntN(12) {
					m.step()
				}
				f.millis.Add(100)
				for database, r := range batch.All() {
					got += codec.Digest(database, r)
				}
			}
			snap.Close()
			require.Equal(t, want, got, "seed %d", seed)
			require.NoError(t, f.store.Check(), "seed %d", seed)
		}
	}
}

func TestSaveIsOneInstantBesideWriters(t *testing.T) {
	for i, configure := range configurations {
		f := newFixture(t, configure)
		f.fillStrings(300, 5000, 0) // enough for two encoders
		f.mutator(0, 1000).fill()
		var stop atomic.Bool
		var writers sync.WaitGroup
		for seed := range uint64(2) {
			writers.Go(func() {
				for m := f.mutator(seed+1, 1000); !stop.Load(); {
					m.step()
				}
			})
		}
		var want, got []uint64
		for range 4 {
			var file bytes.Buffer
			err := Save(t.Context(), f.store, &file, SaveOptions{AtInstant: func(op *keyspace.Op) error {
				want = append(want, digestAt(op))
				return nil
			}})
			require.NoError(t, err)
			got = append(got, f.digestOf(file.Bytes()))
		}
		stop.Store(true)
		writers.Wait()
		require.Equal(t, want, got, "configuration %d", i)
	}
}

func digestAt(op *keyspace.Op) (digest uint64) {
	for _, database := range op.Databases() {
		_ = op.Use(database)
		for r := range op.All() {
			digest += codec.Digest(database, &r)
		}
	}
	return digest
}

func TestAHugeValueIsWrittenInPieces(t *testing.T) {
	f := newFixture(t)
	f.fillStrings(1, 1<<20, 0)
	for i := range 12_000 {
		member := strconv.Itoa(i * 7919)
		must(f.RPush("list", member, "a longer element "+member))
		must(f.SAdd("set", "member"+member))
		must(f.HSet("hash", "field"+member, member))
		must(f.ZAdd("zset", command.Z{Member: "member" + member, Score: float64(i)}))
	}
	want := f.digest()
	var file bytes.Buffer
	w := writerFunc(func(p []byte) (int, error) {
		require.LessOrEqual(t, len(p), chunkSize)
		must(f.HSet("hash", strconv.Itoa(file.Len()), "changed while it is written"))
		return file.Write(p)
	})
	require.NoError(t, Save(t.Context(), f.store, w, SaveOptions{Writer: persist.WriterOptions{NoCompression: true}}))
	require.Equal(t, want, f.digestOf(file.Bytes()))
}

// stall starts a save whose writer blocks until finish is called. It is for a synctest bubble.
func (f *fixture) stall(ctx context.Context, file io.Writer) (finish func() error) {
	gate, result := make(chan struct{}), make(chan error)
	w := writerFunc(func(p []byte) (int, error) {
		<-gate
		return file.Write(p)
	})
	go func() { result <- Save(ctx, f.store, w, SaveOptions{}) }()
	synctest.Wait()
	return func() error {
		close(gate)
		return <-result
	}
}

func TestAStalledWriterIsAbandoned(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const keys, size = 6000, 4000
		f := newFixture(t)
		f.fillStrings(keys, size, 0)
		var file bytes.Buffer
		finish := f.stall(t.Context(), &file)
		require.Greater(t, heaptest.Growth(func() { f.fillStrings(keys, size, 1) }), keys*size*9/10)
		require.Less(t, heaptest.Growth(func() { time.Sleep(time.Second) }), -keys*size*9/10)

		require.Equal(t, f.digest(), f.digestOf(f.save()), "the next one need not wait for that writer")
		require.ErrorIs(t, finish(), keyspace.ErrSnapshotStalled)
		require.ErrorIs(t, f.load(file.Bytes()), persist.ErrCorrupt)
	})
}

func TestASlowWriterThatKeepsLittleAliveMayFinish(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		f.fillStrings(1000, 1000, 0)
		want := f.digest()
		var file bytes.Buffer
		finish := f.stall(t.Context(), &file)
		f.fillStrings(1000, 1000, 1)

		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		require.ErrorIs(t, Save(ctx, f.store, io.Discard, SaveOptions{}), context.DeadlineExceeded, "a second one waits its turn")
		require.NoError(t, finish())
		require.Equal(t, want, f.digestOf(file.Bytes()))
	})
}

func TestCancelAndCloseDuringASave(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		f.fillStrings(2000, 1000, 0)
		ctx, cancel := context.WithCancel(t.Context())
		finish := f.stall(ctx, io.Discard)
		cancel()
		require.Equal(t, f.digest(), f.digestOf(f.save()))
		require.ErrorIs(t, finish(), context.Canceled)
		require.ErrorIs(t, Save(ctx, f.store, io.Discard, SaveOptions{}), context.Canceled)

		finish = f.stall(t.Context(), io.Discard)
		require.NoError(t, f.store.Close())
		require.ErrorIs(t, finish(), keyspace.ErrClosed)
		require.ErrorIs(t, Save(t.Context(), f.store, io.Discard, SaveOptions{}), keyspace.ErrClosed)
	})
}

func TestASaveWaitsForATransactionOrItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		f.fillStrings(2000, 1000, 0)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		finish := f.stall(ctx, io.Discard)
		var tx keyspace.Tx
		require.NoError(t, f.h.Transact(t.Context(), "Update", keyspace.Rollback, &tx, nil, func() error {
			inside := dispatch.Typed(f.h.In(&tx))
			require.NoError(t, inside.SwapDB(1, 2)) // which takes every lock
			require.ErrorIs(t, finish(), context.DeadlineExceeded)
			require.ErrorIs(t, Save(t.Context(), f.store, io.Discard, SaveOptions{}), keyspace.ErrInTransaction)
			require.ErrorIs(t, f.load(nil), keyspace.ErrInTransaction)
			return nil
		}))
	})
}

func TestAFailedSaveLeavesTheStoreUsable(t *testing.T) {
	f := newFixture(t)
	f.fillStrings(2000, 1000, 0)
	failing := writerFunc(func([]byte) (int, error) { return 0, errAbort })
	require.ErrorIs(t, Save(t.Context(), f.store, failing, SaveOptions{}), errAbort)
	require.ErrorIs(t, Save(t.Context(), f.store, io.Discard, SaveOptions{AtInstant: func(*keyspace.Op) error { return errAbort }}), errAbort)
	require.PanicsWithValue(t, errAbort, func() {
		_ = Save(t.Context(), f.store, writerFunc(func([]byte) (int, error) { panic(errAbort) }), SaveOptions{})
	})
	require.Equal(t, f.digest(), f.digestOf(f.save()))
}
