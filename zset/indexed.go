package zset

import (
	"hash/maphash"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/redkit/redkit/dict"
	"github.com/redkit/redkit/internal/alloc"
	"github.com/redkit/redkit/skiplist"
)

// indexed is the large encoding.
type indexed struct {
	table       dict.Table[*record]
	order       skiplist.List[*record]
	seed        maphash.Seed
	recordBytes int
	// epoch lets a clone share records with its original. Cloning starts a new
	// epoch on both sides, so only a record that was made in the current one
	// is private and may have its score overwritten. No answer depends on it,
	// and it is atomic, so cloning remains as safe as any other read. Once it
	// outgrows a record's field, every update makes a new record.
	epoch atomic.Uint64
}

// hasherSize is the heap taken by the closure that the table hashes with.
const hasherSize = 16

func newIndexed(capacity int) *indexed {
	seed := maphash.MakeSeed()
	x := &indexed{order: *skiplist.NewFunc(compareRecords), seed: seed}
	x.table.Init(func(r **record) uint64 { return maphash.String(seed, (*r).member()) })
	x.table.Reserve(capacity)
	return x
}

// find returns the table's slot for member, or nil, and the member's hash.
func (x *indexed) find(member string) (slot **record, hash uint64) {
	hash = maphash.String(x.seed, member)
	return x.table.Find(hash, func(r **record) bool { return (*r).member() == member }), hash
}

func (x *indexed) newRecord(member string, score float64) *record {
	return newRecord(member, score, uint16(x.epoch.Load()))
}

// insert adds a member that is not present.
func (x *indexed) insert(hash uint64, member string, score float64) {
	r := x.newRecord(member, score)
	x.table.Insert(hash, r)
	x.recordBytes += r.heapSize()
	must(x.order.Insert(score, r))
}

// rescore changes the score of the record in a slot.
func (x *indexed) rescore(slot **record, score float64) {
	r := *slot
	if uint64(r.epoch) == x.epoch.Load() {
		must(x.order.Update(r.score, r, score))
		r.score = score
		return
	}
	x.order.Delete(r.score, r)
	*slot = x.newRecord(r.member(), score)
	must(x.order.Insert(score, *slot))
}

// unindex takes a member out of the table only, and returns its record.
func (x *indexed) unindex(member string) (*record, bool) {
	r, ok := x.table.Remove(maphash.String(x.seed, member), func(r **record) bool { return (*r).member() == member })
	if ok {
		x.recordBytes -= r.heapSize()
	}
	return r, ok
}

func (x *indexed) remove(member string) (score float64, ok bool) {
	r, ok := x.unindex(member)
	if !ok {
		return 0, false
	}
	x.order.Delete(r.score, r)
	return r.score, true
}

func (x *indexed) removeRange(lo, hi int) {
	for _, r := range x.order.Ascend(lo, hi) {
		x.unindex(r.member())
	}
	x.order.DeleteRange(lo, hi)
}

// walk yields the members with ranks in [lo, hi). Records are scattered over
// the heap, so it touches a whole run first, and the cache misses overlap.
func (x *indexed) walk(lo, hi int, backward bool, yield func(string, float64) bool) {
	for scores, records := range x.order.Runs(lo, hi, backward) {
		for _, r := range records {
			runtime.KeepAlive(r.length)
		}
		for i := range records {
			if backward {
				i = len(records) - 1 - i
			}
			if !yield(records[i].member(), scores[i]) {
				return
			}
		}
	}
}

// appendMembers is walk in a loop so tight that the cache misses overlap by themselves.
func (x *indexed) appendMembers(dst []string, lo, hi int, backward bool) []string {
	start := len(dst)
	for _, records := range x.order.Runs(lo, hi, false) {
		dst = appendRun(dst, records)
	}
	if backward {
		slices.Reverse(dst[start:])
	}
	return dst
}

func appendRun(dst []string, records []*record) []string {
	for _, r := range records {
		dst = append(dst, r.member())
	}
	return dst
}

func (x *indexed) clone() *indexed {
	c := &indexed{order: *x.order.Clone(), seed: x.seed, recordBytes: x.recordBytes}
	c.table.CopyFrom(&x.table)
	c.epoch.Store(x.epoch.Add(1))
	return c
}

func (x *indexed) heapSize() int {
	return alloc.Of[indexed]() + hasherSize + x.table.HeapSize() + x.order.HeapSize() + x.recordBytes
}

// must stops at an error that the set's own checks have ruled out.
func must(err error) {
	if err != nil {
		panic(err)
	}
}
