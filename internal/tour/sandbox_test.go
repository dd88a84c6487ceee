package tour

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestReplies(t *testing.T) {
	c := newClient(t)
	for _, test := range [][2]string{
		{`SET k "a b\xff"`, "OK"},
		{"MGET k none", `["a b\xff", (nil)]`},
		{"for 9 11 RPUSH l {2*x$i}", "3 commands, the last: (integer) 3"},
		{"LRANGE l 0 -1", `["x9x9", "x10x10", "x11x11"]`},
		{"FOR 2 9 LSET l $i x", "command 2: (error) ERR index out of range"},
		{"ECHO $i{2*a}", `"$i{2*a}"`},
		{"LAYOUT l", `"quicklist"`},
		{"CONFIG SET hash-max-listpack-value 7", "OK"},
		{"CONFIG GET hash*value", `["hash-max-ziplist-value", "7"]`},
	} {
		assert.Equal(t, test[1], c.reply(test[0]), test[0])
	}
}

func TestRefusalsChangeNothing(t *testing.T) {
	c := newClient(t)
	before := c.run("SADD s a", "CONFIG GET *")
	for line, cause := range map[string]string{
		"":                                    "empty command",
		`SET k "v`:                            "quotes",
		"FOR 1 2":                             "usage",
		"FOR 2 1 PING":                        "usage",
		"FOR 0 2000 SET k v":                  "usage",
		"FOR 1 2 FOR 1 2 SET k v":             "unknown command",
		"SET k {999999999*abcde}":             "at most 16384 bytes",
		"MSET a {9000*x} b {9000*x}":          "at most 16384 bytes",
		"MGET" + strings.Repeat(" s", 128):    "at most 128 words",
		"KEYS {2000*?}":                       "at most 1024 bytes",
		"SRANDMEMBER s -1000000":              "at most 128 elements",
		"SORT s GET # STORE out":              "no BY or GET",
		"SETRANGE k 500000000 x":              "OOM",
		"BLPOP none 0":                        "would wait",
		"BZPOPMIN none 1000":                  "would wait",
		"SELECT 1":                            "out of range",
		"SAVE":                                "unknown command",
		"DEBUG RELOAD":                        "unknown subcommand",
		"DEBUG SLEEP -1":                      "seconds",
		"DEBUG SLEEP inf":                     "seconds",
		"CONFIG SET dir .":                    "no setting",
		"CONFIG SET maxmemory 0":              "from 1 to",
		"CONFIG SET maxkeys 201":              "from 1 to",
		"CONFIG SET maxmemory-policy nothing": "unknown policy",
		"LAYOUT s a b":                        "wrong number",
	} {
		after := c.run(line, "CONFIG GET *")
		assert.True(t, after.Log[0].Failed, line)
		assert.Contains(t, after.Log[0].Reply, cause, line)
		assert.Equal(t, before.Keys, after.Keys, line)
		assert.Equal(t, before.Log[1], after.Log[1], line)
	}
}

func TestSandboxStaysSmall(t *testing.T) {
	c := newClient(t)
	assert.Contains(t, c.reply("FOR 1 2000 SET k$i v"), "command 201: (error) OOM")

	v := c.run("FLUSHALL", "FOR 1 2000 RPUSH l {1000*x}", "LRANGE l 0 -1", "LRANGE l 0 9")
	assert.Contains(t, v.Log[1].Reply, "OOM")
	assert.LessOrEqual(t, v.Stats.Memory, int64(maxMemory))
	assert.Contains(t, v.Log[2].Reply, "too long to show")
	assert.Len(t, v.Log[3].Reply, maxShownReply+len("…"))

	assert.Contains(t, c.reply("FLUSHALL", "CONFIG SET list-compress-depth 1", "FOR 1 2000 RPUSH l"+strings.Repeat(" 1", 100)), "stops growing")
}

func TestLookingChangesNothing(t *testing.T) {
	c := newClient(t)
	before := c.run(`SET "\xff" v`, "SET dead v PX 5", "DEBUG SET-ACTIVE-EXPIRE 0", "DEBUG SLEEP 30")
	require.Equal(t, []string{"dead", `\xff`}, before.names())
	assert.Nil(t, c.send(request{Focus: before.Keys[0].ID}).Focus)
	assert.Equal(t, `\xff`, c.send(request{Focus: before.Keys[1].ID}).Focus.Name)
	assert.Equal(t, before.Keys, c.run().Keys)
}
