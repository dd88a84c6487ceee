package keyed

import (
	"errors"
	"fmt"
	"hash/maphash"
	"math/rand/v2"
	"strconv"

	"github.com/redkit/redkit/dict"
	"github.com/redkit/redkit/internal/alloc"
	"github.com/redkit/redkit/internal/number"
)

// emptyTableSize is the heap taken by a table and the two closures that hold its seed.
func emptyTableSize() int { return alloc.Of[table]() + 2*16 }

// table is the large encoding. Each has its own seed: with a shared one, copying
// a table in its own order would crowd the first chains of the new one.
type table struct {
	entries dict.Table[entry]
	seed    maphash.Seed
	heap    int // of the entries
	isSet   bool
	ints    integers // the keys of a set that are integers, which have no entry
}

// newTable returns a table with room for n keys of the same kind as typical.
func newTable(isSet bool, n int, typical string) *table {
	seed := maphash.MakeSeed()
	t := &table{seed: seed, isSet: isSet}
	t.entries.Init(func(e *entry) uint64 { return maphash.String(seed, e.key()) })
	t.ints.init(seed)
	if _, ok := t.asInt(typical); ok {
		t.ints.Reserve(n)
	} else {
		t.entries.Reserve(n)
	}
	return t
}

func (t *table) len() int { return t.entries.Len() + t.ints.Len() }

// asInt returns the integer that stands for key, if it belongs in t.ints.
func (t *table) asInt(key string) (n int64, ok bool) {
	if !t.isSet {
		return 0, false
	}
	return number.ParseInt(key)
}

func (t *table) hash(key string) uint64 { return maphash.String(t.seed, key) }

func (t *table) find(hash uint64, key string) *entry {
	return t.entries.Find(hash, func(e *entry) bool { return e.key() == key })
}

func (t *table) get(key string) (value string, ok bool) {
	if n, ok := t.asInt(key); ok {
		return "", t.ints.contains(n)
	}
	if e := t.find(t.hash(key), key); e != nil {
		return e.value(), true
	}
	return "", false
}

func (t *table) put(key, value string, old *string) (added bool) {
	if n, ok := t.asInt(key); ok {
		return t.ints.add(n)
	}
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
	if n, ok := t.asInt(key); ok {
		return t.ints.remove(n)
	}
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

// random returns an element of a table that is not empty.
func (t *table) random(rng *rand.Rand) (key, value string) {
	if ints := t.ints.Len(); ints == t.len() || ints > 0 && rng.IntN(t.len()) < ints {
		n, _ := t.ints.Random(rng)
		return strconv.FormatInt(n, 10), ""
	}
	e, _ := t.entries.Random(rng)
	return e.key(), e.value()
}

// walk yields the elements that c chooses. It reads their lengths a batch at a
// time, in a loop so tight that the cache misses overlap.
func (t *table) walk(c Chooser, yield func(key, value string) bool) {
	if !t.ints.walk(&c, yield) {
		return
	}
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
	chain, ints := make([]entry, 0, 16), make([]int64, 0, 16)
	var texts Texts
	for visited, chains := 0, 1; ; chains++ {
		if t.ints.HeapSize() > t.entries.HeapSize() {
			ints, chain, cursor = scanBoth(&t.ints.Table, &t.entries, ints[:0], chain[:0], cursor)
		} else {
			chain, ints, cursor = scanBoth(&t.entries, &t.ints.Table, chain[:0], ints[:0], cursor)
		}
		for _, n := range ints {
			visit(texts.Int(n), "")
		}
		for _, e := range chain {
			visit(e.key(), e.value())
		}
		if visited += len(chain) + len(ints); cursor == 0 || visited >= count || chains/10 >= count {
			return cursor
		}
	}
}

func (t *table) heapSize() int {
	return emptyTableSize() + t.entries.HeapSize() + t.ints.HeapSize() + t.heap
}

func (t *table) clone() *table {
	c := &table{seed: t.seed, heap: t.heap, isSet: t.isSet, ints: integers{seed: t.seed}}
	c.ints.CopyFrom(&t.ints.Table)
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
	return errors.Join(t.entries.Check(), t.ints.Check())
}
