package compat

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/compat/realserver"
)

// corpusTime is the day on which the corpus's JSON was made, and its dead keys left out.
var corpusTime = time.Date(2027, time.January, 2, 12, 0, 0, 0, time.UTC)

// unmodelled gives the type of each key that redkit must refuse, by the name of its file.
var unmodelled = map[string]map[string]string{
	"array.rdb":            {"arr": "array", "ins": "array", "ring": "array"},
	"vectorset.rdb":        {"v": "module type vectorset"},
	"stream_nack_idmp.rdb": {"nack": "stream with NACKed entries", "idmp": "stream with idempotent producers"},
	"aof_array_nack_idmp": {
		"arr": "array", "ins": "array", "ring": "array",
		"nack": "stream with NACKed entries", "idmp": "stream with idempotent producers",
	},
}

type corpusFile struct {
	File         string `json:"file"`
	Kind         string `json:"kind"`
	ExpectedFrom string `json:"expected_from"` // empty if no server loads the file
}

func readCorpus(t *testing.T, name string) []byte {
	data, err := os.ReadFile(realserver.Shared(t, "corpus", name))
	require.NoError(t, err)
	return data
}

func readJSON[T any](t *testing.T, data []byte) (v T) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	require.NoError(t, decoder.Decode(&v))
	return v
}

// directory returns a data directory that holds the file.
func (f corpusFile) directory(t *testing.T) string {
	dir := t.TempDir()
	if name, ok := map[string]string{".rdb": "dump.rdb", ".aof": "appendonly.aof"}[filepath.Ext(f.File)]; ok {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), readCorpus(t, f.File), 0o600))
	} else {
		require.NoError(t, os.CopyFS(filepath.Join(dir, logDir), os.DirFS(realserver.Shared(t, "corpus", f.File))))
	}
	return dir
}

// want returns the file's JSON, less what is skipped, and the members that it does not have.
func (f corpusFile) want(t *testing.T) (rows []row, absent []string) {
	rows = readJSON[[]row](t, readCorpus(t, strings.TrimSuffix(strings.TrimSuffix(f.File, ".rdb"), ".aof")+".json"))
	rows = slices.DeleteFunc(rows, func(r row) bool { return unmodelled[filepath.Base(f.File)][fmt.Sprint(r["key"])] != "" })
	if f.Kind == "aof" {
		absent = []string{"max_deleted_id", "entries_added", "entries_read", "seen_ms", "active_ms"}
	}
	return rows, absent
}

// open returns nil for a file that is refused as damaged.
func (f corpusFile) open(t *testing.T, options redkit.Options) *redkit.DB {
	options.Dir, options.Fsync, options.Clock = f.directory(t), redkit.FsyncNever, func() time.Time { return corpusTime }
	if f.ExpectedFrom == "" {
		require.ErrorIs(t, errorOf(redkit.Open(options)), redkit.ErrCorrupt)
		return nil
	}
	missing := unmodelled[filepath.Base(f.File)]
	if missing == nil {
		return open(t, options)
	}
	var refused *redkit.UnsupportedError
	err := errorOf(redkit.Open(options))
	require.ErrorAs(t, err, &refused)
	require.Equal(t, missing[refused.Key], refused.Type)
	require.ErrorContains(t, err, `"`+refused.Key+`"`)
	require.ErrorContains(t, err, refused.Type)

	skipped := map[string]string{}
	options.Persistence.SkipUnsupported = func(what *redkit.UnsupportedError) { skipped[what.Key] = what.Type }
	db := open(t, options)
	require.Equal(t, missing, skipped)

	logging := map[string]string{"aof": "yes", "rdb": "no"}[f.Kind]
	theirs := realserver.Redis88.StartIn(t, db.PersistenceStatus().Originals, "--appendonly", logging).Dial(t)
	for key := range missing {
		require.EqualValues(t, 1, theirs.Must("EXISTS", key).Int, "the copy has %q", key)
	}
	return db
}

// receiver is a real server that loads one of our snapshots after another.
type receiver struct {
	product realserver.Product
	target  redkit.Target
	server  *realserver.Server
}

func startReceivers(t *testing.T) (all []receiver) {
	for product, own := range map[*realserver.Product]redkit.Target{
		&realserver.Redis70: redkit.Redis70, &realserver.Redis88: redkit.Redis88, &realserver.Valkey91: redkit.Valkey91,
	} {
		server := product.StartIn(t, t.TempDir(), "--enable-debug-command", "yes", "--sanitize-dump-payload", "yes")
		all = append(all, receiver{*product, own, server}, receiver{*product, redkit.AnyTarget, server})
	}
	return all
}

// receive has the server load a snapshot of db, and returns a client.
func (r receiver) receive(t *testing.T, db *redkit.DB) *realserver.Client {
	var file bytes.Buffer
	require.NoError(t, db.WriteSnapshotWith(t.Context(), &file, redkit.SnapshotOptions{Target: r.target}))
	require.NoError(t, os.WriteFile(filepath.Join(r.server.Dir, "dump.rdb"), file.Bytes(), 0o600))
	client := r.server.Dial(t)
	client.Must("DEBUG", "RELOAD", "NOSAVE")
	return client
}

// Each file opens to its JSON, or gets an error that names a key and opens without it. Then it
// comes back from our own files, and each server that can hold it loads it from us.
func TestCorpus(t *testing.T) {
	files := readJSON[[]corpusFile](t, readCorpus(t, "index.json"))
	require.GreaterOrEqual(t, len(files), 106)
	receivers := startReceivers(t)
	for i, f := range files {
		t.Run(f.File, func(t *testing.T) {
			db := f.open(t, redkit.Options{Persistence: redkit.Persistence{SnapshotsOnly: i%2 == 0}})
			if db == nil {
				return
			}
			want, absent := f.want(t)
			got := senderOf(t, db).rows(t)
			requireRows(t, want, got, "as it opens", absent...)

			var file bytes.Buffer
			require.NoError(t, db.WriteSnapshot(t.Context(), &file))
			timed := bytes.HasPrefix(file.Bytes(), []byte("REDIS0012"))
			require.Equal(t, hasFieldTTLs(want), timed)
			again := open(t, redkit.Options{Limits: tightLimits, Clock: func() time.Time { return corpusTime }})
			require.NoError(t, again.LoadSnapshot(t.Context(), &file))
			requireRows(t, got, senderOf(t, again).rows(t), "from our own file")

			for _, r := range receivers {
				var lost []string
				switch {
				case timed && r.target == redkit.Redis70:
					require.ErrorIs(t, db.WriteSnapshotWith(t.Context(), &file, redkit.SnapshotOptions{Target: r.target}), redkit.ErrTarget)
					continue
				case timed && r.target == redkit.AnyTarget && r.product.Name != realserver.Redis88.Name:
					continue
				case r.target <= redkit.Redis70:
					lost = []string{"active_ms"}
				}
				requireRows(t, got, sender(r.receive(t, db).Do).rows(t), fmt.Sprint("in ", r.product.Name, " as ", r.target), lost...)
			}
		})
	}
}

// Real servers disagree on how a stream holds a string of these sizes, and crash on each other's way.
func TestStreamEntriesOfDisputedSizes(t *testing.T) {
	db := open(t, redkit.Options{})
	ours := senderOf(t, db)
	for i, size := range []int{16_377, 16_378, 16_379, 2_097_146} {
		text := strings.Repeat("x", size)
		ours.must(t, "XADD", "s", fmt.Sprint(i+1, "-1"), "field", text)
		ours.must(t, "XADD", "s", fmt.Sprint(i+1, "-2"), text, "value")
	}
	want := ours.rows(t)
	for _, r := range startReceivers(t) {
		if r.target != redkit.AnyTarget || r.product.Name == realserver.Redis88.Name {
			requireRows(t, want, sender(r.receive(t, db).Do).rows(t), fmt.Sprint("in ", r.product.Name, " as ", r.target))
			continue
		}
		path := filepath.Join(t.TempDir(), "dump.rdb")
		require.NoError(t, db.SaveFile(t.Context(), path))
		output, err := checker(t, r.product, "redis-check-rdb", path).CombinedOutput()
		require.Error(t, err)
		require.Contains(t, string(output), "object type: 27", "it refuses the file, and does not crash later")
	}
}

// Version 10 has no place for a consumer's active time. Servers pass over what we add for it.
func TestPayloadsOfNewerTypes(t *testing.T) {
	db := open(t, redkit.Options{})
	ours := senderOf(t, db)
	for _, line := range []string{"XADD s 1-1 f v", "XGROUP CREATE s g 0", "XREADGROUP GROUP g busy STREAMS s >", "XGROUP CREATECONSUMER s g idle"} {
		ours.must(t, strings.Fields(line)...)
	}
	want, payload := ours.rows(t), ours("DUMP", "s").Text
	require.Contains(t, payload, "active-times")
	ours.must(t, "RESTORE", "s", "0", payload, "REPLACE")
	requireRows(t, want, ours.rows(t), "from our own payload")
	for _, product := range realserver.All {
		theirs := sender(product.StartIn(t, t.TempDir(), "--sanitize-dump-payload", "yes").Dial(t).Do)
		theirs.must(t, "RESTORE", "s", "0", payload)
		requireRows(t, want, theirs.rows(t), product.Name, "active_ms")

		theirs.must(t, "HSET", "h", "a", "1", "b", "2")
		theirs("HPEXPIREAT", "h", "7258118400000", "FIELDS", "1", "a") // which Redis 7.0 lacks
		dir := t.TempDir()
		logged := open(t, redkit.Options{Dir: dir})
		for _, key := range []string{"s", "h"} {
			senderOf(t, logged).must(t, "RESTORE", key, "0", theirs("DUMP", key).Text)
		}
		requireRows(t, theirs.rows(t), senderOf(t, logged).rows(t), "from "+product.Name)
		require.NoError(t, logged.Close())
		_, again := startLogging(t, product, dir)
		requireRows(t, theirs.rows(t), sender(again.Do).rows(t), "from our log", "active_ms")
	}
}
