package redkit_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/bloom"
	"github.com/redkit/redkit/cache"
	"github.com/redkit/redkit/lua"
	"github.com/redkit/redkit/queue"
	"github.com/redkit/redkit/resp"
)

// The files in testdata/format1 stand for what users have on their disks. If this test
// fails, mend the reader: neither the files nor what is expected of them may change.
func TestOpensWhatEarlierVersionsWrote(t *testing.T) {
	requireKept(t, filepath.Join("testdata", "format1"))
}

var keptAt = time.UnixMilli(1_800_000_000_000) // the clock when the files were written

// The directory has keptKeys twice: in one database by its base, and in another by its log.
const baseDB, logDB, appDB = 0, 15, 3

// keptKey is a key, the commands that made it, and the replies that reading it must give. In commands, @ is its name.
type keptKey struct {
	name, encoding string // the encoding is the writer's
	write          []string
	read           map[string]string
}

var (
	longText    = strings.Repeat("compressible.", 700)
	twentyWords = "a b c d e f g h i j k l m n o p q r s t"
	longWords   = strings.ReplaceAll(twentyWords, " ", strings.Repeat("-", 40)+" ")
)

var keptKeys = []keptKey{
	{"int", "int", []string{"SET @ -9223372036854775807", "DECR @"}, map[string]string{"GET @": "-9223372036854775808", "TTL @": "-1"}},
	{"small int", "int", []string{"SET @ 300"}, map[string]string{"GET @": "300"}},
	{"\x00\xff\r\n", "embstr", []string{`SET @ "\r\n\x00\xfe"`}, map[string]string{"GET @": "\r\n\x00\xfe"}},
	{"", "embstr", []string{`SET @ ""`}, map[string]string{"STRLEN @": "0", "TYPE @": "string"}},
	{"long", "raw", []string{"SET @ " + longText, "APPEND @ !"}, map[string]string{"GET @": longText + "!"}},
	{"float", "embstr", []string{"INCRBYFLOAT @ 1.5", "INCRBYFLOAT @ 0.25"}, map[string]string{"GET @": "1.75"}},
	{"ttl", "embstr", []string{"SET @ v PX 9000000000000"}, map[string]string{"GET @": "v", "PEXPIRETIME @": "10800000000000"}},
	{"bitmap", "", []string{"SETBIT @ 1 1", "BITFIELD @ SET u8 8 65"}, map[string]string{"GET @": "@A"}},
	{"sparse", "", []string{"PFADD @ a b c"}, map[string]string{"PFCOUNT @": "3", "PFADD @ a b c": "0"}},
	{"dense", "", []string{"PFADD @ " + twentyWords}, map[string]string{"PFCOUNT @": "19", "PFADD @ " + twentyWords: "0"}}, // Redis's estimate too

	{"short list", "", []string{"RPUSH @ x 1 -70000 b", "LPOP @", "EXPIREAT @ 9000000000"},
		map[string]string{"LRANGE @ 0 -1": "1 -70000 b", "PEXPIRETIME @": "9000000000000"}},
	{"compressed list", "quicklist", []string{"RPUSH @ " + longWords}, map[string]string{"LRANGE @ 0 -1": longWords}},

	{"small hash", "ziplist", []string{"HSET @ f v n 1", "HINCRBY @ n 6"}, map[string]string{"HLEN @": "2", "HMGET @ f n": "v 7"}},
	{"large hash", "hashtable", []string{"HSET @ " + twentyWords},
		map[string]string{"HLEN @": "10", "HMGET @ a c e g i k m o q s": "b d f h j l n p r t"}},

	{"integers", "intset", []string{"SADD @ 5000000000 -1 7"}, map[string]string{"SORT_RO @": "-1 7 5000000000"}},
	{"small set", "ziplist", []string{"SADD @ gone", "SPOP @", "SADD @ b 1 a"}, map[string]string{"SORT_RO @ ALPHA": "1 a b"}},
	{"large set", "hashtable", []string{"SADD @ " + twentyWords}, map[string]string{"SORT_RO @ ALPHA": twentyWords}},

	{"small zset", "ziplist", []string{"ZADD @ 2 b -0.5 a inf c"}, map[string]string{"ZRANGE @ 0 -1 WITHSCORES": "a -0.5 b 2 c inf"}},
	{"large zset", "skiplist", []string{"ZADD @ -inf a 0 b 0.1 c 1 d 1 e", "ZINCRBY @ 2.5 e"},
		map[string]string{"ZRANGE @ 0 -1 WITHSCORES": "a -inf b 0 c 0.1 d 1 e 3.5"}},
	{"places", "ziplist", []string{"GEOADD @ -5.6 42.6 ezs42"}, map[string]string{"GEOSEARCH @ FROMLONLAT -5.6 42.6 BYRADIUS 1 m": "ezs42"}},

	{"stream", "stream", []string{
		"XADD @ 1-1 f a", "XADD @ 2-0 f b", "XADD @ 2-1 f c g 5", "XADD @ 3-0 f d", "XADD @ * f e", "XDEL @ 3-0",
		"XGROUP CREATE @ busy 0", "XGROUP CREATE @ idle $", "XGROUP CREATECONSUMER @ idle cy",
		"XREADGROUP GROUP busy ann COUNT 3 STREAMS @ >", "XACK @ busy 1-1", "XCLAIM @ busy bob 0 2-1",
	}, map[string]string{
		"XRANGE @ - +":                                "1-1 f a 2-0 f b 2-1 f c g 5 1800000000000-0 f e",
		"XPENDING @ busy - + 10":                      "2-0 ann 60000 1 2-1 bob 60000 2",
		"XPENDING @ idle - + 10":                      "",
		"XGROUP CREATECONSUMER @ idle cy":             "0",
		"XREADGROUP GROUP idle cy STREAMS @ >":        "",
		"XREADGROUP GROUP busy dee NOACK STREAMS @ >": "stream 1800000000000-0 f e",
	}},
	{"empty stream", "stream", []string{"XADD @ MAXLEN 0 7-7 f v"}, map[string]string{"XLEN @": "0", "XADD @ MAXLEN 0 7-* f v": "7-8"}},

	{"committed", "", []string{"MULTI", "RPUSH @ a b", "LMOVE @ @ LEFT RIGHT", "EXEC"}, map[string]string{"LRANGE @ 0 -1": "b a"}},
	{"scripted", "", []string{`EVAL "redis.call('SET', KEYS[1], 1) redis.call('INCR', KEYS[1])" 1 @`}, map[string]string{"GET @": "2"}},
}

// keptFieldTTLs are in every file but default.rdb.
var keptFieldTTLs = []keptKey{
	{"small timed hash", "", []string{"HSET @ a 1 b 2 dead 3", "HPEXPIREAT @ 9000000000000 FIELDS 1 a", "HPEXPIRE @ 5 FIELDS 1 dead"},
		map[string]string{"HLEN @": "2", "HMGET @ a b": "1 2", "HPEXPIRETIME @ FIELDS 3 a b dead": "9000000000000 -1 -2"}},
	{"large timed hash", "hashtable", []string{"HSETEX @ PX 9000000000000 FIELDS 5 a 1 b 2 c 3 d 4 e 5", "HPERSIST @ FIELDS 1 e"},
		map[string]string{"HLEN @": "5", "HMGET @ a b c d e": "1 2 3 4 5", "HPEXPIRETIME @ FIELDS 2 a e": "10800000000000 -1"}},
}

var keptSnapshots = map[string]redkit.Target{
	"default.rdb": redkit.AnyTarget, "redis-7.4.rdb": redkit.Redis74, "redis-8.8.rdb": redkit.Redis88, "valkey-9.1.rdb": redkit.Valkey91,
}

func keysKeptFor(fieldTTLs bool) []keptKey {
	if fieldTTLs {
		return slices.Concat(keptKeys, keptFieldTTLs)
	}
	return keptKeys
}

// runKept runs a line, and returns the texts and integers of its reply with spaces between them.
func runKept(t *testing.T, s *redkit.Session, line, key string) string {
	var args, leaves []string
	for _, word := range must(resp.Split([]byte(line))) {
		args = append(args, strings.ReplaceAll(string(word), "@", key))
	}
	reply, err := s.Do(t.Context(), args...)
	require.NoError(t, err, "%q", args)
	var collect func(resp.Value)
	collect = func(v resp.Value) {
		if v.Kind == resp.Integer {
			leaves = append(leaves, strconv.FormatInt(v.Int, 10))
		} else if v.Text != "" {
			leaves = append(leaves, v.Text)
		}
		for _, element := range v.Elems {
			collect(element)
		}
	}
	collect(reply)
	return strings.Join(leaves, " ")
}

// requireKept opens a copy of each file, a minute after it was written.
func requireKept(t *testing.T, from string) {
	openCopy := func(t *testing.T, name string) *redkit.DB {
		options := redkit.Options{Clock: func() time.Time { return keptAt.Add(time.Minute) }}
		path := filepath.Join(from, name)
		if filepath.Ext(name) == ".rdb" {
			db := open(t, options)
			require.NoError(t, db.LoadFile(t.Context(), path))
			return db
		}
		options.Dir, options.Fsync = t.TempDir(), redkit.FsyncNever
		require.NoError(t, os.CopyFS(options.Dir, os.DirFS(path)))
		db := open(t, options)
		require.Empty(t, db.PersistenceStatus().TornTail)
		return db
	}
	t.Run("directory", func(t *testing.T) { requireKeptStore(t, openCopy(t, "directory"), true) })
	for name, target := range keptSnapshots {
		t.Run(name, func(t *testing.T) { requireKeptStore(t, openCopy(t, name), target != redkit.AnyTarget) })
	}
	t.Run("spool", func(t *testing.T) { requireKeptSpool(t, openCopy(t, "directory"), openCopy(t, "spool")) })
	t.Run("bloom", func(t *testing.T) {
		filter, err := bloom.FromBytes(must(os.ReadFile(filepath.Join(from, "filter.bloom"))))
		require.NoError(t, err)
		for word := range strings.FieldsSeq(twentyWords) {
			assert.True(t, filter.Contains(word), word)
			assert.False(t, filter.Contains(strings.ToUpper(word)), word)
		}
	})
}

func requireKeptStore(t *testing.T, db *redkit.DB, fieldTTLs bool) {
	require.NoError(t, lua.Enable(db, lua.Options{}))
	for number := range 16 {
		if number == appDB {
			continue
		}
		selected, names := must(db.Select(number)), []string{}
		if number == baseDB || number == logDB {
			for _, k := range keysKeptFor(fieldTTLs) {
				names = append(names, k.name)
				for line, want := range k.read {
					assert.Equal(t, want, runKept(t, selected.NewSession(), line, k.name), "database %d, key %q: %s", number, k.name, line)
				}
			}
			assert.Equal(t, strconv.Itoa(number), runKept(t, db.NewSession(), "FCALL from@ 0", strconv.Itoa(number)))
		}
		assert.ElementsMatch(t, names, must(selected.Keys("*")), "database %d", number)
	}
	requireKeptJobs(t, must(db.Select(appDB)))
	requireKeptCache(t, must(db.Select(appDB)))
}

type keptJob struct{ To string }

func openKeptQueue(t *testing.T, b redkit.Backend, spool *redkit.DB) *queue.Queue[keptJob] {
	q, err := queue.New(t.Context(), b, "mail", queue.Options[keptJob]{
		Lease: 2 * time.Hour, Remember: 3 * time.Hour, AllowNonDurable: true, Spool: spool, SpoolAfter: 10 * time.Millisecond,
	})
	require.NoError(t, err)
	t.Cleanup(q.Close)
	return q
}

func requireKeptJob(t *testing.T, q *queue.Queue[keptJob], id string, state queue.State, at time.Duration) queue.Info[keptJob] {
	info, ok, err := q.Lookup(t.Context(), id)
	require.NoError(t, errors.Join(err, info.ValueErr))
	require.True(t, ok, id)
	assert.Equal(t, state, info.State, id)
	assert.Equal(t, at, info.At.Sub(keptAt), id)
	if state != queue.Finished {
		assert.Equal(t, keptJob{To: id}, info.Value)
	}
	return info
}

func requireKeptJobs(t *testing.T, db *redkit.DB) {
	q := openKeptQueue(t, db, nil)
	assert.Equal(t, queue.Counts{Ready: 1, Delayed: 1, Active: 1, Dead: 1, Finished: 1}, must(q.Counts(t.Context())))
	requireKeptJob(t, q, "ready", queue.Ready, 0)
	requireKeptJob(t, q, "delayed", queue.Delayed, time.Hour)
	requireKeptJob(t, q, "finished", queue.Finished, 3*time.Hour)
	assert.Equal(t, 1, requireKeptJob(t, q, "active", queue.Active, 2*time.Hour).Attempts)
	assert.Equal(t, "no such mailbox", requireKeptJob(t, q, "dead", queue.Dead, 0).LastError)

	job, ok, err := q.TryClaim(t.Context())
	require.True(t, ok, err)
	assert.Equal(t, "ready", job.ID)
	assert.NoError(t, q.Finish(t.Context(), job.Lease))
}

func requireKeptSpool(t *testing.T, db, spool *redkit.DB) {
	q := openKeptQueue(t, must(db.Select(appDB)), spool)
	require.Eventually(t, func() bool { return must(q.Spooled()) == 0 }, time.Minute, time.Millisecond)
	requireKeptJob(t, q, "spooled", queue.Ready, time.Minute)
	requireKeptJob(t, q, "spooled with a delay", queue.Delayed, time.Hour)
	requireKeptJob(t, q, "spooled with a time", queue.Delayed, 2*time.Hour)
}

// openKeptCache has a source that lacks only "not found". With a stale time, entries carry a date.
func openKeptCache(t *testing.T, db *redkit.DB, stale time.Duration, source string) *cache.Cache[string] {
	c, err := cache.New(db, cache.Options[string]{
		Name: "users", TTL: time.Hour, NotFoundTTL: time.Hour, Jitter: -1, StaleWhileRefresh: stale, Guard: true,
		Load: func(_ context.Context, key string) (string, bool, error) { return source, key != "not found", nil },
	})
	require.NoError(t, err)
	t.Cleanup(c.Close)
	return c
}

func requireKeptCache(t *testing.T, db *redkit.DB) {
	c := openKeptCache(t, db, 0, "new")
	for key, want := range map[string]string{"plain": "old", "dated": "old", "not found": "(nil)", "listed": "new", "unlisted": "(nil)"} {
		assert.Equal(t, want, orNil(c.Get(t.Context(), key)), key)
	}
	assert.Equal(t, cache.Stats{Hits: 3, Misses: 2, Rejected: 1, Loads: 1}, c.Stats())
}
