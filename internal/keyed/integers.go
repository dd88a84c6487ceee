package keyed

import (
	"hash/maphash"
	"math/bits"

	"github.com/redkit/redkit/dict"
	"github.com/redkit/redkit/internal/number"
)

// integers holds the members of a large set that are integers. Each fits in its
// slot, so it needs no block, which halves its memory and spares a cache miss.
type integers struct {
	dict.Table[int64]
	seed maphash.Seed
}

func (t *integers) init(seed maphash.Seed) {
	t.seed = seed
	t.Init(func(n *int64) uint64 { return maphash.Comparable(seed, *n) })
}

func (t *integers) contains(n int64) bool {
	return t.Find(maphash.Comparable(t.seed, n), equalTo(n)) != nil
}

func (t *integers) add(n int64) bool {
	hash := maphash.Comparable(t.seed, n)
	absent := t.Find(hash, equalTo(n)) == nil
	if absent {
		t.Insert(hash, n)
	}
	return absent
}

func (t *integers) remove(n int64) bool {
	_, ok := t.Remove(maphash.Comparable(t.seed, n), equalTo(n))
	return ok
}

func equalTo(n int64) func(*int64) bool { return func(e *int64) bool { return *e == n } }

// walk yields the members that c chooses, and reports whether the walk should go
// on to others. The strings share allocations of up to 4 KB.
func (t *integers) walk(c *Chooser, yield func(key, value string) bool) bool {
	var texts Texts
	for n := range t.All() {
		if !c.Take() {
			continue
		}
		if cap(texts.buf)-len(texts.buf) < number.MaxIntLen {
			texts = NewTexts(min(c.Need()+1, 200) * number.MaxIntLen)
		}
		if !yield(texts.Int(n), "") || c.Done() {
			return false
		}
	}
	return true
}

// scanBoth is one step of a scan over two tables. The larger picks the stretch
// of positions, so a single cursor serves both, whichever is larger next time.
func scanBoth[A, B any](larger *dict.Table[A], smaller *dict.Table[B], a []A, b []B, cursor uint64) (_ []A, _ []B, next uint64) {
	a, next = larger.Scan(a, cursor)
	return a, smaller.AppendRange(b, bits.Reverse64(cursor), bits.Reverse64(next)-1), next
}
