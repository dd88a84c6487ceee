package follow

import (
	"bytes"
	"flag"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/compat/realserver"
	"github.com/redkit/redkit/replication"
	"github.com/redkit/redkit/resp"
)

var (
	keyCount = flag.Int("keys", 1_000_000, "the string keys")
	commands = flag.Int("commands", 1_000_000, "the commands in a round")
)

var value = strings.Repeat("v", 32)

// A load appends one or more commands on a key, and returns how many.
type load func(stream []byte, key string, n int) ([]byte, int)

func set(stream []byte, key string, _ int) ([]byte, int) {
	return resp.AppendCommand(stream, "SET", key, value), 1
}

func mixed(stream []byte, key string, n int) ([]byte, int) {
	group, element := key[len(key)-4:], key[len(key)-6:len(key)-4]
	return resp.AppendCommand(stream, [][]string{
		{"SET", key, value, "PXAT", "4102444800000"}, {"HSET", "hash:" + group, element, value}, {"RPUSH", "list:" + group, value},
		{"ZADD", "zset:" + group, strconv.Itoa(n), element}, {"SADD", "set:" + group, key},
	}[n%5]...), 1
}

func transaction(stream []byte, key string, n int) ([]byte, int) {
	stream, _ = set(resp.AppendCommand(stream, "MULTI"), key, n)
	stream, _ = mixed(stream, key, n)
	return resp.AppendCommand(stream, "EXEC"), 2
}

func BenchmarkFollow(b *testing.B) {
	keys := make([]string, *keyCount)
	var fill []byte
	for i := range keys {
		keys[i] = fmt.Sprintf("key:%012d", i)
		fill, _ = set(fill, keys[i], i)
	}
	for _, l := range []struct {
		name string
		load
	}{{"set", set}, {"mixed", mixed}, {"transactions", transaction}} {
		b.Run(l.name, func(b *testing.B) {
			var stream []byte
			rng, count := rand.New(rand.NewPCG(1, 1)), 0
			for n := 0; count < *commands; n++ {
				var added int
				stream, added = l.load(stream, keys[rng.IntN(len(keys))], n)
				count += added
			}
			figures := map[string][]float64{}
			speed := func(name string, took time.Duration) {
				figures[name] = append(figures[name], float64(count)/took.Seconds()/1e6)
			}
			for b.Loop() {
				speed("redis-M/s", timeRedis(b, fill, stream))
				speed("redkit-M/s", withFollower(b, fill, func(_ *redkit.DB, p *primary) time.Duration { return p.send(stream) }))
				speed("busy-M/s", withFollower(b, fill, func(db *redkit.DB, p *primary) (took time.Duration) {
					busy := readWhile(b, db, keys, func() { took = p.send(stream) })
					require.NoError(b, replication.Promote(db))
					alone := readWhile(b, db, keys, func() { time.Sleep(took) })
					figures["reads-share"] = append(figures["reads-share"], busy/alone)
					return took
				}))
			}
			b.ReportMetric(0, "ns/op")
			for name, all := range figures {
				b.ReportMetric(slices.Sorted(slices.Values(all))[len(all)/2], name)
			}
		})
	}
}

func timeRedis(b *testing.B, fill, stream []byte) time.Duration {
	l := listen(b)
	host, port, _ := net.SplitHostPort(l.Addr().String())
	replica := realserver.Redis88.Start(b)
	defer replica.Kill()
	replica.Dial(b).Must("REPLICAOF", host, port)
	p := accept(b, l)
	p.send(fill)
	return p.send(stream)
}

func withFollower(b *testing.B, fill []byte, run func(*redkit.DB, *primary) time.Duration) time.Duration {
	l := listen(b)
	db, err := redkit.Open(redkit.Options{})
	require.NoError(b, err)
	defer func() { require.NoError(b, db.Close()) }()
	f, err := replication.Follow(db, replication.Options{Addr: l.Addr().String(), Logger: slog.New(slog.DiscardHandler)})
	require.NoError(b, err)
	defer f.Close()
	p := accept(b, l)
	p.send(fill)
	return run(db, p)
}

// readWhile returns how many random keys a second one goroutine reads during work.
func readWhile(b *testing.B, db *redkit.DB, keys []string, work func()) float64 {
	var stop atomic.Bool
	speed := make(chan float64)
	go func() {
		rng, start, reads := rand.New(rand.NewPCG(2, 2)), time.Now(), 0
		for ; !stop.Load(); reads++ {
			if got, _, err := db.Get(keys[rng.IntN(len(keys))]); len(got) != len(value) {
				b.Errorf("a read gives %q, %v", got, err)
				break
			}
		}
		speed <- float64(reads) / time.Since(start).Seconds()
	}()
	work()
	stop.Store(true)
	return <-speed
}

func listen(b *testing.B) net.Listener {
	l, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(b, err)
	return l
}

// primary has one replica, and no data of its own.
type primary struct {
	b      *testing.B
	conn   net.Conn
	in     *resp.Reader
	offset int64
}

func accept(b *testing.B, l net.Listener) *primary {
	conn, err := l.Accept()
	require.NoError(b, err)
	require.NoError(b, l.Close())
	b.Cleanup(func() { require.NoError(b, conn.Close()) })
	p := &primary{b: b, conn: conn, in: resp.NewReader(&lineReader{conn})}
	for p.read()[0].Text != "PSYNC" {
		p.write([]byte("+OK\r\n"))
	}
	empty, err := redkit.Open(redkit.Options{})
	require.NoError(b, err)
	var file bytes.Buffer
	require.NoError(b, empty.WriteSnapshot(b.Context(), &file))
	require.NoError(b, empty.Close())
	p.write(fmt.Appendf(nil, "+FULLRESYNC %040d 0\r\n$%d\r\n%s", 1, file.Len(), &file))
	return p
}

// lineReader drops the bare newlines that a replica sends while it loads.
type lineReader struct{ net.Conn }

func (r *lineReader) Read(p []byte) (int, error) {
	n, err := r.Conn.Read(p)
	return copy(p, bytes.TrimLeft(p[:n], "\n")), err
}

func (p *primary) read() []resp.Value {
	v, err := p.in.Read()
	require.NoError(p.b, err)
	return v.Elems
}

func (p *primary) write(b []byte) {
	_, err := p.conn.Write(b)
	require.NoError(p.b, err)
}

// send returns how long the replica takes to acknowledge a stream.
func (p *primary) send(stream []byte) time.Duration {
	start, ask := time.Now(), resp.AppendCommand(nil, "REPLCONF", "GETACK", "*")
	p.write(stream)
	p.write(ask)
	p.offset += int64(len(stream))
	for acked := int64(-1); acked < p.offset; {
		acked, _ = strconv.ParseInt(p.read()[2].Text, 10, 64)
	}
	p.offset += int64(len(ask))
	return time.Since(start)
}
