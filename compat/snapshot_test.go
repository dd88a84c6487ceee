package compat

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/compat/realserver"
	"github.com/redkit/redkit/evict"
	"github.com/redkit/redkit/internal/durable"
	"github.com/redkit/redkit/internal/history"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/internal/rig"
	"github.com/redkit/redkit/resp"
)

// snapshotRig is a store that is checked and closed when the test ends.
type snapshotRig struct {
	*rig.Rig
	t *testing.T
}

func newSnapshotRig(t *testing.T, settings keyspace.Settings, clock func() time.Time) snapshotRig {
	r, err := rig.New(settings, clock)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, errors.Join(r.Store.Check(), r.Store.Close())) })
	return snapshotRig{r, t}
}

func (r snapshotRig) must(args ...string) resp.Value {
	reply, err := r.Send(args...)
	require.NoError(r.t, err)
	require.NotEqual(r.t, resp.Error, reply.Kind, "%.100q: %s", args, reply.Text)
	return reply
}

func (r snapshotRig) load(path string) error {
	return durable.LoadFile(r.t.Context(), r.Handle(), path, durable.LoadOptions{})
}

func (r snapshotRig) contents() rig.Contents {
	dump, err := rig.Dump(r.Store, r.Store.Now())
	require.NoError(r.t, err)
	return dump.Contents
}

// fill leaves what a random history does, and values at the edges of the formats.
func (r snapshotRig) fill(seed uint64) {
	commands, err := history.New(history.Options{Seed: seed, Length: 2000, Now: time.Now().UnixMilli()})
	require.NoError(r.t, err)
	for c := range commands {
		_, err = r.Send(c.Args...)
		require.NoError(r.t, err)
	}
	r.must("SELECT", "15")
	for _, n := range []int{63, 64, 125, 126, 127, 128, 4095, 4096, 10_000, 16_378, 16_383, 16_384, 300_000} {
		r.must("RPUSH", "long entries", strings.Repeat("x", n), "-1")
		r.must("SET", "string of "+strconv.Itoa(n), strings.Repeat("\x00\xff", n)[:n], "EX", "100000")
	}
	for _, n := range []int{3, 100, 1500} {
		size := strconv.Itoa(n)
		for i := range n {
			integer := strconv.FormatInt(int64(i-2)<<(i%50), 10)
			r.must("RPUSH", "list of "+size, integer, "element "+integer)
			r.must("SADD", "integers of "+size, integer)
			r.must("SADD", "set of "+size, "m"+integer, integer)
			r.must("HSET", "hash of "+size, integer, "v"+integer, "f"+integer, "")
			r.must("ZADD", "zset of "+size, integer+".25", integer, "-inf", "lowest", "1e-300", "tiny", "5e18", "large")
		}
	}
}

// copyKeys moves keys from one server to another with DUMP and RESTORE.
func copyKeys(contents rig.Contents, from, to func(...string) resp.Value) {
	to("FLUSHALL")
	for key := range contents {
		from("SELECT", strconv.Itoa(key.Database))
		to("SELECT", strconv.Itoa(key.Database))
		to("RESTORE", key.Name, strconv.FormatInt(contents[key].Deadline, 10), from("DUMP", key.Name).Text, "ABSTTL")
	}
}

func TestExchangeWithRealServers(t *testing.T) {
	policies := []evict.Policy{evict.NoEviction, evict.AllKeysLRU, evict.AllKeysLFU}
	for i, product := range realserver.All {
		for j, e := range rig.AllEncodings() {
			t.Run(product.Name+"/"+e.Name, func(t *testing.T) {
				ours := newSnapshotRig(t, keyspace.Settings{Limits: e.Limits, Eviction: evict.Config{Policy: policies[(i+j)%len(policies)]}}, nil)
				ours.fill(uint64(3*i + j))
				want, path := ours.contents(), filepath.Join(t.TempDir(), "dump.rdb")
				require.NoError(t, durable.SaveFile(t.Context(), ours.Store, path, durable.SaveOptions{}))
				theirs := product.StartIn(t, filepath.Dir(path), "--sanitize-dump-payload", "yes").Dial(t)
				require.NoError(t, theirs.Dump().Diff(want, 0), "they load our file")

				require.NoError(t, os.Remove(path))
				theirs.Must("SAVE")
				ours.must("FLUSHALL")
				require.NoError(t, ours.load(path))
				require.NoError(t, ours.contents().Diff(want, 0), "we load theirs")

				copyKeys(want, ours.must, theirs.Must)
				require.NoError(t, theirs.Dump().Diff(want, 0), "they restore our payloads")
				copyKeys(want, theirs.Must, ours.must)
				require.NoError(t, ours.contents().Diff(want, 0), "we restore theirs")
			})
		}
	}
}
