package evict

import "math"

// A ghost is what remains of an evicted key: the top of its Usage, which is its tick and
// standing, over a fingerprint of its hash. Zero is an empty slot.
type ghost uint32

const (
	fingerprintBits = 32 - (UsageBits - adaptiveSecondBits)
	fingerprintMask = 1<<fingerprintBits - 1

	ghostsPerBucket = 4
	bucketsPerPage  = 64
	// evictionsPerPage paces the table's growth, so that evictions free more than it takes.
	evictionsPerPage = 32
)

func (g ghost) usage() Usage { return Usage(g>>fingerprintBits) << adaptiveSecondBits }

type ghostBucket [ghostsPerBucket]ghost

// A ghostTable remembers recently evicted keys. Its pages are allocated one by one:
// under a memory cap, allocating it all at once would evict many keys in one write.
type ghostTable struct {
	pages   [][]ghostBucket
	buckets int32
	wait    int32 // evictions before the next page may be allocated
}

// resize empties the table, and returns the change in its heap size.
func (t *ghostTable) resize(buckets int) int {
	freed := pointersSize(t.pages)
	for _, page := range t.pages {
		freed += plainSize(page)
	}
	*t = ghostTable{buckets: int32(buckets)}
	if buckets > 0 {
		t.pages = make([][]ghostBucket, (buckets+bucketsPerPage-1)/bucketsPerPage)
	}
	return pointersSize(t.pages) - freed
}

// locate mixes the hash again, as the keys of one partition share some of its bits.
func (t *ghostTable) locate(hash uint64) (page, bucket int, fingerprint ghost) {
	hash = mix(hash)
	i := below(hash, int(t.buckets))
	return i / bucketsPerPage, i % bucketsPerPage, max(ghost(hash)&fingerprintMask, 1)
}

// take removes a key's ghost, and returns the Usage that the key left with.
func (t *ghostTable) take(hash uint64) (Usage, bool) {
	page, bucket, fingerprint := t.locate(hash)
	if t.buckets == 0 || t.pages[page] == nil {
		return 0, false
	}
	b := &t.pages[page][bucket]
	for i, g := range b {
		if g&fingerprintMask == fingerprint {
			b[i] = 0
			return g.usage(), true
		}
	}
	return 0, false
}

// add stores a ghost in place of the stalest one in its bucket,
// and returns the change in the table's heap size.
func (t *ghostTable) add(hash uint64, u Usage, r *ranker) (grown int) {
	page, bucket, fingerprint := t.locate(hash)
	t.wait = max(t.wait-1, 0)
	if t.pages[page] == nil {
		if t.wait > 0 {
			return 0
		}
		t.wait = evictionsPerPage
		t.pages[page] = make([]ghostBucket, min(bucketsPerPage, int(t.buckets)-page*bucketsPerPage))
		grown = plainSize(t.pages[page])
	}
	b := &t.pages[page][bucket]
	// Positive floats order as their bits do. With the slot in the lowest bits, max finds it without a branch.
	var stalest uint64
	for i, g := range b {
		bits := math.Float64bits(staleness(standingOf(g.usage()), r.age(g.usage(), r.stamp), r.deadAge))
		if g == 0 {
			bits = math.MaxUint64
		}
		stalest = max(stalest, bits&^(ghostsPerBucket-1)|uint64(i))
	}
	b[stalest%ghostsPerBucket] = ghost(u>>adaptiveSecondBits)<<fingerprintBits | fingerprint
	return grown
}
