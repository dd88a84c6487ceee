package evict

import (
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPolicyNames(t *testing.T) {
	for p := Policy(0); p.Valid(); p++ {
		parsed, err := ParsePolicy(p.String())
		require.NoError(t, err)
		assert.Equal(t, p, parsed)
	}
	p, err := ParsePolicy("Volatile-TTL")
	require.NoError(t, err)
	assert.Equal(t, VolatileTTL, p)
	_, err = ParsePolicy("lru")
	require.ErrorContains(t, err, `unknown policy "lru"`)
	assert.Equal(t, "Policy(9)", Policy(9).String())
}

func TestBadConfig(t *testing.T) {
	for cause, c := range map[string]Config{
		"policy 9": {Policy: 9}, "-1 partitions": {Partitions: -1}, "LFUDecay": {LFUDecay: time.Millisecond},
	} {
		require.ErrorContains(t, c.Validate(), cause)
		assert.Panics(t, func() { New[int](c) })
	}
}

func TestIdleTime(t *testing.T) {
	for _, policy := range []Policy{NoEviction, AllKeysLRU, AllKeysRandom, AllKeysAdaptive, VolatileTTL} {
		e := New[int](Config{Policy: policy})
		u := e.Touch(e.Admit(0, 1, 1, testNow), 1, testNow)
		assert.True(t, e.Fresh(u, testNow+999), policy)
		assert.False(t, e.Fresh(u, testNow+1000), policy)
		assert.Equal(t, 90*time.Second, e.Idle(u, testNow+90_500), policy)
		assert.Zero(t, e.Idle(u, testNow-5000), "the wall clock went back")
		const month = 30 * 24 * time.Hour
		assert.Equal(t, month, e.Idle(e.WithIdle(u, month, testNow), testNow), policy)
		assert.Greater(t, e.Idle(e.WithIdle(u, 100*month, testNow), testNow+5000), month/2, policy)
	}
}

func TestFrequency(t *testing.T) {
	e := New[int](Config{Policy: AllKeysLFU})
	u := e.Admit(0, 1, 1, testNow)
	assert.EqualValues(t, 5, e.Frequency(u, testNow))
	for range 100_000 {
		require.False(t, e.Fresh(u, testNow))
		u = e.Touch(u, 1, testNow)
	}
	assert.InDelta(t, 146, e.Frequency(u, testNow), 45, "a counter of 5+n takes about 5n² hits")

	u = e.WithFrequency(u, 255, testNow)
	assert.Equal(t, u, e.Touch(u, 1, testNow))
	assert.EqualValues(t, 252, e.Frequency(u, testNow+3*60_000))
	assert.Zero(t, e.Frequency(u, testNow+300*60_000))

	exact := New[int](Config{Policy: VolatileLFU, LFULogFactor: -1, LFUDecay: -1})
	u = exact.WithFrequency(0, 100, testNow)
	assert.EqualValues(t, 101, exact.Frequency(exact.Touch(u, 1, testNow+1e9), testNow+2e9))
}

func TestVolatileTTLEvictsSoonestFirst(t *testing.T) {
	const keys = 4000
	h := newHost(VolatileTTL, 64, keys)
	for _, key := range rand.New(rand.NewPCG(1, 2)).Perm(keys) {
		h.add(key, record{deadline: testNow + 1000*int64(key)})
	}
	sum := 0
	for i := range keys / 4 {
		key, _ := h.evict(i % 64)
		sum += key
	}
	assert.Less(t, sum/(keys/4), keys/5, "an exact order averages an eighth, and chance a half")
}

func TestRestoredIdleKeysGoFirst(t *testing.T) {
	for _, policy := range []Policy{AllKeysLRU, AllKeysAdaptive} {
		h := newHost(policy, 1, 8)
		for key := range 8 {
			h.use(key)
		}
		h.records[6].usage = h.WithIdle(h.records[6].usage, time.Hour, testNow)
		key, _ := h.evict(0)
		assert.Equal(t, 6, key, policy)
	}
}

func TestHistoryIsBoundedCountedAndFreed(t *testing.T) {
	const keys = 25_000
	live := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	h := newHost(AllKeysAdaptive, 64, keys)
	fixed := h.HeapSize()
	assert.Less(t, fixed, 24<<10)
	for i, key := range workload(recency).trace(2*keys, 6*keys) {
		before := h.HeapSize()
		h.use(key)
		if grown := h.HeapSize() - before; grown > 2<<10 || grown > 0 && h.evictions == 0 {
			require.Failf(t, "sudden growth", "%d bytes at request %d", grown, i)
		}
	}
	full := h.HeapSize() - fixed
	assert.InDelta(t, 7.5*keys, full, 1.5*keys)

	before := live()
	for key := range h.records {
		if h.has(key) && key%100 != 0 {
			h.del(key)
		}
	}
	assert.Equal(t, fixed, h.HeapSize())
	assert.InEpsilon(t, full, before-live(), 0.03)
	runtime.KeepAlive(h)
}

// TestConcurrentUse gives the race detector each method under the lock that it asks for.
func TestConcurrentUse(t *testing.T) {
	const partitions, each = 2, 200
	e := New[int](Config{Policy: AllKeysAdaptive, Partitions: partitions})
	var shared atomic.Uint64
	var group sync.WaitGroup
	for part := range partitions {
		group.Go(func() {
			h := newHost(NoEviction, 1, each)
			for i := range 10_000 {
				key := part + partitions*i
				h.add(key, record{})
				h.records[key].usage = e.Admit(part, key, hashOf(key), testNow)
				shared.Store(uint64(e.Touch(Usage(shared.Load()), 1, testNow)))
				assert.Less(t, e.Choose(part), partitions)
				if h.len > each {
					victim, ok := e.Victim(part, &h.parts[0], testNow)
					assert.True(t, ok)
					h.remove(victim)
				}
			}
		})
	}
	group.Wait()
}

// play runs operations against a host, and checks each victim against the host's own records.
func play(t *testing.T, policy Policy, partitions int, ops []byte) {
	t.Helper()
	h, evictable := newHost(policy, partitions, 64), map[int]bool{}
	for ; len(ops) >= 2; ops = ops[2:] {
		switch op, key := ops[0]%32, int(ops[1]); {
		case op == 0:
			h.now += int64(key-50) * 1000
		case op == 1 && key < 8:
			h.Reset()
			for part := range h.parts {
				h.Deleted(part, h.parts[part].keys)
			}
		case op < 10:
			victim, ok := h.evict(key % partitions)
			require.Equal(t, policy != NoEviction && len(evictable) > 0, ok)
			if ok {
				require.True(t, evictable[victim])
				delete(evictable, victim)
			}
		case !h.has(key):
			if h.add(key, record{deadline: h.now + int64(key), exempt: op > 28}); op <= 28 {
				evictable[key] = true
			}
			require.Zero(t, h.records[key].usage>>UsageBits)
		case op < 16:
			h.del(key)
			delete(evictable, key)
		default:
			h.use(key)
			require.Zero(t, h.records[key].usage>>UsageBits)
		}
	}
	h.Reset()
	require.Equal(t, newHost(policy, partitions, 1).HeapSize(), h.HeapSize())
}

func TestRandomHistories(t *testing.T) {
	ops := make([]byte, 12_000)
	_, err := rand.NewChaCha8([32]byte{1}).Read(ops)
	require.NoError(t, err)
	for policy := Policy(0); policy.Valid(); policy++ {
		for _, partitions := range []int{1, 5, 64} {
			play(t, policy, partitions, ops)
		}
	}
}

func FuzzEvictor(f *testing.F) {
	f.Add(uint8(AllKeysAdaptive), uint8(0), []byte{20, 1, 20, 2, 30, 3, 2, 0, 20, 1, 11, 2, 2, 0, 2, 0})
	f.Add(uint8(VolatileTTL), uint8(63), []byte{20, 1, 0, 0, 1, 0, 2, 9, 2, 9})
	f.Fuzz(func(t *testing.T, policy, partitions uint8, ops []byte) {
		play(t, Policy(int(policy)%len(policies)), int(partitions%64)+1, ops)
	})
}
