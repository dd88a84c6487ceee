// Command mycache shows how to measure a cache of your own beside redkit and otter:
//
//	go -C bench run ./examples/mycache -sizes 10k
package main

import (
	"sync"
	"time"

	"github.com/redkit/redkit/bench/cli"
	"github.com/redkit/redkit/bench/peer"
	"github.com/redkit/redkit/bench/suite"
)

// fifo evicts its oldest key, and ignores lifetimes. Its two methods make it a [suite.Cache].
type fifo struct {
	mu     sync.RWMutex
	values map[string]string
	ring   []string // the keys, by age
	oldest int
}

func (c *fifo) Get(key string, _ []byte) (string, bool) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	value, ok := c.values[key]
	return value, ok
}

func (c *fifo) Set(key, value string, _ time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, ok := c.values[key]; !ok {
		delete(c.values, c.ring[c.oldest])
		c.ring[c.oldest] = key
		c.oldest = (c.oldest + 1) % len(c.ring)
	}
	c.values[key] = value
}

func main() {
	mine := suite.Library[suite.Cache]{Name: "fifo", New: func(spec suite.Spec) (suite.Cache, error) {
		return &fifo{values: map[string]string{}, ring: make([]string, spec.Capacity)}, nil
	}}
	// The first library is the one that the others are compared with.
	cli.Main(suite.Caches(mine, peer.Redkit, peer.Otter), suite.HitRatios(mine, peer.Redkit, peer.Otter))
}
