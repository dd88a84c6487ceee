package evict

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/redkit/redkit/internal/alloc"
)

// A Candidate is a key that may be evicted, with what the host knows about it.
type Candidate[K comparable] struct {
	Key      K
	Hash     uint64 // as passed to Admit and Touch
	Usage    Usage
	Deadline int64 // Unix milliseconds; only VolatileTTL reads it
}

// Keys is the host's view of the evictable keys in one partition.
// Its methods are called under that partition's lock.
type Keys[K comparable] interface {
	// Len returns the number of keys. An estimate will do, if it is zero only when there are none.
	Len() int
	// Sample appends the next few keys under a hand that circles the partition in an order
	// unrelated to their use, such as a bucket or two of a hash table.
	Sample(into []Candidate[K]) []Candidate[K]
	// Find returns the key's present state, or false if it is gone or no longer evictable.
	Find(key K) (Candidate[K], bool)
}

// cacheLine separates fields that different cores write.
const cacheLine = 64

// An Evictor chooses the keys that leave a store. K identifies a key to the host.
//
// Methods that take a partition's number need that partition's lock, except for
// [Evictor.Choose]. Reset needs every lock, and the other methods need none.
// Every now is a Unix time in milliseconds.
type Evictor[K comparable] struct {
	// Every hit reads these.
	stamp     atomic.Uint64 // the present tick, in its place in a Usage
	freshMask Usage
	layout

	order     order
	policy    Policy
	lfu       lfu
	seed      uint64
	protected []string
	parts     []partition[K]
	histories []history[K] // only for AllKeysAdaptive
	tuner     *tuner       // likewise
	samples   sync.Pool    // of *[]Candidate[K]

	_ [cacheLine]byte
	outlook
	tuning
	heapSize atomic.Int64
	_        [cacheLine]byte
	clock
	_ [cacheLine]byte
}

// New returns an Evictor. It panics if [Config.Validate] returns an error.
func New[K comparable](c Config) *Evictor[K] {
	if err := c.Validate(); err != nil {
		panic(err)
	}
	e := &Evictor[K]{order: policies[c.Policy].order, policy: c.Policy, lfu: newLFU(c), seed: c.Seed}
	e.layout = layoutOf(e.order)
	e.freshMask = e.secondMask | e.tickMask
	if e.order == byFrequency {
		e.freshMask = 0
		e.stamp.Store(1 << UsageBits) // equals no Usage, so none is fresh
	}
	e.samples.New = func() any { return new([]Candidate[K]) }
	e.protected = slices.Clone(c.Protected)
	for i, prefix := range e.protected {
		e.protected[i] = strings.Clone(prefix)
		e.grew(alloc.Size(len(prefix)))
	}
	if e.order != unordered {
		e.parts = make([]partition[K], max(c.Partitions, 1))
	}
	if e.order == byWorth {
		e.histories, e.tuner = make([]history[K], len(e.parts)), new(tuner)
		e.grew(alloc.Of[tuner]())
	}
	e.grew(pointersSize(e.protected) + plainSize(e.parts) + pointersSize(e.histories))
	e.Reset()
	return e
}

// Policy returns the policy that e was made with.
func (e *Evictor[K]) Policy() Policy { return e.policy }

// Evictable reports whether the policy may evict such a key. O(protected prefixes).
func (e *Evictor[K]) Evictable(key string, hasDeadline bool) bool {
	if e.order == unordered || e.policy.Volatile() && !hasDeadline {
		return false
	}
	for _, prefix := range e.protected {
		if strings.HasPrefix(key, prefix) {
			return false
		}
	}
	return true
}

// Admit records a new key in a partition, and returns its first Usage. Amortized O(1).
func (e *Evictor[K]) Admit(part int, key K, hash uint64, now int64) Usage {
	if e.order == unordered {
		return e.second(now)
	}
	p := &e.parts[part]
	e.setKeys(part, p.keys+1)
	p.mayHaveVictim()
	if (e.order == byFrequency || e.order == byDeadline) && e.total.Load() < smallStore {
		publish(&p.next, unknownMark) // here a newcomer can be the best victim of all
	}
	if e.order == byChance && p.next.Load() > unknownMark {
		publish(&p.next, int64(p.evictable()-1)) // or one that was small once would never be asked again
	}
	e.countAdmission(p.random(), now)
	if e.order == byWorth {
		return e.admitAdaptive(part, key, hash, e.Initial(now))
	}
	return e.Initial(now)
}

// Deleted tells e how many keys a partition has, evictable or not, after some left other than
// as victims. It keeps the clock in step with the store's size, and gives memory back.
// It also serves after keys came without Admit. Amortized O(1).
func (e *Evictor[K]) Deleted(part, remaining int) {
	if e.order == unordered {
		return
	}
	p := &e.parts[part]
	if remaining > p.keys {
		p.mayHaveVictim()
	} else if p.exempt > 0 { // assume that keys of both kinds left alike
		p.exempt = int(int64(p.exempt) * int64(remaining) / int64(p.keys))
	}
	e.setKeys(part, remaining)
}

// Reset forgets every key and frees what grew with them. The Usage of a key that
// stays in the store remains valid. O(partitions).
func (e *Evictor[K]) Reset() {
	for i := range e.parts {
		e.parts[i].reset(mix(e.seed + uint64(i)))
	}
	for i := range e.histories {
		e.forget(&e.histories[i])
	}
	e.resetClock()
	if e.order == byWorth {
		e.resetTuner()
	}
}

// HeapSize returns the heap bytes that e keeps alive beyond its own struct,
// not counting what a K points to. It takes no lock. O(1).
func (e *Evictor[K]) HeapSize() int { return int(e.heapSize.Load()) }
