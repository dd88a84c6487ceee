package migrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/redkit/redkit/persist"
	"github.com/redkit/redkit/resp"
)

// Target is a connected server or cluster.
type Target struct {
	// Name is the product and its version, such as "Redis 8.8.0".
	Name string
	// Evicts is the policy under which a primary makes room when it is full, if any has one and a cap.
	Evicts string
	// Ahead is by how much, at most, the fastest primary's clock is ahead of ours.
	Ahead time.Duration

	endpoint Endpoint
	cluster  *redis.ClusterClient // nil for a single server
	format   persist.Target
	maxBulk  int64

	mu      sync.Mutex
	clients map[place]*redis.Client
	closed  bool
	release func() bool
}

// place is a database of a server.
type place struct {
	addr     string
	database int
}

// Connect finds out what is at an endpoint. Its connections end with ctx, which breaks off any wait for a reply.
func Connect(ctx context.Context, e Endpoint) (*Target, error) {
	t := &Target{endpoint: e, clients: map[place]*redis.Client{}}
	t.release = context.AfterFunc(ctx, t.disconnect)
	if err := t.explore(ctx); err != nil {
		t.Close()
		return nil, fmt.Errorf("the target %s: %w", e.Addr, withoutEcho(err))
	}
	return t, nil
}

// Close ends every connection.
func (t *Target) Close() {
	t.release()
	t.disconnect()
}

func (t *Target) disconnect() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.closed = true
	for _, client := range t.clients {
		_ = client.Close() // only a second call fails
	}
	if t.cluster != nil {
		_ = t.cluster.Close() // likewise
	}
}

func (t *Target) client(at place) *redis.Client {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.clients[at] == nil {
		if t.clients[at] = redis.NewClient(t.endpoint.options(at.addr, at.database).Simple()); t.closed {
			_ = t.clients[at].Close() // so that every call fails
		}
	}
	return t.clients[at]
}

func (t *Target) seed() *redis.Client { return t.client(place{t.endpoint.Addr, 0}) }

// pipeline returns one that reaches the keys of a database, wherever they are.
func (t *Target) pipeline(database int) redis.Pipeliner {
	if t.cluster != nil {
		return t.cluster.Pipeline()
	}
	return t.client(place{t.endpoint.Addr, database}).Pipeline()
}

// execute fails only with an error that no reply carries, such as that of logging in.
func execute(ctx context.Context, pipeline redis.Pipeliner) ([]redis.Cmder, error) {
	replies, err := pipeline.Exec(ctx)
	if err == nil || slices.ContainsFunc(replies, func(reply redis.Cmder) bool { return reply.Err() != nil }) {
		return replies, nil
	}
	return nil, withoutEcho(err)
}

// now returns the target's time in Unix milliseconds, or a little later.
func (t *Target) now() int64 { return time.Now().Add(t.Ahead).UnixMilli() + 1 }

// info is the text of INFO.
type info string

func (i info) text(name string) string {
	_, rest, _ := strings.Cut(string(i), "\n"+name+":")
	value, _, _ := strings.Cut(rest, "\r")
	return value
}

func (i info) number(name string) int64 {
	n, _ := strconv.ParseInt(i.text(name), 10, 64) // one that is missing counts as 0
	return n
}

func readInfo(ctx context.Context, node *redis.Client) (info, error) {
	text, err := node.Info(ctx).Result()
	return info(text), err
}

func (t *Target) explore(ctx context.Context) error {
	seed, err := readInfo(ctx, t.seed())
	if err != nil {
		return err
	}
	if seed.number("cluster_enabled") == 1 {
		t.mu.Lock()
		t.cluster = redis.NewClusterClient(t.endpoint.options(t.endpoint.Addr, 0).Cluster())
		t.mu.Unlock()
	} else if cmp.Or(seed.text("redis_mode"), seed.text("server_mode")) == "sentinel" {
		return errors.New("it is a Sentinel: name the primary")
	}
	first := true
	return t.eachPrimary(ctx, func(node *redis.Client) error {
		about, err := readInfo(ctx, node)
		if err != nil {
			return err
		}
		name, format, err := identify(about)
		if err != nil {
			return err
		}
		asked := time.Now()
		clock, err := node.Time(ctx).Result()
		if err != nil {
			return err
		}
		ahead, maxBulk := clock.Sub(asked), bulkLimit(ctx, node)
		if first || format < t.format {
			t.Name, t.format = name, format
		}
		if first {
			t.Ahead, t.maxBulk, first = ahead, maxBulk, false
		}
		t.Ahead, t.maxBulk = max(t.Ahead, ahead), min(t.maxBulk, maxBulk)
		if policy := about.text("maxmemory_policy"); about.number("maxmemory") > 0 && policy != "noeviction" {
			t.Evicts = policy
		}
		return nil
	})
}

// releases has the first version of each product to read a format, newest first.
var releases = []struct {
	product string
	version []int
	format  persist.Target
}{
	{"Valkey", []int{9, 0}, persist.Valkey91},
	{"Valkey", []int{7, 2}, persist.Redis72},
	{"Redis", []int{8, 8}, persist.Redis88},
	{"Redis", []int{8, 6}, persist.Redis86},
	{"Redis", []int{7, 4}, persist.Redis74},
	{"Redis", []int{7, 2}, persist.Redis72},
	{"Redis", []int{7, 0}, persist.Redis70},
}

func identify(about info) (name string, format persist.Target, err error) {
	product, version := "Valkey", about.text("valkey_version")
	if version == "" {
		product, version = "Redis", about.text("redis_version")
	}
	name = product + " " + version
	var major, minor int
	_, _ = fmt.Sscanf(version, "%d.%d", &major, &minor) // what it cannot read is too old
	for _, r := range releases {
		if r.product == product && slices.Compare([]int{major, minor}, r.version) >= 0 {
			return name, r.format, nil
		}
	}
	return "", 0, fmt.Errorf("it is %s, and must be Redis 7.0 or later, or Valkey", name)
}

// bulkLimit returns the longest argument that a server takes. Hosted ones often refuse CONFIG, and keep the defaults.
func bulkLimit(ctx context.Context, node *redis.Client) int64 {
	setting := func(name string, fallback int64) int64 {
		n, _ := strconv.ParseInt(node.ConfigGet(ctx, name).Val()[name], 10, 64)
		return cmp.Or(n, fallback)
	}
	const restOfCommand = 64 << 10
	return min(setting("proto-max-bulk-len", resp.DefaultMaxBulk), setting("client-query-buffer-limit", 1<<30)-restOfCommand)
}

// eachPrimary visits the primaries that there are now, with those that have no slots yet.
func (t *Target) eachPrimary(ctx context.Context, visit func(*redis.Client) error) error {
	if t.cluster == nil {
		return visit(t.seed())
	}
	shards, err := t.cluster.ClusterShards(ctx).Result()
	if err != nil {
		return err
	}
	seedHost, _, _ := net.SplitHostPort(t.endpoint.Addr)
	for _, shard := range shards {
		for _, node := range shard.Nodes {
			if node.Role != "master" || strings.HasPrefix(node.Health, "fail") {
				continue
			}
			port := node.Port
			if t.endpoint.TLS != nil {
				port = cmp.Or(node.TLSPort, port)
			}
			addr := net.JoinHostPort(cmp.Or(node.Endpoint, seedHost), strconv.FormatInt(port, 10))
			if err := visit(t.client(place{addr, 0})); err != nil {
				return fmt.Errorf("node %s: %w", addr, err)
			}
		}
	}
	return nil
}
