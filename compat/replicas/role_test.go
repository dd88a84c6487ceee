package replicas

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/compat/realserver"
	"github.com/redkit/redkit/replication"
)

// This is the way to move to real Redis, and from it, with no downtime.
func TestFailoverThereAndBack(t *testing.T) {
	for _, p := range realserver.All {
		t.Run(p.Name, func(t *testing.T) {
			t.Parallel()
			ours, _ := startOurs(t)
			theirs := startReal(t, p)
			theirs.replicate(ours.addr)
			for i, pair := range [][2]node{{ours, theirs}, {theirs, ours}} {
				from, to := pair[0], pair[1]
				to.awaitStep(t, from)
				assert.Equal(t, int64(i+1), from.Must("INCR", "n").Int)
				assert.Equal(t, int64(1), from.Must("WAIT", "1", "0").Int)
				from.Must("FAILOVER")
				from.awaitStep(t, to)
			}
			assert.Equal(t, "2", ours.Must("GET", "n").Text)
			assert.Equal(t, []string{"1", "0"}, []string{ours.info("sync_full"), theirs.info("sync_full")})
		})
	}
}

func TestRedis70IsCutOffBeforeAFieldTTL(t *testing.T) {
	t.Parallel()
	ours, _ := startOurs(t)
	old := startReal(t, realserver.Redis70)
	old.replicate(ours.addr)
	ours.Must("HSET", "h", "f", "1")
	old.awaitStep(t, ours)
	ours.Must("HEXPIRE", "h", "1000", "FIELDS", "1", "f")
	ours.Must("SET", "later", "1")
	await(t, "a refused resync", func() bool { return ours.info("sync_partial_err") > "1" })
	assert.Equal(t, "down", old.info("master_link_status"))
	assert.Zero(t, old.Must("EXISTS", "later").Int)

	ours.Must("HPERSIST", "h", "FIELDS", "1", "f")
	old.awaitStep(t, ours)
	assert.Equal(t, int64(2), old.Must("EXISTS", "h", "later").Int)
}

func TestFollowerWithAnACLUserStopsAtWhatItLacks(t *testing.T) {
	t.Parallel()
	primary := startReal(t, realserver.Redis88)
	primary.Must("ACL", "SETUSER", "follower", "on", ">secret", "+ping", "+replconf", "+psync", "+info")
	primary.Must("ACL", "SETUSER", "default", "off")
	primary.Must("SET", "k", "v")
	db, f := follow(t, replication.Options{Addr: primary.addr, User: "follower", Password: "secret"})
	catchUp(t, f)

	primary.Must("ARSET", "array", "0", "x")
	primary.Must("DEL", "k")
	<-f.Done()
	assert.ErrorIs(t, f.Err(), replication.ErrCannotApply)
	var missing *redkit.UnsupportedError
	require.ErrorAs(t, f.Err(), &missing)
	assert.Equal(t, "array", missing.Type)
	assert.Equal(t, 1, db.Stats().Keys)
}
