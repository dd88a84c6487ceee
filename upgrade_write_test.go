package redkit_test

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/bloom"
	"github.com/redkit/redkit/cache"
	"github.com/redkit/redkit/lua"
	"github.com/redkit/redkit/queue"
	"github.com/redkit/redkit/remote"
	"github.com/redkit/redkit/slot"
)

var keep = flag.String("keep", "", "a new directory in which TestOpensWhatThisVersionWrites leaves its files")

// When a release changes a stored form, keep its files beside the earlier ones, and test them too:
//
//	go test -run TestOpensWhatThisVersionWrites -keep testdata/format2
func TestOpensWhatThisVersionWrites(t *testing.T) {
	to := cmp.Or(*keep, filepath.Join(t.TempDir(), "kept"))
	require.NoError(t, os.Mkdir(to, 0o750), "files that are kept are never replaced")
	for name, target := range keptSnapshots {
		db := openForKeeping(t, "")
		writeKeptStore(t, db, target != redkit.AnyTarget, func() {})
		require.NoError(t, db.SaveFileWith(t.Context(), filepath.Join(to, name), redkit.SnapshotOptions{Target: target}))
	}

	db, spool := openForKeeping(t, filepath.Join(to, "directory")), openForKeeping(t, filepath.Join(to, "spool"))
	writeKeptStore(t, db, true, func() { require.NoError(t, db.Rewrite(t.Context())) })
	writeKeptSpool(t, spool)
	require.NoError(t, errors.Join(db.Close(), spool.Close()))

	filter := must(bloom.Collect(100, 0.001, strings.FieldsSeq(twentyWords)))
	require.NoError(t, os.WriteFile(filepath.Join(to, "filter.bloom"), filter.AppendTo(nil), 0o600))
	requireKept(t, to)
}

// openForKeeping has limits that small values cross.
func openForKeeping(t *testing.T, dir string) *redkit.DB {
	return open(t, redkit.Options{Dir: dir, Fsync: redkit.FsyncNever, Clock: func() time.Time { return keptAt }, Limits: redkit.Limits{
		HashEntries: 4, SetEntries: 4, ZSetEntries: 4, HyperLogLogBytes: 40, ListFill: 4, ListCompressDepth: 1, StreamNodeEntries: 2,
	}})
}

// writeKeptStore calls halfway between what belongs in the base and what belongs in the log.
func writeKeptStore(t *testing.T, db *redkit.DB, fieldTTLs bool, halfway func()) {
	require.NoError(t, lua.Enable(db, lua.Options{}))
	writeKeys := func(number int) {
		s := must(db.Select(number)).NewSession()
		for _, k := range keysKeptFor(fieldTTLs) {
			for _, line := range k.write {
				runKept(t, s, line, k.name)
			}
			if k.encoding != "" {
				require.Equal(t, k.encoding, runKept(t, s, "OBJECT ENCODING @", k.name), k.name)
			}
		}
		require.Equal(t, "12304", runKept(t, s, "STRLEN dense", ""))
		runKept(t, s, "SET expired v PX 5", "")
		runKept(t, s, `FUNCTION LOAD "#!lua name=library@\nredis.register_function('from@', function() return @ end)"`, strconv.Itoa(number))
	}
	app := must(db.Select(appDB))
	writeKeys(baseDB)
	writeKeptCache(t, app)
	halfway()
	writeKeys(logDB)
	writeKeptJobs(t, app)
}

func writeKeptJobs(t *testing.T, db *redkit.DB) {
	ctx, q := t.Context(), openKeptQueue(t, db, nil)
	claim := func(id string) queue.Lease {
		must(q.AddWith(ctx, keptJob{To: id}, queue.AddOptions{ID: id}))
		return must(q.Claim(ctx)).Lease
	}
	require.NoError(t, q.Finish(ctx, claim("finished")))
	require.NoError(t, q.Fail(ctx, claim("dead"), queue.Permanent(errors.New("no such mailbox"))))
	claim("active")
	must(q.AddWith(ctx, keptJob{To: "delayed"}, queue.AddOptions{ID: "delayed", Delay: time.Hour}))
	must(q.AddWith(ctx, keptJob{To: "ready"}, queue.AddOptions{ID: "ready"}))
}

func writeKeptSpool(t *testing.T, spool *redkit.DB) {
	away := must(remote.Open(remote.Options{Addrs: []string{"127.0.0.1:1"}, Dial: func(ctx context.Context, _, _ string) (net.Conn, error) {
		<-ctx.Done()
		return nil, ctx.Err()
	}}))
	q := openKeptQueue(t, away, spool)
	for _, options := range []queue.AddOptions{
		{ID: "spooled"}, {ID: "spooled with a delay", Delay: time.Hour}, {ID: "spooled with a time", At: keptAt.Add(2 * time.Hour)},
	} {
		require.True(t, must(q.AddWith(t.Context(), keptJob{To: options.ID}, options)).Spooled)
	}
	require.NoError(t, away.Close())
	q.Close()
}

func writeKeptCache(t *testing.T, db *redkit.DB) {
	ctx, c := t.Context(), openKeptCache(t, db, 0, "old")
	orNil(c.Get(ctx, "plain"))
	orNil(c.Get(ctx, "not found"))
	orNil(openKeptCache(t, db, time.Hour, "old").Get(ctx, "dated"))
	require.NoError(t, c.BuildGuard(ctx, cache.GuardSize{Keys: 1}, func(yield func(string, error) bool) { yield("listed", nil) }))

	// Two of the guard's shards are enough.
	shardOf := func(key string) string { return fmt.Sprintf("cache:users{guard%d}", slot.CRC16(key)%1024) }
	for _, shard := range must(db.Keys("cache:users{guard*")) {
		if shard != shardOf("listed") && shard != shardOf("unlisted") {
			must(db.Del(shard))
		}
	}
}
