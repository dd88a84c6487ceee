package server_test

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/internal/dispatch"
	"github.com/redkit/redkit/server/servertest"
)

// Runs of one command on one large collection take a path of their own.
func TestPipelinesOnLargeCollections(t *testing.T) {
	s := servertest.New(t)
	for i := range 20_000 {
		member := "m" + strconv.Itoa(i)
		must(s.DB.HSet("h", member, "v"))
		must(s.DB.SAdd("s", member))
		must(s.DB.ZAdd("z", redkit.Z{Member: member, Score: float64(i / 2)}))
	}
	c := dial(t, s)
	for _, step := range [][2]string{
		{"HGET h m%d", `"v"`}, {"HSET h new%d v", ":1"}, {"SREM s m%d", ":1"}, {"ZADD z 7 m%d", ":0"}, {"ZADD z XX CH 8 m%d", ":1"},
		{"ZINCRBY z 1 m%d", `"9"`}, {"ZADD z nan m%d", `-"ERR value is not…`}, {"ZREM h m%d", `-"WRONGTYPE…`}, {"ZREM missing m%d", ":0"},
	} {
		var lines []string
		for i := range 40 {
			lines = append(lines, fmt.Sprintf(step[0], i))
		}
		c.send(lines...)
		for range lines {
			c.expect(step[1])
		}
	}

	// Every command with the fewest arguments that it takes, as the hints index them.
	for spec := range dispatch.NewTable().Flattened() {
		if spec.Keys.First == 0 || spec.Flags.Has(dispatch.Blocking) {
			continue
		}
		words := strings.Split(spec.Name, "|")
		line := strings.Join(words, " ") + strings.Repeat(" 1", max(spec.Arity, -spec.Arity)-len(words))
		c.send(line, line, line, line)
		for range 4 {
			require.NotEmpty(t, c.read().String())
		}
	}
}

func TestCommandsDoNotAllocate(t *testing.T) {
	s := servertest.New(t)
	require.NoError(t, s.DB.Set("b", "v"))
	c := dialTCP(t, s)
	const n = 100
	request := []byte(strings.Repeat("*3\r\n$3\r\nSET\r\n$1\r\na\r\n$1\r\nv\r\n*2\r\n$3\r\nGET\r\n$1\r\nb\r\n", n))
	replies := make([]byte, n*len("+OK\r\n$1\r\nv\r\n"))
	allocations := testing.AllocsPerRun(200, func() {
		must(c.Write(request))
		must(io.ReadFull(c, replies))
	})
	t.Log(allocations, "allocations for", 2*n, "commands")
	require.Less(t, allocations, float64(n)) // none, but that the race detector makes sync.Pool drop batches
}
