package suite

import (
	"github.com/redkit/redkit/bench/harness"
	"github.com/redkit/redkit/bench/workload"
)

const (
	cacheLine = 64
	// A stamp is a client's id above this many bits of the operation's number.
	numberBits = 48
)

// client is one goroutine's traffic to a cache. An operation's number decides its key, its kind
// and its value, so the timed writes can be checked afterwards with no record kept of them.
type client struct {
	cache       Cache
	id          uint64
	keys        workload.Keys
	writeBelow  uint64 // the write share, of 1<<32
	scratch     []byte // as long as a value
	first, next uint64 // the round's first operation, and the one to come
	tally       harness.Sample
	_           [2 * cacheLine]byte
}

func (c *client) writes(op uint64) bool { return workload.Scatter(op+c.id<<numberBits) < c.writeBelow }
func (c *client) index(op uint64) int   { return int(op % uint64(c.keys.Len())) }

func (c *client) step(n int) {
	size, at := len(c.scratch), c.index(c.next)
	for range n {
		key := c.keys.At(at)
		if at++; at == c.keys.Len() {
			at = 0
		}
		if c.writes(c.next) {
			stamp := c.id<<numberBits | c.next
			c.cache.Set(key, workload.Value(key, stamp, size), workload.TTL(stamp))
		} else {
			c.tally.Reads++
			if value, ok := c.cache.Get(key, c.scratch); ok {
				c.tally.Hits++
				if !workload.Belongs(value, key, size) {
					c.tally.Wrong++
				}
			}
		}
		c.next++
	}
}

// readBack checks the client's last n writes. Each key must hold that write, a later one of this
// client, or one that another client made in this round.
func (c *client) readBack(n int, all []*client) {
	for op := c.next - 1; op >= c.first && n > 0 && c.writeBelow > 0; op-- {
		if !c.writes(op) {
			continue
		}
		n--
		c.tally.Checked++
		key := c.keys.At(c.index(op))
		switch value, ok := c.cache.Get(key, c.scratch); {
		case !ok:
			c.tally.Lost++
		case !workload.Belongs(value, key, len(c.scratch)):
			c.tally.Wrong++
		case !c.supersedes(workload.Stamp(value), op, all):
			c.tally.Stale++
		}
	}
}

func (c *client) supersedes(stamp, op uint64, all []*client) bool {
	writer, number := stamp>>numberBits, stamp%(1<<numberBits)
	if writer == c.id {
		return number >= op
	}
	return writer < uint64(len(all)) && number >= all[writer].first
}
