package evict

import "slices"

const testNow = 1_800_000_000_000

type record struct {
	usage    Usage
	deadline int64
	present  bool
	exempt   bool
}

// host is a partitioned store of small integer keys, under one budget.
type host struct {
	*Evictor[int]
	records   []record
	parts     []hostPart
	len       int
	limit     int
	now       int64
	sampled   int
	evictions int
}

type hostPart struct {
	host            *host
	buckets         [][]int
	hand            int
	keys, evictable int
}

func newHost(policy Policy, partitions, limit int) *host {
	h := &host{
		Evictor: New[int](Config{Policy: policy, Partitions: partitions, Seed: 1}),
		parts:   make([]hostPart, partitions), limit: limit, now: testNow,
	}
	for i := range h.parts {
		h.parts[i] = hostPart{host: h, buckets: make([][]int, limit/partitions/4+1)}
	}
	return h
}

func hashOf(key int) uint64 { return mix(mix(uint64(key) + 1)) }

func (p *hostPart) Len() int { return p.evictable }

func (p *hostPart) Sample(into []Candidate[int]) []Candidate[int] {
	for _, key := range p.buckets[p.hand] {
		if c, ok := p.Find(key); ok {
			into = append(into, c)
			p.host.sampled++
		}
	}
	p.hand = (p.hand + 1) % len(p.buckets)
	return into
}

func (p *hostPart) Find(key int) (Candidate[int], bool) {
	r := p.host.records[key]
	return Candidate[int]{key, hashOf(key), r.usage, r.deadline}, r.present && !r.exempt
}

func (h *host) locate(key int) (part int, bucket *[]int) {
	hash := hashOf(key)
	part = below(hash, len(h.parts))
	return part, &h.parts[part].buckets[below(hash<<32, len(h.parts[part].buckets))]
}

func (h *host) has(key int) bool { return key < len(h.records) && h.records[key].present }

// use reads a key, or adds it and makes room. It reports a hit.
func (h *host) use(key int) bool {
	if !h.has(key) {
		for home := h.add(key, record{}); h.len > h.limit; {
			if _, ok := h.evict(home); !ok {
				break
			}
		}
		return false
	}
	if r := &h.records[key]; !h.Fresh(r.usage, h.now) {
		r.usage = h.Touch(r.usage, hashOf(key), h.now)
	}
	return true
}

func (h *host) add(key int, r record) (part int) {
	if key >= len(h.records) {
		h.records = append(h.records, make([]record, key+1)...)
	}
	part, bucket := h.locate(key)
	r.usage, r.present = h.Admit(part, key, hashOf(key), h.now), true
	h.records[key], *bucket = r, append(*bucket, key)
	h.count(part, key, 1)
	return part
}

func (h *host) count(part, key, change int) {
	h.len += change
	h.parts[part].keys += change
	if !h.records[key].exempt {
		h.parts[part].evictable += change
	}
}

func (h *host) remove(key int) (part int) {
	part, bucket := h.locate(key)
	i := slices.Index(*bucket, key)
	*bucket = slices.Delete(*bucket, i, i+1) // panics on a victim that is not there
	h.records[key].present = false
	h.count(part, key, -1)
	return part
}

func (h *host) del(key int) {
	part := h.remove(key)
	h.Deleted(part, h.parts[part].keys)
}

func (h *host) evict(home int) (key int, ok bool) {
	for try := 0; !ok && try < MaxOffers; try++ {
		part := h.Choose(home)
		key, ok = h.Offer(part, &h.parts[part], h.now)
	}
	for part := 0; !ok && part < len(h.parts); part++ {
		key, ok = h.Victim(part, &h.parts[part], h.now)
	}
	if ok {
		h.remove(key)
		h.evictions++
	}
	return key, ok
}

// hitRatio plays a trace, and returns the percentage of hits.
func (h *host) hitRatio(trace []int) float64 {
	hits := 0
	for _, key := range trace {
		if h.use(key) {
			hits++
		}
	}
	return 100 * float64(hits) / float64(len(trace))
}
