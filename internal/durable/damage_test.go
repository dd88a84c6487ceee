package durable

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/internal/durable/aof"
	"github.com/redkit/redkit/internal/durable/disk"
	"github.com/redkit/redkit/internal/durable/disk/disktest"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/persist"
)

// shortLog writes SET a, then a transaction that sets b and c. It returns the files before and after Close, and where each write ends.
func shortLog(t *testing.T) (killed, closed *disktest.FS, ends [2]int) {
	closed = new(disktest.FS)
	k := setup{}.open(t, closed)
	k.run(t, "SET a 1")
	ends[0] = len(closed.Files()[firstIncr])
	require.NoError(t, k.session.Transact(t.Context(), "test", keyspace.Rollback, nil, func() error {
		k.run(t, "SET b 2", "SET c 3")
		return nil
	}))
	ends[1], killed = len(closed.Files()[firstIncr]), closed.Kill()
	k.close(t)
	return killed, closed, ends
}

// refused checks that Open fails, names the file and changes nothing.
func refused(t *testing.T, fsys *disktest.FS, file string, context ...any) *FileError {
	t.Helper()
	before := fsys.Files()
	_, err := setup{}.try(fsys)
	var fault *FileError
	require.ErrorAs(t, err, &fault, context...)
	require.Equal(t, file, filepath.ToSlash(fault.File), context...)
	require.Equal(t, before, fsys.Files(), context...)
	return fault
}

func TestALogCutAtEveryByteLosesNothingFurther(t *testing.T) {
	_, ours, ends := shortLog(t)
	first := bare("SELECT 0", "SET a 1")
	redis := first + bare("MULTI", "SET b 2", "SET c 3", "EXEC")
	for log, ends := range map[string][2]int{ours.Files()[firstIncr]: ends, redis: {len(first), len(redis)}} {
		for size := range len(log) + 1 {
			fsys := put(t, ours.Kill(), firstIncr, log[:size]+strings.Repeat("\x00", size%2*100))
			k := setup{}.open(t, fsys)
			if kept := k.Status().TornTail; kept != "" {
				require.True(t, strings.HasSuffix(log[:size], strings.TrimRight(fsys.Files()[filepath.ToSlash(kept)], "\x00")))
			} else {
				require.True(t, size == 0 || log[size-1] == '\n', "the tail of %d bytes was not kept", size)
			}
			k.run(t, "SET d 4")
			fsys = fsys.Kill()
			k.close(t)
			want := "*4 $-1 $-1 $-1 $1 4"
			if size >= ends[1] {
				want = "*4 $1 1 $1 2 $1 3 $1 4"
			} else if size >= ends[0] {
				want = "*4 $1 1 $-1 $-1 $1 4"
			}
			for range 2 {
				require.Equal(t, want, setup{}.replies(t, fsys, "MGET a b c d")[0], "cut to %d", size)
			}
		}
	}
}

func TestEveryChangedByteIsNoticed(t *testing.T) {
	t.Parallel()
	killed, closed, ends := shortLog(t)
	for _, fsys := range []*disktest.FS{killed, closed} {
		for path, text := range fsys.Files() {
			for at := 0; at < len(text); at += stride() {
				for _, c := range []byte{text[at] ^ 1, text[at] ^ 0x20, '\n', '#', '*', 0} {
					// Only in the last batch can a zero be a write that was lost.
					last := path == firstIncr && (at >= ends[1] || fsys == killed && at >= ends[0])
					if c == text[at] || c == 0 && last || fsys == killed && !last {
						continue
					}
					fault := refused(t, put(t, fsys.Kill(), path, text[:at]+string([]byte{c})+text[at+1:]), path, "%q at %d", c, at)
					if path == firstIncr {
						require.ErrorIs(t, fault, persist.ErrCorrupt)
						require.LessOrEqual(t, fault.Offset, int64(at))
					}
				}
			}
		}
	}
}

func TestZerosAreDamageOnceTheyAreKnownToBeSynced(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fsys := new(disktest.FS)
		k := syncing(aof.FsyncEverySecond).open(t, fsys)
		k.run(t, "SET a "+strings.Repeat("x", 200), "SET b 2")
		holed := func() *disktest.FS {
			return put(t, fsys.Kill(), firstIncr, strings.Replace(fsys.Files()[firstIncr], strings.Repeat("x", 128), strings.Repeat("\x00", 128), 1))
		}
		assert.Equal(t, []string{":0"}, setup{}.replies(t, holed(), "DBSIZE"), "the sound batch after the hole goes too")
		time.Sleep(1100 * time.Millisecond)
		assert.EqualValues(t, aof.HeaderSize, refused(t, holed(), firstIncr).Offset)
		k.close(t)
	})
}

func TestDamageOfOtherKinds(t *testing.T) {
	_, ours, ends := shortLog(t)
	log := ours.Files()[firstIncr]
	const twoIncrements = "file appendonly.aof.1.incr.aof seq 1 type i\nfile appendonly.aof.2.incr.aof seq 2 type i\n"
	for name, files := range map[string][]string{
		"a batch is missing":         {firstIncr, log[:aof.HeaderSize] + log[ends[0]:]},
		"a byte is missing":          {firstIncr, log[:ends[0]-5] + log[ends[0]-4:]},
		"a length of Redis's grew":   {firstIncr, strings.Replace(bare("SET a 1", "SET b 2"), "$1", "$91", 1)},
		"a zero in Redis's log":      {firstIncr, bare("SET a 1") + "\x00" + bare("SET b 2", "SET c 3", "SET d 4")[1:]},
		"text at the end":            {firstIncr, log + "hello\r\n"},
		"MULTI is nested":            {firstIncr, bare("MULTI", "SET a 1", "MULTI", "SET b 1", "EXEC")},
		"EXEC is alone":              {firstIncr, bare("EXEC")},
		"SELECT is wrong":            {firstIncr, bare("SELECT x")},
		"a command is unknown":       {firstIncr, bare("SAT a 1")},
		"a command fails":            {firstIncr, bare("SET a 1", "LPUSH a 1")},
		"an earlier file is torn":    {firstIncr, log[:ends[1]-1], partStem + "2.incr.aof", log, manifestFile, twoIncrements},
		"the base is empty":          {firstBase, ""},
		"a file is missing":          {manifestFile, twoIncrements},
		"the manifest is empty":      {manifestFile, ""},
		"the manifest is cut":        {manifestFile, twoIncrements[:43]},
		"the manifest leaves":        {manifestFile, "file ../dump.rdb seq 1 type b\n"},
		"the manifest repeats files": {manifestFile, twoIncrements[:44] + twoIncrements[:44]},
	} {
		assert.ErrorIs(t, refused(t, put(t, ours.Kill(), files...), files[0], name), persist.ErrCorrupt, name)
	}
	require.NoError(t, ours.Remove(manifestFile))
	assert.ErrorIs(t, refused(t, ours, manifestFile), persist.ErrCorrupt)
	assert.ErrorIs(t, refused(t, put(t, new(disktest.FS), dumpFile, "REDIS0010"), dumpFile), persist.ErrCorrupt)
}

func TestCheckAndRepair(t *testing.T) {
	_, fsys, ends := shortLog(t)
	inspect := func() *Source { return must(openSource(t.Context(), fsys, "db", Names{}, nil)) }
	var done int64
	report, err := inspect().Check(t.Context(), func(n int64) { done = n })
	require.NoError(t, err)
	assert.Equal(t, Report{Commands: 3}, report)
	assert.Equal(t, inspect().Size(), done)
	assert.Zero(t, must(inspect().Repair(t.Context(), nil)))

	log, path := fsys.Files()[firstIncr], filepath.FromSlash(firstIncr)
	put(t, fsys, firstIncr, log[:ends[0]+9])
	assert.Equal(t, Report{Commands: 1, Tail: &Tail{path, int64(ends[0]), 9}}, must(inspect().Check(t.Context(), nil)))

	for _, damaged := range []string{strings.Replace(log, "b\r\n", "B\r\n", 1), log[:ends[0]] + bare("MULTI", "SET b 2", "LPUSH a 1", "EXEC")} {
		put(t, fsys, firstIncr, damaged)
		_, err = inspect().Check(t.Context(), nil)
		require.Equal(t, refused(t, fsys, firstIncr), err)
		repaired := must(inspect().Repair(t.Context(), nil))
		assert.EqualValues(t, len(damaged)-ends[0], repaired.Dropped)
		assert.Equal(t, damaged, fsys.Files()[filepath.ToSlash(repaired.Originals[0])])
		assert.Equal(t, []string{"*1 $1 a"}, setup{}.replies(t, fsys, "KEYS *"))
	}

	for _, file := range [][]string{{firstIncr, bare("ARSET a 0 x")}, {firstBase, "REDIS0010"}} {
		before := put(t, fsys, file...).Files()
		_, err = inspect().Repair(t.Context(), nil)
		assert.ErrorIs(t, err, ErrBeyondRepair)
		assert.Equal(t, file[0] == firstIncr, errors.Is(err, errors.ErrUnsupported))
		assert.Equal(t, before, fsys.Files())
	}
}

func TestRepairLocksWhatNoStoreHasLockedYet(t *testing.T) {
	const manifest = "file appendonly.aof.1.incr.aof seq 1 type i\n"
	for _, files := range [][]string{{singleFile, "*1"}, {firstIncr, "*1", manifestFile, manifest}} {
		fsys := put(t, new(disktest.FS), files...)
		source := must(openSource(t.Context(), fsys, "db", Names{}, nil))
		var opening error
		_, err := source.Repair(t.Context(), func(int64) { _, opening = setup{}.try(fsys) })
		require.NoError(t, err)
		assert.ErrorIs(t, opening, disk.ErrLocked)
	}
}
