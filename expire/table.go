package expire

import (
	"fmt"
	"hash/maphash"
	"iter"

	"github.com/redkit/redkit/dict"
)

// Table holds the deadlines of keys whose values live elsewhere. The zero value
// is empty. It is not safe for concurrent use, and must not be copied.
type Table[K comparable] struct {
	seed      maphash.Seed
	deadlines dict.Table[record[K]]
	index     Index
}

type record[K comparable] struct {
	key      K
	deadline int64
}

func (t *Table[K]) hash(key K) uint64 { return maphash.Comparable(t.seed, key) }

func (t *Table[K]) find(key K) *record[K] {
	if t.Len() == 0 {
		return nil
	}
	return t.deadlines.Find(t.hash(key), func(r *record[K]) bool { return r.key == key })
}

// Len returns the number of keys with a deadline, dead ones included.
func (t *Table[K]) Len() int { return t.deadlines.Len() }

// Set gives a key a deadline. With None it forgets the key. O(1).
func (t *Table[K]) Set(key K, deadline, now int64) {
	if t.Len() == 0 {
		t.seed = maphash.MakeSeed()
		t.deadlines.Init(func(r *record[K]) uint64 { return t.hash(r.key) })
	}
	hash := t.hash(key)
	if deadline == None {
		t.deadlines.Remove(hash, func(r *record[K]) bool { return r.key == key })
	} else if r := t.find(key); r != nil {
		r.deadline = deadline
	} else {
		t.deadlines.Insert(hash, record[K]{key, deadline})
	}
	t.index.Add(hash, deadline, now)
	t.index.Fit(t.Len())
}

// Deadline returns a key's deadline, or None. O(1).
func (t *Table[K]) Deadline(key K) int64 {
	if r := t.find(key); r != nil {
		return r.deadline
	}
	return None
}

// Dead reports whether a key's deadline has passed. O(1).
func (t *Table[K]) Dead(key K, now int64) bool { return Passed(t.Deadline(key), now) }

// Next returns the time at which [Table.Sweep] next has work, or None. O(1).
func (t *Table[K]) Next() int64 { return t.index.Next() }

// Sweep yields dead keys and forgets each as it does, so the loop body deletes
// the value. It does at most the given number of steps, each of which looks at a
// few dozen keys. Run to its end, it yields every dead key. The loop body must
// not change the Table.
func (t *Table[K]) Sweep(now int64, steps int) iter.Seq[K] {
	return func(yield func(K) bool) {
		var records []record[K]
		for wanted := true; wanted && steps > 0 && t.index.HasWork(now); steps-- {
			due, ok := t.index.Pop(now)
			if !ok {
				continue
			}
			records = t.deadlines.AppendRange(records[:0], due.Lo, due.Hi)
			for _, r := range records {
				if wanted && Passed(r.deadline, now) {
					t.Set(r.key, None, now)
					wanted = yield(r.key)
				} else {
					t.index.Add(t.hash(r.key), r.deadline, now)
				}
			}
		}
	}
}

// HeapSize returns the bytes that the table keeps alive, without whatever the keys point to. O(1).
func (t *Table[K]) HeapSize() int { return t.deadlines.HeapSize() + t.index.HeapSize() }

// Layout returns the groups of the index, soonest first. O(n).
func (t *Table[K]) Layout() []Group { return t.index.Layout() }

// Check verifies the invariants. O(n).
func (t *Table[K]) Check() error {
	for r := range t.deadlines.All() {
		if !t.index.Covers(t.hash(r.key), r.deadline) {
			return fmt.Errorf("expire: the index does not cover %v", r.key)
		}
	}
	return t.index.Check()
}
