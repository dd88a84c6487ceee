package server_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/server"
	"github.com/redkit/redkit/server/servertest"
)

func TestConfigLines(t *testing.T) {
	c := server.DefaultConfig()
	for _, line := range []string{
		"MaxMemory 100MB", "maxmemory-policy ALLKEYS-lru", "save 10 1", "save 20 2 30 3", "appendonly YES", "appendfsync no",
		"hash-max-ziplist-entries 0", "hash-max-listpack-value 1k", "dir /data", "bind ::1 -127.0.0.2", "unixsocketperm 770", "cluster-enabled no",
	} {
		words := strings.Fields(line)
		assert.True(t, must(c.Set(words[0], words[1:]...)), line)
	}
	assert.False(t, must(c.Set("hz", "50")))
	o := c.StoreOptions()
	assert.Equal(t, int64(100<<20), o.MaxMemory)
	assert.Equal(t, redkit.AllKeysLRU, o.Eviction)
	assert.Equal(t, []redkit.SaveRule{{After: 10 * time.Second, Changes: 1}, {After: 20 * time.Second, Changes: 2}, {After: 30 * time.Second, Changes: 3}}, o.Persistence.SaveRules)
	assert.Equal(t, []any{false, redkit.FsyncNever, -1, 1000, "/data"}, []any{o.Persistence.SnapshotsOnly, o.Fsync, o.Limits.HashEntries, o.Limits.HashValue, o.Dir})
	assert.Equal(t, []string{"::1", "-127.0.0.2"}, c.Bind)
	assert.EqualValues(t, 0o770, c.UnixSocketPerm)

	before := *c
	for _, line := range []string{
		"maxmemory 1tb", "maxmemory 9999999999999gb", "maxmemory -1", "port 65536", "port 1 2", "port", "save 10", "appendonly maybe", "nosuch 1",
		"cluster-enabled yes", "replicaof localhost", "replicaof localhost 0", "replica-read-only no", "user bob on >hunter2", "rename-command CONFIG hunter2", "aclfile hunter2", "requirepass hunter2 hunter2",
		"client-output-buffer-limit normal 1 1 1 other 1 1 1", "notify-keyspace-events Km",
	} {
		words := strings.Fields(line)
		_, err := c.Set(words[0], words[1:]...)
		require.ErrorContains(t, err, words[0], line)
		assert.NotContains(t, err.Error(), "hunter2")
		assert.Equal(t, before, *c, line)
	}
}

func TestConfigFollowsTheStore(t *testing.T) {
	s := servertest.NewWith(t, redkit.Options{Eviction: redkit.AllKeysLFU, Databases: 2}, server.Options{})
	require.NoError(t, s.DB.SetMaxMemory(1<<30))
	dial(t, s).script(`
		CONFIG GET databases MAXMEMORY maxmemory-p* -> *["databases" "2" "maxmemory" "1073741824" "maxmemory-policy" "allkeys-lfu"]
		CONFIG SET set-max-intset-entries 0 set-max-listpack-entries 0 -> +"OK"
		SADD s 1 -> :1
		OBJECT ENCODING s -> "hashtable"
		CONFIG SET maxclients 5 maxmemory lots -> -"ERR CONFIG SET failed (possibly related to argument 'maxmemory') - argument must be a memory value"
		CONFIG SET maxclients 5 maxclients 6 -> -"ERR CONFIG SET failed (possibly related to argument 'maxclients') - duplicate parameter"
		CONFIG GET maxclients -> *["maxclients" "10000"]
		CONFIG SET dir elsewhere -> -"ERR CONFIG SET failed (possibly related to argument 'dir') - can't set protected config"
		CONFIG SET dbfilename other.rdb -> -"ERR CONFIG SET failed (possibly related to argument 'dbfilename') - can't set protected config"
		CONFIG SET databases 3 -> -"ERR CONFIG SET failed (possibly related to argument 'databases') - can't set immutable config"
		CONFIG SET nosuch 1 -> -"ERR Unknown option or number of arguments for CONFIG SET - 'nosuch'"
		CONFIG SET min-slaves-to-write 1 -> +"OK"
		SET k v -> -"NOREPLICAS…
		CONFIG SET min-replicas-to-write 0 maxmemory 1 -> +"OK"
		DBSIZE -> :0`)

	_, err := server.New(s.DB, server.Options{Settings: map[string]string{"maxclients": "0"}})
	require.ErrorContains(t, err, "maxclients")
}

func TestEverySettingTakesItsOwnValue(t *testing.T) {
	c := dial(t, servertest.NewWith(t, redkit.Options{Dir: t.TempDir(), Fsync: redkit.FsyncNever}, server.Options{}))
	all := c.do("CONFIG GET *")
	require.Greater(t, len(all.Elems), 300)
	config := server.DefaultConfig()
	for pair := range slices.Chunk(all.Elems, 2) {
		name, value := pair[0].Text, pair[1].Text
		must(config.Set(name, value))
		got, _ := config.Get(name)
		assert.Equal(t, value, got, name)
		if reply := c.do("CONFIG SET " + name + " '" + value + "'").Text; !strings.Contains(reply, "protected") {
			assert.Equal(t, "OK", reply, name)
		}
	}
	assert.Equal(t, all, c.do("CONFIG GET *"))
}
