package durable

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/internal/durable/disk/disktest"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/resp"
)

// redisLog returns the files of a log as Redis 8.8 writes it.
func redisLog(t *testing.T, lines ...string) []string {
	return []string{
		firstBase, snapshotOf(t, time.Now()),
		firstIncr, "#TS:1700000000\r\n" + bare(lines...),
		manifestFile, "file appendonly.aof.1.base.rdb seq 1 type b\nfile appendonly.aof.1.incr.aof seq 1 type i startoffset 0\n",
	}
}

// holdsThroughSwitches checks the value of k in both modes, in both orders, and with a power cut at any step.
func holdsThroughSwitches(t *testing.T, start *disktest.FS, value string) {
	rng := rand.New(rand.NewPCG(4, 0))
	for first := range 2 {
		fsys := start.Kill()
		var cuts []*disktest.FS
		fsys.Before = func(string, string) error {
			cuts = append(cuts, fsys.PowerCut(rng, 0.6))
			return nil
		}
		k := eitherMode(first).open(t, fsys)
		fsys.Before = nil
		k.close(t)
		for _, cut := range cuts {
			require.Equal(t, "$1 "+value, eitherMode(rng.Int()).replies(t, cut, "GET k")[0])
		}
		want := value
		for i := range 4 {
			reply := eitherMode(first+i+1).replies(t, fsys, "GET k", "APPEND k x")[0]
			require.Equal(t, want, strings.Fields(reply)[1])
			want += "x"
		}
	}
}

func TestDirectoriesOfRedis(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		snapshot := func(value string) string { return snapshotOf(t, time.Now(), "SET k "+value) }
		for _, files := range [][]string{
			{dumpFile, snapshot("1")},
			{singleFile, bare("SET k 1")},
			{singleFile, snapshot("0") + bare("INCR k")},
			{firstIncr, bare("SET k 1"), manifestFile, "file appendonly.aof.1.incr.aof seq 1 type i\n"},
			{"db/appendonlydir/old log", snapshot("0") + bare("INCR k"), manifestFile, "# a note\nfile \"old log\" seq 1 type b\n"},
		} {
			holdsThroughSwitches(t, put(t, new(disktest.FS), files...), "1")
		}

		// Redis saved, and logged more; and then it ran without its log.
		fsys := put(t, new(disktest.FS), dumpFile, snapshot("1"))
		time.Sleep(100 * time.Millisecond)
		holdsThroughSwitches(t, put(t, fsys, redisLog(t, "SET k 2")...), "2")
		time.Sleep(100 * time.Millisecond)
		holdsThroughSwitches(t, put(t, fsys, dumpFile, snapshot("2")), "2")
		_, err := setup{}.try(put(t, fsys, dumpFile, snapshot("3")))
		require.ErrorIs(t, err, ErrAmbiguous, "within one second, either may be the later")
		unsummed := strings.Replace(snapshot("2"), "\xfe", "\xf5\x0d#!lua name=l\n\xfe", 1)
		_, err = setup{}.try(put(t, fsys, dumpFile, unsummed[:len(unsummed)-len(noChecksum)]+noChecksum))
		require.ErrorIs(t, err, ErrAmbiguous, "a library is a difference too")
		time.Sleep(time.Second)
		_, err = setup{}.try(put(t, fsys, dumpFile, snapshotOf(t, time.Now())))
		require.ErrorIs(t, err, ErrAmbiguous, "Redis has ignored the log, and saved its empty start")
		holdsThroughSwitches(t, put(t, fsys, dumpFile, snapshot("3")), "3")
		setup{}.digest(t, fsys)
		assert.Contains(t, fsys.Files()["db/appendonlydir.superseded-1/appendonly.aof.1.incr.aof"], bare("SET k 2"))

		// Redis does not log a consumer that has got nothing.
		group := []string{"SET k 1", "XGROUP CREATE s g 0 MKSTREAM"}
		fsys = put(t, new(disktest.FS), redisLog(t, group...)...)
		put(t, fsys, dumpFile, snapshotOf(t, time.Now(), append(group, "XGROUP CREATECONSUMER s g c")...))
		assert.Equal(t, []string{":2"}, setup{}.replies(t, fsys, "DBSIZE"))

		// A snapshot from a machine whose clock is ahead is imported only once.
		fsys = put(t, new(disktest.FS), dumpFile, snapshotOf(t, time.Now().Add(time.Hour), "SET k 1"))
		setup{}.replies(t, fsys, "INCR k")
		time.Sleep(time.Second)
		holdsThroughSwitches(t, put(t, fsys, dumpFile, fsys.Files()[dumpFile]), "2")

		// Beside a log, its time proves nothing.
		fsys = put(t, new(disktest.FS), append(redisLog(t, "SET k 2"), dumpFile, snapshotOf(t, time.Now().Add(time.Hour), "SET k 1"))...)
		_, err = setup{}.try(fsys)
		require.ErrorIs(t, err, ErrAmbiguous)

		// Redis ignores a lone snapshot, and starts a log.
		fsys = new(disktest.FS)
		snapshotsOnly.replies(t, fsys, "SET k 1")
		_, err = snapshotsOnly.try(put(t, fsys, redisLog(t)...))
		require.ErrorIs(t, err, ErrAmbiguous)
		ours := fsys.Files()[dumpFile]
		assert.Equal(t, []string{"$1 2"}, snapshotsOnly.replies(t, put(t, fsys, redisLog(t, "SET k 2")...), "GET k"))
		assert.Equal(t, ours, fsys.Files()[dumpFile+".superseded-1"])
	})
}

func TestALogUnderAnotherNameIsNotOverlooked(t *testing.T) {
	for _, manifest := range []string{"db/appendonlydir/mine.aof.manifest", "db/appendonly.aof.manifest"} {
		fsys := put(t, new(disktest.FS), manifest, "file mine.aof.1.incr.aof seq 1 type i\n")
		_, err := setup{}.try(fsys)
		require.ErrorContains(t, err, "has another name or place")
		assert.Len(t, fsys.Files(), 1)
	}
	setup{}.digest(t, put(t, new(disktest.FS), "db/app.exe.manifest", "<assembly/>"))
}

func TestRedisAppendsToOurLog(t *testing.T) {
	killed, closed, ends := shortLog(t)
	more := bare("SELECT 0", "SET d 4")
	fsys := put(t, closed, firstIncr, closed.Files()[firstIncr]+more)
	setup{}.replies(t, fsys, "SET e 5")
	assert.Equal(t, []string{":5"}, setup{}.replies(t, fsys, "DBSIZE"))

	// Redis cuts a torn batch back to a whole command, which leaves its header wrong.
	log := killed.Files()[firstIncr]
	for _, more := range []string{more, bare("MULTI") + more + bare("SET d "+strings.Repeat("4", 200), "EXEC")} {
		fsys = put(t, killed.Kill(), firstIncr, log[:ends[0]+strings.Index(log[ends[0]:], "*")]+more)
		setup{}.replies(t, fsys, "SET e 5")
		assert.Equal(t, []string{":3", ":3"}, setup{}.replies(t, fsys, "DBSIZE", "EXISTS a d e"))
	}
}

func TestFormsThatLaterServersLog(t *testing.T) {
	replayed := func(lines ...string) (*kept, error) {
		return setup{}.try(put(t, new(disktest.FS), redisLog(t, lines...)...))
	}
	for logged, same := range map[string]string{
		"SET a 1;unlink a b":              "",
		"function flush":                  "",
		"BLPOP missing 0":                 "",
		"SET a 1 PXAT 5":                  "",
		"SET a 1;SET a 2 IFEQ 1 KEEPTTL":  "SET a 2",
		"SET a 1 PXAT 5;INCR a;PERSIST a": "SET a 2",
		"HSETEX h KEEPTTL FIELDS 2 f 1 g 2;HGETDEL h FIELDS 1 f":      "HSET h g 2",
		"MSETEX 2 a 1 b 2 NX PXAT 2000000000000;MSETEX 1 b 3 KEEPTTL": "SET a 1 PXAT 2000000000000;SET b 3 PXAT 2000000000000",
		"MULTI;SET a 1;SELECT 2;SET b 1;EXEC;SET c 1":                 "SET a 1;SELECT 2;MSET b 1 c 1",
	} {
		k, err := replayed(strings.Split(logged, ";")...)
		require.NoError(t, err, logged)
		lines := slices.Collect(strings.FieldsFuncSeq(same, func(r rune) bool { return r == ';' }))
		assert.Equal(t, newFixture(t).digestOf([]byte(snapshotOf(t, time.UnixMilli(startMillis), lines...))), k.digest(), logged)
		k.close(t)
	}
	lenient := string(resp.AppendCommand(nil, "RPUSH", "l", " 1", "", "-1")) + bare("SORT l STORE sorted")
	assert.Equal(t, []string{"*3 $2 -1 $0 $2 1"}, setup{}.replies(t, put(t, new(disktest.FS), singleFile, lenient), "LRANGE sorted 0 -1"))

	_, err := replayed("SELECT 16", "SET a 1")
	assert.ErrorIs(t, err, keyspace.ErrNoDatabase)
}
