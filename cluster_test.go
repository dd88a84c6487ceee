package redkit_test

import (
	"bytes"
	"context"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/internal/dispatch"
	"github.com/redkit/redkit/lua"
)

func ExampleOptions_clusterRules() {
	db, _ := redkit.Open(redkit.Options{ClusterRules: true})
	defer func() { _ = db.Close() }()

	_, err := db.SMove("todo", "done", "laundry")
	fmt.Println(err)
	_, err = db.SMove("{ann}:todo", "{ann}:done", "laundry")
	fmt.Println(err)
	// Output:
	// redkit: SMOVE: the keys are in different hash slots: "todo" is in 9593, and "done" in 12383
	// <nil>
}

func openConfined(t *testing.T, options redkit.Options) *redkit.DB {
	options.ClusterRules = true
	db, err := redkit.Open(options)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	require.NoError(t, lua.Enable(db, lua.Options{}))
	return db
}

func digestOf(t *testing.T, db *redkit.DB) uint64 {
	digest, err := db.Digest()
	require.NoError(t, err)
	return digest
}

// severalKeys has every command that takes several keys, under the command that fills one of them. A key is $ and a digit.
var severalKeys = map[string][]string{
	"SET $ 1": {
		"DEL $1 $2 $3", "UNLINK $1 $2 $3", "EXISTS $1 $2 $3", "TOUCH $1 $2 $3", "MGET $1 $2 $3", "MSET $1 a $2 b $3 c", "MSETNX $1 a $2 b $3 c",
		"RENAME $1 $2", "RENAMENX $1 $2", "COPY $1 $2 REPLACE", "LCS $1 $2", "BITOP OR $1 $2 $3",
		"EVAL return 3 $1 $2 $3", "EVAL_RO return 2 $1 $2", "EVALSHA DIGEST 2 $1 $2", "EVALSHA_RO DIGEST 2 $1 $2", "FCALL f 2 $1 $2", "FCALL_RO f 2 $1 $2",
	},
	"PFADD $ a": {"PFCOUNT $1 $2 $3", "PFMERGE $1 $2 $3"},
	"RPUSH $ 1": {
		"LMOVE $1 $2 LEFT LEFT", "RPOPLPUSH $1 $2", "LMPOP 3 $1 $2 $3 LEFT", "BLPOP $1 $2 $3 0", "BRPOP $1 $2 $3 0",
		"BLMOVE $1 $2 LEFT LEFT 0", "BRPOPLPUSH $1 $2 0", "BLMPOP 0 3 $1 $2 $3 LEFT",
		"SORT $1 STORE $2", "SORT $1 BY $2* GET # GET $3*->f STORE $4", "SORT_RO $1 BY $2* GET $3*",
	},
	"SADD $ a": {
		"SMOVE $1 $2 a", "SINTER $1 $2 $3", "SUNION $1 $2 $3", "SDIFF $1 $2 $3", "SINTERCARD 3 $1 $2 $3",
		"SINTERSTORE $1 $2 $3", "SUNIONSTORE $1 $2 $3", "SDIFFSTORE $1 $2 $3",
	},
	"GEOADD $ 1 1 a": {
		"ZINTER 3 $1 $2 $3", "ZUNION 3 $1 $2 $3", "ZDIFF 3 $1 $2 $3", "ZINTERCARD 3 $1 $2 $3",
		"ZINTERSTORE $1 2 $2 $3", "ZUNIONSTORE $1 2 $2 $3", "ZDIFFSTORE $1 2 $2 $3", "ZRANGESTORE $1 $2 0 -1",
		"ZMPOP 3 $1 $2 $3 MIN", "BZMPOP 0 3 $1 $2 $3 MIN", "BZPOPMIN $1 $2 $3 0", "BZPOPMAX $1 $2 $3 0",
		"GEOSEARCHSTORE $1 $2 FROMLONLAT 1 1 BYRADIUS 1 km", "GEORADIUS $1 1 1 1 km STORE $2", "GEORADIUSBYMEMBER $1 a 1 km STOREDIST $2",
	},
	"XGROUP CREATE $ g 0 MKSTREAM": {
		"XREAD STREAMS $1 $2 $3 0 0 0", "XREAD BLOCK 1 STREAMS $1 $2 0 0",
		"XREADGROUP GROUP g c STREAMS $1 $2 $3 > > >", "XREADGROUP GROUP g c BLOCK 1 STREAMS $1 $2 > >",
	},
}

func TestClusterRulesCoverEveryCommand(t *testing.T) {
	ctx, db := t.Context(), openConfined(t, redkit.Options{})
	must := func(args ...string) string {
		reply, err := db.Do(ctx, args...)
		require.NoError(t, err, args)
		return reply.Text
	}
	script := must("SCRIPT", "LOAD", "return")
	must("FUNCTION", "LOAD", "#!lua name=l\nredis.register_function{function_name='f', callback=function() end, flags={'no-writes'}}")

	covered := map[string]bool{}
	for fill, lines := range severalKeys {
		for _, line := range lines {
			line, keys := strings.Replace(line, "DIGEST", script, 1), strings.Count(line, "$")
			covered[strings.ToLower(strings.Fields(line)[0])] = true
			// Each key strays in turn, first with none there and then with all. At 0 none strays.
			for stray := keys; stray >= 0; stray-- {
				args := strings.Fields(strings.NewReplacer("$"+strconv.Itoa(stray), "{b}", "$", "{a}").Replace(line))
				must("FLUSHALL")
				refused := func() {
					before := digestOf(t, db)
					bounded, cancel := context.WithTimeout(ctx, time.Minute)
					defer cancel()
					reply, err := db.Do(bounded, args...)
					require.ErrorIs(t, err, redkit.ErrCrossSlot, args)
					assert.Regexp(t, `^redkit: \w+.*("\{a\}.*"\{b\}|"\{b\}.*"\{a\})`, err.Error())
					assert.Equal(t, "CROSSSLOT Keys in request don't hash to the same slot", reply.Text)
					assert.Equal(t, before, digestOf(t, db), args)
				}
				if stray > 0 {
					refused()
				}
				for _, key := range []string{"{a}1", "{a}2", "{a}3", "{b}"} {
					must(strings.Fields(strings.Replace(fill, "$", key, 1))...)
				}
				if stray > 0 {
					refused()
				} else {
					must(args...)
				}
			}
		}
	}
	for spec := range dispatch.NewTable().Flattened() {
		if spec.FindKeys != nil || spec.Keys.Last != spec.Keys.First {
			assert.True(t, covered[spec.Name], "%s takes several keys, and needs a line in severalKeys", spec.Name)
		}
	}
}

func TestClusterRulesRefuseLoosePatterns(t *testing.T) {
	db := openConfined(t, redkit.Options{})
	for _, pattern := range []string{"*", "w*{a}", "{*}", "{a*}", "?{a}*", "{}{a}*"} {
		for _, clause := range []string{"BY", "GET"} {
			_, err := db.Do(t.Context(), "SORT", "{a}", clause, pattern)
			require.ErrorIs(t, err, redkit.ErrCrossSlot, pattern)
		}
	}
}

func TestClusterRulesInTransactions(t *testing.T) {
	ctx, db := t.Context(), openConfined(t, redkit.Options{})
	err := db.Update(ctx, func(tx *redkit.Tx) error {
		require.NoError(t, tx.Set("a", "1"))
		return tx.Set("b", "2")
	})
	require.EqualError(t, err, `redkit: SET "b": the keys are in different hash slots: "a" is in 15495, and "b" in 3300`)
	require.Zero(t, digestOf(t, db))

	require.NoError(t, db.Update(ctx, func(tx *redkit.Tx) error {
		require.ErrorIs(t, tx.Rename("a", "b"), redkit.ErrCrossSlot, "which chooses no slot")
		require.NoError(t, tx.Set("b", "1"))
		keys, err := tx.Keys("a")
		require.Empty(t, keys)
		require.NoError(t, err)
		return tx.Set("{b}2", "2")
	}))
	require.ErrorIs(t, db.View(ctx, func(tx *redkit.ReadTx) error {
		_, _, err := tx.Get("a")
		require.NoError(t, err)
		_, err = tx.LLen("b")
		return err
	}), redkit.ErrCrossSlot)

	watch := func(written string, watched ...string) error {
		return db.Watch(ctx, func(w *redkit.Watch) error {
			return w.Update(ctx, func(tx *redkit.Tx) error { return tx.Set(written, "1") })
		}, watched...)
	}
	require.ErrorIs(t, watch("a", "a", "b"), redkit.ErrCrossSlot)
	require.ErrorIs(t, watch("a", "b"), redkit.ErrCrossSlot)
	require.NoError(t, watch("a", "{a}1", "{a}2"))
}

func TestClusterRulesInMultiAndScripts(t *testing.T) {
	db := openConfined(t, redkit.Options{})
	session := db.NewSession()
	const both = "redis.call('SET','a',1);redis.call('SET','b',1)"
	for _, step := range [][2]string{
		{"MULTI", "OK"}, {"SET a 1", "QUEUED"}, {"SET b 1", "QUEUED"}, {"EXEC", "CROSSSLOT"},
		{"MULTI", "OK"}, {"SET a 1", "QUEUED"}, {"DEL a b", "CROSSSLOT"}, {"EXEC", "EXECABORT"},
		{"EVAL " + both + " 0", "CROSSSLOT"},
		{"EVAL redis.call('SET','b',1) 1 a", "CROSSSLOT"},
		{"EVAL redis.call('SELECT',1) 0", "ERR SELECT is not allowed in cluster mode"},
		{"SELECT 0", "OK"}, {"SELECT 1", "ERR SELECT is not allowed in cluster mode"},
		{"MOVE a 1", "ERR MOVE is not allowed in cluster mode"},
		{"SWAPDB 0 0", "ERR SWAPDB is not allowed in cluster mode"},
		{"COPY a a DB 1", "ERR DB index is out of range"},
	} {
		reply, _ := session.Do(t.Context(), strings.Fields(step[0])...)
		assert.True(t, strings.HasPrefix(reply.Text, step[1]), "%s gives %v", step[0], reply)
		require.Zero(t, digestOf(t, db), step[0])
	}
	_, err := db.Do(t.Context(), "EVAL", "#!lua flags=no-cluster\nreturn 1", "0")
	require.ErrorContains(t, err, "no-cluster")
	_, err = db.Select(1)
	require.ErrorIs(t, err, redkit.ErrOneDatabase)
	_, err = db.CopyWith("a", "a", redkit.CopyOptions{Database: new(1)})
	require.ErrorIs(t, err, redkit.ErrOneDatabase)
}

func TestClusterRulesLoadAnyHistory(t *testing.T) {
	ctx, options := t.Context(), redkit.Options{Dir: t.TempDir(), Fsync: redkit.FsyncNever}
	free, err := redkit.Open(options)
	require.NoError(t, err)
	session := free.NewSession()
	for line := range strings.SplitSeq("MSET a 1 b 2 c 3,RENAME a d,MOVE b 1,SWAPDB 1 2,COPY c e DB 3,SELECT 2,MULTI,INCR b,INCR c,EXEC", ",") {
		_, err = session.Do(ctx, strings.Fields(line)...)
		require.NoError(t, err)
	}
	want := digestOf(t, free)
	require.NoError(t, free.Close())

	db, other := openConfined(t, options), openConfined(t, redkit.Options{})
	assert.Equal(t, want, digestOf(t, db))
	var snapshot bytes.Buffer
	require.NoError(t, db.WriteSnapshot(ctx, &snapshot))
	require.NoError(t, other.LoadSnapshot(ctx, &snapshot))
	assert.Equal(t, want, digestOf(t, other))
}

func TestClusterRulesLeaveTheStoreItsOwnWork(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, db := t.Context(), openConfined(t, redkit.Options{MaxKeys: 50, Eviction: redkit.VolatileLRU})
		for i := range 200 {
			require.NoError(t, db.Update(ctx, func(tx *redkit.Tx) error { return tx.SetEx(strconv.Itoa(i), "v", time.Minute) }))
		}
		scanned := 0
		for _, err := range db.Scan(redkit.ScanOptions{}) {
			require.NoError(t, err)
			scanned++
		}
		require.Equal(t, 50, scanned)
		time.Sleep(time.Hour)
		require.Zero(t, db.Stats().Keys)

		// A waiter has declared its keys before it sleeps.
		served := make(chan string)
		go func() {
			value, err := db.BLMove(ctx, "{a}1", "{a}2", redkit.Left, redkit.Left)
			assert.NoError(t, err)
			served <- value
		}()
		synctest.Wait()
		require.NoError(t, db.Update(ctx, func(tx *redkit.Tx) error {
			_, err := tx.RPush("{a}1", "x")
			return err
		}))
		assert.Equal(t, "x", <-served)
		require.NoError(t, db.FlushAll())
	})
}
