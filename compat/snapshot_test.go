package compat

import (
	"encoding/hex"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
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
	"github.com/redkit/redkit/internal/number"
	"github.com/redkit/redkit/internal/rig"
	"github.com/redkit/redkit/persist"
	"github.com/redkit/redkit/resp"
)

// corpusTime is the day on which the corpus's JSON was made, and its dead keys left out.
var corpusTime = time.Date(2027, time.January, 2, 12, 0, 0, 0, time.UTC)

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

func readJSON[T any](t *testing.T, data []byte) (v T) {
	require.NoError(t, json.Unmarshal(data, &v))
	return v
}

func readCorpus(t *testing.T, name string) []byte {
	data, err := os.ReadFile(realserver.Shared(t, "corpus", name))
	require.NoError(t, err)
	return data
}

// corpusText is a JSON string, or {"hex": ...} for bytes that are not UTF-8.
type corpusText string

func (c *corpusText) UnmarshalJSON(data []byte) error {
	if data[0] != '{' {
		return json.Unmarshal(data, (*string)(c))
	}
	var wrapped struct{ Hex string }
	if err := json.Unmarshal(data, &wrapped); err != nil {
		return err
	}
	b, err := hex.DecodeString(wrapped.Hex)
	*c = corpusText(b)
	return err
}

type corpusRow struct {
	DB       int             `json:"db"`
	Key      corpusText      `json:"key"`
	Type     keyspace.Type   `json:"type"`
	Deadline int64           `json:"expire_ms"`
	Value    json.RawMessage `json:"value"`
}

func (row *corpusRow) item(t *testing.T) rig.Item {
	item := rig.Item{Type: row.Type, Deadline: row.Deadline}
	switch row.Type {
	case keyspace.TypeString:
		item.Elems = []rig.Elem{{Name: string(readJSON[corpusText](t, row.Value))}}
	case keyspace.TypeList, keyspace.TypeSet:
		for _, member := range readJSON[[]corpusText](t, row.Value) {
			item.Elems = append(item.Elems, rig.Elem{Name: string(member)})
		}
	default:
		for _, pair := range readJSON[[][2]corpusText](t, row.Value) {
			e := rig.Elem{Name: string(pair[0]), Value: string(pair[1])}
			if row.Type == keyspace.TypeZSet {
				score, err := strconv.ParseFloat(e.Value, 64)
				require.NoError(t, err)
				e.Value = number.FormatFloat(score)
			}
			item.Elems = append(item.Elems, e)
		}
	}
	return item
}

type corpusFile struct {
	File         string `json:"file"`
	Kind         string `json:"kind"`
	Types        []int  `json:"types"`
	Opcodes      []int  `json:"opcodes"`
	ExpectedFrom string `json:"expected_from"` // empty if no server loads the file
}

// unsupported names the data in the file that redkit must refuse.
func (f *corpusFile) unsupported() (names []string) {
	for name, codes := range map[string][]int{
		"module value": {7}, "stream": {15, 19, 21, 27}, "hash with field TTLs": {22, 24, 25}, "array": {28}, "function library": {245},
	} {
		if slices.ContainsFunc(slices.Concat(f.Types, f.Opcodes), func(code int) bool { return slices.Contains(codes, code) }) {
			names = append(names, name)
		}
	}
	return names
}

func (f *corpusFile) check(t *testing.T, limits keyspace.Limits) {
	ours := newSnapshotRig(t, keyspace.Settings{Limits: limits}, func() time.Time { return corpusTime })
	err := ours.load(realserver.Shared(t, "corpus", f.File))
	if f.ExpectedFrom == "" {
		require.ErrorIs(t, err, persist.ErrCorrupt)
		return
	}
	rows := readJSON[[]corpusRow](t, readCorpus(t, strings.TrimSuffix(f.File, ".rdb")+".json"))
	if names := f.unsupported(); names != nil {
		var refused *persist.UnsupportedError
		require.ErrorAs(t, err, &refused)
		require.Contains(t, names, refused.Type)
		require.True(t, slices.ContainsFunc(rows, func(row corpusRow) bool { return string(row.Key) == refused.Key && row.DB == refused.DB }), "%v", err)
		require.Empty(t, ours.contents())
		return
	}
	require.NoError(t, err)
	want := rig.Contents{}
	for _, row := range rows {
		want.Add(rig.Key{Database: row.DB, Name: string(row.Key)}, row.item(t))
	}
	require.NoError(t, ours.contents().Diff(want, 0))
}

func TestCorpusSnapshots(t *testing.T) {
	files := slices.DeleteFunc(readJSON[[]corpusFile](t, readCorpus(t, "index.json")), func(f corpusFile) bool { return f.Kind == "aof" })
	require.GreaterOrEqual(t, len(files), 90)
	for _, f := range files {
		t.Run(f.File, func(t *testing.T) {
			for _, e := range rig.AllEncodings() {
				f.check(t, e.Limits)
			}
		})
	}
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
