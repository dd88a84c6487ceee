package evict

import (
	"fmt"
	"time"
)

// MaxPartitions is the most partitions that an [Evictor] serves.
const MaxPartitions = 1024

// Config configures an [Evictor]. The zero value evicts nothing, and only tracks idle times.
type Config struct {
	Policy Policy

	// Protected lists the prefixes of keys that are never evicted.
	Protected []string

	// Partitions is the number of separately locked parts of the store. Zero means one.
	Partitions int

	// Seed makes the choice of victims repeatable, except under the LFU policies:
	// their counters draw on the runtime's generator, which readers need not share.
	Seed uint64

	// LFULogFactor is Redis's lfu-log-factor: the larger, the more hits it takes to raise
	// a counter. Zero means 10, and a negative factor counts every hit.
	LFULogFactor int

	// LFUDecay is Redis's lfu-decay-time: an idle key's counter loses one in each such
	// period. Zero means a minute, and a negative period means never.
	LFUDecay time.Duration
}

// Validate returns an error that names the first bad field, if there is one.
func (c Config) Validate() error {
	switch {
	case !c.Policy.Valid():
		return fmt.Errorf("evict: unknown policy %d", uint8(c.Policy))
	case c.Partitions < 0 || c.Partitions > MaxPartitions:
		return fmt.Errorf("evict: %d partitions, want 0 to %d", c.Partitions, MaxPartitions)
	case c.LFUDecay > 0 && c.LFUDecay < time.Second:
		return fmt.Errorf("evict: LFUDecay is %v, want at least a second", c.LFUDecay)
	}
	return nil
}
