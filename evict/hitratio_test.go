package evict

import (
	"container/list"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
)

// A workload returns the ith key of a trace for a store of n keys.
type workload func(r *rand.Rand, i, n int) int

// zipf picks among 20n keys with an exponent of one.
func zipf(r *rand.Rand, _, n int) int { return int(math.Pow(float64(20*n), r.Float64())) }

func loop(_ *rand.Rand, i, n int) int { return i % (n * 3 / 2) }

// recency reads keys that were made lately, and never returns to older ones.
func recency(r *rand.Rand, i, n int) int { return i/4 + r.IntN(n*3/4) }

func scans(r *rand.Rand, i, n int) int {
	if i/(2*n)%3 == 2 {
		return 20*n + i
	}
	return zipf(r, i, n)
}

func shifts(r *rand.Rand, i, n int) int {
	if i/(15*n)%2 == 1 {
		return loop(r, i, n)
	}
	return 2*n + recency(r, i, n)
}

func (w workload) trace(n, length int) []int {
	r, trace := rand.New(rand.NewPCG(1, 2)), make([]int, length)
	for i := range trace {
		trace[i] = w(r, i, n)
	}
	return trace
}

func exactLRU(trace []int, limit int) float64 {
	order, elements, hits := list.New(), map[int]*list.Element{}, 0
	for _, key := range trace {
		if element, ok := elements[key]; ok {
			order.MoveToFront(element)
			hits++
			continue
		}
		if elements[key] = order.PushFront(key); order.Len() > limit {
			oldest, _ := order.Remove(order.Back()).(int)
			delete(elements, oldest)
		}
	}
	return 100 * float64(hits) / float64(len(trace))
}

func TestHitRatio(t *testing.T) {
	workloads := []struct {
		name string
		keys workload
		gain float64 // the least points by which the adaptive policy beats exact LRU
	}{
		{"zipf", zipf, 4}, {"loop", loop, 60}, {"recency", recency, -1}, {"scans", scans, 3}, {"shifts", shifts, 10},
	}
	for _, w := range workloads {
		for _, size := range []struct{ keys, partitions int }{{100, 64}, {1000, 64}, {500, 1}} {
			t.Run(fmt.Sprint(w.name, size), func(t *testing.T) {
				t.Parallel()
				trace := w.keys.trace(size.keys, max(60*size.keys, 12_000))
				exact := exactLRU(trace, size.keys)
				assert.Greater(t, newHost(AllKeysLRU, size.partitions, size.keys).hitRatio(trace), exact-1)
				assert.Greater(t, newHost(AllKeysAdaptive, size.partitions, size.keys).hitRatio(trace), exact+w.gain)
			})
		}
	}
}

func TestAdaptiveOpensWell(t *testing.T) {
	const n = 5000
	for name, keys := range map[string]workload{
		"each key is read once, long after": func(_ *rand.Rand, i, n int) int { return i/2 + i%2*n*2/5 },
		"loops that fit and move":           func(_ *rand.Rand, i, n int) int { return i/(5*n)*n + i%(n*9/10) },
		"recency":                           recency,
	} {
		trace := keys.trace(n, 10*n)
		assert.Greater(t, newHost(AllKeysAdaptive, 64, n).hitRatio(trace), exactLRU(trace, n)-1, name)
	}
}

func TestThrashingEndsPatience(t *testing.T) {
	w := window{ticks: maxWindow, patience: maxPatience, evicted: opening}
	for _, want := range []int{maxWindow, maxWindow, 0} {
		w.move(verdict{turnovers: 0.5, late: 300, evicting: true, thrashing: true})
		assert.Equal(t, want, w.ticks)
	}
}

func TestNewKeyOutlivesTheNextWritesOfAScan(t *testing.T) {
	for _, size := range []struct{ keys, later int }{{300, 2}, {1000, 2}, {10_000, 4}} {
		h, lost := newHost(AllKeysAdaptive, 64, size.keys), 0
		const writes = 5000
		for key := range 2*size.keys + writes {
			if h.use(key); key >= 2*size.keys && !h.has(key-size.later) {
				lost++
			}
		}
		assert.Less(t, lost, writes/20, size)
	}
}

func TestRandomNoticesAPartitionThatHasGrown(t *testing.T) {
	h, key := newHost(AllKeysRandom, 2, 100), 0
	grow := func(part, keys int) {
		for ; h.parts[part].keys < keys; key++ {
			if home, _ := h.locate(key); home == part {
				h.add(key, record{})
			}
		}
	}
	for part, keys := range []int{4, 20} {
		grow(part, keys)
		victim, _ := h.Victim(part, &h.parts[part], h.now)
		h.remove(victim)
	}
	assert.Equal(t, 1, h.Choose(0))
	grow(0, 60)
	assert.Equal(t, 0, h.Choose(1))
}

func TestPrefetchNamesTheNextVictimOfAScan(t *testing.T) {
	const keys = 1000
	h := newHost(AllKeysAdaptive, 1, keys)
	for key := range 3 * keys {
		next, known := h.Prefetch(0, hashOf(key))
		h.PrefetchVictim(0, hashOf(next))
		held := h.has(next)
		if h.use(key); key >= 2*keys {
			assert.True(t, known && held && !h.has(next), key)
		}
	}
	for policy := range AllKeysAdaptive {
		_, known := newHost(policy, 1, keys).Prefetch(0, 0)
		assert.False(t, known, policy)
	}
}

func TestLFUKeepsPopularKeys(t *testing.T) {
	trace := workload(scans).trace(1000, 40_000)
	assert.Greater(t, newHost(AllKeysLFU, 64, 1000).hitRatio(trace), exactLRU(trace, 1000)+2)
}

func TestLargeStoreEvictsCheaplyAndLocally(t *testing.T) {
	const keys = 20_000
	for _, policy := range []Policy{AllKeysLRU, AllKeysAdaptive} {
		h, remote := newHost(policy, 64, keys), 0
		for key := range 3 * keys {
			if home := h.add(key, record{}); h.len > keys {
				if h.Choose(home) != home {
					remote++
				}
				h.evict(home)
			}
		}
		assert.Less(t, h.sampled, (effort+1)*h.evictions, policy)
		assert.Less(t, remote, h.evictions/5, policy)
	}
}

func BenchmarkUse(b *testing.B) {
	const keys = 10_000
	for _, policy := range []Policy{AllKeysLRU, AllKeysLFU, AllKeysRandom, AllKeysAdaptive} {
		for name, span := range map[string]int{"hits": keys, "misses": 20 * keys} {
			b.Run(policy.String()+"/"+name, func(b *testing.B) {
				h := newHost(policy, 64, keys)
				for i := uint64(0); b.Loop(); i++ {
					h.use(below(mix(i), span))
				}
			})
		}
	}
}
