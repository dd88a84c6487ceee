package compat

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/compat/realserver"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/internal/rig"
	"github.com/redkit/redkit/resp"
)

func openRig(t *testing.T) *rig.Rig {
	ours, err := rig.New(keyspace.Settings{Limits: keyspace.DefaultLimits()}, nil)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, ours.Store.Close()) })
	return ours
}

func TestRequestsGetRedisReplies(t *testing.T) {
	server, ours := realserver.Redis88.Start(t), openRig(t)
	long := strings.Repeat("1", resp.MaxLine+100)
	for _, request := range []string{
		"*x\r\n", "*01\r\n", "*3000000000\r\n", "*1\r\n$-1\r\n", "*1\r\n$536870913\r\n", "*1\r\nfoo\r\n",
		"1" + long, "*" + long,
		"echo \"a\n", "echo 'a'b\n", "\v echo\t x\vy \n", "echo a\"b c\"\n", "echo ''\r\n",
		`echo 'd "\n\' e'` + "\n", `echo "\x41\x4g\n\r\t\b\a\"\\\q\x"` + "\n",
		"nope\n", "nope a 'b c' \"\\n\" \"x\\x00y\"\n", long[:200] + " " + long[:100] + " " + long[:100] + " x\n",
		"get\n", "object\n", "object nope\n", "object encoding\n",
		"select x\n", "select 4294967296\n", "select -1\n",
		"scan x\n", "scan -1\n", "scan +0\n", "scan 00\n", "scan ''\n", "scan ' 0'\n", "scan 18446744073709551616\n",
		"blpop q -0.0001x\n", "blpop q inf\n", "blpop q -inf\n", "blpop q 0x7FFFFFFFFFFFFF\n",
	} {
		var got resp.Value
		if args, _, err := new(resp.Parser).Parse([]byte(request)); err != nil {
			got = resp.Value{Kind: resp.Error, Text: "ERR " + err.Error()}
		} else {
			got, err = ours.Send(ours.View(args)...)
			require.NoError(t, err)
		}
		assert.Equal(t, server.Dial(t).Raw([]byte(request)).String(), got.String(), "%.60q", request)
	}
}
