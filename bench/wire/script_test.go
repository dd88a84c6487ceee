package wire

import (
	"crypto/sha1" //nolint:gosec // EVALSHA names a script by it.
	"fmt"
	"testing"

	"github.com/redkit/redkit/compat/realserver"
)

func BenchmarkScript(b *testing.B) {
	const (
		limiter = "local n = redis.call('incr', KEYS[1]) if n == 1 then redis.call('pexpire', KEYS[1], ARGV[1]) end return n"
		session = `local t = cjson.decode(redis.call('hget', KEYS[1], 'json') or '{"visits": 0, "tags": ["a", "b"]}')
			t.visits = t.visits + 1
			redis.call('hset', KEYS[1], 'json', cjson.encode(t), 'label', 'visit:' .. t.visits)
			return t.visits`
	)
	arguments := []string{"1", "k:__rand_int__", "60000"}
	bySHA := func(name, script string, requests int) race {
		return race{
			name: "EVALSHA/" + name, requests: requests, random: 10_000, misses: true,
			setup:   func(c *realserver.Client) { c.Must("SCRIPT", "LOAD", script) },
			command: append([]string{"EVALSHA", fmt.Sprintf("%x", sha1.Sum([]byte(script)))}, arguments...), //nolint:gosec // See the import.
		}
	}
	runRaces(b,
		bySHA("limiter", limiter, 300_000),
		bySHA("set+get", "redis.call('set', KEYS[1], ARGV[1]) return redis.call('get', KEYS[1])", 200_000),
		bySHA("json", session, 100_000),
		bySHA("loop", "local n = 0 for i = 1, 1000 do n = n + i end return n", 20_000),
		race{
			name: "FCALL/limiter", requests: 300_000, random: 10_000, command: append([]string{"FCALL", "limit"}, arguments...),
			setup: func(c *realserver.Client) {
				c.Must("FUNCTION", "LOAD", "#!lua name=bench\nredis.register_function('limit', function(KEYS, ARGV) "+limiter+" end)")
			},
		})
}
