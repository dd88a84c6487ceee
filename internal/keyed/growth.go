package keyed

import (
	"math"
	"math/bits"

	"github.com/redkit/redkit/internal/alloc"
	"github.com/redkit/redkit/ziplist"
)

// Batch sums up elements that are about to be put, for [Store.Growth].
type Batch struct {
	n, longest    int
	text, entries int64 // their bytes, and their heap in a table
}

// Add counts an element.
func (b *Batch) Add(key, value string) {
	b.n++
	b.longest = max(b.longest, len(key), len(value))
	b.text += int64(len(key)) + int64(len(value))
	b.entries += int64(alloc.Size(len(key) + len(value) + maxEntryOverhead))
}

// Len returns the number of elements counted.
func (b *Batch) Len() int { return b.n }

// Upper bounds that hold on every platform. A test compares them with real growth.
const (
	maxEntryOverhead = 16 // the lengths in an entry, or the smallest block

	bucketLoad    = 6 // elements for each chain of a full table
	maxBucket     = 64
	maxArrayExtra = 128
	maxStepExtra  = 24 // overflow buckets that one step of shrinking can add

	cascadeRatio = 250 / 4 // a ziplist entry of 250 bytes can widen the next by 4
)

// Growth returns an upper bound on what HeapSize gains when the batch is put,
// taking every key to be new. With convert, the store may become a table sized
// for n even if it is within the limits. O(1), or a pass over a ziplist that may convert.
func (s *Store[S]) Growth(b Batch, n int, limits Limits, convert bool) int {
	if s.table != nil {
		return saturate(b.entries + s.table.growth(b.n))
	}
	if b.n == 0 && !convert {
		return 0
	}
	size := int64(s.list.Size()) + b.text + int64(b.n)*maxPairOverhead
	size += size / cascadeRatio
	after := int64(alloc.Size(saturate(size)))
	if convert || s.Len()+b.n > limits.Entries || b.longest > limits.Value || size > ziplist.MaxSize {
		for key, value := range s.All() {
			b.Add(key, value)
		}
		after = max(after, int64(alloc.Of[table]()+hasherSize)+b.entries+bucketsSize(max(b.n+1, n)))
	}
	return saturate(max(after-int64(s.HeapSize()), 0))
}

// growth bounds what n insertions add to the buckets.
func (t *table) growth(n int) int64 {
	before := t.entries.Len()
	overflows := int64(n)
	if t.entries.Rehashing() {
		overflows *= 1 + maxStepExtra
	}
	growth := min(overflows, int64(before+n)/bucketLoad) * maxBucket
	switch from, to := fullArray(before), fullArray(before+n); {
	case before == 0, to > 2*from:
		return bucketsSize(before + n)
	case n == 1:
		return growth + int64(t.entries.Growth())
	case to > from:
		return growth + arraySize(to)
	}
	return growth
}

// fullArray returns the bytes of the smallest array of chains that holds n elements.
func fullArray(n int) int64 { return maxBucket << bits.Len(uint(max(n-1, 0)/bucketLoad)) }

func arraySize(chainBytes int64) int64 {
	return maxArrayExtra + int64(alloc.Scanned(saturate(chainBytes)))
}

// bucketsSize bounds all buckets of a table that has grown to n elements, in the middle of a rehash.
func bucketsSize(n int) int64 {
	return arraySize(fullArray(n)) + arraySize(fullArray(n)/2) + int64(n/bucketLoad)*maxBucket
}

// saturate leaves room to add to a bound where int has 32 bits.
func saturate(n int64) int { return int(min(n, math.MaxInt/2)) }

// Absorbs reports whether key is present with a value at least as large as this
// one, so that putting it needs no memory and it can be left out of a [Batch].
func (s *Store[S]) Absorbs(key, value string, limits Limits) bool {
	old, ok := s.Get(key)
	switch {
	case !ok:
		return false
	case s.table != nil:
		return newEntry(key, value).heapSize() <= newEntry(key, old).heapSize()
	case max(len(key), len(value)) > limits.Value:
		return false
	}
	return packedSize(value) <= packedSize(old)
}

// packedSize is not the text's length: a ziplist stores an integer as one.
func packedSize(text string) int {
	var list ziplist.List
	list.PushBack(text)
	return list.Size()
}
