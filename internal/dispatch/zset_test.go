package dispatch_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/internal/rig"
	"github.com/redkit/redkit/resp"
)

func TestZSetRepliesAndEvents(t *testing.T) {
	r, err := rig.New(keyspace.Settings{Limits: keyspace.DefaultLimits()}, nil)
	require.NoError(t, err)
	defer func() { require.NoError(t, r.Store.Close()) }()
	var events []string
	r.Store.ListenToBatches(func(changes []keyspace.Change) {
		for _, c := range changes {
			events = append(events, c.Event)
		}
	}, true)

	for _, step := range []struct{ command, reply, events string }{
		{"ZADD z 0 a 1 b inf c", "3", "zadd"},
		{"ZADD z 1 b", "0", ""},
		{"ZADD z nan m", "ERR value is not a valid float", ""},
		{"ZADD z 1e400 m", "ERR value is not a valid float", ""},
		{"ZINCRBY z -inf c", "ERR resulting score is not a number (NaN)", ""},
		{"ZADD z INCR 0.5 b", "1.5", "zincr"},
		{"ZCOUNT z 1e400 inf", "1", ""},
		{"ZCOUNT z ( \t2", "1", ""},
		{"ZCOUNT z 1e-400 0", "1", ""},
		{"ZCOUNT z nan 0", "ERR min or max is not a float", ""},
		{"ZRANGEBYSCORE z 0 0 LIMIT -1 1", "", ""},
		{"ZRANGEBYSCORE z 0 0 LIMIT 0 -1", "a", ""},
		{"ZRANGE z +inf (0 BYSCORE REV WITHSCORES", "c inf b 1.5", ""},
		{"ZRANDMEMBER z -9999999", "ERR value is out of range", ""},
		{"ZUNIONSTORE u 1 z", "3", "zunionstore"},
		{"ZREMRANGEBYSCORE u 0 0", "1", "zremrangebyscore"},
		{"ZRANGESTORE u z 5 6", "0", "del"},
		{"ZMPOP 2 u z MAX COUNT 9", "z c inf b 1.5 a 0", "zpopmax del"},
	} {
		events = nil
		reply, err := r.Send(strings.Split(step.command, " ")...)
		require.NoError(t, err)
		got := strings.Join(rig.Leaves(reply), " ")
		if reply.Kind == resp.Integer || reply.Kind == resp.Error {
			got = strings.TrimSpace(string(r.Out.Buf[1:]))
		}
		assert.Equal(t, step.reply, got, step.command)
		assert.Equal(t, step.events, strings.Join(events, " "), step.command)
	}
}
