package keyed

import (
	"fmt"
	"hash/maphash"

	"github.com/redkit/redkit/dict"
	"github.com/redkit/redkit/internal/alloc"
)

// hasherSize is the heap taken by the closure that holds a table's seed.
const hasherSize = 16

// table is the large encoding. Each has its own seed: with a shared one, copying
// a table in its own order would crowd the first chains of the new one.
type table struct {
	entries dict.Table[entry]
	seed    maphash.Seed
	heap    int // of the entries
}

func newTable(n int) *table {
	seed := maphash.MakeSeed()
	t := &table{seed: seed}
	t.entries.Init(func(e *entry) uint64 { return maphash.String(seed, e.key()) })
	t.entries.Reserve(n)
	return t
}

func (t *table) hash(key string) uint64 { return maphash.String(t.seed, key) }

func (t *table) find(hash uint64, key string) *entry {
	return t.entries.Find(hash, func(e *entry) bool { return e.key() == key })
}

func (t *table) put(key, value string, old *string) (added bool) {
	hash := t.hash(key)
	slot := t.find(hash, key)
	if slot == nil {
		e := newEntry(key, value)
		t.entries.Insert(hash, e)
		t.heap += e.heapSize()
		return true
	}
	previous := slot.value()
	if old != nil {
		*old = previous
	}
	if previous != value {
		t.heap -= slot.heapSize()
		*slot = newEntry(key, value)
		t.heap += slot.heapSize()
	}
	return false
}

func (t *table) remove(key string, old *string) bool {
	e, ok := t.entries.Remove(t.hash(key), func(e *entry) bool { return e.key() == key })
	if !ok {
		return false
	}
	t.heap -= e.heapSize()
	if old != nil {
		*old = e.value()
	}
	return true
}

// walk yields the elements that c chooses. It reads their lengths a batch at a
// time, in a loop so tight that the cache misses overlap.
func (t *table) walk(c Chooser, yield func(key, value string) bool) {
	var (
		batch [32]entry
		keys  [len(batch)]string
		n     int
	)
	for e := range t.entries.All() {
		if !c.Take() {
			continue
		}
		batch[n] = e
		if n++; n < len(batch) && !c.Done() {
			continue
		}
		for i, chosen := range batch[:n] {
			keys[i] = chosen.key()
		}
		for i, chosen := range batch[:n] {
			if !yield(keys[i], chosen.value()) {
				return
			}
		}
		if n = 0; c.Done() {
			return
		}
	}
}

// scan gives up after ten chains for each element wanted, which bounds its work on a sparse table.
func (t *table) scan(cursor uint64, count int, visit func(key, value string)) uint64 {
	chain := make([]entry, 0, 16)
	for visited, chains := 0, 1; ; chains++ {
		chain, cursor = t.entries.Scan(chain[:0], cursor)
		for _, e := range chain {
			visit(e.key(), e.value())
		}
		if visited += len(chain); cursor == 0 || visited >= count || chains/10 >= count {
			return cursor
		}
	}
}

func (t *table) heapSize() int {
	return alloc.Of[table]() + hasherSize + t.entries.HeapSize() + t.heap
}

func (t *table) clone() *table {
	c := &table{seed: t.seed, heap: t.heap}
	c.entries.CopyFrom(&t.entries)
	return c
}

func (t *table) check() error {
	heap := 0
	for e := range t.entries.All() {
		heap += e.heapSize()
	}
	if heap != t.heap {
		return fmt.Errorf("entries take %d bytes, but are counted as %d", heap, t.heap)
	}
	return t.entries.Check()
}
