package durable

import (
	"errors"
	"fmt"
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
	"github.com/redkit/redkit/persist"
	"github.com/redkit/redkit/resp"
)

const (
	arrayValue = "\x01\x00\x00\x00\x01x"
	noChecksum = "\x00\x00\x00\x00\x00\x00\x00\x00"
	// arrayFile holds the array "a" and the string "k".
	arrayFile    = "REDIS0014\x1c\x01a" + arrayValue + "\x00\x01k\x011\xff" + noChecksum
	arrayPayload = "\x1c" + arrayValue + "\x0e\x00" + noChecksum
)

func (s setup) skipping(into *[]string) setup {
	s.Skip = func(what *persist.UnsupportedError) {
		if what.HasKey {
			*into = append(*into, fmt.Sprintf("%d %s: %s", what.DB, what.Key, what.Type))
		} else {
			*into = append(*into, what.Type)
		}
	}
	return s
}

func splitLines(text string) []string {
	return slices.Collect(strings.FieldsFuncSeq(text, func(r rune) bool { return r == ';' }))
}

func TestCommandsOnSkippedKeys(t *testing.T) {
	const nacked, producers = "stream with NACKed entries", "stream with idempotent producers"
	for _, c := range []struct{ logged, same, skipped string }{
		{"ARSET a 0 x;PEXPIREAT a 2000000000000;SET k 1", "SET k 1", "0 a: array"},
		{"ARSET a 0 x;DEL a;RPUSH a 1", "RPUSH a 1", ""},
		{"ARSET a 0 x;SET a 1;INCR a", "SET a 2", ""},
		{"ARSET a 0 x;FLUSHDB;SADD a 1", "SADD a 1", ""},
		{"SET b old;ARSET a 0 x;RENAME a b;SET a new", "SET a new", "0 b: array"},
		{"SET b old;ARSET a 0 x;COPY a b REPLACE;MOVE a 1;SWAPDB 1 2", "", "0 b: array;2 a: array"},
		{"ARSET a 0 x;ARDEL a 0;RPUSH l 1 2;LMOVE l a LEFT LEFT", "", "0 a: array;0 l: array"},
		{"ARSET a 0 x;ARDEL a 0;SET b 1;RENAMENX b a", "", "0 a: array;0 b: key moved over a skipped one"},
		{"ARSET a 0 x;RPUSH one 1;RPUSH l 1;SORT l BY nosort GET a STORE out;DEL out l", "RPUSH one 1", "0 a: array"},
		{"ARSET a 0 x;ARDEL a 0;HSETEX a FIELDS 1 f v;HPEXPIREAT a 2000000000000 FIELDS 1 f;HPERSIST a FIELDS 1 f;HGETDEL a FIELDS 1 f", "", "0 a: array"},
		{"ARSET a 0 x;ARSET b 0 x;SET a KEEPTTL;MSETEX 2 k 1 b KEEPTTL", "MSET a KEEPTTL b KEEPTTL k 1", ""},
		{"SET a 1 PXAT 2000000000000;JSON.SET a $ 1;SET a 2 KEEPTTL", "", "0 a: module command JSON.SET"},
		{"ARSET a 0 x;MSETEX 2 k 1 a 2 KEEPTTL", "", "0 a: array;0 k: array"},
		{"RESTORE a 0 " + arrayPayload + ";RENAME a b", "", "0 b: array"},
		{"XADD s 1-1 f v;XGROUP CREATE s g 0;XNACK s g FAIL IDS 1 1-1;XADD s 2-1 f v;XACK s g 1-1", "", "0 s: " + nacked},
		{"XADD s MAXLEN = 5 idmp p i 1-1 f v;XADD s 2-1 f v", "", "0 s: " + producers},
		{"XADD s 1-1 IDMP v;XCFGSET s IDMP-DURATION 5;vadd v VALUES 1 1 e", "XADD s 1-1 IDMP v", "0 v: module type vectorset"},
		{"JSON.MSET a $ 1 b $ 2;RENAME b c", "", "0 a: module command JSON.MSET;0 c: module command JSON.MSET"},
		{"SET idx 1;FT.CREATE idx;FT.CREATE idx", "SET idx 1", "module command FT.CREATE"},
		{"RPUSH l a;ARSET wa 0 x;SET wa 2 KEEPTTL;SORT l ALPHA GET w* STORE out", "RPUSH l a", "0 out: array;0 wa: array"},
		{"SADD s a b;ARSET a! 0 x;ARDEL a! 0;HSET a! f 2;SORT s BY *!->f LIMIT 0 1 STORE out", "SADD s a b", "0 a!: array;0 out: array"},
		{"RPUSH l a;ARSET wb 0 x;SET wa 2;SORT l BY w* GET w* STORE out", "RPUSH l a;SET wa 2;RPUSH out 2", "0 wb: array"},
	} {
		fsys := put(t, new(disktest.FS), redisLog(t, splitLines(c.logged)...)...)
		_, err := setup{}.try(fsys)
		var refused *persist.UnsupportedError
		require.ErrorAs(t, err, &refused, c.logged)
		require.NotErrorIs(t, err, persist.ErrCorrupt)

		var skipped []string
		want := newFixture(t).digestOf([]byte(snapshotOf(t, time.UnixMilli(startMillis), splitLines(c.same)...)))
		assert.Equal(t, want, setup{}.skipping(&skipped).digest(t, fsys), c.logged)
		assert.Equal(t, c.skipped, strings.Join(skipped, ";"), c.logged)
		assert.Equal(t, want, setup{}.digest(t, fsys), "the files no longer need the option")
	}
	_, err := setup{}.skipping(new([]string)).try(put(t, new(disktest.FS), redisLog(t, "EVAL text 0")...))
	require.ErrorContains(t, err, "logged script")
}

func TestASkippedKeyMayHaveAnEmptyName(t *testing.T) {
	base := strings.Replace(arrayFile, "\x1c\x01a", "\x1c\x00", 1)
	for log, want := range map[string]string{
		base: "0 : array",
		base + string(resp.AppendCommand(nil, "RENAME", "", "k")): "0 k: array",
	} {
		var skipped []string
		setup{}.skipping(&skipped).digest(t, put(t, new(disktest.FS), singleFile, log))
		assert.Equal(t, []string{want}, skipped)
	}
}

func TestLibrariesOfAnotherEngine(t *testing.T) {
	const foreign, lua, other = "#!js name=a\n", "#!lua name=a\n", "#!lua name=b\n"
	const reported = `function library "a" of engine "js"`
	function := func(args ...string) string {
		return string(resp.AppendCommand(nil, append([]string{"FUNCTION"}, args...)...))
	}
	both := string(must(persist.AppendLibraries(nil, persist.WriterOptions{}, []string{foreign, other})))
	base := "REDIS0014" + both[:len(both)-10] + "\xff" + noChecksum
	for _, c := range []struct{ log, left, skipped string }{
		{base, other, reported},
		{base + function("DELETE", "a"), other, ""},
		{base + function("DELETE", "b") + function("LOAD", "REPLACE", lua), lua, ""},
		{function("LOAD", lua) + function("LOAD", "REPLACE", foreign), "", reported},
		{function("LOAD", "#!lua name=c\n") + function("RESTORE", both, "FLUSH"), other, reported},
	} {
		fsys := put(t, new(disktest.FS), singleFile, c.log)
		_, err := setup{}.try(fsys)
		source := must(openSource(t.Context(), fsys, "db", Names{}, nil))
		_, checked := source.Check(t.Context(), nil)
		require.NoError(t, source.Close())
		for _, err := range []error{err, checked} {
			require.ErrorIs(t, err, errors.ErrUnsupported, c.log)
			require.ErrorContains(t, err, reported)
			require.NotErrorIs(t, err, persist.ErrCorrupt)
		}

		var skipped []string
		for _, s := range []setup{setup{}.skipping(&skipped), {}} {
			k, left := s.open(t, fsys), ""
			require.NoError(t, wide(k.h, "test", func(op *keyspace.Op) error {
				for _, library := range op.Libraries() {
					left += library.Code
				}
				return nil
			}))
			assert.Equal(t, c.left, left, c.log)
			k.close(t)
		}
		assert.Equal(t, c.skipped, strings.Join(skipped, ";"), c.log)
	}
}

func TestSkippedDataSurvivesInACopy(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 0))
	log := redisLog(t, "RENAME a b", "RENAME b a")
	log[1] = arrayFile
	for _, files := range [][]string{{dumpFile, arrayFile}, {singleFile, arrayFile + bare("PERSIST a")}, log} {
		for mode := range 2 {
			fsys := put(t, new(disktest.FS), files...)
			var cuts []*disktest.FS
			fsys.Before = func(string, string) error {
				cuts = append(cuts, fsys.PowerCut(rng, 0.6))
				return nil
			}
			var skipped []string
			k := eitherMode(mode).skipping(&skipped).open(t, fsys)
			fsys.Before = nil
			require.Equal(t, []string{"0 a: array"}, skipped)
			require.Contains(t, k.Status().Originals, "originals.skipped-1")
			k.run(t, "RPUSH a new")
			k.close(t)
			require.Equal(t, []string{":1", "$1 1"}, eitherMode(mode).replies(t, fsys, "LLEN a", "GET k"))

			for _, cut := range append(cuts, fsys) {
				require.Equal(t, "$1 1", eitherMode(mode).skipping(&skipped).replies(t, cut, "GET k")[0])
				copies := 0
				for path, contents := range cut.Files() {
					if strings.Contains(path, "originals.skipped") && contents == files[1] {
						copies++
					}
				}
				require.Positive(t, copies)
			}
		}
	}
}

func TestASnapshotThatDiffersOnlyInSkippedDataIsKept(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		later := strings.Replace(arrayFile, "REDIS0014", fmt.Sprintf("REDIS0014\xfa\x05ctime\x09%d", time.Now().Unix()), 1)
		for mode := range 2 {
			fsys := put(t, new(disktest.FS), append(redisLog(t, "SET k 1"), dumpFile, later)...)
			var skipped []string
			require.Equal(t, []string{"$1 1"}, eitherMode(mode).skipping(&skipped).replies(t, fsys, "GET k"))
			require.Equal(t, []string{"0 a: array"}, skipped)
			require.Equal(t, later, fsys.Files()["db/originals.skipped-1/dump.rdb"])
			require.Contains(t, fsys.Files()["db/appendonlydir.superseded-1/appendonly.aof.1.incr.aof"], bare("SET k 1"))
			require.Equal(t, []string{"$1 1"}, eitherMode(mode).replies(t, fsys, "GET k"))
		}
	})
}

func TestLoadingWithoutWhatIsNotModelled(t *testing.T) {
	f := newFixture(t)
	var skipped []string
	require.NoError(t, Load(t.Context(), f.h, strings.NewReader(arrayFile), LoadOptions{Skip: setup{}.skipping(&skipped).Skip}))
	require.Equal(t, []string{"0 a: array"}, skipped)
	require.Equal(t, 1, f.store.Stats().Keys)
}
