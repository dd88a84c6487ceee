package evict

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"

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
	fixedSize int
	samples   sync.Pool // of *[]Candidate[K]

	outlook
	_ [cacheLine]byte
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
	}
	e.samples.New = func() any { return new([]Candidate[K]) }
	e.protected = slices.Clone(c.Protected)
	for i, prefix := range e.protected {
		e.protected[i] = strings.Clone(prefix)
		e.fixedSize += alloc.Size(len(prefix)) + int(unsafe.Sizeof(prefix))
	}
	if e.order != unordered {
		e.parts = make([]partition[K], max(c.Partitions, 1))
	}
	e.fixedSize += alloc.Scanned(len(e.parts) * int(unsafe.Sizeof(partition[K]{})))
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
	p.setCount(p.count() + 1)
	if p.next.Load() == noMark {
		p.next.Store(unknownMark)
	}
	e.countAdmission(p.random(), now)
	if e.order == byFrequency {
		return withCounter(initialCounter) | e.second(now)
	}
	return Usage(e.stamp.Load()) | e.second(now)
}

// Deleted tells e that keys left a partition other than by eviction, and how many remain.
// It keeps the clock in step with the store's size, and gives memory back. Amortized O(1).
func (e *Evictor[K]) Deleted(part, remaining int) {
	if e.order != unordered {
		e.parts[part].setCount(remaining)
	}
}

// Reset forgets every key and frees what grew with them. The Usage of a key that
// stays in the store remains valid. O(partitions).
func (e *Evictor[K]) Reset() {
	for i := range e.parts {
		e.parts[i].reset(mix(e.seed + uint64(i)))
	}
	e.resetClock()
}

// HeapSize returns the heap bytes that e keeps alive beyond its own struct. O(1).
func (e *Evictor[K]) HeapSize() int { return e.fixedSize }
