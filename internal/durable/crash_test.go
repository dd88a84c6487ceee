package durable

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/internal/durable/aof"
	"github.com/redkit/redkit/internal/durable/disk"
	"github.com/redkit/redkit/internal/durable/disk/disktest"
	"github.com/redkit/redkit/internal/keyspace"
)

var errDisk = errors.New("the disk has failed")

// life takes a directory through everything that can happen to one, and carries on
// after errors. It notes each state of the store, and which of them must survive.
type life struct {
	t      *testing.T
	fs     *disktest.FS
	policy aof.Fsync
	k      *kept

	states         []uint64
	killed, unlit  atomic.Int64 // the first state that may be found after a kill, and after a power cut
	whileSaving    atomic.Bool
	writes, failed int
}

// newLife starts from an old single-file log with a torn tail. Before hears of every change to the files.
func newLife(t *testing.T, policy aof.Fsync, before func(l *life, step string) error) *life {
	l := &life{t: t, policy: policy, fs: put(t, new(disktest.FS), singleFile, bare("SET old 1", "INCR old")+"*2\r\n$4\r\nIN")}
	l.states = []uint64{setup{}.digest(t, l.fs.Kill())}
	l.fs.Before = func(op, path string) error {
		// The first temporary file after a job's instant is its snapshot.
		if op == "write" && strings.Contains(path, disk.TempPrefix) && l.whileSaving.Load() && l.snapshotting() {
			l.whileSaving.Store(false)
			l.write(2)
		}
		return before(l, op+" "+path)
	}
	return l
}

func (l *life) snapshotting() bool {
	s := l.k.Status()
	return s.Save.Running || s.Rewrite.Running && l.k.journal.Load().Size() == aof.HeaderSize
}

// note records the present state, and says whether it is safe from a kill and from a power cut.
func (l *life) note(killed, unlit bool) {
	if digest := l.k.digest(); digest != l.states[len(l.states)-1] {
		l.states = append(l.states, digest)
	}
	l.promise(killed, unlit)
}

func (l *life) promise(killed, unlit bool) {
	if killed {
		l.killed.Store(int64(len(l.states) - 1))
	}
	if unlit {
		l.unlit.Store(int64(len(l.states) - 1))
	}
}

// write makes changes that show if they are applied twice, or only in part.
func (l *life) write(n int) {
	for range n {
		l.writes++
		s, text := l.k.session, strconv.Itoa(l.writes)
		err := s.Transact(l.t.Context(), "test", keyspace.Rollback, nil, func() error {
			err := l.k.do("APPEND", "text", text)
			if l.writes%2 == 0 {
				err = errors.Join(err, l.k.do("SELECT", strconv.Itoa(l.writes%3)), l.k.do("RPUSH", "list", strings.Repeat(text, 40)))
			}
			return err
		})
		logged := l.check(err) && !l.k.config.SnapshotsOnly
		l.note(logged, logged && l.policy == aof.FsyncAlways)
	}
}

func (l *life) check(err error) bool {
	if err != nil {
		assert.ErrorIs(l.t, err, errDisk)
		l.failed++
	}
	return err == nil
}

func (l *life) open(snapshotsOnly bool) {
	s := setup{Config: Config{Fsync: l.policy, SnapshotsOnly: snapshotsOnly}}
	k, err := s.try(l.fs)
	if !l.check(err) {
		k = s.open(l.t, l.fs)
	}
	require.Contains(l.t, l.states[l.killed.Load():], k.digest(), "reopening has lost something")
	l.k, l.states = k, append(l.states, k.digest())
	l.promise(true, true)
}

func (l *life) close() {
	ok := l.check(l.k.Close())
	l.promise(ok, ok)
}

func (l *life) beside(job func() error) (ok bool) {
	l.whileSaving.Store(true)
	defer l.whileSaving.Store(false)
	return l.check(job())
}

func (l *life) load(key string) {
	file := snapshotOf(l.t, time.UnixMilli(startMillis), "SET "+key+" loaded")
	if l.check(Replace(l.t.Context(), l.k.Directory, l.k.h, loading(file))) {
		l.note(true, true)
		return
	}
	require.Equal(l.t, l.states[len(l.states)-1], l.k.digest(), "a failed load has changed the store")
	if s := l.k.Status(); s.LogErr != nil || s.Save.Err != nil { // the files may hold either
		l.states = append(l.states, newFixture(l.t).digestOf([]byte(file)), l.k.digest())
	}
}

func (l *life) run() {
	ctx := l.t.Context()
	l.open(false)
	l.write(3)
	synced := l.check(l.k.Sync(ctx))
	l.promise(synced, synced)
	l.write(1)
	l.beside(func() error { return l.k.Rewrite(ctx) })
	l.write(2)
	l.beside(func() error { return l.k.Save(ctx) })
	l.load("first")
	l.write(2)
	l.close()

	l.open(false)
	l.write(2)
	l.close()

	l.open(true)
	l.write(1)
	if saved := len(l.states) - 1; l.beside(func() error { return l.k.Save(ctx) }) {
		l.killed.Store(int64(saved))
		l.unlit.Store(int64(saved))
	}
	l.load("second")
	l.write(1)
	l.close()

	l.open(false)
	l.write(2)
	l.close()
}

// crash is what a crash has left, and the first state that it may hold.
type crash struct {
	fs    *disktest.FS
	first int64
	when  string
}

func (l *life) crashes(rng *rand.Rand, when string) []crash {
	killed, unlit := l.killed.Load(), l.unlit.Load()
	return []crash{
		{l.fs.Kill(), killed, "killed before " + when},
		{l.fs.PowerCut(rng, 0), unlit, "everything unsynced lost before " + when},
		{l.fs.PowerCut(rng, 0.6), unlit, "some of it lost before " + when},
	}
}

// recovers checks that a crash opens to an allowed state, and that a power cut straight afterwards keeps that state.
func (l *life) recovers(c crash, s setup) uint64 {
	k, err := s.try(c.fs)
	require.NoError(l.t, err, c.when)
	digest := k.digest()
	require.Contains(l.t, l.states[c.first:], digest, c.when)
	c.fs.Before = nil
	again := c.fs.PowerCut(rand.New(rand.NewPCG(digest, 0)), 0)
	k.close(l.t)
	source, err := openSource(l.t.Context(), again, "db", Names{}, nil)
	require.NoError(l.t, err, c.when)
	second, err := source.digest(l.t.Context(), time.UnixMilli(startMillis))
	require.NoError(l.t, err, c.when)
	require.Equal(l.t, digest, second.exact, c.when)
	return digest
}

func eachPolicy(t *testing.T, test func(*testing.T, aof.Fsync)) {
	for name, policy := range map[string]aof.Fsync{"always": aof.FsyncAlways, "never": aof.FsyncNever} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			synctest.Test(t, func(t *testing.T) { test(t, policy) })
		})
	}
}

// stride is how far an exhaustive test moves at a time. With -short it takes a sample.
func stride() int {
	if testing.Short() {
		return 7
	}
	return 1
}

func eitherMode(i int) setup { return setup{Config: Config{SnapshotsOnly: i%2 == 0}} }

func TestACrashAtEveryStepKeepsWhatWasAcknowledged(t *testing.T) {
	eachPolicy(t, func(t *testing.T, policy aof.Fsync) {
		rng := rand.New(rand.NewPCG(1, uint64(policy)))
		var mu sync.Mutex
		var crashes []crash
		l := newLife(t, policy, func(l *life, step string) error {
			mu.Lock()
			defer mu.Unlock()
			crashes = append(crashes, l.crashes(rng, fmt.Sprint(len(crashes)/3, " ", step))...)
			return nil
		})
		l.run()
		require.Zero(t, l.failed)
		require.Equal(t, 20, l.writes, "some were to be made during saves")
		require.Greater(t, len(crashes), 400)
		for i := 0; i < len(crashes); i += stride() {
			c := crashes[i]
			// Now and then, the power also fails at every step of the recovery.
			var nested []crash
			if i%23 == 0 {
				c.fs.Before = func(op, path string) error {
					nested = append(nested, crash{c.fs.PowerCut(rng, 0.6), c.first, c.when + ", then before " + op + " " + path})
					return nil
				}
				if strings.HasPrefix(c.when, "killed") {
					c.first = crashes[i+1].first
				}
			}
			l.recovers(c, eitherMode(i))
			for _, c := range nested {
				l.recovers(c, eitherMode(rng.Int()))
			}
		}
	})
}

func TestAFailureAtEveryStepAcknowledgesNothingThatIsLost(t *testing.T) {
	eachPolicy(t, func(t *testing.T, policy aof.Fsync) {
		rng, noticed := rand.New(rand.NewPCG(2, uint64(policy))), 0
		for at := int64(1); ; at += int64(stride()) {
			var steps atomic.Int64
			var crashes []crash
			var mu sync.Mutex
			l := newLife(t, policy, func(l *life, step string) error {
				mu.Lock()
				defer mu.Unlock()
				n := steps.Add(1)
				if n == at {
					return errDisk
				}
				if n == at+1 || n == at+2+at%12 {
					crashes = append(crashes, l.crashes(rng, fmt.Sprint(step, ", after failing step ", at))[(at+n)%3])
				}
				return nil
			})
			if l.run(); steps.Load() < at {
				require.Greater(t, noticed, 100/stride())
				return
			}
			noticed += min(1, l.failed)
			for _, c := range append(crashes, l.crashes(rng, fmt.Sprint("the end, after failing step ", at))[1]) {
				l.recovers(c, eitherMode(rng.Int()))
			}
		}
	})
}

// Each writer counts in a key of its own, while rewrites go on and the power fails again and again.
func TestConcurrentWritersLoseNothing(t *testing.T) {
	const writers, rounds = 20, 150
	fsys := new(disktest.FS)
	k := setup{}.open(t, fsys)
	var acknowledged [writers]atomic.Int64
	var group sync.WaitGroup
	for w := range writers {
		group.Go(func() {
			for range rounds {
				acknowledged[w].Store(must(k.cmd.Incr(strconv.Itoa(w))))
				runtime.Gosched()
			}
		})
	}
	group.Go(func() {
		for acknowledged[0].Load() < rounds {
			assert.NoError(t, k.Rewrite(t.Context()))
			assert.NoError(t, k.Sync(t.Context()))
		}
	})
	rng := rand.New(rand.NewPCG(3, 0))
	for done := false; !done; {
		var least [writers]int64
		done = true
		for w := range least {
			least[w] = acknowledged[w].Load()
			done = done && least[w] == rounds
		}
		after := setup{}.open(t, fsys.PowerCut(rng, 0.6))
		for w, want := range least {
			found := must(after.cmd.IncrBy(strconv.Itoa(w), 0))
			require.GreaterOrEqual(t, found, want)
			require.LessOrEqual(t, found, acknowledged[w].Load()+1)
		}
		after.close(t)
	}
	group.Wait()
	k.close(t)
}
